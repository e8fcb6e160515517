"""What can be claimed of a machine after it has run, and the walk over all of a routine's paths."""

from collections.abc import Callable
from functools import cached_property

from .blame import Blame
from .failure import Line, Note, Unproved
from .forms import Form, Polynomial
from .identity import leftover
from .machine import Machine
from .ranges import Ranges
from .theory import Theory

MOST_PATHS = 256


class Claims:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges(self.machine.theory, self.machine.BITS)

    def multiple(self, polynomial: Polynomial, modulus: int, reason: str, fallback: list[Note]) -> None:
        if rest := leftover(self.ranges, polynomial, modulus):
            self._fail(reason, Blame(self.machine.theory, rest, self.machine.overwritten).notes() or fallback)

    def at_most(self, form: Form, limit: int, reason: str, notes: list[Note]) -> None:
        if not self.ranges.at_most(form, limit):
            self._fail(reason, notes)

    def _fail(self, reason: str, notes: list[Note]) -> None:
        if self.ranges.is_impossible():
            raise Impossible
        raise Unproved(reason, notes)


class Impossible(Exception):
    """No input takes this path."""


# Runs a routine in a theory, checks its claims, and adds the lines that it reached.
Proof = Callable[[Theory, set[Line]], None]


def on_every_path(proof: Proof, reached: set[Line]) -> None:
    scripts: list[tuple[int, ...]] = [()]
    possible = False
    for count, script in enumerate(scripts):
        if count == MOST_PATHS:
            raise Unproved(f"its selections make more than {MOST_PATHS} paths")
        theory = Theory(script)
        try:
            proof(theory, reached)
            possible = True
        except Impossible:
            pass
        scripts += theory.untaken
    if not possible:
        raise Unproved("no input meets the contract")
