"""Memory-mapped registers. One that no model has claimed is an error, and never reads as zero."""

from collections.abc import Callable
from dataclasses import dataclass

Reader = Callable[[], int]
Writer = Callable[[int], None]


class ChipError(Exception):
    """The image did what the chip would not allow, or what its model does not cover."""


@dataclass
class Cell:
    """A register that keeps what is written to it."""

    value: int = 0

    def read(self) -> int:
        return self.value

    def write(self, value: int) -> None:
        self.value = value


def ignore(_: int) -> None:
    """A write whose effect is outside the model, such as setting a pin."""


class Bus:
    def __init__(self) -> None:
        self.readers: dict[int, Reader] = {}
        self.writers: dict[int, Writer] = {}

    def add(self, address: int, read: Reader | None = None, write: Writer | None = None) -> None:
        if read:
            self.readers[address] = read
        if write:
            self.writers[address] = write

    def cell(self, address: int, value: int = 0, then: Callable[[], None] | None = None) -> Cell:
        """Adds a register that keeps its value, and calls `then` after each write."""
        cell = Cell(value)

        def write(value: int) -> None:
            cell.value = value
            if then:
                then()

        self.add(address, cell.read, write)
        return cell

    def read(self, address: int, size: int) -> int:
        reader = self.readers.get(address)
        if reader is None or size != 4:
            raise ChipError(f"no model covers a {size}-byte read of {address:#010x}")
        return reader()

    def write(self, address: int, size: int, value: int) -> None:
        writer = self.writers.get(address)
        if writer is None or size != 4:
            raise ChipError(f"no model covers a {size}-byte write to {address:#010x}")
        writer(value)
