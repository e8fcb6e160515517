"""Holds a routine to its contract, with its operands where the Rust code puts them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from .aarch64 import Aarch64
from .claims import Claims, Proof
from .contracts import Contract
from .failure import Line, Note, Unproved
from .forms import Form, Polynomial
from .machine import CALLER, Machine
from .memory import Place, Pointer, Region, Value
from .routine import Routine, contents, number, region, value
from .theory import Theory
from .words import Word
from .x86_64 import X86

NAMES = "ab"
RESULT, SECOND = [f"{{r{i}}}" for i in range(4)], [f"{{b{i}}}" for i in range(4)]
# The registers that each template for x86-64 may write besides its result, as its `asm!` declares them.
PRODUCTS = ["{a}", "{t0}", "{t1}", "{t2}", "{t3}", "rdx", *SECOND]
SCRATCH = {
    "p25519": {"mul": PRODUCTS, "square": PRODUCTS, "add_a24_times": ["{t0}", "{t3}", "rdx", *SECOND]}
    | {name: ["{t0}"] for name in ("add", "sub", "add_product", "sub_product")},
    "p127": {"mul": PRODUCTS, "square": PRODUCTS, "add": [], "sub": []},
}


@dataclass(frozen=True)
class Case:
    # How many numbers each operand has.
    count: int
    # The operands that are at the result's address.
    shared: tuple[int, ...]


def cases(contract: Contract) -> Iterator[tuple[str, Case]]:
    """Operands that are only read may overlap each other in any way, since their words may have any values."""
    overlaps = [(), (0,), (1,), (0, 1)] if contract.overlaps else [(0,) if contract.in_place else ()]
    for count in contract.counts:
        for shared in overlaps:
            terms = f"with terms = {count}" if len(contract.counts) > 1 else ""
            place = " and ".join(NAMES[i] for i in shared if contract.overlaps)
            yield terms + (place and f"with the result in place of {place}"), Case(count, shared)


def proofs(routine: Routine, contract: Contract) -> Iterator[tuple[str, Proof]]:
    return ((name, partial(prove, routine, contract, case)) for name, case in cases(contract))


def is_template(routine: Routine) -> bool:
    return routine.folder == "x86_64" and routine.field in SCRATCH


def prove(routine: Routine, contract: Contract, case: Case, theory: Theory, reached: set[Line]) -> None:
    machine = routine.machine(theory)
    operands = [
        [number(machine, contract.bits, contract.most) for _ in range(case.count)] for _ in range(contract.operands)
    ]
    if len(case.shared) == 2:
        operands[1] = operands[0]
    values = [[value(machine, words) for words in operand] for operand in operands]
    if contract.sum_most is not None:
        theory.assume(values[0][0] + values[1][0], 0, contract.sum_most)
    expected = contract.formula(*([Polynomial.of(form) for form in operand] for operand in values))
    length = contract.bits * contract.growth // machine.BITS
    flat = [[word for words in operand for word in words] for operand in operands]
    if is_template(routine):
        result = run_template(machine, routine, flat)
    else:
        result = run_function(machine, contract, case, flat, length * len(expected))
    reached.update(machine.reached)

    claims = Claims(machine)
    numbers = [result[length * i : length * (i + 1)] for i in range(len(expected))]
    forms = [value(machine, [word for word, _ in words]) for words in numbers]
    for form, words, polynomial in zip(forms, numbers, expected, strict=True):
        difference = Polynomial.of(form * contract.radix) - polynomial
        claims.multiple(difference, contract.modulus, "the result may be wrong", last_notes(*words[-1]))
    for form, words in zip(forms, numbers, strict=True):
        claims.at_most(form, contract.result_most, "the result may exceed its bound", last_notes(*words[-1]))


def last_notes(word: Word, stored: Line | None) -> list[Note]:
    made = [(word.origin.line, "computes the top word of the result")] if word.origin else []
    return made + ([(stored, "stores the top word of the result")] if stored else [])


def run_template(machine: Machine, routine: Routine, operands: list[list[Word]]) -> list[tuple[Word, Line | None]]:
    """It has only the registers that are named, and no stack."""
    scratch = SCRATCH[routine.field][routine.name]
    machine.provide([*RESULT, *scratch])
    machine.registers.update(zip(SECOND, operands[-1], strict=True))
    machine.read_only = set(SECOND) - set(scratch)
    if routine.name == "mul":
        machine.registers["{a}"] = Pointer(region(machine, "a", operands[0], writable=False))
    elif routine.name != "square":
        machine.registers.update(zip(RESULT, operands[0], strict=True))
    machine.run(Place(routine.listing, len(routine.listing.statements)))
    return [(machine.word(name), None) for name in RESULT]


def run_function(
    machine: Machine, contract: Contract, case: Case, operands: list[list[Word]], length: int
) -> list[tuple[Word, Line | None]]:
    """Gives each word of the result, and the line that stored it."""
    extent = range(machine.bytes * length)
    result = Region("the result", extent, machine.bytes, machine.bytes)
    if case.shared:
        result = region(machine, "the result", operands[case.shared[0]], writable=True)
    arguments: list[Value] = [
        Pointer(result if i in case.shared else region(machine, NAMES[i], words, writable=False))
        for i, words in enumerate(operands)
    ]
    if len(contract.counts) > 1:
        arguments.append(machine.alu.constant(case.count))
    names = machine.ARGUMENTS
    if not contract.in_place:
        arguments.insert(0, Pointer(result))
        if isinstance(machine, Aarch64) and not contract.by_pointer:
            names = ["x8", *names]
    saved = machine.enter(dict(zip(names, arguments, strict=False)))
    if isinstance(machine, X86) and not contract.by_pointer:
        saved["rax"] = Pointer(result)
    machine.run(CALLER)
    machine.expect(saved)
    offsets = extent[:: machine.bytes]
    return list(zip(contents(machine, result, offsets), map(result.writers.get, offsets), strict=True))


def conditional_proofs(routine: Routine) -> Iterator[tuple[str, Proof]]:
    """`assign_if` and `swap_if` move whole words, under a secret mask of all ones or all zeros."""

    def prove_moves(is_set: bool, theory: Theory, reached: set[Line]) -> None:
        machine, swaps = routine.machine(theory), routine.name == "swap_if"
        a, b = (number(machine, 512, 2**512 - 1) for _ in NAMES)
        regions = region(machine, "a", a, writable=True), region(machine, "b", b, writable=swaps)
        mask = Word(Form(machine.alu.ones * is_set), True)
        saved = machine.enter(dict(zip(machine.ARGUMENTS, [*map(Pointer, regions), mask], strict=False)))
        machine.run(CALLER)
        machine.expect(saved)
        reached.update(machine.reached)
        for memory, expected in zip(regions, (b if is_set else a, a if is_set and swaps else b), strict=True):
            offsets = memory.extent[:: machine.bytes]
            for offset, word, wanted in zip(offsets, contents(machine, memory, offsets), expected, strict=True):
                if word.form != wanted.form:
                    lines = [word.origin and word.origin.line, memory.writers.get(offset, machine.alu.line)]
                    notes = [(line, "puts it there") for line in lines if line]
                    raise Unproved(f"offset {offset} of {memory.name} has the wrong word", notes)

    yield "with the mask clear", partial(prove_moves, False)
    yield "with the mask set", partial(prove_moves, True)
