//! Bytes on their way between the program and an interrupt handler or a DMA engine.
//!
//! Passwords pass this way, so the consumer zeroes each place before it gives that place back,
//! which the queues of `heapless` cannot do for a block.

use core::marker::PhantomData;
use core::slice;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Release};

/// The memory of a queue, which holds `N` − 1 bytes.
pub struct Queue<const N: usize> {
    bytes: [u8; N],
    ends: Ends,
}

/// The consumer owns the places from `tail` round to `head`, and the producer owns the others.
struct Ends {
    head: AtomicUsize,
    tail: AtomicUsize,
}

#[derive(Clone, Copy)]
struct Ring<'a> {
    start: *mut u8,
    size: usize,
    ends: &'a Ends,
    memory: PhantomData<&'a mut [u8]>,
}

// SAFETY: each end touches only the places that it owns, and hands them over by an atomic store.
unsafe impl Send for Ring<'_> {}

/// The end of a queue that bytes go into.
pub struct Producer<'a>(Ring<'a>);

/// The end of a queue that bytes come out of.
pub struct Consumer<'a>(Ring<'a>);

impl<const N: usize> Queue<N> {
    /// An empty queue. A `static` of it takes no flash.
    pub const fn empty() -> Self {
        const { assert!(N > 1) };
        Self { bytes: [0; N], ends: Ends { head: AtomicUsize::new(0), tail: AtomicUsize::new(0) } }
    }

    pub(super) fn split(&mut self) -> (Producer<'_>, Consumer<'_>) {
        let start = self.bytes.as_mut_ptr();
        let ring = Ring { start, size: N, ends: &self.ends, memory: PhantomData };
        (Producer(ring), Consumer(ring))
    }
}

impl Ring<'_> {
    /// The tail, and how many bytes follow it.
    fn contents(self) -> (usize, usize) {
        let (head, tail) = (self.ends.head.load(Acquire), self.ends.tail.load(Acquire));
        (tail, self.wrap(head + self.size - tail))
    }

    fn wrap(self, place: usize) -> usize {
        place.checked_sub(self.size).unwrap_or(place)
    }
}

impl Producer<'_> {
    /// How many more bytes would fit.
    pub fn room(&self) -> usize {
        self.0.size - 1 - self.0.contents().1
    }

    /// Adds as many of `bytes` as fit, and tells how many.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        let (ring, count) = (self.0, bytes.len().min(self.room()));
        let head = ring.ends.head.load(Acquire);
        let first = count.min(ring.size - head);
        // SAFETY: both runs are in the ring, and among the producer's places.
        unsafe {
            ring.start.add(head).copy_from_nonoverlapping(bytes.as_ptr(), first);
            ring.start.copy_from_nonoverlapping(bytes.as_ptr().add(first), count - first);
        }
        ring.ends.head.store(ring.wrap(head + count), Release);
        count
    }

    /// Adds each of `bytes` that fits, and drops the others.
    pub(super) fn extend(&mut self, bytes: impl Iterator<Item = u8>) {
        let (ring, mut room) = (self.0, self.room());
        let mut head = ring.ends.head.load(Acquire);
        for byte in bytes {
            if room > 0 {
                // SAFETY: the place is in the ring, and is the producer's.
                unsafe { ring.start.add(head).write(byte) };
                (head, room) = (ring.wrap(head + 1), room - 1);
            }
        }
        ring.ends.head.store(head, Release);
    }

    /// The whole ring, for a DMA engine that fills it round and round in place of [`Self::write`].
    pub fn memory(&mut self) -> *mut [u8] {
        core::ptr::slice_from_raw_parts_mut(self.0.start, self.0.size)
    }

    /// Hands over all that such an engine has written before this place, modulo the ring's size.
    pub fn advance_to(&mut self, place: usize) {
        self.0.ends.head.store(place % self.0.size, Release);
    }
}

impl Consumer<'_> {
    /// The oldest bytes, as far as the ring's edge. They stay in place until they are released.
    pub fn peek(&self) -> &[u8] {
        let (tail, count) = self.0.contents();
        // SAFETY: the run is in the ring, and among the consumer's places.
        unsafe { slice::from_raw_parts(self.0.start.add(tail), count.min(self.0.size - tail)) }
    }

    /// Zeroes the first `count` bytes of [`Self::peek`], and gives their places back.
    pub fn release(&mut self, count: usize) {
        let (ring, count) = (self.0, count.min(self.peek().len()));
        let tail = ring.ends.tail.load(Acquire);
        // SAFETY: as in `peek`, whose borrow has ended.
        unsafe { ring.start.add(tail).write_bytes(0, count) };
        ring.ends.tail.store(ring.wrap(tail + count), Release);
    }

    /// Moves the oldest bytes to `bytes`, as far as the ring's edge, and tells how many.
    pub fn read(&mut self, bytes: &mut [u8]) -> usize {
        let oldest = self.peek();
        let count = oldest.len().min(bytes.len());
        bytes[..count].copy_from_slice(&oldest[..count]);
        self.release(count);
        count
    }

    /// Takes the oldest bytes one by one.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = u8> {
        let ring = self.0;
        core::iter::from_fn(move || {
            let tail = ring.ends.tail.load(Acquire);
            (tail != ring.ends.head.load(Acquire)).then(|| {
                // SAFETY: the place is in the ring, and is the consumer's.
                let byte = unsafe { ring.start.add(tail).replace(0) };
                ring.ends.tail.store(ring.wrap(tail + 1), Release);
                byte
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(consumer: &mut Consumer) -> Vec<u8> {
        let (mut all, mut part) = (Vec::new(), [0; 3]);
        while let count @ 1.. = consumer.read(&mut part) {
            all.extend(&part[..count]);
        }
        all
    }

    #[test]
    fn it_holds_its_size_and_keeps_no_copy_while_it_wraps() {
        let mut queue = Queue::<5>::empty();
        for _ in 0..6 {
            let (mut producer, mut consumer) = queue.split();
            assert_eq!(producer.write(&[1, 2, 3, 4, 5]), 4);
            assert_eq!((producer.room(), producer.write(&[6])), (0, 0));
            assert_eq!(drain(&mut consumer), [1, 2, 3, 4]);
            consumer.release(1);
            assert_eq!(producer.room(), 4);
            assert_eq!(queue.bytes, [0; 5]);
        }
    }

    #[test]
    fn single_bytes_pass_likewise_and_those_that_do_not_fit_are_dropped() {
        let mut queue = Queue::<5>::empty();
        for _ in 0..6 {
            let ((mut producer, mut consumer), mut bytes) = (queue.split(), 1..=6);
            producer.extend(&mut bytes);
            assert!(bytes.is_empty() && consumer.drain().eq(1..=4));
            assert_eq!(queue.bytes, [0; 5]);
        }
    }

    #[test]
    fn an_engine_can_fill_it_round_and_round() {
        let mut queue = Queue::<5>::empty();
        let (mut producer, mut consumer) = queue.split();
        let memory = producer.memory();
        for first in (1..30).step_by(3) {
            for byte in first..first + 3 {
                // SAFETY: the place is in the ring, and the consumer has given it back.
                unsafe { memory.cast::<u8>().add((byte - 1) % memory.len()).write(byte as u8) };
            }
            assert!(consumer.peek().is_empty());
            producer.advance_to(first + 2);
            assert_eq!(drain(&mut consumer), [0, 1, 2].map(|step| first as u8 + step));
        }
        assert_eq!(queue.bytes, [0; 5]);
    }

    #[test]
    fn bytes_cross_between_threads_in_order() {
        let (mut queue, bytes) =
            (Queue::<64>::empty(), Vec::from_iter((0..251).cycle().take(20_000)));
        let (mut producer, mut consumer) = queue.split();
        std::thread::scope(|scope| {
            let sender = scope.spawn(|| {
                for mut part in bytes.chunks(37) {
                    while !part.is_empty() {
                        part = &part[producer.write(part)..];
                        std::thread::yield_now();
                    }
                }
            });
            let mut received = Vec::new();
            while !sender.is_finished() {
                received.extend(drain(&mut consumer));
                std::thread::yield_now();
            }
            sender.join().unwrap();
            received.extend(drain(&mut consumer));
            assert!(received == bytes);
        });
    }
}
