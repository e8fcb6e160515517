"""Modelled time, in the core's cycles: those that it has run, and those that it would have spun."""

from collections import Counter
from typing import Protocol

from timing import Timing

NEVER = 1 << 62


class Device(Protocol):
    """A peripheral that acts by itself, and may interrupt."""

    irq: int

    def advance(self) -> int:
        """Catches up with the clock, and returns when the image could next see a change."""

    def is_interrupting(self) -> bool: ...


class Clock:
    def __init__(self, timing: Timing, hertz: int) -> None:
        self.timing = timing
        self.hertz = hertz
        self.skipped = 0
        # The skipped cycles, by what the image waited for.
        self.waits: Counter[str] = Counter()
        self.alarm = NEVER

    def now(self) -> int:
        return self.timing.cycles + self.skipped

    def set_alarm(self, time: int) -> None:
        """Has the core stop at that time, to look at its devices."""
        self.alarm = time
        self.timing.stop_at(max(time - self.skipped, 0))

    def wake(self) -> None:
        """Has the core look at its devices as soon as it can."""
        self.set_alarm(0)

    def skip(self, cycles: int, cause: str) -> None:
        if cycles > 0:
            self.skipped += cycles
            self.waits[cause] += cycles

    def is_past(self, time: int, cause: str) -> bool:
        """Answers a poll. If it is too early, the polls until then or the alarm are skipped."""
        now = self.now()
        if now < time:
            self.skip(min(time, self.alarm) - now, cause)
            self.set_alarm(self.alarm)
        return now >= time
