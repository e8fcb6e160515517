//! A serial port (CDC-ACM) on the Pico's own USB socket. Its interrupt serves it, so it answers the
//! host's requests during a long computation too.

use rp235x_hal::otp;
use rp235x_hal::pac::{self, interrupt};
use rp235x_hal::usb::UsbBus;
use static_cell::{ConstStaticCell, StaticCell};
use usb_device::bus::UsbBusAllocator;
use usb_device::device::{
    StringDescriptors, UsbDevice, UsbDeviceBuilder, UsbDeviceState, UsbVidPid,
};
use usb_device::endpoint::EndpointAddress;
use usbd_serial::{CdcAcmClass, USB_CLASS_CDC};
use velu_board_support::real::{Consumer, Driver, FRAME_QUEUE, Link, Port, Producer, Queue};
use zeroize::Zeroize;

/// The pair that pid.codes lends to anyone for private tests. A product needs its own.
const IDS: UsbVidPid = UsbVidPid(0x1209, 0x0001);
const PACKET: usize = 64;
/// USB drains this queue faster than the program fills it, so it is short.
const TO_SEND: usize = 512;

static PORT: Port<Serial> = Port::empty();

#[interrupt]
fn USBCTRL_IRQ() {
    PORT.serve();
}

/// Connects to the host, if there is one.
pub fn open(bus: UsbBus) -> Link<'static> {
    static BUS: StaticCell<UsbBusAllocator<UsbBus>> = StaticCell::new();
    static RECEIVED: ConstStaticCell<Queue<FRAME_QUEUE>> = ConstStaticCell::new(Queue::empty());
    static SENT: ConstStaticCell<Queue<TO_SEND>> = ConstStaticCell::new(Queue::empty());

    let bus = BUS.init(UsbBusAllocator::new(bus));
    let class = CdcAcmClass::new(bus, PACKET as u16);
    let names = StringDescriptors::default().manufacturer("Velu").product("Velu pico2");
    let Ok(device) = UsbDeviceBuilder::new(bus, IDS)
        .device_class(USB_CLASS_CDC)
        .strings(&[names.serial_number(serial_number())])
        // With less, Windows can outrun the HAL while it enumerates.
        .and_then(|builder| builder.max_packet_size_0(PACKET as u8))
        .map(UsbDeviceBuilder::build)
    else {
        unreachable!()
    };
    let serial = Serial { device, class, had_dtr: false, is_closed: false, last_length: 0 };
    PORT.open(serial, pac::Interrupt::USBCTRL_IRQ, RECEIVED.take(), SENT.take())
}

/// The chip's public ID, from the first four rows of its OTP, in hexadecimal.
fn serial_number() -> &'static str {
    static DIGITS: StaticCell<[u8; 16]> = StaticCell::new();
    let digits = DIGITS.init(core::array::from_fn(|index| {
        let row = otp::read_ecc_word(3 - index / 4).unwrap_or(0);
        b"0123456789ABCDEF"[usize::from(row >> (12 - index % 4 * 4) & 15)]
    }));
    str::from_utf8(digits).unwrap_or_default()
}

struct Serial {
    device: UsbDevice<'static, UsbBus>,
    class: CdcAcmClass<'static, UsbBus>,
    had_dtr: bool,
    /// Whether the host has dropped DTR, and has neither raised it nor sent anything since. One
    /// that never raises it is served all the same.
    is_closed: bool,
    /// The length of the last packet sent, until its buffer has been zeroed.
    last_length: usize,
}

impl Driver for Serial {
    fn serve(&mut self, received: &mut Producer<'static>, to_send: &mut Consumer<'static>) {
        let before = self.device.state();
        self.device.poll(&mut [&mut self.class]);
        let is_configured = self.device.state() == UsbDeviceState::Configured;
        if is_configured && matches!(before, UsbDeviceState::Default | UsbDeviceState::Addressed) {
            Buffer(self.class.read_ep().address()).restart();
            Buffer(self.class.write_ep().address()).restart();
        }
        let dtr = self.class.dtr();
        self.is_closed = !dtr && (self.is_closed || self.had_dtr);
        self.had_dtr = dtr;
        self.receive(received);
        while self.is_closed && !to_send.peek().is_empty() {
            to_send.release(TO_SEND);
        }
        if is_configured {
            self.transmit(to_send);
        }
    }
}

impl Serial {
    fn receive(&mut self, received: &mut Producer<'static>) {
        let buffer = Buffer(self.class.read_ep().address());
        if !buffer.control().full_0().bit() {
            return;
        }
        if received.room() < PACKET {
            // The packet stays, and the controller refuses more, until the program has read.
            return buffer.silence();
        }
        // The HAL gives the buffer back to the controller as it reads, so it is emptied first.
        let mut packet = buffer.take();
        received.write(&packet.0[..PACKET.min(buffer.control().length_0().bits().into())]);
        packet.0.zeroize();
        _ = self.class.read_packet(&mut packet.0);
        self.is_closed = false;
    }

    fn transmit(&mut self, to_send: &mut Consumer<'static>) {
        let buffer = Buffer(self.class.write_ep().address());
        if buffer.control().available_0().bit() {
            return;
        }
        let queued = to_send.peek();
        let packet = &queued[..queued.len().min(PACKET)];
        if packet.len() < self.last_length {
            buffer.wipe();
        }
        // Only a short packet, which may be empty, makes the host hand over what it has.
        let is_due = !packet.is_empty() || self.last_length == PACKET;
        self.last_length = if is_due { self.class.write_packet(packet).unwrap_or(0) } else { 0 };
        to_send.release(self.last_length);
    }
}

/// The controller's RAM faults on an unaligned access, which a copy to an unaligned place may make.
#[repr(align(4))]
struct Packet([u8; PACKET]);

/// A bulk endpoint's buffer in the controller's RAM, where the HAL would leave passwords and keys.
struct Buffer(EndpointAddress);

impl Buffer {
    fn ram() -> &'static pac::usb_dpram::RegisterBlock {
        // SAFETY: it is used under the same critical section as the HAL's use of it.
        unsafe { &*pac::USB_DPRAM::ptr() }
    }

    /// Its place among the buffers' controls, and among the bits of BUFF_STATUS.
    fn index(&self) -> usize {
        2 * self.0.index() + usize::from(self.0.is_out())
    }

    fn control(&self) -> pac::usb_dpram::ep_buffer_control::R {
        Self::ram().ep_buffer_control(self.index()).read()
    }

    fn words(&self) -> impl Iterator<Item = *mut u32> {
        let offset = Self::ram().ep_control(self.index() - 2).read().buffer_address().bits();
        let start = pac::USB_DPRAM::ptr().addr() + usize::from(offset);
        (start..start + PACKET).step_by(4).map(core::ptr::with_exposed_provenance_mut)
    }

    /// Copies and zeroes a buffer that the controller has handed over.
    fn take(&self) -> Packet {
        let mut packet = Packet([0; PACKET]);
        for (bytes, word) in packet.0.as_chunks_mut().0.iter_mut().zip(self.words()) {
            // SAFETY: the word is aligned, and in the endpoint's buffer.
            *bytes = unsafe { word.read_volatile() }.to_le_bytes();
        }
        self.wipe();
        packet
    }

    /// Zeroes a buffer that the controller has handed over.
    fn wipe(&self) {
        // SAFETY: as in `take`.
        self.words().for_each(|word| unsafe { word.write_volatile(0) });
    }

    /// Starts again from DATA0, as choosing a configuration must. The HAL does so only at a reset.
    fn restart(&self) {
        let control = Self::ram().ep_buffer_control(self.index());
        if self.0.is_in() {
            // The HAL flips it before each packet.
            control.write(|w| w.pid_0().set_bit());
        } else {
            // SAFETY: that is the buffer's length.
            control.write(|w| unsafe { w.length_0().bits(PACKET as u16) });
            // The controller's slower clock must see the rest of the word first.
            rp235x_hal::arch::delay(12);
            control.modify(|_, w| w.available_0().set_bit());
        }
    }

    /// Ends the interrupt for a full buffer, which the HAL would do only by reading it.
    fn silence(&self) {
        // SAFETY: a write clears only the bits that it sets, and the HAL's read does not need it.
        unsafe { (*pac::USB::ptr()).buff_status().write(|w| w.bits(1 << self.index())) };
    }
}
