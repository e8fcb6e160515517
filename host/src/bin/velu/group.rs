//! `velu group`.

use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Map, Value, json};
use unicode_normalization::UnicodeNormalization;
use velu::group::Place;
use velu_core::large::{Csidh1024, Csidh2048};
use velu_device::{Agreement, Command, Size, Task};

use crate::secret_file::SecretFile;
use crate::{listen, output};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Scheme {
    Csidh,
    #[value(name = "csidh-1024")]
    Csidh1024,
    #[value(name = "csidh-2048")]
    Csidh2048,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// This party's name
    name: String,
    /// Every party's name, in the same order for all of them
    #[arg(long, value_name = "NAME,NAME,…", value_delimiter = ',', required = true)]
    roster: Vec<String>,
    /// Where to wait for the party before this one, as HOST:PORT; not for the first
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Where the party after this one listens; not for the last
    #[arg(long, value_name = "ADDR")]
    next: Option<String>,
    /// The size of CSIDH, the same for every party; csidh has 512 bits
    #[arg(long, default_value = "csidh")]
    scheme: Scheme,
    /// The time for the whole agreement, waiting for the others to start included
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=604_800))]
    timeout: u64,
    /// Write the secret's 32 bytes to this new file
    #[arg(long, value_name = "FILE", conflicts_with = "device")]
    out: Option<PathBuf>,
    /// Let firmware be the party, and keep the secret: qemu-m33, qemu-m4, qemu-a53, qemu-rv32, or
    /// a board's serial port
    #[arg(long, value_name = "SPEC")]
    device: Option<String>,
    #[command(flatten)]
    logs: crate::logs::Options,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let normal = |name: &String| name.trim().nfc().collect::<String>();
    let roster: Vec<_> = arguments.roster.iter().map(normal).collect();
    let listener = arguments.listen.as_deref().map(listen::bind).transpose()?;
    let address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
    let place = Place::new(
        &roster.iter().map(String::as_str).collect::<Vec<_>>(),
        &normal(&arguments.name),
        listener,
        arguments.next.as_deref(),
        Duration::from_secs(arguments.timeout),
    )?;
    let file = arguments.out.as_deref().map(SecretFile::prepare).transpose()?;
    let device = arguments.logs.open(arguments.device.as_deref())?;
    if let Some(address) = address {
        output::line(json!({ "event": "listening", "address": address }))?;
    }

    let (fingerprint, cost) = if let Some(mut device) = device {
        let answer = velu::internal::relay(place, |position, line| {
            let (task, portable) = (Task::Group(position), false);
            let command = match arguments.scheme {
                Scheme::Csidh => {
                    Command::Agreement { agreement: Agreement::Group(position), portable }
                }
                Scheme::Csidh1024 => Command::Large { size: Size::Bits1024, task, portable },
                Scheme::Csidh2048 => Command::Large { size: Size::Bits2048, task, portable },
            };
            device.relay(&command, line)
        })?;
        (hex::encode(answer.result), Some((device.unit(), answer.cost)))
    } else {
        let secret = match arguments.scheme {
            Scheme::Csidh => place.agree(),
            Scheme::Csidh1024 => place.agree_at::<Csidh1024>(),
            Scheme::Csidh2048 => place.agree_at::<Csidh2048>(),
        }?;
        file.map(|file| file.write(secret.expose())).transpose()?;
        (hex::encode(secret.fingerprint()), None)
    };
    let fields = [("event", "agreed"), ("fingerprint", &fingerprint)];
    let mut event = Map::from_iter(fields.map(|(name, value)| (name.into(), value.into())));
    output::add_cost(&mut event, cost);
    output::line(Value::from(event))?;
    output::note(
        "Nobody has been authenticated: compare the fingerprint with every other party's.",
    );
    Ok(())
}
