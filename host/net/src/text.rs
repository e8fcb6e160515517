//! Reading text: UTF-8, or UTF-16 with a byte-order mark. It may be secret, so it is zeroed on drop.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use zeroize::Zeroizing;

use crate::memory;

/// The first buffer for a pipe, whose length is unknown.
const MIN_BUFFER: u64 = 1 << 12;

/// The text of a whole file. Malformed bytes become U+FFFD, so that a parser can name their line.
pub fn decode(bytes: &[u8]) -> io::Result<Zeroizing<String>> {
    // UTF-16 and malformed bytes may triple, and are copied once as they grow.
    memory::check(bytes.len().saturating_mul(if str::from_utf8(bytes).is_ok() { 1 } else { 5 }))?;
    Ok(UTF_8.decode(bytes).0.into_owned().into())
}

/// The text of a line that was cut from a stream at the byte 10. Only valid UTF-8 will do, since
/// that cut can fall inside a character of UTF-16.
pub fn decode_line(bytes: &[u8]) -> Option<Zeroizing<String>> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    let text = Zeroizing::new(text.into_owned());
    (encoding == UTF_8 && !is_malformed).then_some(text)
}

/// Reads and decodes a file or a pipe.
pub fn read(path: &Path, limit: u64) -> io::Result<Zeroizing<String>> {
    decode(&read_bytes(path, limit)?)
}

/// Reads a file or a pipe. More than `limit` bytes give the error `FileTooLarge`.
pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Zeroizing<Vec<u8>>> {
    let file = File::open(path)?;
    let (mut bytes, mut length) = (Zeroizing::new(Vec::new()), file.metadata()?.len());
    while length <= limit {
        // A vector that grew by itself would leave copies behind.
        let capacity = length.max(2 * bytes.len() as u64).max(MIN_BUFFER).min(limit) + 1;
        let mut larger = Zeroizing::new(Vec::new());
        let size = capacity as usize;
        larger.try_reserve_exact(size).map_err(|_| memory::lack_of(size))?;
        larger.extend_from_slice(&bytes);
        bytes = larger;
        (&file).take(capacity - bytes.len() as u64).read_to_end(&mut bytes)?;
        length = bytes.len() as u64;
        if length < capacity {
            return Ok(bytes);
        }
    }
    Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is longer than {limit} bytes")))
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn a_file_may_have_a_byte_order_mark_and_a_line_must_be_utf8() {
        let (marked, utf16) = (b"\xef\xbb\xbfzo\xc3\xab", b"\xff\xfez\0o\0\xeb\0");
        assert_eq!(
            [&marked[..], utf16].map(|bytes| decode(bytes).unwrap().to_string()),
            ["zo\u{eb}"; 2]
        );
        assert_eq!(*decode(b"zo\xeb").unwrap(), "zo\u{fffd}");
        assert_eq!(*decode_line(marked).unwrap(), "zo\u{eb}");
        assert_eq!(*decode_line("\u{fffd}".as_bytes()).unwrap(), "\u{fffd}");
        assert!(decode_line(utf16).is_none() && decode_line(b"zo\xeb").is_none());
    }

    #[test]
    fn files_and_pipes_are_read_up_to_the_limit() {
        let text = "0123456789".repeat(1000);
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &text).unwrap();
        let from_pipe = |limit| {
            let (reader, mut writer) = io::pipe().unwrap();
            writer.write_all(text.as_bytes()).unwrap();
            drop(writer);
            read(format!("/dev/fd/{}", reader.as_raw_fd()).as_ref(), limit)
        };
        for whole in [read(file.path(), 10_000), from_pipe(10_000), from_pipe(1 << 32)] {
            assert_eq!(*whole.unwrap(), text);
        }
        for cut in [read(file.path(), 9_999), from_pipe(9_999)] {
            assert_eq!(cut.unwrap_err().kind(), ErrorKind::FileTooLarge);
        }
    }
}
