//! Nordic's nRF52840-DK: a Cortex-M4F at 64 MHz, with UARTE0 wired to the J-Link's serial port.
//! P0.03 is the trigger.

#![no_std]
#![no_main]

mod ram_code;
mod uarte;

use embedded_hal::digital::OutputPin;
use nrf52840_hal::Clocks;
use nrf52840_hal::gpio::{Level, Output, PushPull, p0};
use nrf52840_hal::pac::{self, interrupt};
use uarte::Uarte;
use velu_board_support::fault;
use velu_board_support::real::{self, Chip, InterruptNumber, NoEntropy, Port};

static PORT: Port<Uarte> = Port::empty();

#[interrupt]
fn UARTE0_UART0() {
    PORT.serve();
}

struct Dk(pac::RNG, p0::P0_03<Output<PushPull>>);

impl Chip for Dk {
    const NAME: &'static str = "nrf52840-dk";

    fn uart_interrupt() -> impl InterruptNumber {
        pac::Interrupt::UARTE0_UART0
    }

    fn trigger(&mut self, high: bool) {
        let Ok(()) = self.1.set_state(high.into());
    }

    fn noise(&mut self, samples: &mut [u8]) -> Result<(), NoEntropy> {
        let rng = &self.0;
        // Bias correction would hide from the health tests what they look for.
        rng.config.write(|w| w.dercen().disabled());
        rng.events_valrdy.reset();
        rng.tasks_start.write(|w| w.tasks_start().set_bit());
        let outcome = samples.iter_mut().try_for_each(|sample| {
            real::wait_for_noise(|| rng.events_valrdy.read().events_valrdy().bit())?;
            *sample = rng.value.read().value().bits();
            // Last, so that no value is read twice.
            rng.events_valrdy.reset();
            Ok(())
        });
        rng.tasks_stop.write(|w| w.tasks_stop().set_bit());
        outcome
    }
}

/// Recent chips stay locked against probes unless both their UICR and their firmware open them. This
/// follows the UICR, which `velu flash --unlock` sets.
fn open_to_probes_if_allowed(uicr: &pac::UICR) {
    /// APPROTECT.DISABLE, which the PAC is too old to have.
    const DISABLE: *mut u32 = core::ptr::with_exposed_provenance_mut(0x4000_0558);
    const OPEN: u32 = 0x5a;
    if uicr.approtect.read().bits() & 0xff == OPEN {
        // SAFETY: it is a register that nothing else uses.
        unsafe { DISABLE.write_volatile(OPEN) };
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    fault::guard_stack_with_mpu();
    ram_code::load();
    let chip = pac::Peripherals::take().unwrap();
    open_to_probes_if_allowed(&chip.UICR);
    // The internal oscillator is too inexact for a UART.
    Clocks::new(chip.CLOCK).enable_ext_hfosc();
    chip.NVMC.icachecnf.write(|w| w.cacheen().enabled());

    let (pins, uart) = (p0::Parts::new(chip.P0), chip.UARTE0);
    let rts = pins.p0_05.into_push_pull_output(Level::High).degrade();
    let txd = pins.p0_06.into_push_pull_output(Level::High).degrade();
    // Pulled to "clear to send", for an adapter that has no flow control.
    let cts = pins.p0_07.into_pulldown_input().degrade();
    let rxd = pins.p0_08.into_pullup_input().degrade();
    // SAFETY: the HAL gives these values for these registers.
    unsafe {
        uart.psel.rts.write(|w| w.bits(rts.psel_bits()));
        uart.psel.txd.write(|w| w.bits(txd.psel_bits()));
        uart.psel.cts.write(|w| w.bits(cts.psel_bits()));
        uart.psel.rxd.write(|w| w.bits(rxd.psel_bits()));
    }

    let dk = Dk(chip.RNG, pins.p0_03.into_push_pull_output(Level::Low));
    real::run(dk, &PORT, Uarte::new(uart, chip.TIMER1, chip.PPI))
}
