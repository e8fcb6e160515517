//! The `velud` command. Results and the log go to stdout; warnings and errors go to stderr.

use std::process::ExitCode;

use clap::Parser;
use velu_server::internal::{Command, config, output};

/// Velu's login server, with its operator's commands.
///
/// Exit status: 0 on success, 2 for anything else.
#[derive(Parser)]
#[command(name = "velud", version)]
enum Velud {
    #[command(flatten)]
    Operator(Command),
}

fn main() -> ExitCode {
    let Velud::Operator(command) = config::parse();
    let Err(error) = command.run() else { return ExitCode::SUCCESS };
    output::failure(&error, command.json());
    ExitCode::from(2)
}
