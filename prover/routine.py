"""A listing with its processor, and the operands that it is given."""

from collections.abc import Callable
from dataclasses import dataclass

from .aarch64 import Aarch64
from .armv8m import FPU_REGISTERS, Armv8m
from .avx2 import VECTOR_REGISTERS, Avx2
from .failure import Unproved
from .forms import Form
from .listing import Listing
from .machine import Machine
from .memory import Region
from .rv32 import Rv32
from .theory import Theory
from .words import Word
from .x86_64 import X86

PROCESSORS: dict[str, type[Machine]] = {
    "x86_64": X86,
    "aarch64": Aarch64,
    "armv8m": Armv8m,
    "armv8m_no_fpu": Armv8m,
    "rv32": Rv32,
}


@dataclass(frozen=True)
class Routine:
    # The last three parts of its path, as in p512, armv8m and mul.
    field: str
    folder: str
    name: str
    listing: Listing
    linked: Callable[[str], Listing]

    def machine(self, theory: Theory) -> Machine:
        if self.name == "ladder":
            machine: Machine = Avx2(theory, self.listing, self.linked)
            machine.provide(VECTOR_REGISTERS)
        else:
            machine = PROCESSORS[self.folder](theory, self.listing, self.linked)
        if self.folder == "armv8m" and self.field in ("p25519", "p127"):
            machine.provide(FPU_REGISTERS)
        return machine


def number(machine: Machine, bits: int, most: int) -> list[Word]:
    """The words of any secret number up to `most`."""
    theory, ones = machine.theory, machine.alu.ones
    forms = [theory.variable(0, min(ones, most >> shift)) for shift in range(0, bits, machine.BITS)]
    theory.assume(Form.join(forms, machine.BITS), 0, most)
    return [Word(form, True) for form in forms]


def value(machine: Machine, words: list[Word]) -> Form:
    return Form.join((word.form for word in words), machine.BITS)


def region(machine: Machine, name: str, words: list[Word], writable: bool) -> Region:
    extent = range(machine.bytes * len(words))
    made = Region(name, extent, machine.bytes, machine.bytes, range(0) if writable else extent)
    made.cells.update(zip(extent[:: machine.bytes], words, strict=True))
    return made


def contents(machine: Machine, memory: Region, offsets: range) -> list[Word]:
    if missing := [offset for offset in offsets if offset not in memory.cells]:
        reason = f"offset {missing[0]} of {memory.name} is never written"
        raise Unproved(reason, [(machine.alu.line, "is reached without it")])
    return [machine.alu.word(memory.cells[offset]) for offset in offsets]
