//! `--format highctidh`: CSIDH as highctidh speaks it, and at 512 bits CIRCL too.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use velu_core::dh::any::{PublicKey, Scheme};
use velu_core::{Error, KeyFault, Secret, dh};
use velu_lab::internal::{Engine, highctidh};
use velu_net::internal::text;
use zeroize::Zeroizing;

use super::bare;

fn schemes() -> [Scheme; 3] {
    [dh::Scheme::CSIDH.into(), Scheme::CSIDH_1024, Scheme::CSIDH_2048]
}

pub fn check_scheme(scheme: Scheme) -> Result<()> {
    ensure!(
        schemes().contains(&scheme),
        "the secret key is for {scheme}, and --format highctidh needs one from `keygen --scheme csidh`, csidh-1024 or csidh-2048"
    );
    Ok(())
}

fn encode(curve: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
    highctidh::encode(curve).context("the result is not a curve")
}

pub fn encode_public(key: &PublicKey) -> Result<String> {
    encode(key.as_bytes()).map(hex::encode)
}

/// The curve of their public key, which is as it is or in hex or base64, once it has been checked.
pub fn read_public(path: &Path, scheme: Scheme) -> Result<Vec<u8>> {
    let (length, bits) = (scheme.public_key_bytes(), 8 * scheme.public_key_bytes());
    let parse = || {
        let bytes = bare::read_file(path)?;
        let text = text::decode(&bytes)?;
        ensure!(!text.contains("-----BEGIN VELU"), "it is a key of Velu's; leave out --format");
        let is_text = bytes.len() > 64
            && bytes.len() != length
            && !text.contains(char::REPLACEMENT_CHARACTER);
        let theirs = bare::decode(&text).or((!is_text).then_some(bytes));
        let theirs = theirs
            .with_context(|| format!("it is neither {length} bytes nor whole hex or base64"))?;
        if theirs.len() != length {
            let other =
                schemes().into_iter().find(|other| other.public_key_bytes() == theirs.len());
            let hint = other
                .map(|other| format!("; it needs a secret key for {other}"))
                .unwrap_or_default();
            bail!(
                "it has {} bytes, and a public key of CSIDH-{bits} has {length}{hint}",
                theirs.len()
            );
        }
        // One that is not below p stays so, and fails as such.
        let curve = highctidh::decode(&theirs).unwrap_or(theirs.clone());
        match highctidh::validate(&curve) {
            // With the base curve, the secret would be this party's own public key.
            Ok(()) if curve.iter().all(|&byte| byte == 0) => {
                bail!(Error::from(KeyFault::SmallOrder))
            }
            Ok(()) => Ok(curve.to_vec()),
            Err(_) if highctidh::validate(&theirs).is_ok() => {
                bail!(
                    "it looks like a plain coefficient, as Velu holds it, and not that times 2^{bits}"
                )
            }
            Err(error) => bail!(error),
        }
    };
    parse().with_context(|| format!("cannot read a key of highctidh's from {}", path.display()))
}

/// The shared curve in their form, unhashed.
pub fn agree(seed: &Secret<32>, peer: &[u8], engine: &mut Engine) -> Result<Zeroizing<Vec<u8>>> {
    encode(&Zeroizing::new(engine.act(seed.expose(), peer)?))
}
