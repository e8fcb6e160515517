"""The host's end of a link: a pseudo-terminal, and the wire that paces it."""

import contextlib
import os
import tty

from bus import ChipError
from clock import NEVER, Clock

BAUD = 1_000_000
# A start bit, eight data bits and a stop bit.
BITS = 10
# The most bytes that wait in each direction. Beyond it the host blocks, or loses what it is sent.
BACKLOG = 1 << 16


class Terminal:
    def __init__(self) -> None:
        # The far end stays open, so that hosts can come and go.
        self.descriptor, far = os.openpty()
        tty.setraw(far)
        os.set_blocking(self.descriptor, False)
        self.path = os.ttyname(far)
        self.from_host = bytearray()
        self.to_host = bytearray()

    def has_room(self) -> bool:
        return len(self.from_host) < BACKLOG

    def exchange(self) -> None:
        if self.to_host:
            with contextlib.suppress(BlockingIOError):
                del self.to_host[: os.write(self.descriptor, self.to_host)]
            del self.to_host[BACKLOG:]
        if self.has_room():
            with contextlib.suppress(BlockingIOError):
                self.from_host += os.read(self.descriptor, BACKLOG)

    def take(self, count: int) -> bytes:
        taken = bytes(self.from_host[:count])
        del self.from_host[:count]
        return taken


class Wire:
    """Carries the host's bytes at the baud rate, in modelled time, without flow control."""

    def __init__(self, clock: Clock, terminal: Terminal) -> None:
        self.clock = clock
        self.terminal = terminal
        self.byte_time = clock.hertz * BITS // BAUD
        # When the byte that is on the wire will have arrived, and when the last one did.
        self.next_arrival = NEVER
        self.last_arrival = 0

    def check_rate(self, baud: float) -> None:
        if abs(baud / BAUD - 1) > 0.02:
            raise ChipError(f"the UART runs at {baud:.0f} baud, and the host at {BAUD}")

    def arrived(self, now: int) -> bytes:
        """The bytes that have come since the last call."""
        waiting = self.terminal.from_host
        if now < self.next_arrival:
            if waiting and self.next_arrival == NEVER:
                self.next_arrival = now + self.byte_time
            return b""
        taken = self.terminal.take((now - self.next_arrival) // self.byte_time + 1)
        self.last_arrival = self.next_arrival + (len(taken) - 1) * self.byte_time
        self.next_arrival = self.last_arrival + self.byte_time if waiting else NEVER
        return taken

    def arrival_of(self, count: int) -> int:
        """When so many more bytes will have come, or all that the host has written if fewer."""
        count = min(count, len(self.terminal.from_host))
        return self.next_arrival + (count - 1) * self.byte_time if count else NEVER
