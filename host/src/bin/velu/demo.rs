//! `velu demo`: a whole login, with nothing to set up and nothing left behind.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use velu::opaque::Outcome;
use velu::server::{Server, Settings};
use velu::store::Store;
use velu_core::opaque::{Invitation, Suite};
use velu_core::oprf::Evaluator;
use velu_lab::Device;

use crate::client::{Account, Client, Options};
use crate::output;

const BOARD: &str = "qemu-m33";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    client: Options,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

/// A server on the loopback interface with one account, for as long as the process lasts.
pub struct Stage {
    pub address: String,
    pub account: Account,
    pub password: String,
    /// The fingerprint of each session, as the server sees it.
    sessions: mpsc::Receiver<String>,
}

impl Stage {
    pub fn new(suite: Suite) -> Result<Self> {
        let server = Server::bind("127.0.0.1:0", Store::in_memory()?, Settings::open())?;
        let (address, (report, sessions)) = (server.address().to_string(), mpsc::channel());
        thread::spawn(move || {
            server.run(move |event| {
                if let Ok(Outcome::LoggedIn(session)) = event.result {
                    let _ = report.send(hex::encode(session.key().fingerprint()));
                }
            })
        });
        let password = hex::encode(velu::context()?.nonce::<16>());
        let account = Account::new("alice", &password, suite)?;
        let mut client = Client { device: None, evaluator: Evaluator::Ot, trust: None };
        client.register(&address, &account, &Invitation::zero())?;
        Ok(Self { address, account, password, sessions })
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = match arguments.client.open_device()? {
        Some(device) => Some(device),
        None => Device::open(BOARD)
            .inspect_err(|error| output::note(format_args!("No firmware, because {error}.\nRunning the same no_std client in this process instead.")))
            .ok(),
    };
    let place = device
        .as_ref()
        .map_or("this process".to_owned(), |device| format!("the firmware on {}", device.board()));
    let mut client = arguments.client.client(device)?;

    let stage = Stage::new(Suite::Default)?;
    let user = stage.account.typed.name();
    output::note(format_args!(
        "Started a server on {}, and registered {user} with a random password.",
        stage.address
    ));
    output::note(format_args!("Logging in from {place}, over {}.", client.evaluator));
    let report = client.login(&stage.address, &stage.account, None)?;
    let at_server = stage
        .sessions
        .recv_timeout(Duration::from_secs(10))
        .context("the server reported no login")?;
    ensure!(at_server == report.session, "the two sides hold different session keys");

    if arguments.json {
        let mut object = report.to_json(&stage.account, client.evaluator);
        object.insert("server_session".into(), at_server.into());
        object.insert("device".into(), client.device.as_ref().map(Device::board).into());
        return output::line(Value::from(object));
    }
    output::line(format_args!(
        "Both sides hold the same session key. Its fingerprint, and what it cost:\n  client   {}\n  server   {at_server}\n{}",
        report.session,
        report.costs()
    ))
}
