//! `velu resume`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;
use velu_core::oprf::Evaluator;

use crate::client::Client;
use crate::{logs, output, remote, ticket_file};

#[derive(clap::Args)]
pub struct Arguments {
    /// The ticket that `velu login --save-ticket` wrote
    file: PathBuf,
    #[command(flatten)]
    remote: remote::Options,
    /// Run the client in firmware: qemu-m33, qemu-m4, qemu-a53, qemu-rv32, or a board's serial port
    #[arg(long, value_name = "SPEC")]
    device: Option<String>,
    #[command(flatten)]
    logs: logs::Options,
    #[command(flatten)]
    data: remote::Data,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (ticket, data) = (ticket_file::read(&arguments.file)?, arguments.data.bytes()?);
    let trust = arguments.remote.trust()?;
    let mut client = Client::new(arguments.logs.open(arguments.device.as_deref())?, Evaluator::Ot);
    client.trust = trust;
    let report = client.resume(&arguments.remote.server, &ticket, data)?;
    let user = String::from_utf8_lossy(&report.attachment);
    if arguments.json {
        return output::line(Value::from(report.to_json((&user, ticket.suite()), None)));
    }
    output::line(format_args!("Resumed as {user}.\n{}", report.session_and_costs()))
}
