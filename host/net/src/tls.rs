//! TLS 1.3, with the hybrid key exchange X25519MLKEM768 and no other.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use rustls::CertificateError::ExpiredContext;
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, ClientConnection, RootCertStore, ServerConfig, StreamOwned};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::framed::Stream;
use crate::{Error, Result, text, timeouts};

/// The first byte of a TLS connection. That of a frame is zero.
pub(crate) const HANDSHAKE: u8 = 22;
const MAX_PEM_BYTES: u64 = 1 << 20;

/// What a client knows of the server at the other end of its link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Security {
    /// Nothing: anyone on the way can read the link, or pose as the server.
    Plain,
    /// The link is encrypted and the server has proved its name, as by TLS.
    Authenticated,
}

/// The certificates that a client accepts a server by.
#[derive(Clone)]
pub struct Trust(Arc<ClientConfig>);

/// A server's certificate chain and private key.
#[derive(Clone)]
pub struct Identity(Arc<Files>);

struct Files {
    /// The chain's and the key's.
    paths: [PathBuf; 2],
    served: Mutex<Served>,
}

struct Served {
    chain: Vec<CertificateDer<'static>>,
    config: Arc<ServerConfig>,
}

fn provider() -> Arc<CryptoProvider> {
    let kx_groups = vec![aws_lc_rs::kx_group::X25519MLKEM768];
    Arc::new(CryptoProvider { kx_groups, ..aws_lc_rs::default_provider() })
}

fn unusable(path: &Path, problem: impl ToString) -> Error {
    let cause = io::Error::new(ErrorKind::InvalidData, problem.to_string());
    Error::Pem { path: path.into(), cause }
}

/// Every item of one type in a PEM file, of which there is at least one.
fn read_pem<T: PemObject>(path: &Path, what: &str) -> Result<Vec<T>> {
    let text = text::read(path, MAX_PEM_BYTES);
    let text = text.map_err(|cause| Error::Pem { path: path.into(), cause })?;
    let items = T::pem_slice_iter(text.as_bytes());
    let items = items.collect::<Result<Vec<_>, _>>().ok().filter(|items| !items.is_empty());
    items.ok_or_else(|| unusable(path, format_args!("it holds no {what} in PEM form")))
}

/// The certificates in a PEM file, or else the system's authorities.
pub fn trusted_certificates(path: Option<&Path>) -> Result<Vec<CertificateDer<'static>>> {
    let system = || Ok(rustls_native_certs::load_native_certs().certs);
    path.map_or_else(system, |path| read_pem(path, "certificate"))
}

impl Trust {
    /// The system's certificate authorities.
    pub fn system() -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted_certificates(None)?);
        Self::new(roots)
    }

    /// Only the certificates in a PEM file: an authority's, or a server's self-signed one.
    pub fn from_pem(path: &Path) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        for certificate in trusted_certificates(Some(path))? {
            roots.add(certificate).map_err(|error| unusable(path, error))?;
        }
        Self::new(roots)
    }

    fn new(roots: RootCertStore) -> Result<Self> {
        let builder = ClientConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(|error| Error::TlsSetup(io::Error::other(error)))?;
        Ok(Self(Arc::new(builder.with_root_certificates(roots).with_no_client_auth())))
    }

    pub(crate) fn connect(&self, address: &str, socket: TcpStream) -> Result<Box<dyn Stream>> {
        let host =
            address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']']);
        let handshake = || -> io::Result<Box<dyn Stream>> {
            let name = ServerName::try_from(host.to_owned());
            let name = name.map_err(|error| io::Error::new(ErrorKind::InvalidInput, error))?;
            let connection =
                ClientConnection::new(self.0.clone(), name).map_err(io::Error::other)?;
            let socket = Timed { socket, deadline: Instant::now() + timeouts::HANDSHAKE };
            let mut stream = StreamOwned::new(connection, socket);
            while stream.conn.is_handshaking() {
                stream.conn.complete_io(&mut stream.sock)?;
            }
            Ok(Box::new(stream))
        };
        handshake().map_err(|cause| Error::TlsWithServer {
            address: address.into(),
            host: host.into(),
            cause,
        })
    }
}

impl Served {
    fn new(chain: Vec<CertificateDer<'static>>, paths: &[PathBuf; 2]) -> Result<Self> {
        let [chain_path, key] = paths;
        let private_key = read_pem::<PrivateKeyDer>(key, "unencrypted private key")?.swap_remove(0);
        let config = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .and_then(|builder| {
                builder.with_no_client_auth().with_single_cert(chain.clone(), private_key)
            });
        let mut config = config.map_err(|error| {
            unusable(key, format_args!("it is not a key for {} ({error})", chain_path.display()))
        })?;
        config.send_tls13_tickets = 0;
        Ok(Self { chain, config: Arc::new(config) })
    }
}

impl Identity {
    /// From two PEM files. The server's own certificate comes first in its chain.
    pub fn from_pem(chain: &Path, key: &Path) -> Result<Self> {
        let paths = [chain.into(), key.into()];
        let served = Served::new(read_pem(chain, "certificate")?, &paths)?.into();
        Ok(Self(Arc::new(Files { paths, served })))
    }

    /// Reads the files again, for this and its clones, and tells whether they hold a new chain.
    /// After an error the old one stays in use, as it does if it came through a pipe.
    pub fn reload(&self) -> Result<bool> {
        if self.0.paths.iter().any(|path| path.metadata().is_ok_and(|file| !file.is_file())) {
            return Ok(false);
        }
        let chain = read_pem(&self.0.paths[0], "certificate")?;
        if chain == self.served().chain {
            return Ok(false);
        }
        let renewed = Served::new(chain, &self.0.paths)?;
        *self.served() = renewed;
        Ok(true)
    }

    /// When the server's own certificate ends, unless it never does.
    pub fn expires(&self) -> Option<SystemTime> {
        // rustls gives a certificate's last second only in the error for a later one.
        let end_of_9999 = UnixTime::since_unix_epoch(Duration::from_secs(253_402_300_799));
        let (served, nobody) = (self.served(), RootCertStore::empty());
        let certificate = ParsedCertificate::try_from(&served.chain[0]).ok()?;
        match verify_server_cert_signed_by_trust_anchor(
            &certificate,
            &nobody,
            &[],
            end_of_9999,
            &[],
        ) {
            Err(rustls::Error::InvalidCertificate(ExpiredContext { not_after, .. })) => {
                Some(SystemTime::UNIX_EPOCH + Duration::from_secs(not_after.as_secs()))
            }
            _ => None,
        }
    }

    fn served(&self) -> MutexGuard<'_, Served> {
        self.0.served.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) async fn accept(
        &self,
        socket: tokio::net::TcpStream,
    ) -> Result<TlsStream<tokio::net::TcpStream>> {
        let handshake = TlsAcceptor::from(self.served().config.clone()).accept(socket);
        let stream = tokio::time::timeout(timeouts::HANDSHAKE, handshake).await;
        stream.unwrap_or(Err(ErrorKind::TimedOut.into())).map_err(Error::TlsWithClient)
    }
}

/// A socket whose reads share a deadline, since rustls reads until it has a whole record.
struct Timed {
    socket: TcpStream,
    deadline: Instant,
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(ErrorKind::TimedOut.into());
        }
        self.socket.set_read_timeout(Some(left))?;
        // rustls takes `WouldBlock` as a reason to be called again.
        self.socket.read(buffer).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => ErrorKind::TimedOut.into(),
            _ => error,
        })
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for StreamOwned<ClientConnection, Timed> {
    fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.sock.deadline = Instant::now() + timeout;
        Ok(())
    }

    fn set_send_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.sock.socket.set_send_timeout(timeout)
    }

    fn stop_writing(&mut self) -> io::Result<()> {
        self.conn.send_close_notify();
        self.flush().and_then(|()| self.sock.socket.stop_writing())
    }
}
