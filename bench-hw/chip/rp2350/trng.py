"""The RP2350's TRNG with its tests bypassed: 192 raw samples, one in each sample period."""

from random import Random

from bus import Bus, ChipError, ignore
from clock import NEVER, Clock

from .clocks import Clocks

BASE = 0x400F_0000
WORDS = 6
ALL_BYPASSED = 0b1110


class Trng:
    def __init__(self, bus: Bus, clock: Clock, clocks: Clocks, noise: Random) -> None:
        self.clock, self.clocks, self.noise = clock, clocks, noise
        self.ready_at = NEVER
        bus.add(BASE + 0x108, write=ignore)
        bus.cell(BASE + 0x10C)
        bus.add(BASE + 0x110, self.is_valid)
        for word in range(WORDS - 1):
            bus.add(BASE + 0x114 + 4 * word, self.word)
        bus.add(BASE + 0x128, self.last_word)
        self.enable = bus.cell(BASE + 0x12C, then=self.restart)
        self.period = bus.cell(BASE + 0x130, 0xFFFF)
        self.bypasses = bus.cell(BASE + 0x138)

    def restart(self) -> None:
        self.clocks.check("TRNG")
        if self.bypasses.value != ALL_BYPASSED:
            raise ChipError("no model covers the TRNG's own tests")
        duration = 32 * WORDS * (self.period.value + 1)
        self.ready_at = self.clock.now() + duration if self.enable.value & 1 else NEVER

    def is_valid(self) -> int:
        return self.ready_at != NEVER and self.clock.is_past(self.ready_at, "noise")

    def word(self) -> int:
        return self.noise.getrandbits(32) if self.clock.now() >= self.ready_at else 0

    def last_word(self) -> int:
        word = self.word()
        self.restart()
        return word
