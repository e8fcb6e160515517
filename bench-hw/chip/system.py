"""The registers that every Cortex-M has: the NVIC, the system control block and the DWT."""

from functools import partial

from bus import Bus, ChipError
from clock import Clock, Device

TRACE_ENABLE = 1 << 24
RESET_REQUEST = 1 << 2


class Nvic:
    """All interrupts have one priority, as after a reset, so none preempts another."""

    def __init__(self, bus: Bus, clock: Clock) -> None:
        self.clock = clock
        self.enabled = 0
        self.pending = 0
        for word in range(2):
            bus.add(0xE000_E100 + 4 * word, write=partial(self.enable, 32 * word))
            bus.add(0xE000_E200 + 4 * word, write=partial(self.pend, 32 * word))

    def enable(self, shift: int, bits: int) -> None:
        self.enabled |= bits << shift
        self.clock.wake()

    def pend(self, shift: int, bits: int) -> None:
        self.pending |= bits << shift
        self.clock.wake()

    def next(self, devices: list[Device]) -> int | None:
        """The interrupt to take."""
        for device in devices:
            self.pending |= device.is_interrupting() << device.irq
        ready = self.pending & self.enabled
        return (ready & -ready).bit_length() - 1 if ready else None


class System:
    def __init__(self, bus: Bus, clock: Clock, flash: int) -> None:
        self.clock = clock
        self.vector_table = bus.cell(0xE000_ED08, flash)
        bus.add(0xE000_ED0C, lambda: 0xFA05_0000, self.control_reset)
        # CPACR, and the MPU's CTRL, RNR, RBAR and RASR, are kept and not acted on.
        for address in (0xE000_ED88, *range(0xE000_ED94, 0xE000_EDA4, 4)):
            bus.cell(address)
        self.debug_control = bus.cell(0xE000_EDFC, then=self.gate_counter)
        self.dwt_control = bus.cell(0xE000_1000, then=self.gate_counter)
        bus.add(0xE000_1004, self.cycle_count)
        self.is_counting = False
        # The count while it stands still, and its lead on the clock while it runs.
        self.count = 0

    def control_reset(self, value: int) -> None:
        if value & RESET_REQUEST:
            raise ChipError("the image asked for a reset, as it does after a panic")

    def gate_counter(self) -> None:
        counts = bool(self.debug_control.value & TRACE_ENABLE and self.dwt_control.value & 1)
        if counts != self.is_counting:
            self.count += -self.clock.now() if counts else self.clock.now()
            self.is_counting = counts

    def cycle_count(self) -> int:
        return (self.count + self.is_counting * self.clock.now()) & 0xFFFF_FFFF
