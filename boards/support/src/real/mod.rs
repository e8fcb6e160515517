//! Real Cortex-M boards. Each supplies a [`Chip`], and a [`Uart`] or a [`Driver`], and gets a
//! buffered link, tested seeds, a cycle counter and logs over RTT.

mod links;
mod port;
mod queue;

use core::convert::Infallible;
use core::panic::PanicInfo;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::interrupt;
pub use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::{DWT, Peripherals};
use defmt_rtt as _;
use embedded_io::{ErrorType, Read, Write};
pub use links::Link;
use links::Links;
use port::LINK_CYCLES;
pub use port::{Driver, Port, Uart};
pub use queue::{Consumer, Producer, Queue};
use static_cell::ConstStaticCell;
pub use velu_firmware::NoEntropy;
use velu_firmware::{Board, Conditioner, Unit};

use crate::fault::restart;

/// The size of each of the UART's queues: more than a frame, so that one travels while the next is
/// computed.
const QUEUE: usize = 8192;
/// A size for a second link's queue of received bytes: the longest frame, and a USB packet more.
pub const FRAME_QUEUE: usize = 4352;

/// What else differs between real boards.
pub trait Chip {
    /// The name of the board's folder.
    const NAME: &'static str;

    /// The interrupt whose handler calls [`Port::serve`].
    fn uart_interrupt() -> impl InterruptNumber;
    /// Fills `samples` with raw noise that has at least one bit of min-entropy in each byte.
    fn noise(&mut self, samples: &mut [u8]) -> Result<(), NoEntropy>;
    /// Sets the pin for an oscilloscope, if there is one.
    fn trigger(&mut self, _high: bool) {}
}

/// Waits for a noise source, but not for ever: a million polls take tens of milliseconds.
#[inline(never)]
pub fn wait_for_noise(mut is_ready: impl FnMut() -> bool) -> Result<(), NoEntropy> {
    if (0..1_000_000).any(|_| is_ready()) { Ok(()) } else { Err(NoEntropy) }
}

/// Serves a host's commands for ever.
pub fn run<C: Chip, D: Driver>(chip: C, port: &Port<D>, uart: D) -> ! {
    serve(chip, Links::new(open_uart::<C, D>(port, uart), None))
}

/// Serves commands from the UART and from a second link, and answers each where it came from.
pub fn run_with<C: Chip, D: Driver>(chip: C, port: &Port<D>, uart: D, second: Link<'_>) -> ! {
    serve(chip, Links::new(open_uart::<C, D>(port, uart), Some(second)))
}

fn open_uart<C: Chip, D: Driver>(port: &Port<D>, uart: D) -> Link<'_> {
    static RECEIVED: ConstStaticCell<Queue<QUEUE>> = ConstStaticCell::new(Queue::empty());
    static TO_SEND: ConstStaticCell<Queue<QUEUE>> = ConstStaticCell::new(Queue::empty());
    port.open(uart, C::uart_interrupt(), RECEIVED.take(), TO_SEND.take())
}

fn serve<C: Chip>(chip: C, links: Links<'_>) -> ! {
    let core = Peripherals::take().expect("the core's peripherals are taken only here");
    let mut board = Real { chip, core, conditioner: Conditioner::default(), links };
    velu_firmware::serve(&mut board, crate::buffers());
    restart()
}

/// One turn of a wait for the link. `scripts/chip` knows it by name, and skips to the next event.
/// It spins rather than sleeps, because a probe cannot read the logs of every sleeping chip.
// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn velu_wait_for_link() {
    cortex_m::asm::nop();
}

struct Real<'a, C> {
    chip: C,
    core: Peripherals,
    conditioner: Conditioner,
    links: Links<'a>,
}

impl<C> ErrorType for Real<'_, C> {
    type Error = Infallible;
}

impl<C> Read for Real<'_, C> {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Infallible> {
        Ok(self.links.read(bytes, velu_wait_for_link))
    }
}

impl<C> Write for Real<'_, C> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        Ok(self.links.write(bytes, velu_wait_for_link))
    }

    /// What is queued leaves unaided, and waiting for it would only delay the computation.
    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl<C: Chip> Board for Real<'_, C> {
    const NAME: &'static str = C::NAME;
    const UNIT: Unit = Unit::Cycles;
    const RECEIVE_BUFFER: usize = FRAME_QUEUE - 64;

    #[inline(never)]
    fn entropy(&mut self, seed: &mut [u8; 32]) -> Result<(), NoEntropy> {
        self.conditioner.seed(seed, |samples| self.chip.noise(samples))
    }

    fn ticks(&mut self) -> u32 {
        // Every time, because a probe that detaches turns the counter off.
        self.core.DCB.enable_trace();
        self.core.DWT.enable_cycle_counter();
        interrupt::free(|_| DWT::cycle_count().wrapping_sub(LINK_CYCLES.load(Relaxed)))
    }

    fn take_stack_peak(&mut self) -> u32 {
        crate::stack::take_peak()
    }

    fn trigger(&mut self, high: bool) {
        self.chip.trigger(high);
    }
}

/// Logs only the place: a panic's message may hold a value.
#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    // The logger itself panics if it is entered twice.
    static PANICKING: AtomicBool = AtomicBool::new(false);
    if let (false, Some(place)) = (PANICKING.swap(true, Relaxed), info.location()) {
        defmt::error!("panicked at {=str}:{=u32}", place.file(), place.line());
    }
    restart()
}
