//! Keys in PEM files. X25519's are those of RFC 8410, which OpenSSL uses. The other schemes have
//! labels of their own, around a version, the scheme's code and the key.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use pkcs8::der::asn1::{BitStringRef, OctetStringRef};
use pkcs8::der::{Decode, Encode, pem};
use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier, PrivateKeyInfoRef, SubjectPublicKeyInfoRef};
use velu_core::Secret;
use velu_core::dh::{PublicKey, Scheme, StaticSecret};
use velu_core::internal::dh::{scheme_code, scheme_from_code};
use velu_net::internal::text;
use zeroize::Zeroizing;

const MAX_BYTES: u64 = 1 << 16;
const VERSION: u8 = 1;
const X25519: AlgorithmIdentifierRef =
    AlgorithmIdentifierRef { oid: ObjectIdentifier::new_unwrap("1.3.101.110"), parameters: None };

/// The labels of one half of a key pair.
struct Labels {
    what: &'static str,
    standard: &'static str,
    ours: &'static str,
}

const SECRET: Labels =
    Labels { what: "secret key", standard: "PRIVATE KEY", ours: "VELU DH PRIVATE KEY" };
const PUBLIC: Labels =
    Labels { what: "public key", standard: "PUBLIC KEY", ours: "VELU DH PUBLIC KEY" };

pub fn encode_secret(secret: &StaticSecret) -> Result<Zeroizing<String>> {
    let seed = secret.seed().expose();
    let standard = || {
        let inner = Zeroizing::new(OctetStringRef::new(seed)?.to_der()?);
        PrivateKeyInfoRef::new(X25519, OctetStringRef::new(&inner)?).to_der()
    };
    encode(&SECRET, secret.public_key().scheme(), seed, standard).map(Zeroizing::new)
}

pub fn encode_public(key: &PublicKey) -> Result<String> {
    encode(&PUBLIC, key.scheme(), key.as_bytes(), || {
        let subject_public_key = BitStringRef::from_bytes(key.as_bytes())?;
        SubjectPublicKeyInfoRef { algorithm: X25519, subject_public_key }.to_der()
    })
}

fn encode(
    labels: &Labels,
    scheme: Scheme,
    key: &[u8],
    standard: impl FnOnce() -> pkcs8::der::Result<Vec<u8>>,
) -> Result<String> {
    let (label, body) = if scheme == Scheme::X25519 {
        (labels.standard, standard()?)
    } else {
        (labels.ours, [&[VERSION, scheme_code(scheme)], key].concat())
    };
    Ok(pem::encode_string(label, pem::LineEnding::LF, &Zeroizing::new(body))?)
}

pub fn read_secret(path: &Path) -> Result<(Scheme, Secret<32>)> {
    let standard = |der: &[u8]| {
        let info = PrivateKeyInfoRef::from_der(der).context("it is not PKCS #8")?;
        check_algorithm(info.algorithm)?;
        Ok(<&OctetStringRef>::from_der(info.private_key.as_bytes())?.as_bytes().to_vec())
    };
    read(path, &SECRET, standard, |scheme, seed| {
        Ok((scheme, <[u8; 32]>::try_from(seed).ok().context("it has the wrong length")?.into()))
    })
}

pub fn read_public(path: &Path) -> Result<PublicKey> {
    let standard = |der: &[u8]| {
        let info = SubjectPublicKeyInfoRef::from_der(der).context("it is not an X.509 key")?;
        check_algorithm(info.algorithm)?;
        Ok(info.subject_public_key.as_bytes().context("it is not in whole bytes")?.to_vec())
    };
    read(path, &PUBLIC, standard, |scheme, key| Ok(PublicKey::new(scheme, key)?))
}

fn check_algorithm(algorithm: AlgorithmIdentifierRef) -> Result<()> {
    ensure!(
        algorithm == X25519,
        "its algorithm is {}, not X25519; `openssl genpkey -algorithm X25519` makes such a key",
        algorithm.oid
    );
    Ok(())
}

fn read<T>(
    path: &Path,
    labels: &Labels,
    standard: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    build: impl FnOnce(Scheme, &[u8]) -> Result<T>,
) -> Result<T> {
    let parse = || {
        let text = text::read(path, MAX_BYTES)?;
        match (find_block(&text, labels.standard)?, find_block(&text, labels.ours)?.as_deref()) {
            (Some(der), None) => build(Scheme::X25519, &Zeroizing::new(standard(&der)?)),
            (None, Some(body)) => match body[..] {
                [VERSION, code, ref key @ ..] => build(scheme_from_code(code)?, key),
                _ => bail!("it is damaged, or from a later version of Velu"),
            },
            (Some(_), Some(_)) => bail!("it holds more than one"),
            (None, None) => bail!(what_else(&text)),
        }
    };
    parse().with_context(|| format!("cannot read a {} from {}", labels.what, path.display()))
}

/// The contents of the block with this label. Text around it and spaces in it are ignored, as
/// RFC 7468 advises.
fn find_block(text: &str, label: &str) -> Result<Option<Zeroizing<Vec<u8>>>> {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} {label}-----"));
    let Some((_, rest)) = text.split_once(&begin) else { return Ok(None) };
    ensure!(!rest.contains(&begin), "it holds more than one");
    let (body, _) = rest.split_once(&end).context("it is cut short: its END line is missing")?;
    let mut digits = Zeroizing::new(String::with_capacity(body.len()));
    digits.extend(body.split_whitespace());
    let bytes = <base64ct::Base64 as base64ct::Encoding>::decode_vec(&digits);
    Ok(Some(Zeroizing::new(bytes.ok().context("its base64 is damaged")?)))
}

/// What a file is, when it is not what was asked for.
fn what_else(text: &str) -> &'static str {
    let has = |label: &str| text.contains(&format!("-----BEGIN {label}-----"));
    if has("ENCRYPTED PRIVATE KEY") {
        "it is encrypted; `openssl pkey -in FILE` decrypts it"
    } else if has(SECRET.standard) || has(SECRET.ours) {
        "it is a secret key; `velu dh public FILE` prints its public key"
    } else if has(PUBLIC.standard) || has(PUBLIC.ours) {
        "it is a public key"
    } else {
        "it is not a PEM file of `velu dh keygen` or of `openssl genpkey -algorithm X25519`"
    }
}
