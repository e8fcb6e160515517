//! The Raspberry Pi Pico 2: an RP2350's Cortex-M33 at 150 MHz, with a serial port on its USB
//! socket, and UART0 on GP0 (TX) and GP1 (RX). GP2 is the trigger.

#![no_std]
#![no_main]

mod usb;

use embedded_hal::digital::OutputPin;
use rp235x_hal::fugit::RateExtU32;
use rp235x_hal::gpio::bank0::{Gpio0, Gpio1, Gpio2};
use rp235x_hal::gpio::{FunctionSioOutput, FunctionUart, Pin, Pins, PullDown, PullNone, PullUp};
use rp235x_hal::pac::{self, interrupt};
use rp235x_hal::uart::{DataBits, Enabled, StopBits, UartConfig, UartPeripheral};
use rp235x_hal::usb::UsbBus;
use rp235x_hal::{Clock, Sio, Watchdog, block::ImageDef, clocks};
use velu_board_support::real::{self, Chip, InterruptNumber, NoEntropy, Port, Uart};

const CRYSTAL_HZ: u32 = 12_000_000;
/// System clock cycles between two samples of the ring oscillator. The datasheet suggests 20 to
/// 100; a longer wait gathers more jitter.
const SAMPLE_PERIOD: u32 = 500;

// SAFETY: `memory.x` gives this section its place, and nothing else is in it.
#[unsafe(link_section = ".start_block")]
#[used]
static IMAGE_DEF: ImageDef = ImageDef::secure_exe();

type UartPins = (Pin<Gpio0, FunctionUart, PullNone>, Pin<Gpio1, FunctionUart, PullUp>);
struct Uart0(UartPeripheral<Enabled, pac::UART0, UartPins>);

impl Uart for Uart0 {
    fn receive(&mut self) -> Option<u8> {
        let mut byte = [0];
        self.0.read_raw(&mut byte).ok().map(|_| byte[0])
    }

    fn transmit(&mut self, mut queued: impl Iterator<Item = u8>) {
        while self.0.uart_is_writable() {
            let Some(byte) = queued.next() else { return self.0.disable_tx_interrupt() };
            self.0.write_full_blocking(&[byte]);
        }
        self.0.enable_tx_interrupt();
    }
}

static PORT: Port<Uart0> = Port::empty();

#[interrupt]
fn UART0_IRQ() {
    PORT.serve();
}

struct Pico2 {
    trng: pac::TRNG,
    /// Which of four lengths the TRNG's chain of inverters has next.
    chain: u8,
    trigger: Pin<Gpio2, FunctionSioOutput, PullDown>,
}

impl Chip for Pico2 {
    const NAME: &'static str = "pico2";

    fn uart_interrupt() -> impl InterruptNumber {
        pac::Interrupt::UART0_IRQ
    }

    fn trigger(&mut self, high: bool) {
        let Ok(()) = self.trigger.set_state(high.into());
    }

    fn noise(&mut self, samples: &mut [u8]) -> Result<(), NoEntropy> {
        let trng = &self.trng;
        // SAFETY: any period of at least 17 cycles is allowed.
        trng.sample_cnt1().write(|w| unsafe { w.sample_cntr1().bits(SAMPLE_PERIOD) });
        // Raw bits, as the boot ROM takes them: the generator's own tests stop it on good noise too.
        trng.trng_debug_control().write(|w| {
            w.vnc_bypass().set_bit().trng_crngt_bypass().set_bit().auto_correlate_bypass().set_bit()
        });
        samples.chunks_mut(24).try_for_each(|block| {
            // SAFETY: the field has two bits, and each value is a length.
            trng.trng_config().write(|w| unsafe { w.rnd_src_sel().bits(self.chain) });
            trng.rng_icr().write(|w| w.ehr_valid().set_bit());
            trng.rnd_source_enable().write(|w| w.rnd_src_en().set_bit());
            let ready = real::wait_for_noise(|| trng.trng_valid().read().ehr_valid().bit());
            // Reading the last word clears them all.
            let words = [
                trng.ehr_data0().read().bits(),
                trng.ehr_data1().read().bits(),
                trng.ehr_data2().read().bits(),
                trng.ehr_data3().read().bits(),
                trng.ehr_data4().read().bits(),
                trng.ehr_data5().read().bits(),
            ];
            trng.rnd_source_enable().write(|w| w.rnd_src_en().clear_bit());
            // Another length of the oscillator's chain for each block, so that it is hard to lock
            // to an injected signal. The boot ROM does likewise.
            self.chain ^= 1 | words.iter().fold(0, |all, word| all ^ word) as u8 & 2;
            block.copy_from_slice(&words.map(u32::to_le_bytes).as_flattened()[..block.len()]);
            ready
        })
    }
}

#[rp235x_hal::entry]
fn main() -> ! {
    let mut chip = pac::Peripherals::take().unwrap();
    let resets = &mut chip.RESETS;
    let clocks = clocks::init_clocks_and_plls(
        CRYSTAL_HZ,
        chip.XOSC,
        chip.CLOCKS,
        chip.PLL_SYS,
        chip.PLL_USB,
        resets,
        &mut Watchdog::new(chip.WATCHDOG),
    )
    .unwrap();

    let pins = Pins::new(chip.IO_BANK0, chip.PADS_BANK0, Sio::new(chip.SIO).gpio_bank0, resets);
    let trigger = pins.gpio2.into_push_pull_output();
    let pins: UartPins = (pins.gpio0.reconfigure(), pins.gpio1.reconfigure());
    let format = UartConfig::new(1.MHz(), DataBits::Eight, None, StopBits::One);
    let mut uart = UartPeripheral::new(chip.UART0, pins, resets)
        .enable(format, clocks.peripheral_clock.freq())
        .unwrap();
    uart.enable_rx_interrupt();

    // The boot ROM has used the generator, so it is reset first.
    resets.reset().modify(|_, w| w.trng().set_bit());
    resets.reset().modify(|_, w| w.trng().clear_bit());
    while resets.reset_done().read().trng().bit_is_clear() {}

    let usb = usb::open(UsbBus::new(chip.USB, chip.USB_DPRAM, clocks.usb_clock, true, resets));
    real::run_with(Pico2 { trng: chip.TRNG, chain: 0, trigger }, &PORT, Uart0(uart), usb)
}
