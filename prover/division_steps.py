"""Bernstein and Yang's division steps on x86-64, one at a time. f is odd, and words are signed.

    if ζ < 0 and g is odd:  (ζ, f, g) ← (-ζ - 2, g, (g - f) / 2)
    otherwise:              (ζ, f, g) ← (ζ - 1, f, (g + (g mod 2)·f) / 2)

The sum wraps around before it is halved, as in the portable twin. The listing's comments only say
where to cut it: the pieces follow each other from its start to its end.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product

from .claims import Claims, Proof
from .failure import Line, Unproved
from .forms import Form, Polynomial
from .memory import Place
from .routine import Routine
from .theory import Theory
from .words import Word

STEPS = 20


def state(step: int) -> tuple[str, int]:
    """Before a step: the register that holds g, and how much more than ζ its register holds."""
    return "{sum}" if step % 2 else "{g}", int(0 < step < STEPS)


def prove(
    routine: Routine, step: int, piece: range, negative: int, odd: int, theory: Theory, reached: set[Line]
) -> None:
    machine = routine.machine(theory)
    machine.provide(["{g}", "{addend}", "{sum}", "{swap}"])
    zeta = theory.variable(0, 2**63 - 1) + (negative << 63)
    f, g = (theory.variable(0, 2**63 - 1) * 2 + low for low in (1, odd))
    holder, excess = state(step)
    forms = {"{f}": f, holder: g, "{zeta}": theory.split(zeta + excess, 64)[0], "{zero}": Form()}
    machine.registers |= {name: Word(form, True) for name, form in forms.items()}
    machine.read_only = {"{zero}"}
    machine.place = Place(routine.listing, piece.start)
    for index in piece:
        machine.step()
        if machine.place.index != index + 1:
            raise Unproved("a step has a jump", [(machine.alu.line, "is that jump")])
    reached.update(machine.reached)

    holder, excess = state(step + 1)
    words = [machine.word(name) for name in ("{zeta}", "{f}", holder)]
    found = [words[0].form - excess, words[1].form, words[2].form * 2]
    expected = [-zeta - 2, g, g - f] if negative and odd else [zeta - 1, f, g + f * odd]
    signed = words[2].form - theory.split(words[2].form, 63)[1] * 2**64
    claims = Claims(machine)
    notes = [[(word.origin.line if word.origin else machine.alu.line, "gives it")] for word in words]
    for name, ours, theirs, note in zip("ζfg", found, expected, notes, strict=True):
        claims.multiple(Polynomial.of(ours - theirs), 2**64, f"{name} may be wrong", note)
    # Twice g leaves its top bit open, and this closes it.
    claims.at_most(signed, 2**62 - 1, "g may have the wrong sign", notes[2])
    claims.at_most(-signed, 2**62, "g may have the wrong sign", notes[2])


def proofs(routine: Routine) -> Iterator[tuple[str, Proof]]:
    cuts = [index for comment, index in routine.listing.comments if comment.startswith("step ")]
    if len(cuts) != STEPS:
        raise Unproved(f"it must have {STEPS} comments that each begin a step")
    for step, ends in enumerate(pairwise([0, *cuts[1:], len(routine.listing.statements)])):
        for negative, odd in product((0, 1), repeat=2):
            yield f"in step {step}", partial(prove, routine, step, range(*ends), negative, odd)
