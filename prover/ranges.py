"""Decides the range of a form: by elimination if that is enough, and otherwise by Z3.

Z3 gets a relaxation, so that whatever it refutes is false. The carries inside a chain are
eliminated, words and products become real numbers in their boxes, and only the carries that end a
chain stay integers.
"""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from .elimination import Elimination, bounds
from .forms import Form
from .theory import Box, Theory

z3 = import_module("z3")
# Z3 takes its numbers as text, and ours have thousands of digits.
sys.set_int_max_str_digits(0)

# In Z3's own units of work, so that a verdict does not depend on the machine.
EFFORT = 50_000_000
# The most values of a quotient that is treated as a carry.
CARRY_VALUES = 1 << 20

Row = tuple[Form, Box]


class Ranges:
    def __init__(self, theory: Theory, word_bits: int) -> None:
        self.theory = theory
        self.integers: set[int] = set()
        self._rows: dict[Form, tuple[Form, int]] = {}
        uses = Counter[int]()
        for split in theory.by_quotient.values():
            uses.update({variable: abs(factor) for variable, factor in split.total.terms.items()})
        self.keep(q for q, split in theory.by_quotient.items() if uses[q] > 1 or split.bits != word_bits)

    def keep(self, variables: Iterable[int]) -> None:
        """Tells Z3 of these, if they are carries."""
        for variable in variables:
            least, most = self.theory.boxes[variable]
            if variable in self.theory.by_quotient and most - least < CARRY_VALUES:
                self.integers.add(variable)

    def value(self, form: Form) -> int | None:
        """The form's value, if it has only one."""
        least, most = bounds(self.theory, form, lambda box: box[0] >= box[1])
        if least < most:
            self.theory.propagate()
            least, most = bounds(self.theory, form, lambda box: box[0] >= box[1], multiply_out=True)
        if least >= most:
            return least
        solver, goal = self._solver(form, (least, most))
        if solver.check() != z3.sat:
            return None
        value: int = solver.model().eval(goal, model_completion=True).as_long()
        solver.add(goal != value)
        return value if solver.check() == z3.unsat else None

    def at_most(self, form: Form, limit: int) -> bool:
        self.theory.propagate()
        _, most = bounds(self.theory, form, lambda box: box[1] <= limit)
        return most <= limit or bool(self._solver(form, (limit + 1, most))[0].check() == z3.unsat)

    def is_impossible(self) -> bool:
        """Whether no input takes this path."""
        for form, (least, most) in self.theory.assumptions:
            if least == most and len(form.terms) > 1:
                low, high = bounds(self.theory, form, lambda _: False, multiply_out=True)
                if not low <= least <= high:
                    return True
        return bool(self._solver(Form(), (0, 0), len(self.theory.boxes))[0].check() == z3.unsat)

    def _row(self, form: Form, box: Box) -> Row:
        def rule(variable: int) -> tuple[Form, int] | None:
            split = self.theory.by_quotient.get(variable)
            if split is None or variable in self.integers or self.theory.is_fixed(variable):
                return None
            return split.total - split.low, split.bits

        if form not in self._rows:
            elimination = Elimination(self.theory, form, rule)
            while elimination.step():
                pass
            self._rows[form] = elimination.form(), elimination.shift
        scaled, shift = self._rows[form]
        return scaled, (box[0] << shift, box[1] << shift)

    def _facts(self, goal: Form, horizon: int) -> list[Row]:
        """The assumptions, and the definitions of the carries that they or the goal may rest on."""
        theory = self.theory
        rows = [self._row(form, box) for form, box in theory.assumptions]
        mentioned = {variable for form, _ in [(goal, 0), *rows] for variable in form.terms}
        for quotient, split in reversed(theory.by_quotient.items()):
            wanted = quotient in self.integers and (quotient <= horizon or quotient in mentioned)
            if wanted or theory.is_fixed(quotient):
                rows.append(self._row(split.remainder_form() - split.low, (0, 0)))
                mentioned.update(rows[-1][0].terms)
        return rows

    def _solver(self, form: Form, box: Box, horizon: int = 0) -> tuple[Any, Any]:
        """A solver that holds the facts, and its term for the form, which it takes to be in the box."""
        scaled, (scale, _) = self._row(form, (1, 1))
        rows = [(scaled, (0, 0)), *self._facts(scaled, max([horizon, *form.terms]))]
        solver, goal = z3.Solver(), z3.Int("goal")
        solver.set(rlimit=EFFORT)
        solver.add(box[0] <= goal, goal <= box[1])
        sums: list[list[Any]] = [[z3.RealVal(row.constant)] for row, _ in rows]
        sums[0].append(z3.ToReal(goal) * -scale)
        for column, (least, most), is_integer in self._columns([row for row, _ in rows]):
            unknown = z3.ToReal(z3.FreshInt()) if is_integer else z3.FreshReal()
            solver.add(least <= unknown, unknown <= most)
            for row, factor in column:
                sums[row].append(unknown * factor)
        for terms, (_, (least, most)) in zip(sums, rows, strict=True):
            total = z3.Sum(terms)
            solver.add(least <= total, total <= most)
        return solver, goal

    def _columns(self, rows: list[Form]) -> Iterable[tuple[tuple[tuple[int, int], ...], Box, bool]]:
        """Words that keep the same proportions in every row, as a number's do, become one unknown."""
        columns: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for row, form in enumerate(rows):
            for variable, factor in form.terms.items():
                columns[variable].append((row, factor))
        merged: dict[tuple[tuple[int, int], ...], dict[int, int]] = defaultdict(dict)
        for variable, column in columns.items():
            if variable in self.integers and not self.theory.is_fixed(variable):
                yield tuple(column), self.theory.boxes[variable], True
            else:
                common = math.gcd(*(factor for _, factor in column)) * (1 if column[0][1] > 0 else -1)
                merged[tuple((row, factor // common) for row, factor in column)][variable] = common
        for shared, terms in merged.items():
            yield shared, self.theory.box(Form(0, terms)), False
