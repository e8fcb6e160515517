"""X25519's ladder in AVX2, by induction.

One proof runs all 255 steps without their data, and finds that each does the same as the first, on
the next word of the swaps. The other takes one step from any state that meets the invariant.
"""

from collections.abc import Iterator
from functools import partial

from .avx2 import LANES, VECTOR_REGISTERS, Avx2
from .claims import Claims, Proof
from .contracts import A24, P25519
from .failure import Line, Unproved
from .forms import Form, Polynomial
from .machine import CALLER, Machine
from .memory import Place, Pointer, Region, Value
from .routine import Routine, contents
from .theory import Theory
from .words import Word

STEPS, LIMBS, ARRAY_BYTES = 255, range(10), 320
# The arrays of ten vectors. The two in the middle are scratch, and only give the proof places to rest.
POINTS, DIFFERENCE, PRODUCTS, SQUARES, END = (ARRAY_BYTES * i for i in (0, 1, 2, 3, 8))
# A limb of the points stays in the register of its number, from one step to the next.
HELD = (7, 8, 9)


def start(limb: int) -> int:
    return (51 * limb + 1) // 2


def limb_most(limb: int) -> int:
    """The invariant: only the top limb of a coordinate may exceed its 26 or 25 bits."""
    return (1 << start(limb + 1) - start(limb)) - 1 + (2**18 if limb == 9 else 0)


def element(limbs: list[Form]) -> Polynomial:
    return Polynomial.of(sum((limb * (1 << start(i)) for i, limb in enumerate(limbs)), Form()))


def enter(machine: Machine) -> tuple[Region, Region, dict[str, Value]]:
    vectors = Region("the vectors", range(END), 8, 32, range(DIFFERENCE, PRODUCTS))
    swaps = Region("the swaps", range(4 * STEPS), 4, 4, range(4 * STEPS))
    return vectors, swaps, machine.enter({"rdi": Pointer(vectors), "rsi": Pointer(swaps)})


def loop_head(routine: Routine) -> Place:
    if not routine.listing.labels:
        raise Unproved("the ladder has no loop")
    return Place(routine.listing, routine.listing.labels[0][1])


class Outline(Avx2):
    """Executes only the scalar instructions. Of the others it keeps each place and its addresses."""

    trace: list[tuple[int, list[Pointer]]]

    def execute(self, mnemonic: str, operands: list[str]) -> bool:
        if not mnemonic.startswith("v"):
            return super().execute(mnemonic, operands)
        size = 4 if mnemonic == "vpbroadcastd" else 32
        pointers = [self.address(operand.removeprefix("dword ptr ")) for operand in operands if "[" in operand]
        for pointer in pointers:
            if pointer.region is self.stack:
                raise Unproved("a vector is on the stack, where scalar instructions could change it from step to step")
            pointer.region.check(pointer.offset, size, "touches")
        self.trace.append((self.current.index, pointers))
        return True


def prove_outline(routine: Routine, theory: Theory, reached: set[Line]) -> None:
    machine, head = Outline(theory, routine.listing, routine.linked), loop_head(routine)
    vectors, swaps, saved = enter(machine)
    # No scalar instruction may change the data.
    vectors.read_only, machine.trace = vectors.extent, []
    machine.run(head)
    first: list[tuple[int, list[Pointer]]] = []
    for step in range(STEPS):
        machine.trace = []
        machine.step()
        while machine.place not in (head, CALLER):
            machine.step()
        trace = [(at, [p + -4 * step if p.region is swaps else p for p in pointers]) for at, pointers in machine.trace]
        first, is_last = first or trace, step == STEPS - 1
        # After the last step it may clear its registers, and do nothing else.
        extra = [routine.listing.statements[at].line.text for at, _ in trace[len(first) :]]
        if (
            trace[: len(first)] != first
            or extra not in ([], ["vzeroall"] * is_last)
            or (machine.place == CALLER) != is_last
        ):
            reason = f"step {step + 1} is not like the first, or there are not {STEPS} steps"
            raise Unproved(reason, [(machine.alu.line, "ends that step")])
    machine.expect(saved)
    reached.update(machine.reached)


def prove_step(routine: Routine, swap: bool, theory: Theory, _: set[Line]) -> None:
    machine, head = routine.machine(theory), loop_head(routine)
    vectors, swaps, _saved = enter(machine)
    swaps.cells[0] = Word(Form(4 * swap), True)

    def offsets(array: int, lane: int) -> range:
        return range(array + 8 * lane, array + ARRAY_BYTES, 32)

    def limbs(array: int, lane: int) -> list[Word]:
        return contents(machine, vectors, offsets(array, lane))

    def elements(array: int) -> list[Polynomial]:
        return [element([word.form for word in limbs(array, lane)]) for lane in LANES]

    def held() -> dict[str, Value]:
        return {f"ymm{limb}.{lane}": limbs(POINTS, lane)[limb] for limb in HELD for lane in LANES}

    # The upper half of a vector of the difference has two limbs each of 1 and of x.
    x = [theory.variable(0, (1 << start(limb + 1) - start(limb)) - 1) for limb in LIMBS]
    for pair in range(5):
        lanes = [Form(), Form(), Form(pair == 0) + x[2 * pair] * 2**32, x[2 * pair + 1] * 2**32]
        vectors.cells |= {DIFFERENCE + 32 * pair + 8 * lane: Word(form, True) for lane, form in enumerate(lanes)}
    for lane in LANES:
        words = (Word(theory.variable(0, limb_most(limb)), True) for limb in LIMBS)
        vectors.cells.update(zip(offsets(POINTS, lane), words, strict=True))
    before, inputs = elements(POINTS), dict(vectors.cells)

    machine.run(head)
    machine.expect(held())
    if vectors.cells != inputs:
        raise Unproved(
            "it writes the vectors before its loop", [(line, "does so") for line in vectors.writers.values()]
        )
    machine.provide(name for name in VECTOR_REGISTERS if name not in held())
    machine.run(head)
    machine.expect(held())

    # The step of RFC 7748, in three stages. With A24 in place of its a24, z2 has BB in place of AA.
    x2, z2, x3, z3 = before[2:] + before[:2] if swap else before
    a, b, c, d = x2 + z2, x2 - z2, x3 + z3, x3 - z3
    aa, bb, cb, da = elements(PRODUCTS)
    e, middle = aa - bb, elements(SQUARES)
    stages = {
        PRODUCTS: [a * a, b * b, c * b, d * a],
        SQUARES: [aa, bb + e * A24, (cb + da) * (cb + da), (cb - da) * (cb - da)],
        POINTS: [middle[0] * bb, middle[1] * e, middle[2], middle[3] * element(x)],
    }
    claims = Claims(machine)
    for array, expected in stages.items():
        for lane, found in enumerate(elements(array)):
            notes = [(vectors.writers.get(offsets(array, lane)[-1], machine.alu.line), "stores its top limb")]
            claims.multiple(found - expected[lane], P25519, f"lane {lane} at offset {array} may be wrong", notes)
    for lane in LANES:
        for limb, word in enumerate(limbs(POINTS, lane)):
            notes = [(vectors.writers.get(offsets(POINTS, lane)[limb], machine.alu.line), "stores it")]
            claims.at_most(word.form, limb_most(limb), f"limb {limb} of lane {lane} may exceed its bound", notes)


def proofs(routine: Routine) -> Iterator[tuple[str, Proof]]:
    yield "without a swap", partial(prove_step, routine, False)
    yield "with a swap", partial(prove_step, routine, True)
    yield "over all its steps", partial(prove_outline, routine)
