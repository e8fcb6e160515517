//! Key files. Velu writes PEM: RFC 8410's for X25519, which OpenSSL uses, and for the other schemes
//! labels of its own around a version, the scheme's code and the key. It also reads X25519's keys
//! without PEM.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use pkcs8::der::asn1::{BitStringRef, OctetStringRef};
use pkcs8::der::{Encode, pem};
use pkcs8::{PrivateKeyInfoRef, SubjectPublicKeyInfoRef};
use velu_core::Secret;
use velu_core::dh::any::{PublicKey, Scheme, StaticSecret};
use velu_core::internal::dh::{scheme_code, scheme_from_code};
use velu_lab::internal::highctidh;
use velu_net::internal::text;
use zeroize::Zeroizing;

use super::bare;
use super::der::{self, Half, X25519};

const VERSION: u8 = 1;
const X25519_SCHEME: velu_core::dh::Scheme = velu_core::dh::Scheme::X25519;

/// The labels of one half of a key pair.
struct Labels {
    half: Half,
    what: &'static str,
    standard: &'static str,
    ours: &'static str,
}

const SECRET: Labels = Labels {
    half: Half::Secret,
    what: "secret key",
    standard: "PRIVATE KEY",
    ours: "VELU DH PRIVATE KEY",
};
const PUBLIC: Labels = Labels {
    half: Half::Public,
    what: "public key",
    standard: "PUBLIC KEY",
    ours: "VELU DH PUBLIC KEY",
};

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
    let (label, body) = if scheme == X25519_SCHEME {
        (labels.standard, standard()?)
    } else {
        (labels.ours, [&[VERSION, scheme_code(scheme)], key].concat())
    };
    Ok(pem::encode_string(label, pem::LineEnding::LF, &Zeroizing::new(body))?)
}

pub fn read_secret(path: &Path) -> Result<(Scheme, Secret<32>)> {
    read(path, &SECRET, |scheme, seed| {
        Ok((scheme, <[u8; 32]>::try_from(seed).ok().context("it has the wrong length")?.into()))
    })
}

pub fn read_public(path: &Path) -> Result<PublicKey> {
    read(path, &PUBLIC, |scheme, key| Ok(PublicKey::new(scheme, key)?))
}

fn read<T>(
    path: &Path,
    labels: &Labels,
    build: impl FnOnce(Scheme, &[u8]) -> Result<T>,
) -> Result<T> {
    let parse = || {
        let bytes = bare::read_file(path)?;
        if let Some(key) = der::key(&bytes, labels.half) {
            return build(X25519_SCHEME.into(), &key?);
        }
        let text = text::decode(&bytes)?;
        match (find_block(&text, labels.standard)?, find_block(&text, labels.ours)?.as_deref()) {
            (Some(der), None) => {
                let key = der::key(&der, labels.half).context("it is damaged")??;
                build(X25519_SCHEME.into(), &key)
            }
            (None, Some(body)) => match body[..] {
                [VERSION, code, ref key @ ..] => build(scheme_from_code(code)?, key),
                _ => bail!("it is damaged, or from a later version of Velu"),
            },
            (Some(_), Some(_)) => bail!("it holds more than one"),
            (None, None) => build(X25519_SCHEME.into(), &without_pem(&bytes, &text, labels.half)?),
        }
    };
    parse().with_context(|| format!("cannot read a {} from {}", labels.what, path.display()))
}

/// An X25519 key in hex or base64, of its DER or of its 32 bytes.
fn without_pem(bytes: &[u8], text: &str, half: Half) -> Result<Zeroizing<Vec<u8>>> {
    let decoded = bare::decode(text);
    let content = decoded.as_deref().map_or(bytes, Vec::as_slice);
    if let Some(key) = decoded.as_ref().and_then(|der| der::key(der, half)) {
        return key;
    }
    ensure!(
        !highctidh::is_theirs(content),
        "it looks like a public key of highctidh or CIRCL; `derive --format highctidh` takes one as its --peer"
    );
    match decoded {
        Some(key) if key.len() == 32 => Ok(key),
        Some(key) => bail!("its hex or base64 holds {} bytes, and an X25519 key has 32", key.len()),
        None if matches!(bytes, [0x30, ..]) && text.contains(['\0', '\x02', '\x06']) => {
            bail!("it starts like DER, but is no whole key")
        }
        None => bail!(what_else(text)),
    }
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
fn what_else(text: &str) -> String {
    let label =
        text.split("-----BEGIN ").skip(1).filter_map(|rest| Some(rest.split_once("-----")?.0));
    let label = label.max_by_key(|label| label.ends_with("PRIVATE KEY")).unwrap_or_default();
    let algorithm = ["RSA", "DSA", "EC", "PGP"].into_iter().find(|name| label.starts_with(name));
    let ssh = [
        ("ssh-ed25519", "Ed25519"),
        ("ssh-rsa", "RSA"),
        ("ssh-dss", "DSA"),
        ("ecdsa-sha2", "ECDSA"),
    ];
    // A private key of OpenSSH's names its algorithm inside its base64.
    let inner = find_block(text, "OPENSSH PRIVATE KEY").ok().flatten().unwrap_or_default();
    let has =
        |name: &str| text.contains(name) || inner.windows(name.len()).any(|w| w == name.as_bytes());
    let ssh = ssh.into_iter().find(|(name, _)| has(name)).map(|(_, algorithm)| algorithm);
    match (label, algorithm.or(ssh)) {
        (_, Some(algorithm)) => der::not_x25519(algorithm),
        ("ENCRYPTED PRIVATE KEY", _) => der::ENCRYPTED.into(),
        ("CERTIFICATE", _) => der::CERTIFICATE.into(),
        _ if [SECRET.standard, SECRET.ours].contains(&label) => Half::Secret.mistaken().into(),
        _ if [PUBLIC.standard, PUBLIC.ours].contains(&label) => Half::Public.mistaken().into(),
        _ => {
            "it is not a PEM file of `velu dh keygen`, nor an X25519 key in PEM, DER, base64 or hex"
                .into()
        }
    }
}
