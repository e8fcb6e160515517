//! Keys that are written with nothing around them.

use std::path::Path;

use base64ct::{Base64Unpadded, Base64UrlUnpadded, Encoding};
use velu_net::internal::text;
use zeroize::Zeroizing;

const MAX_FILE_BYTES: u64 = 1 << 16;

pub fn read_file(path: &Path) -> std::io::Result<Zeroizing<Vec<u8>>> {
    text::read_bytes(path, MAX_FILE_BYTES)
}

/// Hex, with any `0x` or colons, or base64 in either alphabet. Spaces and line breaks are ignored.
pub fn decode(text: &str) -> Option<Zeroizing<Vec<u8>>> {
    let mut digits = Zeroizing::new(String::with_capacity(text.len()));
    digits.extend(text.split(|character: char| character.is_whitespace() || character == ':'));
    let hex = digits.strip_prefix("0x").unwrap_or(&digits);
    // Hex that has lost a digit must not pass for base64.
    let bytes = if hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        hex::decode(hex).ok()
    } else {
        let base64 =
            Some(digits.trim_end_matches('=')).filter(|_| !text.trim().contains([' ', ':']))?;
        Base64Unpadded::decode_vec(base64).or_else(|_| Base64UrlUnpadded::decode_vec(base64)).ok()
    };
    bytes.map(Zeroizing::new).filter(|bytes| !bytes.is_empty())
}
