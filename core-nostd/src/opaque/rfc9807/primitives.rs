//! What both halves of RFC 9807 are built from: HKDF and HMAC over SHA-512, and 3DH.

use curve25519_dalek::Scalar;
use curve25519_dalek::constants::RISTRETTO_BASEPOINT_COMPRESSED;
use hkdf::Hkdf;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha512};
use zeroize::Zeroizing;

use super::{Config, Group};
use crate::opaque::Key;
use crate::opaque::envelope::{Kdf, RandomizedPassword};
use crate::ristretto_oprf::{derive_scalar, length, multiply};
use crate::ristretto255::{self, Element};
use crate::{Error, Secret, x25519};

pub struct Sha2;
pub type Password = RandomizedPassword<Sha2, 64>;

fn expand<const M: usize>(key: &[u8], info: &[&[u8]]) -> Secret<M> {
    let mut output = Secret::zero();
    let expanded =
        Hkdf::<Sha512>::from_prk(key).map(|kdf| kdf.expand_multi_info(info, output.expose_mut()));
    assert!(matches!(expanded, Ok(Ok(()))), "keys have 64 bytes, and outputs are short");
    output
}

impl Kdf<64> for Sha2 {
    fn extract(parts: [&[u8]; 2]) -> Secret<64> {
        Self::mac(&[], &parts)
    }

    fn expand<const M: usize>(key: &[u8], nonce: &[u8], label: &str) -> Secret<M> {
        expand(key, &[nonce, label.as_bytes()])
    }

    fn mac(key: &[u8], parts: &[&[u8]]) -> Secret<64> {
        let mac = Hmac::<Sha512>::new_from_slice(key).expect("HMAC takes any key");
        let tag = parts.iter().fold(mac, Mac::chain_update).finalize();
        Secret::concat(&[tag.as_bytes()])
    }
}

/// A private key of the key exchange.
#[derive(Clone)]
pub struct PrivateKey(pub Group, pub Secret<32>);

impl PrivateKey {
    /// `DeriveDiffieHellmanKeyPair`.
    pub fn derive(group: Group, seed: &Secret<32>) -> Self {
        Self(
            group,
            match group {
                Group::Ristretto255 => {
                    derive_scalar(seed, b"OPAQUE-DeriveDiffieHellmanKeyPair").to_bytes().into()
                }
                Group::Curve25519 => seed.clone(),
            },
        )
    }

    fn scalar(&self) -> Zeroizing<Scalar> {
        Zeroizing::new(Scalar::from_bytes_mod_order(*self.1.expose()))
    }

    pub fn public_key(&self) -> [u8; 32] {
        let _guard = velu_asm::Guard::enter();
        match self.0 {
            Group::Ristretto255 => {
                let generator = Element::Encoded(RISTRETTO_BASEPOINT_COMPRESSED.as_bytes());
                let public = ristretto255::multiply(self.scalar().as_bytes(), generator);
                *public.expect("the generator is an element").expose()
            }
            Group::Curve25519 => x25519::public_key(&self.1),
        }
    }

    pub fn diffie_hellman(&self, public_key: &[u8; 32]) -> Result<Secret<32>, Error> {
        x25519::contributory(match self.0 {
            Group::Ristretto255 => multiply(&self.scalar(), public_key)?,
            Group::Curve25519 => x25519::x25519(&self.1, public_key),
        })
    }
}

/// What 3DH's key schedule gives.
pub struct Keys {
    pub server_mac: Secret<64>,
    pub client_mac: Secret<64>,
    pub session_key: Key,
}

impl Keys {
    /// `ke2` lacks its MAC. The public keys are the client's and the server's.
    pub fn derive(
        config: &Config,
        shared: [Secret<32>; 3],
        public_keys: [&[u8; 32]; 2],
        ke1: &[u8],
        ke2: &[u8],
    ) -> Self {
        let ([client, server], context) = (config.identities(public_keys), config.context);
        let preamble = [
            &b"OPAQUEv1-"[..],
            &length(context),
            context,
            &length(client),
            client,
            ke1,
            &length(server),
            server,
            ke2,
        ];
        let preamble = preamble.iter().fold(Sha512::new(), Digest::chain_update);
        let hash = preamble.clone().finalize();

        let derive_secret = |secret: &Secret<64>, label: &str, context: &[u8]| -> Secret<64> {
            let lengths = [0, 64, 7 + label.len() as u8];
            let info =
                [&lengths[..], b"OPAQUE-", label.as_bytes(), &[context.len() as u8], context];
            expand(secret.expose(), &info)
        };
        let prk = Sha2::mac(&[], &shared.each_ref().map(|secret| &secret.expose()[..]));
        let handshake = derive_secret(&prk, "HandshakeSecret", &hash);
        let mac = |label: &str, hash: &[u8]| {
            Sha2::mac(derive_secret(&handshake, label, &[]).expose(), &[hash])
        };
        let server_mac = mac("ServerMAC", &hash);
        Self {
            client_mac: mac("ClientMAC", &preamble.chain_update(server_mac.expose()).finalize()),
            session_key: Key::new(&derive_secret(&prk, "SessionKey", &hash)),
            server_mac,
        }
    }
}
