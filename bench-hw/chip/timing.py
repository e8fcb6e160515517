"""The cycle model, which is C for its speed. Its figures are estimates: see docs/cycle-model.md."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import unicorn
from unicorn.unicorn_py3.unicorn import Uc

# In the order of CHIPS in meter.c.
BOARDS = ("pico2", "nrf52840-dk")


class _Meter(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_uint64) for name in ("cycles", "stop_at", "failed", "used"))


class _Block(ctypes.Structure):
    _fields_ = (
        ("cycles", ctypes.c_uint64),
        ("instructions", ctypes.c_uint64),
        ("address", ctypes.c_uint32),
        ("bytes", ctypes.c_uint32),
    )


def _compile() -> ctypes.CDLL:
    wheel = Path(unicorn.__file__).parent
    (engine,) = (wheel / "lib").glob("libunicorn*.[sd]*")
    sources = sorted(Path(__file__).with_suffix("").glob("*.c"))
    flags = ["-O2", "-flto", "-shared", "-fPIC", "-Wall", "-Wextra", f"-Wl,-rpath,{engine.parent}"]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/timing.so"
        subprocess.run(["cc", *flags, "-I", wheel / "include", *sources, engine, "-o", library], check=True)
        return ctypes.CDLL(library)


class Timing:
    """Counts a board's modelled cycles while `uc` runs. Code must not change once it has run."""

    def __init__(self, uc: Uc, board: str) -> None:
        self._library = _compile()
        self._library.meter_attach.restype = ctypes.POINTER(_Meter)
        self._library.meter_block.restype = ctypes.POINTER(_Block)
        self._pointer = self._library.meter_attach(uc._uch, BOARDS.index(board))
        if not self._pointer:
            raise MemoryError("the cycle model could not be attached to the emulator")
        self._meter = self._pointer.contents

    @property
    def cycles(self) -> int:
        """The cycles up to the end of the block that is running."""
        if self._meter.failed:
            raise RuntimeError(f"the cycle model could not price the code at {self._meter.failed - 1:#x}")
        return int(self._meter.cycles)

    def stop_at(self, cycle: int) -> None:
        """Stops the emulator once, before the first block outside an IT block from that cycle on."""
        self._meter.stop_at = cycle

    def interrupt(self) -> None:
        """Charges an exception's entry and return."""
        self._library.meter_interrupt(self._pointer)

    def set_flash_cache(self, on: bool) -> None:
        """Switches the nRF52840's cache, which is off after a reset."""
        self._library.meter_set_flash_cache(self._pointer, on)

    def profile(self) -> dict[int, tuple[int, int]]:
        """The cycles and instructions of each block, by its address."""
        totals: dict[int, tuple[int, int]] = {}
        for index in range(1, self._meter.used):
            block = self._library.meter_block(self._pointer, index).contents
            cycles, instructions = totals.get(block.address, (0, 0))
            totals[block.address] = (cycles + block.cycles, instructions + block.instructions)
        return totals
