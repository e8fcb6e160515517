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
    // Decoding is in constant time, and into a buffer that never moves.
    let mut bytes = Zeroizing::new(vec![0; digits.len()]);
    let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X")).unwrap_or(&digits);
    let length = match base16ct::mixed::decode(&hex.as_bytes()[..hex.len() & !1], &mut bytes) {
        // Hex that has lost a digit must not pass for base64.
        Ok(decoded) => hex.len().is_multiple_of(2).then_some(decoded.len())?,
        Err(_) if text.trim().contains([' ', ':']) => return None,
        Err(_) => {
            let base64 = digits.trim_end_matches('=');
            let standard = Base64Unpadded::decode(base64, &mut bytes).map(<[u8]>::len);
            standard
                .or_else(|_| Base64UrlUnpadded::decode(base64, &mut bytes).map(<[u8]>::len))
                .ok()?
        }
    };
    bytes.truncate(length);
    (length > 0).then_some(bytes)
}
