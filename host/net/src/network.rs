//! A range of addresses.

use std::net::IpAddr;
use std::str::FromStr;

/// An address, or those that share a prefix with it: `192.0.2.7`, `10.0.0.0/8` or `fd00::/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Network {
    address: IpAddr,
    prefix: u32,
}

/// Text that is no [`Network`].
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("write an IP address, such as 192.0.2.7, or a network, such as 10.0.0.0/8")]
#[non_exhaustive]
pub struct NetworkError;

impl Network {
    /// Whether it has this address. An IPv4 address in IPv6's form is in IPv4's networks.
    pub fn contains(&self, address: IpAddr) -> bool {
        let shared = match (self.address, address.to_canonical()) {
            (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
            (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
            _ => return false,
        };
        shared >= self.prefix
    }
}

impl FromStr for Network {
    type Err = NetworkError;

    fn from_str(text: &str) -> Result<Self, NetworkError> {
        let (address, prefix) = text.split_once('/').map_or((text, None), |(a, p)| (a, Some(p)));
        let address = address.trim().parse::<IpAddr>().or(Err(NetworkError))?.to_canonical();
        let bits = if address.is_ipv4() { 32 } else { 128 };
        let prefix = prefix.map_or(Ok(bits), |prefix| prefix.trim().parse());
        let prefix = prefix.ok().filter(|&prefix| prefix <= bits).ok_or(NetworkError)?;
        Ok(Self { address, prefix })
    }
}

#[test]
fn a_network_has_the_addresses_with_its_prefix() {
    let addresses = ["10.1.2.3", "::ffff:10.1.2.3", "10.1.3.3", "fd00::1", "::1"];
    for (network, expected) in [
        ("10.1.2.3", [true, true, false, false, false]),
        ("10.1.2.0/23", [true, true, true, false, false]),
        ("10.1.2.0/24", [true, true, false, false, false]),
        ("0.0.0.0/0", [true, true, true, false, false]),
        ("fc00::/7", [false, false, false, true, false]),
    ] {
        let network: Network = network.parse().unwrap();
        assert_eq!(addresses.map(|address| network.contains(address.parse().unwrap())), expected);
    }
    let wrong = ["", "proxy", "10.0.0.0/", "10.0.0.0/33", "::/129", "10.0.0.1:80"];
    assert!(wrong.iter().all(|text| text.parse::<Network>().is_err()));
}
