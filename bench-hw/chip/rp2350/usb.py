"""The RP2350's USB controller as a device, with single buffers, a packet at a time."""

from collections.abc import Iterator

from bus import ChipError
from clock import NEVER
from core import Core
from unicorn.unicorn_py3.unicorn import Uc

from .clocks import Clocks

RAM = 0x5010_0000
REGISTERS = 0x5011_0000
# SIE_STATUS, and the matching bits of INTS.
SETUP_RECEIVED, BUS_RESET = 1 << 17, 1 << 19
INTERRUPTS = {SETUP_RECEIVED: 1 << 16, BUS_RESET: 1 << 12}
BUFFERS_INTERRUPT = 1 << 4
# A buffer's control.
LENGTH, AVAILABLE, STALL, FULL = 0x3FF, 1 << 10, 1 << 11, 1 << 15
TOGGLE_SHIFT = 13
# A full-speed bus carries at most 19 bulk packets in a millisecond.
PACKETS_PER_SECOND = 19_000


class Controller:
    irq = 14

    def __init__(self, core: Core, clocks: Clocks) -> None:
        self.clock, self.clocks, bus = core.clock, clocks, core.bus
        self.ram = bytearray(4096)
        core.uc.mmio_map(RAM, len(self.ram), self.read_ram, None, self.write_ram, None)
        # The HAL zeroes them all. Those that matter are replaced below.
        cells = {offset: bus.cell(REGISTERS + offset) for offset in range(0, 0x9C, 4)}
        self.address, self.main, self.muxing = cells[0], cells[0x40], cells[0x74]
        self.power, self.mask = cells[0x78], cells[0x90]
        self.control = bus.cell(REGISTERS + 0x4C, then=self.clock.wake)
        self.status = self.buffers = 0
        bus.add(REGISTERS + 0x50, lambda: self.status, self.clear_status)
        bus.add(REGISTERS + 0x58, lambda: self.buffers, self.clear_buffers)
        bus.add(REGISTERS + 0x98, self.interrupts)
        # The host's steps. Each tells whether it has used the bus, or is waiting.
        self.host: Iterator[bool] = iter(())
        self.free_at = 0

    def read_ram(self, _: Uc, offset: int, size: int, _data: None) -> int:
        return int.from_bytes(self.ram[offset : offset + size], "little")

    def write_ram(self, _: Uc, offset: int, size: int, value: int, _data: None) -> None:
        self.ram[offset : offset + size] = value.to_bytes(8, "little")[:size]
        if 0x80 <= offset < 0x100:
            self.clock.wake()

    def word(self, offset: int) -> int:
        return int.from_bytes(self.ram[offset : offset + 4], "little")

    def clear_status(self, bits: int) -> None:
        self.status &= ~bits

    def clear_buffers(self, bits: int) -> None:
        self.buffers &= ~bits

    def interrupts(self) -> int:
        raised = sum(bit for cause, bit in INTERRUPTS.items() if self.status & cause)
        return (raised | BUFFERS_INTERRUPT * bool(self.buffers)) & self.mask.value

    def is_interrupting(self) -> bool:
        return bool(self.interrupts())

    def advance(self) -> int:
        now = self.clock.now()
        if now >= self.free_at and next(self.host, False):
            self.free_at = now + self.clock.hertz // PACKETS_PER_SECOND
        return self.free_at if now < self.free_at else NEVER

    def is_attached(self) -> bool:
        if not self.control.value & 1 << 16:
            return False
        self.clocks.check("USBCTRL")
        if (self.main.value, self.muxing.value, self.power.value) != (1, 9, 12):
            raise ChipError("USBCTRL is not a device on its own pins, with VBUS taken as present")
        return True

    def setup(self, request: bytes) -> None:
        self.ram[:8] = request
        self.status |= SETUP_RECEIVED

    def transact(self, endpoint: int, toggle: int, packet: bytes = b"") -> bytes | None:
        """Sends a packet, or fetches one if the endpoint's top bit is set. None is a NAK."""
        index = 2 * (endpoint & 15) + (endpoint < 0x80)
        place = 0x80 + 4 * index
        control = self.word(place)
        if control & STALL:
            raise ChipError(f"USB endpoint {endpoint:#04x} has stalled")
        if not control & AVAILABLE:
            return None
        if control >> TOGGLE_SHIFT & 1 != toggle or len(packet) > control & LENGTH:
            raise ChipError(f"USB endpoint {endpoint:#04x} has the wrong data toggle or length")
        start = self.word(4 * index) & 0xFFC0 if endpoint & 15 else 0x100
        if endpoint < 0x80:
            self.ram[start : start + len(packet)] = packet
            control = control & ~LENGTH | FULL | len(packet)
        else:
            packet = bytes(self.ram[start : start + (control & LENGTH)])
            control &= ~FULL
        self.ram[place : place + 4] = (control & ~AVAILABLE).to_bytes(4, "little")
        self.buffers |= 1 << index
        return packet
