//! Real Cortex-M boards. Each supplies a [`Uart`] and a [`Chip`], and gets a buffered link, tested
//! seeds, a cycle counter and logs over RTT.

mod queue;

use core::cell::RefCell;
use core::convert::Infallible;
use core::panic::PanicInfo;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

pub use cortex_m::interrupt::InterruptNumber;
use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::{DWT, NVIC, Peripherals};
use defmt_rtt as _;
use embedded_io::{ErrorType, Read, Write};
use queue::{Consumer, Producer, Queue};
use static_cell::ConstStaticCell;
pub use velu_firmware::NoEntropy;
use velu_firmware::{Board, Conditioner, Unit};

use crate::fault::restart;

/// The bytes of each queue: more than a frame, so that one travels while the next is computed.
const QUEUE: usize = 8192;
static RECEIVED: ConstStaticCell<Queue<QUEUE>> = ConstStaticCell::new(Queue::new());
static TO_SEND: ConstStaticCell<Queue<QUEUE>> = ConstStaticCell::new(Queue::new());
/// The cycles spent serving the UART, which are the link's and not the computation's.
static LINK_CYCLES: AtomicU32 = AtomicU32::new(0);

/// A UART at 1 Mbaud, 8N1, as its interrupt handler sees it. Neither method may wait.
pub trait Uart: Send {
    /// A byte that has arrived. The UART must interrupt while there is one.
    fn receive(&mut self) -> Option<u8>;
    /// Sends as much of `queued` as there is room for. If that is not all of it, the UART must
    /// interrupt when it has room again.
    fn transmit(&mut self, queued: impl Iterator<Item = u8>);
}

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

/// Where a board keeps its UART for the interrupt handler.
pub struct Port<U>(Mutex<RefCell<Option<Handler<U>>>>);

/// What the interrupt handler owns: the UART, and its end of each queue.
struct Handler<U> {
    uart: U,
    received: Producer<'static>,
    to_send: Consumer<'static>,
}

impl<U: Uart> Port<U> {
    /// A port that [`run`] has yet to fill.
    pub const fn empty() -> Self {
        Self(Mutex::new(RefCell::new(None)))
    }

    /// Moves bytes between the UART and the queues.
    pub fn serve(&self) {
        let start = DWT::cycle_count();
        interrupt::free(|masked| {
            if let Some(Handler { uart, received, to_send }) =
                &mut *self.0.borrow(masked).borrow_mut()
            {
                while let Some(byte) = uart.receive() {
                    // A byte that does not fit is lost, and its frame is reported as damaged.
                    received.push(byte);
                }
                uart.transmit(core::iter::from_fn(|| to_send.pop()));
            }
        });
        LINK_CYCLES.fetch_add(DWT::cycle_count().wrapping_sub(start), Relaxed);
    }
}

/// One turn of a wait for the link. `scripts/chip` knows it by name, and skips to the next event.
// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn velu_wait_for_link() {
    cortex_m::asm::nop();
}

/// Waits for a noise source, but not for ever: a million polls take tens of milliseconds.
pub fn wait_for_noise(mut is_ready: impl FnMut() -> bool) -> Result<(), NoEntropy> {
    if (0..1_000_000).any(|_| is_ready()) { Ok(()) } else { Err(NoEntropy) }
}

/// Serves a host's commands for ever.
pub fn run<C: Chip, U: Uart>(chip: C, port: &Port<U>, uart: U) -> ! {
    let core = Peripherals::take().expect("the core's peripherals are taken only here");
    let (from_uart, received) = queue::split(RECEIVED.take());
    let (to_send, for_uart) = queue::split(TO_SEND.take());
    let handler = Handler { uart, received: from_uart, to_send: for_uart };
    interrupt::free(|masked| port.0.borrow(masked).replace(Some(handler)));
    // SAFETY: no critical section relies on this interrupt being masked in the NVIC.
    unsafe { NVIC::unmask(C::uart_interrupt()) };
    let mut board = Real { chip, core, conditioner: Conditioner::default(), received, to_send };
    velu_firmware::serve(&mut board, crate::buffers());
    restart()
}

struct Real<C> {
    chip: C,
    core: Peripherals,
    conditioner: Conditioner,
    received: Consumer<'static>,
    to_send: Producer<'static>,
}

impl<C> ErrorType for Real<C> {
    type Error = Infallible;
}

impl<C> Read for Real<C> {
    /// Spins rather than sleeps, because a probe cannot read the logs of every sleeping chip.
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Infallible> {
        loop {
            let fill = |slot: &mut u8| self.received.pop().map(|byte| *slot = byte);
            let count = bytes.iter_mut().map_while(fill).count();
            if count > 0 || bytes.is_empty() {
                return Ok(count);
            }
            velu_wait_for_link();
        }
    }
}

impl<C: Chip> Write for Real<C> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        loop {
            let count = bytes.iter().take_while(|&&byte| self.to_send.push(byte)).count();
            if count > 0 || bytes.is_empty() {
                // An idle UART does not interrupt by itself.
                NVIC::pend(C::uart_interrupt());
                return Ok(count);
            }
            velu_wait_for_link();
        }
    }

    /// What is queued leaves unaided, and waiting for it would only delay the computation.
    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl<C: Chip> Board for Real<C> {
    const NAME: &'static str = C::NAME;
    const UNIT: Unit = Unit::Cycles;
    const RECEIVE_BUFFER: usize = QUEUE - 1;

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
