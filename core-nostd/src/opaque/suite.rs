//! The one table of suites. `docs/adding-a-suite.md` explains how to extend it.

use core::fmt;
use core::str::FromStr;

#[cfg(feature = "rfc9807")]
use super::rfc9807::Group;
use crate::Error;
use crate::prf::Length;

/// The code that runs a suite: a folder of `suites`, with its parameters. Whatever differs between
/// suites is a column of the table or a match on this, and no match has a wildcard.
#[derive(Clone, Copy)]
pub(crate) enum Protocol {
    /// The isogeny OPRF, and then three X-Wing KEMs.
    Kems,
    /// The isogeny OPRF, and then CSIKE and CSI-FiSh.
    #[cfg(feature = "isogeny")]
    Signed,
    /// RFC 9807's OPRF and 3DH.
    #[cfg(feature = "rfc9807")]
    ThreeDh(Group),
    /// RFC 9497's OPRF, the isogeny OPRF if the row has a `prf_length`, and then CPaceOQUAKE+.
    #[cfg(feature = "compact")]
    Pake,
}

/// Makes the enum, its list and its columns from one row for each suite.
macro_rules! suites {
    ($($(#[$attribute:meta])* $suite:ident = $code:literal {
        name: $name:literal,
        prf_length: $length:expr,
        $(feature: $feature:literal,)?
        protocol: $protocol:expr,
        timeout_factor: $factor:literal,
        costly: $costly:literal,
    })*) => {
        /// An OPRF and a key exchange. An account has one suite, and looks absent under any other.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Suite {
            $($(#[$attribute])* $suite = $code,)*
        }

        impl Suite {
            /// Every suite, whether or not this build has it.
            pub const ALL: &[Self] = &[$(Self::$suite),*];

            /// Its name on the command line.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$suite => $name,)*
                }
            }

            /// The n of its isogeny OPRF, if it uses that.
            pub const fn prf_length(self) -> Option<Length> {
                match self {
                    $(Self::$suite => $length,)*
                }
            }

            /// How many times longer than usual a transport must wait for a client's message.
            pub const fn timeout_factor(self) -> u32 {
                match self {
                    $(Self::$suite => $factor,)*
                }
            }

            /// Whether its key exchange costs the server many group actions.
            #[cfg(feature = "server")]
            pub(crate) const fn is_costly(self) -> bool {
                match self {
                    $(Self::$suite => $costly,)*
                }
            }

            /// Fails if this build lacks the suite's feature.
            pub(crate) const fn protocol(self) -> Result<Protocol, Error> {
                match self {
                    $(
                        $(#[cfg(not(feature = $feature))]
                        Self::$suite => Err(UNSUPPORTED),
                        #[cfg(feature = $feature)])?
                        Self::$suite => Ok($protocol),
                    )*
                }
            }
        }
    };
}

suites! {
    /// The isogeny OPRF at n = 128, and three X-Wing KEMs. Prefer [`Hybrid`](Self::Hybrid) for new accounts.
    #[default]
    Default = 1 {
        name: "default",
        prf_length: Some(Length::BITS_128),
        protocol: Protocol::Kems,
        timeout_factor: 1,
        costly: false,
    }
    /// The OPUS paper's: the OPRF at n = 256, CSIKE and CSI-FiSh. It needs the `isogeny` feature.
    Isogeny = 2 {
        name: "isogeny",
        prf_length: Some(Length::BITS_256),
        feature: "isogeny",
        protocol: Protocol::Signed,
        // A device signs, which takes 22 actions.
        timeout_factor: 20,
        costly: true,
    }
    /// RFC 9807 over ristretto255, which is not post-quantum. It needs the `rfc9807` feature.
    Rfc9807 = 3 {
        name: "rfc9807",
        prf_length: None,
        feature: "rfc9807",
        protocol: Protocol::ThreeDh(Group::Ristretto255),
        timeout_factor: 1,
        costly: false,
    }
    /// RFC 9807 with its key exchange over Curve25519. It needs the `rfc9807` feature too.
    Rfc9807Curve25519 = 4 {
        name: "rfc9807-curve25519",
        prf_length: None,
        feature: "rfc9807",
        protocol: Protocol::ThreeDh(Group::Curve25519),
        timeout_factor: 1,
        costly: false,
    }
    /// A curve OPRF, the isogeny OPRF at n = 40, and CPaceOQUAKE+. It needs the `hybrid` feature.
    Hybrid = 5 {
        name: "hybrid",
        prf_length: Some(Length::HYBRID),
        feature: "hybrid",
        protocol: Protocol::Pake,
        timeout_factor: 1,
        costly: false,
    }
    /// The same without the isogeny OPRF. It needs the `compact` feature.
    Compact = 6 {
        name: "compact",
        prf_length: None,
        feature: "compact",
        protocol: Protocol::Pake,
        timeout_factor: 1,
        costly: false,
    }
}

// A row has a `prf_length` exactly if its protocol runs the isogeny OPRF.
const _: () = {
    let mut suites = Suite::ALL;
    while let [suite, rest @ ..] = suites {
        match suite.protocol() {
            Ok(Protocol::Kems) => assert!(suite.prf_length().is_some()),
            #[cfg(feature = "isogeny")]
            Ok(Protocol::Signed) => assert!(suite.prf_length().is_some()),
            #[cfg(feature = "rfc9807")]
            Ok(Protocol::ThreeDh(_)) => assert!(suite.prf_length().is_none()),
            #[cfg(feature = "compact")]
            Ok(Protocol::Pake) => {}
            Err(_) => {}
        }
        suites = rest;
    }
};

pub(super) const UNSUPPORTED: Error = Error::Unsupported("OPAQUE suite");

impl Suite {
    /// The suite whose number on the wire this is. The number of a suite is `suite as u8`.
    pub fn from_code(code: u8) -> Result<Self, Error> {
        Self::find(|suite| suite as u8 == code)
    }

    /// Whether it runs CPaceOQUAKE+, and so has a [`Realm`](super::Realm) and a budget of OPRF answers.
    pub const fn has_realm(self) -> bool {
        match self {
            Self::Hybrid | Self::Compact => true,
            Self::Default | Self::Isogeny | Self::Rfc9807 | Self::Rfc9807Curve25519 => false,
        }
    }

    /// Whether a move to `new` must go over TLS. That suite's upload lets its reader pose as the
    /// server, and this one's sessions would be read if elliptic curves or CSIDH-512 fell.
    #[cfg(feature = "server")]
    pub(crate) const fn needs_tls_to_move(self, new: Self) -> bool {
        match self {
            Self::Isogeny | Self::Rfc9807 | Self::Rfc9807Curve25519 => new.has_realm(),
            Self::Default | Self::Hybrid | Self::Compact => false,
        }
    }

    #[cfg(feature = "server")]
    pub(crate) fn is_rfc9807(self) -> bool {
        matches!(self.protocol(), Ok(Protocol::ThreeDh(_)))
    }

    fn find(matches: impl Fn(Self) -> bool) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|&suite| matches(suite)).ok_or(UNSUPPORTED)
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Suite {
    type Err = Error;

    /// A suite's [name](Self::name), or `xwing` for the `default` suite.
    fn from_str(name: &str) -> Result<Self, Error> {
        Self::find(|suite| suite.name() == name || (suite, name) == (Self::Default, "xwing"))
    }
}
