//! `serve --forward`: each message of a session is posted to an HTTP service, whose answer is the reply.

use std::io::{self, Read};
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::value_parser;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use velu_core::Refusal;
use velu_core::channel::MAX_DATA;
use velu_core::opaque::server::Session;
use velu_net::internal::trusted_certificates;
use zeroize::Zeroizing;

/// Everything but RFC 3986's unreserved characters.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(clap::Args)]
#[group(id = "backend")]
#[command(next_help_heading = "Backend")]
pub struct Options {
    /// Post each message of a session to this http:// or https:// URL, and reply with the response's body
    #[arg(long, value_name = "URL", env = "VELU_FORWARD", hide_env_values = true)]
    forward: Option<String>,
    /// The wait for a whole response; below the 60 s for which clients wait
    #[arg(long, value_name = "SECONDS", default_value_t = 10, requires = "forward", value_parser = value_parser!(u64).range(1..=55))]
    forward_timeout: u64,
    /// The longest reply
    #[arg(long, value_name = "BYTES", default_value_t = MAX_DATA as u64, requires = "forward", value_parser = value_parser!(u64).range(0..=MAX_DATA as u64))]
    forward_limit: u64,
    /// For https://, trust only the certificates in this PEM file, not the system's
    #[arg(long, value_name = "FILE", requires = "forward")]
    forward_ca: Option<PathBuf>,
    /// Also send the 32-byte key that the session exports under this label, in the header Velu-Key
    #[arg(long, value_name = "LABEL", requires = "forward")]
    forward_key: Option<String>,
}

pub struct Backend {
    agent: ureq::Agent,
    /// It may hold a password, so it is never shown.
    url: Uri,
    limit: u64,
    key_label: Option<String>,
}

/// What the client is told, and what the operator is.
pub struct Failure {
    pub refusal: Refusal,
    pub cause: String,
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse();
    host == "localhost" || address.is_ok_and(|address: IpAddr| address.is_loopback())
}

impl Options {
    /// It connects only when there is a message, so the service may start later.
    pub fn backend(&self) -> Result<Option<Backend>> {
        let Some(url) = &self.forward else { return Ok(None) };
        let url: Uri = url.parse().unwrap_or_default();
        let (is_https, host) = (url.scheme_str() == Some("https"), url.host().unwrap_or_default());
        // A port that is not a number would otherwise be taken as the scheme's own.
        let port_is_sound =
            url.authority().is_some_and(|it| it.port().is_some() || it.as_str().ends_with(host));
        ensure!(
            (is_https || url.scheme_str() == Some("http")) && !host.is_empty() && port_is_sound,
            "--forward takes a URL such as http://127.0.0.1:8000/readings or https://example.com/readings"
        );
        ensure!(is_https || self.forward_ca.is_none(), "--forward-ca needs an https:// URL");
        ensure!(
            is_https || is_loopback(host) || self.forward_key.is_none(),
            "--forward-key needs an https:// URL or a backend on this machine, or anyone on the way could read the keys"
        );

        let roots =
            if is_https { trusted_certificates(self.forward_ca.as_deref())? } else { Vec::new() };
        let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::from(roots))
            .unversioned_rustls_crypto_provider(Arc::new(
                rustls::crypto::aws_lc_rs::default_provider(),
            ));
        // The messages go to the URL and nowhere else: through no proxy, and after no redirect.
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_secs(self.forward_timeout)))
            .user_agent(concat!("velu/", env!("CARGO_PKG_VERSION")));
        let (limit, key_label) = (self.forward_limit, self.forward_key.clone());
        Ok(Some(Backend { agent: config.build().into(), url, limit, key_label }))
    }
}

impl Backend {
    /// It posts once, so a message is never delivered twice.
    pub fn post(&self, session: &Session, data: &[u8]) -> Result<Vec<u8>, Failure> {
        let mut request = (self.agent.post(&self.url))
            .content_type("application/octet-stream")
            .header("Velu-User", utf8_percent_encode(session.user(), ESCAPED).to_string())
            .header("Velu-Session", hex::encode(session.key().fingerprint()));
        if let Some(label) = &self.key_label {
            let key = session.session_key().export::<32>(label, &[]);
            request = request.header("Velu-Key", &*Zeroizing::new(hex::encode(key.expose())));
        }
        let response = request.send(data).map_err(|error| failure(&error, false))?;
        if !response.status().is_success() {
            let cause = format!("the backend answered with HTTP status {}", response.status());
            return Err(Failure { refusal: Refusal::BackendFailed, cause });
        }
        let mut reply = Vec::new();
        let read = response.into_body().into_reader().take(self.limit + 1).read_to_end(&mut reply);
        if read.map_err(|error| failure(&error.into(), true))? as u64 > self.limit {
            let cause = format!("the backend's reply is longer than {} bytes", self.limit);
            return Err(Failure { refusal: Refusal::BackendTooLong, cause });
        }
        Ok(reply)
    }
}

/// Whether a connection failed at a point where the backend may have had the request.
fn broke_off(error: &io::Error) -> bool {
    use io::ErrorKind::{
        BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, TimedOut, UnexpectedEof,
    };

    let tls = error.get_ref().and_then(|cause| cause.downcast_ref());
    matches!(
        error.kind(),
        BrokenPipe | ConnectionAborted | ConnectionReset | InvalidData | TimedOut | UnexpectedEof
    ) && !matches!(tls, Some(rustls::Error::InvalidCertificate(_)))
}

fn failure(error: &ureq::Error, has_answered: bool) -> Failure {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, LargeResponseHeader, Timeout};

    let refusal = match error {
        Timeout(_) => Refusal::BackendSlow,
        LargeResponseHeader(..) => Refusal::BackendTooLong,
        ConnectionFailed | HostNotFound => Refusal::BackendDown,
        Io(cause) if !has_answered && !broke_off(cause) => Refusal::BackendDown,
        _ => Refusal::BackendFailed,
    };
    Failure { refusal, cause: format!("the request to the backend failed: {error}") }
}
