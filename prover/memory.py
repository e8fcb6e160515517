"""Memory as separate regions. An address is a region and a constant, so it cannot depend on a secret."""

from dataclasses import dataclass, field

from .failure import Line, Unproved
from .listing import Listing
from .words import Word


@dataclass(eq=False)
class Region:
    name: str
    # The offsets that may be touched now.
    extent: range
    cell_bytes: int
    alignment: int
    read_only: range = range(0)
    cells: dict[int, "Value"] = field(default_factory=dict)
    # The line that last wrote each cell.
    writers: dict[int, Line] = field(default_factory=dict)

    def check(self, offset: int, size: int, verb: str) -> None:
        if offset not in self.extent or offset + size - 1 not in self.extent:
            span = f"{self.extent.start} to {self.extent.stop - 1}"
            raise Unproved(f"it {verb} {size} bytes at offset {offset} of {self.name}, which runs from {span}")
        if offset % self.cell_bytes or size % self.cell_bytes:
            raise Unproved(f"it {verb} part of a word of {self.name}")

    def load(self, offset: int, size: int) -> list["Value"]:
        self.check(offset, size, "reads")
        offsets = range(offset, offset + size, self.cell_bytes)
        if not all(at in self.cells for at in offsets):
            raise Unproved(f"it reads offset {offset} of {self.name}, where nothing has been written")
        return [self.cells[at] for at in offsets]

    def store(self, offset: int, size: int, value: "Value", line: Line) -> None:
        self.check(offset, size, "writes")
        if size != self.cell_bytes or offset in self.read_only:
            raise Unproved(f"it writes at offset {offset} of {self.name}, which it may only read")
        self.cells[offset], self.writers[offset] = value, line


@dataclass(frozen=True)
class Pointer:
    region: Region
    offset: int = 0

    def __add__(self, distance: int) -> "Pointer":
        return Pointer(self.region, self.offset + distance)


@dataclass(frozen=True)
class Place:
    """The address of an instruction. The caller's has no listing."""

    listing: Listing | None
    index: int = 0


Value = Word | Pointer | Place
