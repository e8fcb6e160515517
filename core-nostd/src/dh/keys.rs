//! The types of keys, which exist once for the four first schemes and once for [all](super::any).

/// Defines them for the caller's `Scheme`, with room for the longest of its public keys, and
/// with what says why a key of some length does not suit a scheme.
macro_rules! keys {
    ($longest:expr, $length_fault:expr) => {
        /// A public key of the right length. The rest is checked each time that it is used.
        #[derive(Clone, PartialEq, Eq)]
        pub struct PublicKey {
            scheme: Scheme,
            bytes: [u8; $longest],
        }

        impl PublicKey {
            /// Takes a peer's key.
            pub fn new(scheme: Scheme, bytes: &[u8]) -> Result<Self, Error> {
                if bytes.len() != scheme.public_key_bytes() {
                    return Err($length_fault(scheme, bytes.len()).into());
                }
                let mut key = Self { scheme, bytes: [0; _] };
                key.bytes[..bytes.len()].copy_from_slice(bytes);
                Ok(key)
            }

            /// The scheme that the key belongs to.
            pub fn scheme(&self) -> Scheme {
                self.scheme
            }

            /// The key's encoding, to send to the peer.
            pub fn as_bytes(&self) -> &[u8] {
                &self.bytes[..self.scheme.public_key_bytes()]
            }
        }

        impl fmt::Debug for PublicKey {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "PublicKey({}, {:02x?})", self.scheme, self.as_bytes())
            }
        }

        /// A secret that can be stored, and used with any number of peers.
        #[derive(Clone, Debug)]
        pub struct StaticSecret {
            seed: Secret<32>,
            public: PublicKey,
        }

        impl StaticSecret {
            /// A fresh secret.
            pub fn random(scheme: Scheme, cx: &mut Context) -> Self {
                Self::from_seed(scheme, cx.secret(), cx)
            }

            /// The secret that a stored seed stands for. X25519's seed is the scalar of RFC 7748.
            pub fn from_seed(scheme: Scheme, seed: Secret<32>, cx: &mut Context) -> Self {
                let mut bytes = [0; _];
                scheme.table().write_public_key(&seed, &mut bytes[..scheme.public_key_bytes()], cx);
                Self { public: PublicKey { scheme, bytes }, seed }
            }

            /// The seed to store, for [`from_seed`](Self::from_seed).
            pub fn seed(&self) -> &Secret<32> {
                &self.seed
            }

            /// The public key, which the peer needs.
            pub fn public_key(&self) -> &PublicKey {
                &self.public
            }

            /// Checks a peer's key, and finds the secret that is shared with it.
            pub fn agree(&self, peer: &PublicKey, cx: &mut Context) -> Result<SharedSecret, Error> {
                if peer.scheme != self.public.scheme {
                    return Err(KeyFault::Scheme.into());
                }
                let (scheme, seed, own) = (peer.scheme.table(), &self.seed, self.public.as_bytes());
                Inputs { scheme, seed, own, peer: peer.as_bytes() }.agree(cx).map(SharedSecret)
            }
        }

        /// A secret that cannot be stored or copied, and is used once.
        #[derive(Debug)]
        pub struct EphemeralSecret(StaticSecret);

        impl EphemeralSecret {
            /// A fresh secret.
            pub fn random(scheme: Scheme, cx: &mut Context) -> Self {
                Self(StaticSecret::random(scheme, cx))
            }

            /// The public key, which the peer needs.
            pub fn public_key(&self) -> &PublicKey {
                self.0.public_key()
            }

            /// Checks a peer's key, and finds the secret that is shared with it.
            pub fn agree(self, peer: &PublicKey, cx: &mut Context) -> Result<SharedSecret, Error> {
                self.0.agree(peer, cx)
            }
        }
    };
}
