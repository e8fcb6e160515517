//! The options that say where and how a client runs.

use std::env;

use anyhow::{Context as _, Result};
use velu_core::opaque::Suite;
use velu_core::oprf::{Evaluator, Window};
use velu_lab::Device;
use velu_server::internal::suite_parser;

use crate::client::Client;
use crate::output;

#[derive(clap::Args)]
pub struct Options {
    /// Run the client in firmware: qemu-m33, qemu-m4, qemu-a53, qemu-rv32, or a board's serial port
    #[arg(long, value_name = "SPEC")]
    pub device: Option<String>,
    #[command(flatten)]
    logs: crate::logs::Options,
    /// How to evaluate the OPRF; `opus` picks the best window for the client
    #[arg(long, default_value = "ot", value_parser = ["ot", "opus", "opus-1", "opus-2", "opus-4"])]
    oprf: String,
    /// The account's suite: hybrid is the safest, compact the smallest, and rfc9807 is not post-quantum [default: $VELU_SUITE, or default]
    #[arg(long, value_parser = suite_parser())]
    suite: Option<Suite>,
}

impl Options {
    /// The suite that the flag names, or else the environment.
    pub fn chosen_suite(&self) -> Result<Option<Suite>> {
        let Some(name) =
            env::var_os("VELU_SUITE").filter(|name| self.suite.is_none() && !name.is_empty())
        else {
            return Ok(self.suite);
        };
        let suite = name.to_str().and_then(|name| name.parse().ok());
        suite.map(Some).with_context(|| {
            format!("VELU_SUITE is {name:?}, which is no suite; see --suite in --help")
        })
    }

    pub fn suite(&self) -> Result<Suite> {
        Ok(self.chosen_suite()?.unwrap_or_default())
    }

    /// The suite for a new account.
    pub fn suite_with_advice(&self) -> Result<Suite> {
        if self.chosen_suite()?.is_none() {
            output::note(
                "note: this uses the `default` suite. A better one exists: `--suite hybrid` sends less, \
                 and keeps the password safe even if CSIDH-512 falls.",
            );
        }
        self.suite()
    }

    pub fn open_device(&self) -> Result<Option<Device>> {
        self.logs.open(self.device.as_deref())
    }

    pub fn client(&self, device: Option<Device>) -> Result<Client> {
        let evaluator = match &*self.oprf {
            "opus" => Evaluator::Opus(best_window(device.is_some())),
            name => name.parse()?,
        };
        Ok(Client::new(device, evaluator))
    }
}

/// A device wants the fewest actions of its own; between hosts, the server's count as well.
pub fn best_window(on_device: bool) -> Window {
    if on_device { Window::Four } else { Window::Two }
}
