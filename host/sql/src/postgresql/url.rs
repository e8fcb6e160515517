//! A database's URL, and the TLS that it asks for.

use std::net::IpAddr;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;
use zeroize::Zeroizing;

use crate::{Error, Result};

fn is_local(host: &Host) -> bool {
    let Host::Tcp(name) = host else { return true };
    name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Rewrites the options of libpq's that `tokio-postgres` refuses, and gives `sslrootcert` apart.
/// `require` always checks the certificate and its name here, so it stands for both `verify` modes.
fn translate(url: &str) -> (Zeroizing<String>, Option<String>) {
    let is_url = ["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme));
    let (start, separator) = if is_url {
        // A password may hold a question mark.
        let host = url.find('@').unwrap_or(0);
        (url[host..].find('?').map_or(url.len(), |mark| host + mark + 1), '&')
    } else {
        (0, ' ')
    };
    let (mut translated, mut roots) = (Zeroizing::new(String::with_capacity(url.len() + 2)), None);
    translated.push_str(&url[..start]);
    for option in url[start..].split_inclusive(separator) {
        let setting = option.trim_end_matches(separator).split_once('=');
        match setting.map(|(name, value)| (name, value.trim_matches('\''))) {
            Some(("sslmode", mode @ ("verify-full" | "verify-ca" | "allow"))) => {
                let mode = if mode == "allow" { "prefer" } else { "require" };
                translated.push_str(&format!("sslmode={mode}{separator}"));
            }
            Some(("sslrootcert", path)) => {
                roots = Some(percent_decode_str(path).decode_utf8_lossy().into());
            }
            _ => translated.push_str(option),
        }
    }
    (translated, roots)
}

fn trusted(file: Option<&str>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    let Some(file) = file.filter(|&file| file != "system") else {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        return Ok(roots);
    };
    let unusable = |cause: &dyn ToString| {
        Error::other(format!("cannot use its sslrootcert, {file}: {}", cause.to_string()))
    };
    let certificates = CertificateDer::pem_file_iter(file).map_err(|error| unusable(&error))?;
    let (added, _) = roots.add_parsable_certificates(certificates.map_while(Result::ok));
    if added > 0 { Ok(roots) } else { Err(unusable(&"it holds no certificate in PEM form")) }
}

pub fn parse(url: &str) -> Result<(Config, MakeRustlsConnect)> {
    let (url, root_file) = translate(url);
    let mut config: Config = url.parse().map_err(|_| {
        Error::other("its URL must be like postgres://USER:PASSWORD@HOST/NAME, with an sslmode of disable, require or verify-full")
    })?;
    // Records must not cross a network in clear just because the other end declined TLS.
    if config.get_ssl_mode() == SslMode::Prefer {
        let local = config.get_hosts().iter().all(is_local)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        let is_plain = local && root_file.is_none();
        config.ssl_mode(if is_plain { SslMode::Disable } else { SslMode::Require });
    }
    let roots = match config.get_ssl_mode() {
        SslMode::Disable => RootCertStore::empty(),
        _ => trusted(root_file.as_deref())?,
    };
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(Error::other)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok((config, MakeRustlsConnect::new(tls)))
}

#[test]
fn libpq_s_options_for_tls_are_understood() {
    for (url, mode, roots) in [
        ("postgres://u:a?b@db/n?sslmode=verify-full", SslMode::Require, None),
        (
            "postgresql://u:a?b@db/n?sslrootcert=/a%20b&sslmode=verify-ca",
            SslMode::Require,
            Some("/a b"),
        ),
        (
            "postgres://u:a?b@db/n?sslmode=allow&port=1&sslrootcert=system",
            SslMode::Prefer,
            Some("system"),
        ),
        ("postgres://u:a?b@db/n", SslMode::Prefer, None),
        (
            "host=db sslmode='verify-full' sslrootcert=/ca password=a?b",
            SslMode::Require,
            Some("/ca"),
        ),
    ] {
        let (translated, file) = translate(url);
        let config: Config = translated.parse().unwrap();
        assert_eq!((config.get_ssl_mode(), file.as_deref()), (mode, roots), "{url}");
        assert_eq!(config.get_password(), Some(&b"a?b"[..]));
    }
}
