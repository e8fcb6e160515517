"""The nRF52840's tasks and events: the PPI that joins them, and a TIMER that counts."""

from bus import Bus, ChipError

PPI = 0x4001_F000
CHANNELS = 20
TIMER1 = 0x4000_9000
# What each value of a timer's BITMODE means.
WIDTHS = (16, 8, 24, 32)


class Ppi:
    def __init__(self, bus: Bus) -> None:
        self.bus = bus
        self.enabled = 0
        bus.add(PPI + 0x504, write=self.enable)
        self.events = [bus.cell(PPI + 0x510 + 8 * channel) for channel in range(CHANNELS)]
        self.tasks = [bus.cell(PPI + 0x514 + 8 * channel) for channel in range(CHANNELS)]

    def enable(self, channels: int) -> None:
        self.enabled |= channels

    def signal(self, event: int) -> None:
        """Triggers the tasks that are joined to the event at that address."""
        for channel in range(min(self.enabled.bit_length(), CHANNELS)):
            if self.enabled >> channel & 1 and self.events[channel].value == event:
                self.bus.write(self.tasks[channel].value, 4, 1)


class Counter:
    """TIMER1, with its first capture register."""

    def __init__(self, bus: Bus) -> None:
        self.count = 0
        self.started = bus.cell(TIMER1, then=self.check)
        bus.add(TIMER1 + 8, write=self.increment)
        bus.add(TIMER1 + 12, write=self.clear)
        bus.add(TIMER1 + 0x40, write=lambda _: self.captured.write(self.count))
        self.mode, self.width = bus.cell(TIMER1 + 0x504), bus.cell(TIMER1 + 0x508)
        self.captured = bus.cell(TIMER1 + 0x540)

    def check(self) -> None:
        if not self.mode.value:
            raise ChipError("no model covers TIMER1 other than as a counter")

    def increment(self, _: int) -> None:
        self.count = (self.count + self.started.value) % (1 << WIDTHS[self.width.value & 3])

    def clear(self, _: int) -> None:
        self.count = 0
