//! The program's side of a board's links, and the choice between two of them.

use super::queue::{Consumer, Producer};

/// How many polls of a link must find it stuck before a host on the other link is served instead:
/// some tens of milliseconds. So stray bytes on one link do not cut into a frame on the other.
const POLLS: u32 = 100_000;

/// What moves bytes at the far ends of a link's queues.
pub trait Serve {
    fn serve(&self);
}

/// The program's ends of a link's queues.
pub struct Link<'a> {
    pub(super) received: Consumer<'a>,
    pub(super) to_send: Producer<'a>,
    pub(super) port: &'a dyn Serve,
    pub(super) is_polled: bool,
}

impl Link<'_> {
    fn has_input(&self) -> bool {
        if self.is_polled && self.received.peek().is_empty() {
            self.port.serve();
        }
        !self.received.peek().is_empty()
    }
}

/// The link that was read last, which gets the answers, and the board's other link if it has one.
pub struct Links<'a> {
    current: Link<'a>,
    other: Option<Link<'a>>,
}

impl<'a> Links<'a> {
    pub fn new(current: Link<'a>, other: Option<Link<'a>>) -> Self {
        Self { current, other }
    }

    /// Reads until `bytes` is full or holds a zero. No frame ends without one, and many short reads
    /// would cost more than one long one. `wait` is called whenever there is nothing to do.
    pub fn read(&mut self, bytes: &mut [u8], mut wait: impl FnMut()) -> usize {
        let mut filled = 0;
        while filled < bytes.len() {
            if self.current.has_input() {
                let rest = &mut bytes[filled..];
                let count = self.current.received.read(rest);
                filled += count;
                // The driver may have been holding bytes back for want of room.
                self.current.port.serve();
                if count < rest.len() && rest[..count].contains(&0) {
                    break;
                }
            } else if !self.is_wanted_elsewhere() {
                wait();
            } else if !self.soon(Link::has_input)
                && let Some(other) = &mut self.other
            {
                core::mem::swap(&mut self.current, other);
            }
        }
        filled
    }

    /// Queues some of `bytes`. They are dropped if their host does not read while another waits.
    pub fn write(&mut self, bytes: &[u8], mut wait: impl FnMut()) -> usize {
        loop {
            let count = self.current.to_send.write(bytes);
            if count > 0 || bytes.is_empty() {
                // An idle link does not interrupt by itself.
                self.current.port.serve();
                return count;
            } else if !self.is_wanted_elsewhere() {
                wait();
            } else if !self.soon(|link| link.to_send.room() > 0) {
                return bytes.len();
            }
        }
    }

    fn is_wanted_elsewhere(&self) -> bool {
        self.other.as_ref().is_some_and(Link::has_input)
    }

    fn soon(&self, is_ready: impl Fn(&Link<'a>) -> bool) -> bool {
        (0..POLLS).any(|_| is_ready(&self.current))
    }
}

#[cfg(test)]
mod tests {
    use super::super::queue::Queue;
    use super::*;

    impl Serve for () {
        fn serve(&self) {}
    }

    /// A host's ends of a link's queues.
    struct Host<'a>(Producer<'a>, Consumer<'a>);

    fn connect([received, to_send]: &mut [Queue<16>; 2]) -> (Link<'_>, Host<'_>) {
        let ((from_host, received), (to_send, for_host)) = (received.split(), to_send.split());
        (Link { received, to_send, port: &(), is_polled: false }, Host(from_host, for_host))
    }

    fn with_two_links(test: impl FnOnce(Links, Host, Host)) {
        let [mut first, mut second] = [(); 2].map(|()| [Queue::empty(), Queue::empty()]);
        let ((first, first_host), (second, second_host)) =
            (connect(&mut first), connect(&mut second));
        test(Links::new(first, Some(second)), first_host, second_host);
    }

    fn read(links: &mut Links, wait: impl FnMut()) -> Vec<u8> {
        let mut bytes = [0xff; 8];
        let count = links.read(&mut bytes, wait);
        bytes[..count].to_vec()
    }

    fn never() {
        panic!("it waited");
    }

    #[test]
    fn a_read_ends_with_a_zero_or_a_full_buffer() {
        with_two_links(|mut links, mut host, _| {
            let mut parts = [&b"ab"[..], b"c\0d", b"efghijklm"].into_iter();
            let mut wait = || _ = host.0.write(parts.next().unwrap());
            assert_eq!(read(&mut links, &mut wait), b"abc\0d");
            assert_eq!(read(&mut links, &mut wait), b"efghijkl");
        });
    }

    #[test]
    fn answers_go_to_the_link_that_was_read_and_it_is_read_first() {
        with_two_links(|mut links, mut first, mut second| {
            second.0.write(b"2\0");
            assert_eq!(read(&mut links, never), b"2\0");
            first.0.write(b"1\0");
            second.0.write(b"3\0");
            assert_eq!(links.write(b"two", never), 3);
            assert_eq!(read(&mut links, never), b"3\0");
            assert_eq!(read(&mut links, never), b"1\0");
            assert_eq!(links.write(b"one", never), 3);
            assert_eq!((first.1.peek(), second.1.peek()), (&b"one"[..], &b"two"[..]));
        });
    }

    #[test]
    fn a_host_that_does_not_read_is_waited_for_until_another_speaks() {
        with_two_links(|mut links, mut first, mut second| {
            assert_eq!(links.write(&[1; 20], never), 15);
            assert_eq!(links.write(&[2; 5], || first.1.release(1)), 1);
            assert_eq!(links.write(&[3; 4], || _ = second.0.write(b"2\0")), 4);
            assert!(!first.1.drain().any(|byte| byte == 3) && second.1.peek().is_empty());
            assert_eq!(read(&mut links, never), b"2\0");
        });
    }
}
