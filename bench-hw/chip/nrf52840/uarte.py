"""The nRF52840's UARTE0, with EasyDMA, on the pins of the DK's J-Link."""

from bus import ChipError
from clock import NEVER
from core import RAM, Core
from line import Wire

from .events import Ppi

BASE = 0x4000_2000
RXDRDY, ENDRX, ENDTX = BASE + 0x108, BASE + 0x110, BASE + 0x120
ENDTX_INTERRUPT = 1 << 8
ENDRX_STARTRX = 1 << 5
ENABLED = 8
# RTS, TXD, CTS and RXD.
PINS = [5, 6, 7, 8]
FLOW_CONTROL = 1
# The cycles from RXDRDY until its byte is in RAM. It is a guess, which a driver must outwait.
LANDING = 64
# The bytes that arrive at a time while the image only polls, which spares the emulator's time.
BURST = 16


class Uarte:
    irq = 2

    def __init__(self, core: Core, wire: Wire, ppi: Ppi) -> None:
        self.core, self.wire, self.ppi, bus = core, wire, ppi, core.bus
        # The addresses that each direction's transfer has left.
        self.receiving = self.sending = range(0)
        self.sent_at = NEVER
        # A byte that has been counted, and is not yet in RAM.
        self.in_flight = b""
        self.interrupts = 0
        bus.add(BASE, write=self.start_receiving)
        bus.add(BASE + 8, write=self.start_sending)
        self.has_sent = bus.cell(ENDTX)
        self.shortcuts = bus.cell(BASE + 0x200)
        bus.add(BASE + 0x304, write=self.enable_interrupts)
        self.enable = bus.cell(BASE + 0x500)
        self.pins = [bus.cell(BASE + 0x508 + 4 * pin, 0xFFFF_FFFF) for pin in range(4)]
        self.baud_rate, self.config = bus.cell(BASE + 0x524), bus.cell(BASE + 0x56C)
        self.receive_buffer = bus.cell(BASE + 0x534), bus.cell(BASE + 0x538)
        self.send_buffer = bus.cell(BASE + 0x544), bus.cell(BASE + 0x548)

    def enable_interrupts(self, bits: int) -> None:
        if bits & ~ENDTX_INTERRUPT:
            raise ChipError("no model covers an interrupt of UARTE0's other than ENDTX")
        self.interrupts |= bits

    def transfer(self, start: int, length: int) -> range:
        if self.enable.value != ENABLED or [pin.value for pin in self.pins] != PINS:
            raise ChipError("UARTE0 is started before it is enabled on the J-Link's pins")
        if self.config.value & ~FLOW_CONTROL:
            raise ChipError("no model covers UARTE0 other than as 8N1")
        self.wire.check_rate(self.baud_rate.value * 16e6 / 2**32)
        if not RAM <= start < start + length <= min(RAM + len(self.core.ram), start + 0xFFFF):
            raise ChipError(f"EasyDMA cannot reach {length} bytes at {start:#010x}")
        self.core.clock.wake()
        return range(start, start + length)

    def start_receiving(self, _: int = 1) -> None:
        self.receiving = self.transfer(*(cell.value for cell in self.receive_buffer))

    def start_sending(self, _: int) -> None:
        if self.sending:
            raise ChipError("UARTE0 is started while it is still sending")
        self.sending = self.transfer(*(cell.value for cell in self.send_buffer))
        self.sent_at = self.core.clock.now() + len(self.sending) * self.wire.byte_time

    def land(self) -> None:
        if self.in_flight:
            self.core.ram[self.receiving.start - RAM] = self.in_flight
            self.receiving, self.in_flight = self.receiving[1:], b""
            if not self.receiving:
                self.ppi.signal(ENDRX)
                if self.shortcuts.value & ENDRX_STARTRX:
                    self.start_receiving()

    def advance(self) -> int:
        now = self.core.clock.now()
        for byte in self.wire.arrived(now):
            self.land()
            if self.receiving:
                self.in_flight = bytes([byte])
                self.ppi.signal(RXDRDY)
        lands_at = self.wire.last_arrival + LANDING
        if now >= lands_at:
            self.land()
        if now >= self.sent_at:
            # Read at the last moment, so that a buffer which is reused too soon shows.
            self.wire.terminal.to_host += self.core.uc.mem_read(self.sending.start, len(self.sending))
            self.sending, self.sent_at = range(0), NEVER
            self.has_sent.write(1)
        return min(self.wire.arrival_of(BURST), lands_at if self.in_flight else NEVER, self.sent_at)

    def is_interrupting(self) -> bool:
        return bool(self.has_sent.value and self.interrupts)
