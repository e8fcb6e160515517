"""Finds the lines that are likely to be at fault when an identity fails. No verdict rests on this."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from .failure import Line, Note
from .identity import Leftover
from .theory import Split, Theory, centred
from .words import Origin, Word

# How many of each kind of suspect are named.
MOST = 2


class Blame:
    def __init__(self, theory: Theory, leftover: Leftover, overwritten: list[tuple[Word, Line]]) -> None:
        self.theory, self.leftover, self.overwritten = theory, leftover, overwritten
        self.users: dict[int, list[Split]] = defaultdict(list)
        for split in theory.by_quotient.values():
            for variable in split.total.terms:
                self.users[variable].append(split)
        self.multiplied = {
            v for product in theory.products.values() for factor in product.factors for v in factor.terms
        }
        # A fault upsets the weights of all that came before it, so the newest variables are the nearest.
        self.unbalanced = leftover.polynomial.variables()[::-1]

    def notes(self) -> list[Note]:
        groups = [*islice(self._lost(), MOST), *islice(self._used_twice(), 1), *islice(self._misweighted(), MOST)]
        notes = [note for group in groups for note in group] or list(dict(self._products()).items())[: 2 * MOST]
        return sorted(dict(reversed(notes)).items(), key=lambda note: (note[0].path, note[0].number))

    def _parts(self) -> Iterator[tuple[int, str, Line]]:
        """The variables of the splits that are out of balance, each with what it is and its line."""
        for variable in self.unbalanced:
            if (split := self.theory.by_quotient.get(variable)) and split.origin:
                yield variable, "carry", split.origin.line
                if split.remainder is not None:
                    yield split.remainder, "word", split.origin.line

    def _lost(self) -> Iterator[list[Note]]:
        """The words and carries that nothing takes up."""
        for part, name, line in self._parts():
            if not (self.users[part] or part in self.multiplied or self.leftover.weights.get(part)):
                ends = [end for word, end in self.overwritten if part in word.form.terms][-1:]
                notes = [(line, f"makes a {name} that is never used, and may not be zero")]
                yield notes + [(end, f"overwrites the {name} of line {line.number}") for end in ends]

    def _used_twice(self) -> Iterator[list[Note]]:
        for part, name, line in self._parts():
            if [abs(user.total.terms[part]) for user in self.users[part]] == [1, 1]:
                origins = [user.origin for user in self.users[part] if user.origin]
                yield [(origin.line, f"is one of two that add the {name} of line {line.number}") for origin in origins]

    def _misweighted(self) -> Iterator[list[Note]]:
        """The uses of a variable at which a small change of its factor would balance it."""
        terms = self.leftover.polynomial.terms
        for variable in self.unbalanced:
            excess = terms.get((variable,), 0)
            notes = [*self._repairs(variable, self.users[variable], excess, 0)]
            if (split := self.theory.by_quotient.get(variable)) and split.remainder is not None:
                notes += self._repairs(split.remainder, self.users[split.remainder], -excess, split.bits)
            if notes:
                yield notes
        with_constants = [split for split in self.theory.by_quotient.values() if split.total.constant]
        yield list(self._repairs(None, with_constants, terms.get((), 0), 0))

    def _repairs(self, variable: int | None, users: list[Split], excess: int, bits: int) -> Iterator[Note]:
        modulus = self.leftover.modulus
        for user in users:
            weight = self.leftover.weights.get(user.quotient if user.remainder is None else user.remainder, 0)
            weight = (weight << bits) % modulus
            common = math.gcd(weight, modulus)
            if not (user.origin and weight and excess) or excess % common:
                continue
            change = centred(excess // common * pow(weight // common, -1, modulus // common), modulus // common)
            if abs(change) >> user.bits == 0:
                yield from self._route(variable, user.origin)

    def _route(self, variable: int | None, origin: Origin) -> Iterator[Note]:
        """An instruction, its constants, and the instructions that brought the variable to it."""
        yield origin.line, "takes a value with the wrong weight"
        maker = self.theory.by_quotient.get(variable or -1) or self.theory.by_remainder.get(variable or -1)
        for operand in origin.operands:
            if operand.origin is None or (maker and operand.origin is maker.origin):
                continue
            if not operand.form.terms and operand.form.constant:
                yield operand.origin.line, f"gives line {origin.line.number} its constant"
            elif variable in operand.form.terms:
                yield from self._route(variable, operand.origin)

    def _products(self) -> Iterator[Note]:
        for product in self.theory.products.values():
            pairs = [tuple(sorted((v, w))) for v in product.factors[0].terms for w in product.factors[1].terms]
            if all(pair in self.leftover.polynomial.terms for pair in pairs):
                yield from (
                    (origin.line, "makes a product that does not cancel") for origin in product.origins if origin
                )
