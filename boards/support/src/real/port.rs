//! A link's driver, where its interrupt handler and the program can both reach it.

use core::cell::RefCell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::interrupt::{self, InterruptNumber, Mutex};
use cortex_m::peripheral::{DWT, NVIC};

use super::links::{Link, Serve};
use super::queue::{Consumer, Producer, Queue};

/// The cycles spent in drivers, which are the link's and not the computation's.
pub(super) static LINK_CYCLES: AtomicU32 = AtomicU32::new(0);

/// What moves blocks of bytes between a link's hardware and its queues.
pub trait Driver: Send {
    /// Whether bytes arrive without an interrupt, so that a program which wants some must ask.
    const IS_POLLED: bool = false;

    /// Moves what can be moved, without waiting. It is called on the link's interrupt, and after
    /// the program has used either queue.
    fn serve(&mut self, received: &mut Producer<'static>, to_send: &mut Consumer<'static>);
}

/// A UART at 1 Mbaud, 8N1, that is served a byte at a time. Neither method may wait.
pub trait Uart: Send {
    /// A byte that has arrived. The UART must interrupt while there is one.
    fn receive(&mut self) -> Option<u8>;
    /// Sends as much of `queued` as there is room for. If that is not all of it, the UART must
    /// interrupt when it has room again.
    fn transmit(&mut self, queued: impl Iterator<Item = u8>);
}

impl<U: Uart> Driver for U {
    fn serve(&mut self, received: &mut Producer<'static>, to_send: &mut Consumer<'static>) {
        // A byte that does not fit is lost, and its frame is reported as damaged.
        received.extend(core::iter::from_fn(|| self.receive()));
        self.transmit(to_send.drain());
    }
}

/// Where a board keeps a link's driver for the interrupt handler.
pub struct Port<D>(Mutex<RefCell<Option<Handler<D>>>>);

/// What the interrupt handler owns: the driver, and its end of each queue.
struct Handler<D> {
    driver: D,
    received: Producer<'static>,
    to_send: Consumer<'static>,
}

impl<D: Driver> Port<D> {
    /// A port that has yet to be opened.
    pub const fn empty() -> Self {
        Self(Mutex::new(RefCell::new(None)))
    }

    /// Gives the port its driver and queues, and unmasks the interrupt that calls [`Self::serve`].
    pub fn open<const RECEIVED: usize, const TO_SEND: usize>(
        &self,
        driver: D,
        irq: impl InterruptNumber,
        received: &'static mut Queue<RECEIVED>,
        to_send: &'static mut Queue<TO_SEND>,
    ) -> Link<'_> {
        let (from_driver, received) = received.split();
        let (to_send, for_driver) = to_send.split();
        let handler = Handler { driver, received: from_driver, to_send: for_driver };
        interrupt::free(|masked| *self.0.borrow(masked).borrow_mut() = Some(handler));
        self.serve();
        // SAFETY: no critical section relies on this interrupt being masked in the NVIC.
        unsafe { NVIC::unmask(irq) };
        Link { received, to_send, port: self, is_polled: D::IS_POLLED }
    }

    /// Moves bytes between the hardware and the queues.
    #[inline(never)]
    pub fn serve(&self) {
        interrupt::free(|masked| {
            let start = DWT::cycle_count();
            if let Some(handler) = &mut *self.0.borrow(masked).borrow_mut() {
                handler.driver.serve(&mut handler.received, &mut handler.to_send);
            }
            LINK_CYCLES.fetch_add(DWT::cycle_count().wrapping_sub(start), Relaxed);
        });
    }
}

impl<D: Driver> Serve for Port<D> {
    fn serve(&self) {
        Port::serve(self);
    }
}
