//! Bytes on their way between the program and an interrupt handler.
//!
//! Passwords pass this way, and `heapless` leaves a copy of whatever it dequeues. So each byte is
//! an atomic, which the consumer can zero in its place before it gives that place back.

use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use heapless::spsc;

/// The memory of a queue, which holds `N` − 1 bytes.
pub type Queue<const N: usize> = spsc::Queue<AtomicU8, N>;

/// The end of a queue that bytes go into.
pub struct Producer<'a>(spsc::Producer<'a, AtomicU8>);

/// The end of a queue that bytes come out of.
pub struct Consumer<'a>(spsc::Consumer<'a, AtomicU8>);

pub fn split<const N: usize>(queue: &mut Queue<N>) -> (Producer<'_>, Consumer<'_>) {
    let (producer, consumer) = queue.split();
    (Producer(producer), Consumer(consumer))
}

impl Producer<'_> {
    /// Adds a byte, and tells whether it fitted.
    pub fn push(&mut self, byte: u8) -> bool {
        self.0.enqueue(byte.into()).is_ok()
    }
}

impl Consumer<'_> {
    /// Takes the oldest byte, and leaves no copy of it in the queue.
    pub fn pop(&mut self) -> Option<u8> {
        let byte = self.0.peek()?.swap(0, Relaxed);
        self.0.dequeue().map(|_| byte)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[expect(unsafe_code, reason = "it reads places that the queue has given back")]
    fn it_holds_its_size_and_keeps_no_copy_while_it_wraps() {
        let mut queue = Queue::<5>::new();
        let (mut producer, mut consumer) = split(&mut queue);
        for _ in 0..3 {
            let pushed = [1, 2, 3, 4, 5].map(|byte| producer.push(byte));
            assert_eq!(pushed, [true, true, true, true, false]);
            for byte in 1..=4 {
                let place = consumer.0.peek().unwrap().as_ptr();
                assert_eq!(consumer.pop(), Some(byte));
                // SAFETY: the place is initialised, its queue is alive, and nothing is writing.
                assert_eq!(unsafe { place.read() }, 0);
            }
            assert_eq!(consumer.pop(), None);
        }
    }

    #[test]
    fn bytes_cross_between_threads_in_order() {
        let (mut queue, bytes) = (Queue::<64>::new(), || (0..251).cycle().take(20_000));
        let (mut producer, mut consumer) = split(&mut queue);
        std::thread::scope(|scope| {
            let sender = scope.spawn(|| {
                for byte in bytes() {
                    while !producer.push(byte) {
                        std::thread::yield_now();
                    }
                }
            });
            let mut received = Vec::new();
            while !sender.is_finished() {
                received.extend(std::iter::from_fn(|| consumer.pop()));
                std::thread::yield_now();
            }
            sender.join().unwrap();
            received.extend(std::iter::from_fn(|| consumer.pop()));
            assert!(received.into_iter().eq(bytes()));
        });
    }
}
