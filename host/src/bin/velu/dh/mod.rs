//! `velu dh`.

mod bare;
mod der;
mod foreign;
mod key_file;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Map, Value, json};
use velu_core::Secret;
use velu_core::dh::any::{EphemeralSecret, PublicKey, Scheme, StaticSecret};
use velu_core::internal::dh::scheme_code;
use velu_device::{Agreement, Command, Cost, Unit};
use velu_lab::Device;
use velu_lab::internal::{Engine, highctidh};
use zeroize::Zeroizing;

use crate::secret_file::SecretFile;
use crate::{logs, output};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make a secret key, and print its public key
    Keygen {
        /// x25519 and chs are not post-quantum; csidh has 512 bits; each hybrid is its csidh and x25519 together
        #[arg(long, default_value = "hybrid", value_parser = schemes())]
        scheme: Scheme,
        /// The file for the secret key, which must not exist
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Print the public key of a secret key
    Public {
        /// The secret key
        #[arg(value_name = "FILE")]
        key: PathBuf,
        /// Print a key of csidh, csidh-1024 or csidh-2048 in hex, as highctidh and CIRCL hold it
        #[arg(long)]
        format: Option<Format>,
    },
    /// Find the secret that a secret key shares with a peer's public key
    Derive(Derive),
    /// Agree on a secret with a device, which makes a key of its own, and check its fingerprint
    Exchange(Exchange),
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Highctidh,
}

#[derive(clap::Args)]
pub struct Derive {
    /// Your secret key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The peer's public key
    #[arg(long, value_name = "FILE")]
    peer: PathBuf,
    /// The peer's key is highctidh's or CIRCL's, raw or in hex; the secret is then the shared curve in their form, unhashed
    #[arg(long)]
    format: Option<Format>,
    /// Write the secret's bytes to this new file, and do not print them
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Compute in firmware, which is given the secret key: qemu-m33, qemu-m4, qemu-a53,
    /// qemu-rv32, or a board's serial port
    #[arg(long, value_name = "SPEC")]
    device: Option<String>,
    #[command(flatten)]
    logs: logs::Options,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Exchange {
    /// qemu-m33, qemu-m4, qemu-a53, qemu-rv32, or a board's serial port
    #[arg(long, value_name = "SPEC")]
    device: String,
    #[command(flatten)]
    logs: logs::Options,
    /// x25519 and chs are not post-quantum; csidh has 512 bits; each hybrid is its csidh and x25519 together
    #[arg(long, default_value = "hybrid", value_parser = schemes())]
    scheme: Scheme,
    /// Write the secret's 32 bytes to this new file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn schemes() -> impl TypedValueParser<Value = Scheme> {
    let names = [
        "x25519",
        "chs",
        "csidh",
        "hybrid",
        "csidh-1024",
        "hybrid-1024",
        "csidh-2048",
        "hybrid-2048",
    ];
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

impl Action {
    pub fn json(&self) -> bool {
        matches!(
            self,
            Self::Derive(Derive { json: true, .. }) | Self::Exchange(Exchange { json: true, .. })
        )
    }
}

pub fn run(action: &Action) -> Result<()> {
    let print = |secret: &StaticSecret| {
        output::line(key_file::encode_public(secret.public_key())?.trim_end())
    };
    match action {
        Action::Keygen { scheme, out } => {
            let file = SecretFile::prepare(out)?;
            let secret = StaticSecret::random(*scheme, &mut velu::context()?);
            file.write(key_file::encode_secret(&secret)?.as_bytes())?;
            print(&secret)
        }
        Action::Public { key, format } => {
            let (scheme, seed) = key_file::read_secret(key)?;
            let secret = StaticSecret::from_seed(scheme, seed, &mut velu::context()?);
            match format {
                None => print(&secret),
                Some(Format::Highctidh) => {
                    foreign::check_scheme(scheme)?;
                    output::line(foreign::encode_public(secret.public_key())?)
                }
            }
        }
        Action::Derive(arguments) => derive(arguments),
        Action::Exchange(arguments) => exchange(arguments),
    }
}

fn prepare(out: Option<&Path>) -> Result<Option<SecretFile<'_>>> {
    out.map(SecretFile::prepare).transpose()
}

fn ask(device: &mut Device, agreement: Agreement) -> velu::Result<(Vec<u8>, (Unit, Cost))> {
    let answer = device.run(&Command::Agreement { agreement, portable: false })?;
    Ok((answer.result, (device.unit(), answer.cost)))
}

fn report(scheme: Scheme, field: Option<(&str, &str)>, cost: Option<(Unit, Cost)>) -> Result<()> {
    let mut object = Map::from_iter([("scheme".into(), json!(scheme.to_string()))]);
    object.extend(field.map(|(name, value)| (name.into(), value.into())));
    output::add_cost(&mut object, cost);
    output::line(Value::from(object))
}

/// A shared secret, and what it cost a device.
type Derived = (Zeroizing<Vec<u8>>, Option<(Unit, Cost)>);

fn agree(arguments: &Derive, scheme: Scheme, seed: Secret<32>) -> Result<Derived> {
    let peer = key_file::read_public(&arguments.peer)?;
    ensure!(
        scheme == peer.scheme(),
        "the secret key is for {scheme}, and the peer's is for {}",
        peer.scheme()
    );
    let outcome = match arguments.logs.open(arguments.device.as_deref())? {
        Some(mut device) => ask(
            &mut device,
            Agreement::Derive(seed.expose(), (scheme_code(scheme), peer.as_bytes())),
        )
        .map(|(secret, cost)| (secret, Some(cost))),
        None => {
            let cx = &mut velu::context()?;
            let secret = StaticSecret::from_seed(scheme, seed, cx).agree(&peer, cx);
            secret.map(|secret| (secret.expose().to_vec(), None)).map_err(Into::into)
        }
    };
    // A curve's length is a multiple of 64, and a hybrid's key has 32 bytes after its curve.
    let outcome = outcome.map_err(|error| match &peer.as_bytes()[..peer.as_bytes().len() / 64 * 64] {
        curve if highctidh::is_theirs(curve) => anyhow!(
            "its curve looks like a key of highctidh or CIRCL; give that without PEM, and --format highctidh"
        ),
        _ => error.into(),
    });
    let (secret, cost) =
        outcome.with_context(|| format!("cannot derive from {}", arguments.peer.display()))?;
    let secret = Zeroizing::new(secret);
    ensure!(secret.len() == 32, "the device's answer has the wrong length");
    Ok((secret, cost))
}

fn derive(arguments: &Derive) -> Result<()> {
    let (scheme, seed) = key_file::read_secret(&arguments.key)?;
    let file = prepare(arguments.out.as_deref())?;
    let (secret, cost) = match arguments.format {
        None => agree(arguments, scheme, seed)?,
        Some(Format::Highctidh) => {
            foreign::check_scheme(scheme)?;
            let peer = foreign::read_public(&arguments.peer, scheme)?;
            let mut engine = Engine::new(arguments.logs.open(arguments.device.as_deref())?, false)?;
            (foreign::agree(&seed, &peer, &mut engine)?, engine.take_cost())
        }
    };

    let digits = match file {
        Some(file) => file.write(&secret).map(|()| None)?,
        None => Some(Zeroizing::new(hex::encode(&secret))),
    };
    match digits.as_deref() {
        digits if arguments.json => {
            report(scheme, digits.map(|digits| ("secret", &**digits)), cost)
        }
        Some(digits) => output::line(digits),
        None => Ok(()),
    }
}

fn exchange(arguments: &Exchange) -> Result<()> {
    let (scheme, file) = (arguments.scheme, prepare(arguments.out.as_deref())?);
    let mut device = arguments.logs.open(Some(&arguments.device))?.context("a device")?;
    let cx = &mut velu::context()?;
    let own = EphemeralSecret::random(scheme, cx);

    let request = Agreement::Exchange((scheme_code(scheme), own.public_key().as_bytes()));
    let (answer, cost) = ask(&mut device, request)?;
    let (fingerprint, key) = answer.split_first_chunk().context("the device's answer is short")?;
    let secret = PublicKey::new(scheme, key).and_then(|key| own.agree(&key, cx));
    let secret = secret.context("the device's key is unusable")?;
    ensure!(secret.fingerprint() == *fingerprint, "the device has another secret than this host");

    file.map(|file| file.write(secret.expose())).transpose()?;
    let fingerprint = hex::encode(fingerprint);
    if arguments.json {
        report(scheme, Some(("fingerprint", &fingerprint)), Some(cost))
    } else {
        output::line(format_args!(
            "The host and the device share a secret: {fingerprint} is its fingerprint."
        ))
    }
}
