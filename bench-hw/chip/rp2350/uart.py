"""The RP2350's UART0, a PL011 with a FIFO of 32 bytes each way, on GP0 and GP1."""

from collections import deque

from bus import Bus, Cell, ChipError
from clock import NEVER
from line import BITS, Wire

from .clocks import HERTZ, Clocks

BASE = 0x4007_0000
DEPTH = 32
# What each setting of UARTIFLS means, in bytes.
LEVELS = (4, 8, 16, 24, 28)
RECEIVE, TRANSMIT, TIMEOUT = 1 << 4, 1 << 5, 1 << 6
ENABLED = 0x301
EIGHT_N_ONE_WITH_FIFOS = 0x70
UART_FUNCTION = 2
PAD_ISOLATED, PAD_INPUT = 1 << 8, 1 << 6


class Uart:
    irq = 33

    def __init__(
        self, bus: Bus, wire: Wire, clocks: Clocks, functions: list[Cell], pads: list[Cell]
    ) -> None:
        self.wire, self.clock, self.clocks = wire, wire.clock, clocks
        self.functions, self.pads = functions, pads
        self.received: deque[int] = deque()
        self.has_overrun = False
        # When the last byte that was written will have left.
        self.sent_at = 0
        # The transmit interrupt comes only when the FIFO drains past its level.
        self.drained_at = NEVER
        bus.add(BASE, self.read, self.write)
        bus.add(BASE + 4, lambda: self.has_overrun << 3, self.clear_errors)
        bus.add(BASE + 0x18, self.flags)
        self.divisor, self.fraction = bus.cell(BASE + 0x24), bus.cell(BASE + 0x28)
        self.format = bus.cell(BASE + 0x2C)
        self.control = bus.cell(BASE + 0x30, 0x300, self.check)
        self.levels = bus.cell(BASE + 0x34, 0x12, self.clock.wake)
        self.mask = bus.cell(BASE + 0x38, then=self.clock.wake)
        bus.cell(BASE + 0x48)

    def check(self) -> None:
        if self.control.value & ENABLED != ENABLED:
            return
        self.clocks.check("UART0")
        self.wire.check_rate(HERTZ / (16 * self.divisor.value + self.fraction.value / 4 or 1))
        if self.format.value != EIGHT_N_ONE_WITH_FIFOS:
            raise ChipError("no model covers UART0 other than as 8N1 with its FIFOs")
        is_routed = all(cell.value == UART_FUNCTION for cell in self.functions[:2])
        is_open = not any(pad.value & PAD_ISOLATED for pad in self.pads[:2])
        if not (is_routed and is_open and self.pads[1].value & PAD_INPUT):
            raise ChipError("UART0 is not connected to GP0 and GP1")

    def receive(self, now: int) -> None:
        for byte in self.wire.arrived(now):
            if len(self.received) == DEPTH:
                self.has_overrun = True
            elif self.control.value & ENABLED == ENABLED:
                self.received.append(byte)

    def clear_errors(self, _: int) -> None:
        self.has_overrun = False

    def read(self) -> int:
        return self.received.popleft() if self.received else 0

    def is_full(self, now: int) -> bool:
        # One more byte is in the shift register.
        return self.sent_at - now > DEPTH * self.wire.byte_time

    def write(self, value: int) -> None:
        now, byte_time = self.clock.now(), self.wire.byte_time
        if self.control.value & ENABLED == ENABLED and not self.is_full(now):
            self.sent_at = max(self.sent_at, now) + byte_time
            self.wire.terminal.to_host.append(value & 0xFF)
            drained_at = self.sent_at - (LEVELS[self.levels.value & 7] + 1) * byte_time
            if drained_at > now:
                self.drained_at = drained_at

    def flags(self) -> int:
        now = self.clock.now()
        self.receive(now)
        return (now < self.sent_at) << 3 | (not self.received) << 4 | self.is_full(now) << 5

    def timeout_at(self) -> int:
        return self.wire.last_arrival + 32 * self.wire.byte_time // BITS if self.received else NEVER

    def missing(self) -> int:
        """How many more bytes would raise the receive interrupt."""
        return LEVELS[self.levels.value >> 3 & 7] - len(self.received)

    def advance(self) -> int:
        now = self.clock.now()
        self.receive(now)
        filled_at = self.wire.arrival_of(max(self.missing(), 1))
        timeout_at = self.timeout_at() if filled_at == NEVER else NEVER
        times = (filled_at, timeout_at, self.drained_at, NEVER)
        return min(time for time in times if time > now)

    def is_interrupting(self) -> bool:
        now = self.clock.now()
        raised = (
            RECEIVE * (self.missing() <= 0)
            | TRANSMIT * (now >= self.drained_at)
            | TIMEOUT * (now >= self.timeout_at())
        )
        return bool(raised & self.mask.value)
