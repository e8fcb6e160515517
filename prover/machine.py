"""What every processor has: registers, flags, a stack, and a place in a listing."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from typing import ClassVar

from .arithmetic import Arithmetic
from .failure import Line, Unproved
from .forms import Form
from .listing import DATA_BYTES, Listing, integer
from .memory import Place, Pointer, Region, Value
from .theory import Theory
from .words import Origin, Word

CALLER = Place(None)
# The most times that one instruction may run, and the most that all of them may.
MOST_REPEATS, MOST_STEPS = 1000, 300_000
MOST_STACK_BYTES = 2048


class Machine(ABC):
    BITS: ClassVar[int]
    REGISTERS: ClassVar[list[str]]
    # By the C calling convention.
    ARGUMENTS: ClassVar[list[str]]
    SAVED: ClassVar[list[str]]
    # Where a call leaves its return address, if not on the stack.
    LINK: ClassVar[str | None]
    SP: ClassVar[str] = "sp"
    STACK_ALIGNMENT: ClassVar[int]
    DIRECTIVES: ClassVar[list[str]]

    def __init__(self, theory: Theory, listing: Listing, linked: Callable[[str], Listing]) -> None:
        """`linked` gives the listing that a symbol such as `{reduce}` stands for."""
        self.theory, self.linked = theory, linked
        self.alu = Arithmetic(theory, self.BITS, listing.statements[0].line)
        self.bytes = self.BITS // 8
        self.place = self.current = Place(listing)
        self.stack = Region("its stack", range(0), self.bytes, self.STACK_ALIGNMENT)
        self.registers: dict[str, Value] = {}
        self.read_only: set[str] = set()
        # A flag that is missing here has a value that the model does not know, so it cannot be read.
        self.flags: dict[str, Value] = {}
        self.reached = Counter[Line]()
        self.overwritten: list[tuple[Word, Line]] = []
        self._constants: dict[Place, Region] = {}
        self._spoilers: dict[str, Line] = {}
        self._steps = 0

    @abstractmethod
    def execute(self, mnemonic: str, operands: list[str]) -> bool:
        """False if the instruction is not known."""

    def provide(self, names: Iterable[str]) -> None:
        """Lets the routine use these registers, which may hold anything."""
        self.registers |= {name: self.alu.unknown() for name in names}

    def get(self, name: str) -> Value:
        if name not in self.registers:
            raise Unproved(f"`{name}` is not a register that the routine may use")
        return self.registers[name]

    def word(self, name: str) -> Word:
        return self.alu.word(self.get(name))

    def set(self, name: str, value: Value) -> None:
        self._lose(self.get(name))
        if name in self.read_only:
            raise Unproved(f"it writes {name}, which it may only read")
        if name == self.SP:
            self._move_stack(value)
        self.registers[name] = value

    def _lose(self, value: Value | None) -> None:
        if isinstance(value, Word) and value.form.terms:
            self.overwritten.append((value, self.alu.line))

    def _move_stack(self, value: Value) -> None:
        if not isinstance(value, Pointer) or value.region is not self.stack:
            raise Unproved("the stack pointer leaves the stack")
        if value.offset % self.STACK_ALIGNMENT or not -MOST_STACK_BYTES <= value.offset <= self.stack.extent.stop:
            raise Unproved(f"the stack pointer is misaligned or out of bounds, at offset {value.offset}")
        # An interrupt may overwrite whatever is below it.
        for offset in range(self.stack.extent.start, value.offset, self.bytes):
            self.stack.cells.pop(offset, None)
        self.stack.extent = range(value.offset, self.stack.extent.stop)

    def flag(self, name: str) -> Word:
        if name not in self.flags:
            notes = [(self._spoilers[name], "leaves it unknown")] if name in self._spoilers else []
            raise Unproved(f"it reads the {name} flag, which nothing has set to a known value", notes)
        return self.alu.word(self.flags[name])

    def set_flags(self, **flags: Value | None) -> None:
        """`zero` is a word that is zero if that flag is set, and `sign` one that has the sign."""
        for name, value in flags.items():
            old = self.flags.pop(name, None)
            if name not in ("zero", "sign"):
                self._lose(old)
            if value is None:
                self._spoilers[name] = self.alu.line
            else:
                self.flags[name] = value

    def pointer(self, name: str) -> Pointer:
        value = self.get(name)
        if not isinstance(value, Pointer):
            raise Unproved(f"an address depends on a value: {name} is not a pointer to an operand or the stack")
        return value

    def load(self, pointer: Pointer) -> Value:
        match pointer.region.load(pointer.offset, self.bytes):
            case [low, high]:
                return self.alu.join(self.alu.word(low), self.alu.word(high), self.BITS // 2)
            case cells:
                return cells[0]

    def store(self, pointer: Pointer, value: Value) -> None:
        pointer.region.store(pointer.offset, self.bytes, value, self.alu.line)

    def push(self, values: list[Value]) -> None:
        self.set(self.SP, self.pointer(self.SP) + -self.bytes * len(values))
        for i, value in enumerate(values):
            self.store(self.pointer(self.SP) + self.bytes * i, value)

    def pop(self) -> Value:
        value = self.load(self.pointer(self.SP))
        self.set(self.SP, self.pointer(self.SP) + self.bytes)
        return value

    def target(self, reference: str) -> Place:
        listing = self.current.listing
        assert listing is not None
        if reference.startswith("{") and reference.endswith("}"):
            return Place(self.linked(reference[1:-1]))
        return Place(listing, listing.find(reference, self.current.index))

    def literal(self, expression: str) -> Pointer:
        """The address of `9f` or `9f + 8`."""
        label, *offsets = expression.split(" + ")
        place = self.target(label)
        if place not in self._constants:
            assert place.listing is not None
            data = place.listing.constants(place.index)
            size = DATA_BYTES[data.directive]
            if data.directive not in self.DIRECTIVES or any(value >> 8 * size for value, _ in data.values):
                raise Unproved(f"the constants at `{label}` are not in a form that is known")
            extent = range(size * len(data.values))
            region = self._constants[place] = Region(f"the constants at {label}", extent, size, data.alignment, extent)
            for i, (value, line) in enumerate(data.values):
                region.cells[size * i] = Word(Form(value), False, Origin(line))
        return Pointer(self._constants[place], sum(map(integer, offsets)))

    def jump(self, value: Value) -> None:
        if not isinstance(value, Place):
            raise Unproved("it jumps to a value that is not a return address")
        self.place = value

    def branch(self, condition: Word, reference: str) -> None:
        target = self.target(reference)
        if self.alu.public(condition, "a branch"):
            self.place = target

    def step(self) -> None:
        listing, index = self.place.listing, self.place.index
        if listing is None or index >= len(listing.statements):
            raise Unproved("the routine ends in the wrong place", [(self.alu.line, "is its last instruction")])
        statement = listing.statements[index]
        self.current, self.place, self.alu.line = self.place, Place(listing, index + 1), statement.line
        self.reached[statement.line] += 1
        self._steps += 1
        try:
            if self._steps > MOST_STEPS or self.reached[statement.line] > MOST_REPEATS:
                raise Unproved(f"the routine has not ended after {self._steps} instructions")
            if not self.execute(statement.mnemonic, statement.operands):
                raise Unproved("an instruction is not known")
        except Unproved as failure:
            failure.notes.append((statement.line, "is where that happens"))
            raise

    def run(self, until: Place) -> None:
        self.step()
        while self.place != until:
            self.step()

    def enter(self, arguments: dict[str, Value]) -> dict[str, Value]:
        """Begins a call, and gives the registers that must be the same after it."""
        self.provide(self.REGISTERS)
        self.registers |= {self.SP: Pointer(self.stack), **arguments}
        saved = {name: self.registers[name] for name in [*self.SAVED, self.SP]}
        if self.LINK:
            self.registers[self.LINK] = CALLER
        else:
            self.push([CALLER])
        return saved

    def expect(self, registers: dict[str, Value]) -> None:
        for name, value in registers.items():
            if self.registers[name] != value:
                lines = [line for word, line in self.overwritten if word is value][:1]
                notes = [*((line, "overwrites it") for line in lines), (self.alu.line, "is reached without it")]
                raise Unproved(f"{name} does not have the value that it must", notes)
