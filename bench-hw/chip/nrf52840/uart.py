"""The nRF52840's UART0 without EasyDMA."""

from bus import Bus, ignore
from clock import NEVER
from line import Wire

BASE = 0x4000_2000


class Uart:
    irq = 2

    def __init__(self, bus: Bus, wire: Wire) -> None:
        self.wire, self.clock = wire, wire.clock
        self.received = bytearray()
        self.sent_at = NEVER
        for offset in (0, 8, 0x304, 0x500, 0x508, 0x50C, 0x510, 0x514, 0x524, 0x56C):
            bus.add(BASE + offset, write=ignore)
        bus.add(BASE + 0x108, lambda: bool(self.received), ignore)
        bus.add(BASE + 0x11C, lambda: self.clock.now() >= self.sent_at, self.clear_sent)
        bus.add(BASE + 0x518, lambda: self.received.pop(0))
        bus.add(BASE + 0x51C, write=self.write)

    def clear_sent(self, _: int) -> None:
        self.sent_at = NEVER

    def write(self, value: int) -> None:
        self.wire.terminal.to_host.append(value & 0xFF)
        self.sent_at = self.clock.now() + self.wire.byte_time

    def advance(self) -> int:
        self.received += self.wire.arrived(self.clock.now())
        return min(self.wire.next_arrival, self.sent_at)

    def is_interrupting(self) -> bool:
        return bool(self.received) or self.clock.now() >= self.sent_at
