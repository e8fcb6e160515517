"""A Cortex-M in Unicorn: its memory, its interrupts, and the loop that runs it."""

import ctypes
import select
import struct
import time
from dataclasses import dataclass

from bus import Bus, ChipError
from clock import NEVER, Clock, Device
from image import Image
from line import Terminal
from system import Nvic, System
from timing import Timing
from unicorn import arm_const as arm
from unicorn import unicorn_const as const
from unicorn.unicorn_py3.unicorn import Uc, UcError

RAM = 0x2000_0000
# Where a handler returns to. It stands for EXC_RETURN, since Unicorn has no NVIC.
RETURN = 0x1FFF_F000
# What an image calls each time that it finds nothing to do.
IDLE = "velu_wait_for_link"
# The most cycles between two looks at the host, and between two at a masked interrupt.
SLICE = 200_000
MASKED_SLICE = 50
# The longest sleep of an idle image, in seconds.
NAP = 0.1
FPU_IN_USE = 1 << 2


@dataclass(frozen=True)
class Layout:
    board: str
    cpu: int
    hertz: int
    flash: range
    ram_size: int
    # Each address at which the RAM appears.
    ram_views: tuple[int, ...]
    registers: tuple[range, ...]


class Core:
    def __init__(self, layout: Layout, image: Image) -> None:
        self.image = image
        self.uc = Uc(const.UC_ARCH_ARM, const.UC_MODE_THUMB, layout.cpu)
        self.bus = Bus()
        self.ram = ctypes.create_string_buffer(b"\xa5" * layout.ram_size, layout.ram_size)
        self.map_memory(layout)
        self.timing = Timing(self.uc, layout.board)
        self.clock = Clock(self.timing, layout.hertz)
        self.nvic = Nvic(self.bus, self.clock)
        self.system = System(self.bus, self.clock, layout.flash.start)
        self.failure: ChipError | None = None
        self.is_stopped = False
        self.devices: list[Device] = []
        self.terminals: list[Terminal] = []
        # How often the image has found nothing to do since its devices last acted.
        self.idle_calls = 0
        if (idle := image.address_of(IDLE)) is not None:
            self.uc.hook_add(const.UC_HOOK_CODE, self.on_idle, begin=idle, end=idle)
        self.uc.hook_add(const.UC_HOOK_MEM_INVALID, self.on_bad_access)
        self.uc.reg_write(arm.UC_ARM_REG_SP, self.vector(0))
        self.pc = self.vector(1)

    def map_memory(self, layout: Layout) -> None:
        flash, code = layout.flash, const.UC_PROT_READ | const.UC_PROT_EXEC
        self.uc.mem_map(flash.start, len(flash), code)
        self.uc.mem_map(RETURN, 0x1000, code)
        for address, data in self.image.segments.items():
            if address not in flash or address + len(data) > flash.stop:
                raise ChipError(f"the image loads at {address:#010x}, outside {layout.board}'s flash")
            self.uc.mem_write(address, data)
        for view in layout.ram_views:
            self.uc.mem_map_ptr(view, layout.ram_size, const.UC_PROT_ALL, ctypes.addressof(self.ram))
        for span in (*layout.registers, range(0xE000_0000, 0xE001_0000)):
            self.uc.mmio_map(span.start, len(span), self.on_read, span.start, self.on_write, span.start)

    def on_read(self, _: Uc, offset: int, size: int, base: int) -> int:
        try:
            return self.bus.read(base + offset, size)
        except ChipError as error:
            # Unicorn's own handling of an exception leaves the read without a value.
            self.failure = error
            self.uc.emu_stop()
            return 0

    def on_write(self, _: Uc, offset: int, size: int, value: int, base: int) -> None:
        self.bus.write(base + offset, size, value)

    def on_bad_access(self, _: Uc, _kind: int, address: int, *_rest: object) -> bool:
        self.failure = ChipError(f"no memory or model allows that access to {address:#010x}")
        return False

    def on_idle(self, *_: object) -> None:
        # The first call may follow a look at the link from before the last event.
        self.idle_calls += 1
        if self.idle_calls > 1:
            self.timing.stop_at(0)

    def vector(self, number: int) -> int:
        address = self.system.vector_table.value + 4 * number
        return int.from_bytes(self.uc.mem_read(address, 4), "little")

    def execute(self, start: int) -> int:
        """Runs until the clock's alarm or a handler's return, and tells where it stopped."""
        try:
            self.uc.emu_start(start | 1, RETURN)
        except (UcError, ChipError) as error:
            self.failure = self.failure or ChipError(str(error))
        pc: int = self.uc.reg_read(arm.UC_ARM_REG_PC)
        if self.failure:
            raise ChipError(f"{self.failure}, near {pc:#010x} in {self.image.function_at(pc)}")
        return pc

    def interrupt(self, irq: int) -> None:
        """Runs a handler to its end, below a frame as large as the hardware's."""
        uc, interrupted = self.uc, self.uc.context_save()
        size = 104 if uc.reg_read(arm.UC_ARM_REG_CONTROL) & FPU_IN_USE else 32
        frame = (uc.reg_read(arm.UC_ARM_REG_SP) - size) & ~7
        uc.mem_write(frame, struct.pack("<24xI4x", self.pc))
        uc.reg_write(arm.UC_ARM_REG_SP, frame)
        uc.reg_write(arm.UC_ARM_REG_LR, RETURN | 1)
        self.nvic.pending &= ~(1 << irq)
        self.timing.interrupt()
        pc = self.vector(16 + irq)
        while pc != RETURN and not self.is_stopped:
            self.clock.set_alarm(self.clock.now() + SLICE)
            pc = self.execute(pc)
        uc.context_restore(interrupted)

    def sleep(self) -> None:
        """Waits for the host. Modelled time passes as real time does."""
        start = time.monotonic()
        select.select(
            [terminal.descriptor for terminal in self.terminals if terminal.has_room()],
            [terminal.descriptor for terminal in self.terminals if terminal.to_host],
            [],
            NAP,
        )
        self.clock.skip(int((time.monotonic() - start) * self.clock.hertz), "the host")

    def stop(self) -> None:
        self.is_stopped = True

    def run(self) -> None:
        clock, next_exchange = self.clock, 0
        while not self.is_stopped:
            if clock.now() >= next_exchange:
                for terminal in self.terminals:
                    terminal.exchange()
                next_exchange = clock.now() + SLICE
            due = min(device.advance() for device in self.devices)
            irq = self.nvic.next(self.devices)
            if irq is not None and not self.uc.reg_read(arm.UC_ARM_REG_PRIMASK):
                self.interrupt(irq)
                continue
            alarm = min(due, next_exchange) if irq is None else clock.now() + MASKED_SLICE
            self.idle_calls = 0
            clock.set_alarm(alarm)
            self.pc = self.execute(self.pc)
            # If a write to a register has moved the alarm, `due` is out of date.
            if self.idle_calls > 1 and irq is None and clock.alarm == alarm:
                if due == NEVER:
                    self.sleep()
                    next_exchange = 0
                else:
                    clock.skip(alarm - clock.now(), "the link")
