//! `--format highctidh`: CSIDH-512 as highctidh and CIRCL speak it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use velu_core::csidh::Curve;
use velu_core::dh::{PublicKey, Scheme};
use velu_core::{Error, KeyFault, Secret};
use velu_device::Query;
use velu_lab::internal::{Engine, highctidh};
use velu_net::internal::text;
use zeroize::Zeroizing;

use super::bare;

pub fn check_scheme(scheme: Scheme) -> Result<()> {
    ensure!(
        scheme == Scheme::CSIDH,
        "the secret key is for {scheme}, and --format highctidh needs one from `keygen --scheme csidh`"
    );
    Ok(())
}

fn encode(curve: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
    let encoded = curve.try_into().ok().and_then(highctidh::encode).map(Zeroizing::new);
    Ok(encoded.context("the result is not a curve")?.to_vec().into())
}

pub fn encode_public(key: &PublicKey) -> Result<String> {
    encode(key.as_bytes()).map(hex::encode)
}

/// Their public key, as it is or in hex or base64, and checked.
pub fn read_public(path: &Path) -> Result<Curve> {
    let parse = || {
        let bytes = bare::read_file(path)?;
        let text = text::decode(&bytes)?;
        ensure!(!text.contains("-----BEGIN VELU"), "it is a key of Velu's; leave out --format");
        let is_text = bytes.len() > Curve::BYTES && !text.contains(char::REPLACEMENT_CHARACTER);
        let bytes = bare::decode(&text).or((!is_text).then_some(bytes));
        let bytes = bytes.context("it is neither 64 bytes nor whole hex or base64")?;
        let Ok(theirs) = highctidh::Bytes::try_from(&bytes[..]) else {
            bail!("it has {} bytes, and a public key of CSIDH-512 has 64", bytes.len());
        };
        // One that is not below p stays so, and fails as such.
        match Curve::validate(&highctidh::decode(&theirs).unwrap_or(theirs)) {
            // With the base curve, the secret would be this party's own public key.
            Ok(curve) if curve.as_bytes() == Curve::BASE.as_bytes() => {
                bail!(Error::from(KeyFault::SmallOrder))
            }
            Ok(curve) => Ok(curve),
            Err(_) if Curve::validate(&theirs).is_ok() => {
                bail!(
                    "it looks like a plain coefficient, as Velu holds it, and not that times 2^512"
                )
            }
            Err(fault) => bail!(Error::from(fault)),
        }
    };
    parse().with_context(|| format!("cannot read a key of highctidh's from {}", path.display()))
}

/// The shared curve in their form, unhashed.
pub fn agree(seed: &Secret<32>, peer: &Curve, engine: &mut Engine) -> Result<Zeroizing<Vec<u8>>> {
    encode(&Zeroizing::new(engine.ask(Query::Dh(seed.expose(), peer.as_bytes()))?))
}
