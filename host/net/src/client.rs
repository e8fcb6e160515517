//! What counts as one client, and how much of a server it may hold.

use std::net::{IpAddr, Ipv6Addr};

/// An IPv4 address, or an IPv6 /64, all of which one machine usually has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Client {
    network: IpAddr,
    is_local: bool,
}

impl Client {
    /// The client that an address belongs to.
    pub fn of(address: IpAddr) -> Self {
        let address = address.to_canonical();
        let network = match address {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        Self { network, is_local: address.is_loopback() }
    }

    /// The same client, but never taken to be on this machine.
    #[must_use]
    pub fn remote(self) -> Self {
        Self { is_local: false, ..self }
    }

    /// The four bytes of an IPv4 address, or the eight of a /64. Databases hold hashes of these.
    pub fn octets(self) -> Vec<u8> {
        match self.network {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets()[..8].to_vec(),
        }
    }

    /// Whether it is on this machine.
    pub fn is_local(self) -> bool {
        self.is_local
    }

    /// How many of a server's `places` it may hold. Another machine gets a quarter, so that it
    /// cannot shut others out.
    pub fn share(self, places: usize) -> usize {
        if self.is_local { places } else { places.div_ceil(4) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(address: &str) -> Client {
        Client::of(address.parse().unwrap())
    }

    #[test]
    fn a_client_is_an_ipv4_address_or_an_ipv6_network() {
        assert_eq!(of("192.0.2.1"), of("::ffff:192.0.2.1"));
        assert_ne!(of("192.0.2.1"), of("192.0.2.2"));
        assert_eq!(of("2001:db8:0:1::1"), of("2001:db8:0:1:ffff::2"));
        assert_ne!(of("2001:db8:0:1::1"), of("2001:db8:0:2::1"));
        assert_eq!(of("::ffff:192.0.2.1").octets(), [192, 0, 2, 1]);
        assert_eq!(of("2001:db8:0:1::9").octets(), [0x20, 1, 0xd, 0xb8, 0, 0, 0, 1]);
    }

    #[test]
    fn another_machine_gets_a_quarter_of_the_places() {
        assert_eq!([1, 5, 32].map(|places| of("192.0.2.1").share(places)), [1, 2, 8]);
        assert_eq!(["127.0.0.1", "::1", "::ffff:127.0.0.2"].map(|at| of(at).share(32)), [32; 3]);
    }
}
