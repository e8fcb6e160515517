//! The options that say how to reach a server, and what to send it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use velu::link::Trust;
use velu_device::MAX_SEND;

#[derive(clap::Args)]
#[group(id = "remote")]
pub struct Options {
    /// The server, as HOST:PORT
    #[arg(long, value_name = "ADDR")]
    pub server: String,
    /// Connect over TLS, trusting the system's certificate authorities
    #[arg(long)]
    tls: bool,
    /// Connect over TLS, trusting only the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
}

impl Options {
    /// `None` without TLS.
    pub fn trust(&self) -> Result<Option<Trust>> {
        Ok(match &self.ca {
            Some(path) => Some(Trust::from_pem(path)?),
            None => self.tls.then(Trust::system).transpose()?,
        })
    }
}

#[derive(clap::Args)]
pub struct Data {
    /// Then send this through the encrypted channel, and print the service's reply
    #[arg(long, value_name = "TEXT")]
    send: Option<String>,
}

impl Data {
    pub fn bytes(&self) -> Result<Option<&[u8]>> {
        let data = self.send.as_deref().map(str::as_bytes);
        ensure!(
            data.is_none_or(|data| data.len() <= MAX_SEND),
            "--send takes at most {MAX_SEND} bytes"
        );
        Ok(data)
    }
}
