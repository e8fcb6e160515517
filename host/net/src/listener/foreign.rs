//! Telling other protocols from Velu's by their first bytes.

use velu_core::wire::FrameError;

use crate::{Error, tls};

pub(super) const HTTP: &str = "an HTTP request";

pub(super) const HTTP_REPLY: &[u8] = b"HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\n\
    Content-Length: 63\r\nConnection: close\r\n\r\n\
    This is a Velu server. It speaks its own frames, and not HTTP.\n";

/// What is wrong with a connection that opens so, if that is certain already.
pub(super) fn judge(opening: &[u8]) -> Option<Error> {
    let word = opening.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    Some(Error::OtherProtocol(match opening {
        // A first frame starts with a zero, or else with COBS's code for the few bytes before one.
        [] | [..=8, ..] => return None,
        _ if opening.starts_with(b"PROXY ") || opening.starts_with(b"\r\n\r\n\0") => {
            "a PROXY header, from an address that is no --trusted-proxy"
        }
        _ if opening.starts_with(b"SSH-") => "an SSH greeting",
        [tls::HANDSHAKE, 3, ..] => "a TLS handshake",
        _ if word >= 3 && opening.get(word) == Some(&b' ') => HTTP,
        _ => return Some(FrameError::Noise.into()),
    }))
}
