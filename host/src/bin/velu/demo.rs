//! `velu demo`: a whole login, with nothing to set up and nothing left behind.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use velu_lab::Device;
use velu_lab::internal::LocalServer;

use crate::client::Account;
use crate::client_options::Options;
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

pub fn run(arguments: &Arguments) -> Result<()> {
    let suite = arguments.client.suite_with_advice()?;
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

    let (server, user) = (LocalServer::start(suite)?, LocalServer::USER);
    let account = Account::new(user, &server.password, server.suite)?;
    output::note(format_args!(
        "Started a server on {}, and registered {user} with a random password.",
        server.address
    ));
    let over = server.suite.prf_length().map(|_| format!(", over {}", client.evaluator));
    output::note(format_args!(
        "Logging in from {place}, in the {} suite{}.",
        server.suite,
        over.unwrap_or_default()
    ));
    let report = client.login(&server.address, &account, None, false)?;
    let at_server = hex::encode(server.next_session().context("the server reported no login")?);
    ensure!(at_server == report.session, "the two sides hold different session keys");

    if arguments.json {
        let mut object = report.to_json((user, server.suite), Some(client.evaluator));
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
