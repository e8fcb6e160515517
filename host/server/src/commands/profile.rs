//! The options that a server of RFC 9807's suites and its clients must agree on.

use anyhow::{Result, ensure};
use velu_core::opaque::rfc9807::{ClientIdentity, Profile};

const HEADING: &str = "In the rfc9807 suites";

/// The context and the identities.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
#[group(id = "profile")]
pub struct Options {
    /// The application's context; the server and its clients must give the same [default: none]
    #[arg(long, help_heading = HEADING, value_name = "TEXT", value_parser = bounded)]
    context: Option<String>,
    /// What stands for the server; accounts open under no other [default: its public key]
    #[arg(long, help_heading = HEADING, value_name = "TEXT", value_parser = bounded)]
    server_identity: Option<String>,
    /// What stands for a client: its name, or its public key as in other libraries that are given no identity; accounts open under no other
    #[arg(long, help_heading = HEADING, value_name = "KIND", default_value = "name", value_parser = ["name", "public-key"])]
    client_identity: String,
}

fn bounded(text: &str) -> Result<String> {
    ensure!(text.len() <= u16::MAX.into(), "the limit is 65,535 bytes");
    Ok(text.into())
}

impl Options {
    /// Its texts are used byte for byte, and stay until the process ends.
    pub fn profile(&self) -> Profile {
        let lasting = |text: &String| text.clone().leak().as_bytes();
        let profile = Profile::DEFAULT
            .with_context(self.context.as_ref().map_or(&[], lasting))
            .with_client_identity(match &*self.client_identity {
                "name" => ClientIdentity::Name,
                _ => ClientIdentity::PublicKey,
            });
        // The RFC has no empty identity.
        let identity = self.server_identity.as_ref().filter(|identity| !identity.is_empty());
        identity.map_or(profile, |identity| profile.with_server_identity(lasting(identity)))
    }
}
