"""The nRF52840's RNG, at the typical times of its specification."""

from random import Random

from bus import Bus
from clock import NEVER, Clock

BASE = 0x4000_D000
START_MICROSECONDS = 128
# For a byte, without and with bias correction.
BYTE_MICROSECONDS = (30, 120)


class Rng:
    def __init__(self, bus: Bus, clock: Clock, noise: Random) -> None:
        self.clock = clock
        self.microsecond = clock.hertz // 1_000_000
        # When VALRDY is next raised.
        self.ready_at = NEVER
        self.value = 0
        self.noise = noise
        bus.add(BASE, write=self.start)
        bus.add(BASE + 4, write=self.stop)
        bus.add(BASE + 0x100, self.is_ready, self.clear)
        self.config = bus.cell(BASE + 0x504)
        bus.add(BASE + 0x508, lambda: self.value)

    def period(self) -> int:
        return BYTE_MICROSECONDS[self.config.value & 1] * self.microsecond

    def start(self, _: int) -> None:
        self.ready_at = self.clock.now() + START_MICROSECONDS * self.microsecond + self.period()

    def stop(self, _: int) -> None:
        self.ready_at = NEVER

    def is_ready(self) -> int:
        ready = self.ready_at != NEVER and self.clock.is_past(self.ready_at, "noise")
        if ready:
            self.value = self.noise.getrandbits(8)
        return ready

    def clear(self, _: int) -> None:
        if (late := self.clock.now() - self.ready_at) >= 0:
            self.ready_at += (late // self.period() + 1) * self.period()
