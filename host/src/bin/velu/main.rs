//! The `velu` command. Results go to stdout; progress and errors go to stderr.

mod account;
mod bench;
mod client;
mod client_options;
mod costs;
mod demo;
mod dh;
mod eval;
mod failure;
mod flash;
mod group;
mod listen;
mod logs;
mod output;
mod password;
mod psi;
mod remote;
mod report;
mod resume;
mod secret_file;
mod selftest;
mod ticket_file;
mod ticket_last;
mod timing;
mod watched;
mod yao;

use std::process::ExitCode;

use clap::Parser;

/// Post-quantum password login for microcontrollers.
///
/// Exit status: 0 on success, 1 if a login or a ticket is refused, 2 for anything else.
#[derive(Parser)]
#[command(name = "velu", version)]
enum Command {
    /// Start a server, register a user and log in from emulated firmware
    Demo(demo::Arguments),
    /// Make an account on a server
    Register(account::Register),
    /// Log in to a server
    Login(account::Login),
    /// Open a session with a ticket, in place of the password
    Resume(resume::Arguments),
    /// Change an account's password; --password-stdin reads the old and then the new
    Passwd(account::Passwd),
    #[command(flatten)]
    Operator(velu_server::internal::Command),
    /// Make Diffie-Hellman keys, and derive shared secrets
    #[command(subcommand)]
    Dh(dh::Action),
    /// Agree on a secret with a group of other processes and devices
    Group(group::Arguments),
    /// Answer known-answer queries, one JSON object a line
    Eval(eval::Arguments),
    /// Measure the primitives and protocols, here or on a device
    Bench(bench::Arguments),
    /// Test whether a device's time depends on its secrets
    Timing(timing::Arguments),
    /// Test a board, and print a report that you can send us
    Selftest(selftest::Arguments),
    /// Put Velu's firmware on a board
    Flash(flash::Arguments),
    /// Show the logs of a board, or start an emulated one and show its logs
    Logs(logs::Arguments),
    /// Find which of your items are in a server's set, without showing them
    #[command(subcommand)]
    Psi(psi::Command),
    /// Compute a circuit on two parties' private inputs; for semi-honest parties only
    #[command(subcommand)]
    Yao(yao::Command),
}

fn main() -> ExitCode {
    let (json, result) = match velu_server::internal::config::parse() {
        Command::Demo(arguments) => (arguments.json, demo::run(&arguments)),
        Command::Register(arguments) => (arguments.account.json, account::register(&arguments)),
        Command::Login(arguments) => (arguments.account.json, account::login(&arguments)),
        Command::Resume(arguments) => (arguments.json, resume::run(&arguments)),
        Command::Passwd(arguments) => (arguments.account.json, account::passwd(&arguments)),
        Command::Operator(command) => (command.json(), command.run()),
        Command::Bench(arguments) => (false, bench::run(&arguments)),
        Command::Dh(action) => (action.json(), dh::run(&action)),
        Command::Group(arguments) => (false, group::run(&arguments)),
        Command::Eval(arguments) => (false, eval::run(&arguments)),
        Command::Timing(arguments) => (arguments.json, timing::run(&arguments)),
        // Its report is its one JSON object, whatever has failed.
        Command::Selftest(arguments) => (false, selftest::run(&arguments)),
        Command::Flash(arguments) => (false, flash::run(&arguments)),
        Command::Logs(arguments) => (false, logs::run(&arguments)),
        Command::Psi(command) => (command.json(), psi::run(&command)),
        Command::Yao(command) => (command.json(), yao::run(&command)),
    };
    result.map_or_else(|error| failure::report(&error, json), |()| ExitCode::SUCCESS)
}
