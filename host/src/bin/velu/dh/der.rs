//! X25519's keys in DER, and the names of other algorithms' keys.

use anyhow::{Context, Result, anyhow, bail};
use const_oid::db::DB;
use pkcs8::der::asn1::{AnyRef, OctetStringRef};
use pkcs8::der::{Decode, Tag, Tagged};
use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier, PrivateKeyInfoRef, SubjectPublicKeyInfoRef};
use zeroize::Zeroizing;

pub const X25519: AlgorithmIdentifierRef =
    AlgorithmIdentifierRef { oid: ObjectIdentifier::new_unwrap("1.3.101.110"), parameters: None };

pub const ENCRYPTED: &str = "it is encrypted; `openssl pkey -in FILE` decrypts it";
pub const CERTIFICATE: &str = "it is a certificate; `openssl x509 -pubkey -noout` prints its key";

/// One half of a key pair.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    Secret,
    Public,
}

impl Half {
    /// What to say where the other half was asked for.
    pub fn mistaken(self) -> &'static str {
        match self {
            Self::Secret => "it is a secret key; `velu dh public FILE` prints its public key",
            Self::Public => "it is a public key",
        }
    }
}

pub fn not_x25519(algorithm: &str) -> String {
    format!(
        "its algorithm is {algorithm}, not X25519; `openssl genpkey -algorithm X25519` makes such a key"
    )
}

/// The bytes of an X25519 key. `None` if this is not a key in DER at all.
pub fn key(der: &[u8], wanted: Half) -> Option<Result<Zeroizing<Vec<u8>>>> {
    let (half, algorithm, key) = if let Ok(info) = PrivateKeyInfoRef::from_der(der) {
        // Java 11 leaves out the inner OCTET STRING.
        let outer = info.private_key.as_bytes();
        let inner = || <&OctetStringRef>::from_der(outer).ok().map(OctetStringRef::as_bytes);
        (Half::Secret, info.algorithm, if outer.len() == 32 { Some(outer) } else { inner() })
    } else if let Ok(info) = SubjectPublicKeyInfoRef::from_der(der) {
        (Half::Public, info.algorithm, info.subject_public_key.as_bytes())
    } else {
        return other_structure(der).map(|cause| Err(anyhow!(cause)));
    };
    let checked = || {
        // Java 11 also writes a NULL for the parameters, which should be absent.
        if algorithm.oid != X25519.oid {
            bail!(not_x25519(&format!("{}, identifier {}", name(algorithm), algorithm.oid)));
        } else if algorithm.parameters.is_some_and(|parameters| !parameters.is_null()) {
            bail!("it has parameters, which X25519 does not take");
        } else if half != wanted {
            bail!(half.mistaken());
        }
        Ok(Zeroizing::new(key.context("it is damaged")?.to_vec()))
    };
    Some(checked())
}

fn name(algorithm: AlgorithmIdentifierRef) -> String {
    let name = |oid: ObjectIdentifier| match DB.by_oid(&oid) {
        Some("rsaEncryption") => "RSA".into(),
        Some("id-ecPublicKey") => "EC".into(),
        Some("id-dsa") => "DSA".into(),
        Some("secp256r1") => "P-256, or prime256v1".into(),
        Some(name) => name.trim_start_matches("id-").trim_start_matches("alg-").into(),
        None => match &*oid.to_string() {
            "1.2.840.113549.1.3.1" => "DH over a prime field".into(),
            "1.3.132.0.10" => "secp256k1".into(),
            "1.2.156.10197.1.301" => "SM2".into(),
            _ => "unknown".into(),
        },
    };
    match algorithm.parameters_oid() {
        Ok(curve) => format!("{} ({})", name(algorithm.oid), name(curve)),
        Err(_) => name(algorithm.oid),
    }
}

/// Knows the layouts that name no algorithm by the types of their fields.
fn other_structure(der: &[u8]) -> Option<String> {
    let tags: Vec<_> = Vec::<AnyRef>::from_der(der).ok()?.iter().map(Tagged::tag).collect();
    let are_integers = tags.iter().all(|&tag| tag == Tag::Integer);
    match tags[..] {
        [Tag::Sequence, Tag::OctetString] => Some(ENCRYPTED.into()),
        [Tag::Sequence, Tag::Sequence, Tag::BitString] => Some(CERTIFICATE.into()),
        [Tag::Integer, Tag::OctetString, ..] => Some(not_x25519("EC")),
        _ if are_integers && matches!(tags.len(), 2 | 9) => Some(not_x25519("RSA")),
        _ if are_integers && tags.len() == 6 => Some(not_x25519("DSA")),
        _ => None,
    }
}
