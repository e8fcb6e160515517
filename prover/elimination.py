"""Bounds a form by following its carries back to the words that they came from."""

import heapq
from collections.abc import Callable

from .forms import Form, Polynomial
from .theory import Box, Theory, times

# A variable's value, as a form and the power of two that divides it.
Rule = Callable[[int], tuple[Form, int] | None]


class Elimination:
    """A form times 2^shift, in which variables are replaced one at a time, newest first."""

    def __init__(self, theory: Theory, form: Form, rule: Rule) -> None:
        self.theory, self.rule = theory, rule
        self.terms: dict[int, int] = {}
        self.constant = self.shift = self.least = self.most = 0
        self.newest_first: list[int] = []
        self._add(form, 1)

    def _add(self, form: Form, scale: int) -> None:
        self.constant += form.constant * scale
        for variable, factor in form.terms.items():
            if variable not in self.terms:
                heapq.heappush(self.newest_first, -variable)
            self._set(variable, self.terms.get(variable, 0) + factor * scale)

    def _set(self, variable: int, factor: int) -> None:
        low, high = self.theory.boxes[variable]
        for sign, weight in (-1, self.terms.pop(variable, 0)), (1, factor):
            self.least += sign * weight * (low if weight > 0 else high)
            self.most += sign * weight * (high if weight > 0 else low)
        if factor:
            self.terms[variable] = factor

    def step(self) -> bool:
        """False if no variable is left to replace."""
        while self.newest_first:
            variable = -heapq.heappop(self.newest_first)
            if variable in self.terms and (value := self.rule(variable)):
                form, bits = value
                if self.terms[variable] % (1 << bits):
                    self._scale_up(4 * bits + self.shift // 2)
                scale = self.terms[variable] >> bits
                self._set(variable, 0)
                self._add(form, scale)
                return True
        return False

    def _scale_up(self, bits: int) -> None:
        self.terms = {variable: factor << bits for variable, factor in self.terms.items()}
        self.constant, self.least, self.most = self.constant << bits, self.least << bits, self.most << bits
        self.shift += bits

    def form(self) -> Form:
        return Form(self.constant, dict(self.terms))

    def box(self) -> Box:
        return self.unscaled(self.least + self.constant, self.most + self.constant)

    def unscaled(self, least: int, most: int) -> Box:
        """The original form is an integer, so this rounds inwards."""
        return -(-least >> self.shift), most >> self.shift


def definition(theory: Theory, variable: int) -> Polynomial | None:
    """A variable's value in older ones, where that needs no division."""
    if theory.is_fixed(variable):
        return Polynomial.of(Form(theory.boxes[variable][0]))
    if split := theory.by_remainder.get(variable):
        return Polynomial.of(split.remainder_form())
    if product := theory.products.get(variable):
        return Polynomial.of(product.factors[0]) * Polynomial.of(product.factors[1])
    return None


def bounds(theory: Theory, form: Form, enough: Callable[[Box], bool], multiply_out: bool = False) -> Box:
    """The narrowest box that it finds for the form. It stops once that is enough."""

    def rule(variable: int) -> tuple[Form, int] | None:
        if (split := theory.by_quotient.get(variable)) and not theory.is_fixed(variable):
            return split.total - split.low, split.bits
        if (split := theory.by_remainder.get(variable)) and theory.is_fixed(split.quotient):
            return split.remainder_form(), 0
        return None

    def within(box: Box) -> Box:
        return max(best[0], box[0]), min(best[1], box[1])

    elimination = Elimination(theory, form, rule)
    best = elimination.box()
    while not enough(best) and elimination.step():
        best = within(elimination.box())
    if multiply_out and not enough(best):
        best = within(elimination.unscaled(*multiplied_out(theory, elimination.form())))
    return best


def multiplied_out(theory: Theory, form: Form) -> Box:
    """A box for a form whose products partly cancel, as in Karatsuba's middle term."""
    products = Form(0, {v: factor for v, factor in form.terms.items() if v in theory.products})
    least, most = theory.box(form - products)
    expanded, _ = Polynomial.of(products).rewrite(lambda variable: definition(theory, variable))
    for monomial, factor in expanded.terms.items():
        box = factor, factor
        for variable in monomial:
            box = times(box, theory.boxes[variable])
        least, most = least + box[0], most + box[1]
    return least, most
