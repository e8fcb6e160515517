//! Writing to a bridge that takes only short pieces.

use std::io::{self, Write};
use std::thread;
use std::time::{Duration, Instant};

/// Writes a piece only once the last has had time to leave the UART, so that nothing joins the two.
pub struct Paced<W> {
    pub inner: W,
    /// Without a limit, nothing waits.
    longest: Option<usize>,
    byte_time: Duration,
    next: Instant,
}

impl<W> Paced<W> {
    pub fn new(inner: W, longest: Option<usize>, baud: u32) -> Self {
        // A byte has a start bit and a stop bit.
        Self { inner, longest, byte_time: Duration::from_secs(10) / baud, next: Instant::now() }
    }
}

impl<W: Write> Write for Paced<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(longest) = self.longest else { return self.inner.write(bytes) };
        thread::sleep(self.next.saturating_duration_since(Instant::now()));
        let written = self.inner.write(&bytes[..bytes.len().min(longest)])?;
        self.next = Instant::now() + self.byte_time * written as u32;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[test]
fn no_write_is_longer_than_the_limit() {
    use std::os::unix::net::UnixDatagram;

    /// Keeps the bounds between writes, as USB does.
    struct Packets(UnixDatagram);

    impl Write for Packets {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.send(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    for (longest, expected) in [(Some(64), &[64, 64, 2][..]), (None, &[130])] {
        let (ours, theirs) = UnixDatagram::pair().unwrap();
        Paced::new(Packets(ours), longest, 1_000_000).write_all(&[1; 130]).unwrap();
        theirs.set_nonblocking(true).unwrap();
        let lengths: Vec<_> = std::iter::from_fn(|| theirs.recv(&mut [0; 256]).ok()).collect();
        assert_eq!(lengths, expected);
    }
}
