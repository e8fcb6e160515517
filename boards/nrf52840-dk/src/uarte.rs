//! The UART with EasyDMA.
//!
//! It reports only full buffers, and a frame's length is not known ahead. So the receiver goes round
//! the whole queue for ever, restarted by a shortcut and never by software, which could be late. A
//! timer counts its bytes over PPI, and so tells its place. It is never stopped or flushed, which
//! is where its errata lie.

use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::compiler_fence;

use nrf52840_hal::pac::{PPI, TIMER1, UARTE0};
use nrf52840_hal::ppi::{ConfigurablePpi, Parts, Ppi};
use velu_board_support::real::{Consumer, Driver, Producer};

/// RXDRDY comes before its byte is in RAM, and Nordic does not say how long before. This is at
/// least 2 µs, or 32 cycles of the peripherals' clock.
const SETTLING_CYCLES: u32 = 128;
/// The longest transfer. Its bytes are zeroed, and their places given back, only at its end.
const TRANSFER: usize = 1024;

pub struct Uarte {
    uart: UARTE0,
    counter: TIMER1,
    /// The count that the queue last heard of, once the receiver has started.
    place: Option<u32>,
    /// The length of the transfer that is being sent.
    sending: usize,
}

impl Uarte {
    /// Takes a UART whose pins have been chosen.
    pub fn new(uart: UARTE0, counter: TIMER1, ppi: PPI) -> Self {
        counter.mode.write(|w| w.mode().low_power_counter());
        counter.bitmode.write(|w| w.bitmode()._16bit());
        counter.tasks_start.write(|w| w.tasks_start().set_bit());
        let Parts { ppi0: mut each_byte, ppi1: mut each_round, .. } = Parts::new(ppi);
        each_byte.set_event_endpoint(&uart.events_rxdrdy);
        each_byte.set_task_endpoint(&counter.tasks_count);
        each_byte.enable();
        // The count starts again with the ring. One that had slipped would stay wrong until then.
        each_round.set_event_endpoint(&uart.events_endrx);
        each_round.set_task_endpoint(&counter.tasks_clear);
        each_round.enable();

        uart.baudrate.write(|w| w.baudrate().baud1m());
        uart.config.write(|w| w.hwfc().enabled());
        uart.shorts.write(|w| w.endrx_startrx().enabled());
        uart.intenset.write(|w| w.endtx().set());
        uart.enable.write(|w| w.enable().enabled());
        Self { uart, counter, place: None, sending: 0 }
    }

    fn receive(&mut self, received: &mut Producer<'static>) {
        let Some(known) = self.place else {
            let ring = received.memory();
            // SAFETY: the ring is static RAM, and nothing else produces into it. A host that sends
            // more than it holds overwrites bytes unread, and their frames fail their checksums.
            self.uart.rxd.ptr.write(|w| unsafe { w.bits(ring.expose_provenance() as u32) });
            // SAFETY: that is its length.
            self.uart.rxd.maxcnt.write(|w| unsafe { w.bits(ring.len() as u32) });
            self.uart.tasks_startrx.write(|w| w.tasks_startrx().set_bit());
            self.place = Some(0);
            return;
        };
        self.counter.tasks_capture[0].write(|w| w.tasks_capture().set_bit());
        let place = self.counter.cc[0].read().bits();
        if place != known {
            cortex_m::asm::delay(SETTLING_CYCLES);
            compiler_fence(SeqCst);
            received.advance_to(place as usize);
            self.place = Some(place);
        }
    }

    fn transmit(&mut self, to_send: &mut Consumer<'static>) {
        if self.uart.events_endtx.read().events_endtx().bit() {
            self.uart.events_endtx.reset();
            compiler_fence(SeqCst);
            to_send.release(core::mem::take(&mut self.sending));
        }
        let queued = to_send.peek();
        if self.sending == 0 && !queued.is_empty() {
            self.sending = queued.len().min(TRANSFER);
            compiler_fence(SeqCst);
            // SAFETY: the bytes are static RAM, and stay as they are until ENDTX releases them.
            unsafe {
                self.uart.txd.ptr.write(|w| w.bits(queued.as_ptr().expose_provenance() as u32));
                self.uart.txd.maxcnt.write(|w| w.bits(self.sending as u32));
            }
            self.uart.tasks_starttx.write(|w| w.tasks_starttx().set_bit());
        }
    }
}

impl Driver for Uarte {
    const IS_POLLED: bool = true;

    fn serve(&mut self, received: &mut Producer<'static>, to_send: &mut Consumer<'static>) {
        self.receive(received);
        self.transmit(to_send);
    }
}
