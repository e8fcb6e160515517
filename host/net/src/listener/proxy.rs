//! Where a connection comes from: its socket's peer, or whoever a proxy's header names (HAProxy's
//! PROXY protocol, versions 1 and 2).

use std::net::SocketAddr;

use proxy_header::{ParseConfig, ProxyHeader};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::client::Client;
use crate::{Error, Result, Security, timeouts};

const MAX_HEADER: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub peer: SocketAddr,
    pub client: Client,
    /// Whether a proxy has ended the client's TLS.
    pub security: Security,
}

impl Origin {
    pub fn direct(peer: SocketAddr) -> Self {
        Self { peer, client: Client::of(peer.ip()), security: Security::Plain }
    }

    /// Reads a header, and nothing after it. `None` if the proxy says nothing, as in a health check.
    pub async fn behind(proxy: SocketAddr, socket: &mut TcpStream) -> Result<Option<Self>> {
        let mut bytes = Vec::new();
        let read = timeout(timeouts::PROXY_HEADER, read_header(socket, &mut bytes)).await;
        let Ok(Some(header)) = read else {
            return if bytes.is_empty() { Ok(None) } else { Err(Error::NoProxyHeader) };
        };
        let source = header.proxied_address().map(|address| address.source);
        let (peer, is_local) = (source.unwrap_or(proxy), Client::of(proxy.ip()).is_local());
        // Another machine's loopback is not ours, and a client without an address could be anywhere.
        let client = Client::of(peer.ip());
        let client = if is_local && source.is_some() { client } else { client.remote() };
        let has_tls = header.ssl().is_some_and(|tls| tls.client_ssl());
        let security = if has_tls { Security::Authenticated } else { Security::Plain };
        Ok(Some(Self { peer, client, security }))
    }
}

async fn read_header(socket: &mut TcpStream, bytes: &mut Vec<u8>) -> Option<ProxyHeader<'static>> {
    let mut chunk = [0; 256];
    while bytes.len() < MAX_HEADER {
        let (taken, seen) = (bytes.len(), socket.peek(&mut chunk).await.ok().filter(|&n| n > 0)?);
        bytes.extend_from_slice(&chunk[..seen]);
        let (header, end) = match ProxyHeader::parse(bytes, ParseConfig::default()) {
            Ok((header, length)) => (Some(header.into_owned()), length),
            Err(proxy_header::Error::BufferTooShort) => (None, bytes.len()),
            Err(_) => return None,
        };
        socket.read_exact(chunk.get_mut(..end.checked_sub(taken)?)?).await.ok()?;
        if header.is_some() {
            return header;
        }
    }
    None
}
