"""Shows that a polynomial in a routine's words is zero modulo an integer.

Replacing each word by its definition cancels every carry that is passed on with its right weight.
What is left are the carries that the code drops, and each must be shown to have one value.
"""

from collections import defaultdict
from dataclasses import dataclass

from .elimination import definition
from .forms import Form, Monomial, Polynomial
from .ranges import Ranges
from .theory import Theory, centred

# Correct code has only a few carries that vary and cancel each other. After this many, the rest are not tried.
MOST_VARYING = 12


@dataclass
class Leftover:
    """What did not cancel, and the weight that each replaced variable had."""

    polynomial: Polynomial
    weights: dict[int, int]
    modulus: int


def expand(theory: Theory, polynomial: Polynomial, modulus: int) -> tuple[Polynomial, dict[int, int]]:
    def value(variable: int) -> Polynomial | None:
        split = theory.by_quotient.get(variable)
        if split and split.remainder is None and modulus % 2:
            return Polynomial.of((split.total - split.low) * pow(2, -split.bits, modulus))
        return definition(theory, variable)

    return polynomial.rewrite(value, modulus)


def leftover(ranges: Ranges, claim: Polynomial, modulus: int) -> Leftover | None:
    """None if the claim is a multiple of the modulus on this path."""
    theory = ranges.theory
    rest, weights = expand(theory, claim, modulus)
    while rest.terms:
        carries = [variable for variable in rest.variables() if variable in theory.by_quotient]
        ranges.keep(carries)
        varying = 0
        for carry in carries:
            if (value := ranges.value(Form.of(carry))) is not None:
                theory.assume(Form.of(carry), value, value)
            elif (varying := varying + 1) > MOST_VARYING:
                return Leftover(expand(theory, rest, modulus)[0], weights, modulus)
        settled = cancel_groups(ranges, expand(theory, rest, modulus)[0], modulus)
        if settled.terms == rest.terms:
            return Leftover(rest, weights, modulus)
        rest = settled
    return None


def cancel_groups(ranges: Ranges, rest: Polynomial, modulus: int) -> Polynomial:
    """Removes carries of one weight that have a constant sum, like a borrow and the carry of adding p back."""
    cofactors: dict[int, dict[Monomial, int]] = defaultdict(dict)
    for monomial, factor in rest.terms.items():
        for at, variable in enumerate(monomial):
            if variable in ranges.theory.by_quotient:
                cofactors[variable][monomial[:at] + monomial[at + 1 :]] = factor
    groups: dict[frozenset[tuple[Monomial, int]], Form] = defaultdict(Form)
    for variable, cofactor in cofactors.items():
        sign = 1 if centred(cofactor[min(cofactor)], modulus) > 0 else -1
        weight = frozenset((monomial, sign * factor % modulus) for monomial, factor in cofactor.items())
        groups[weight] += Form.of(variable) * sign
    values = {}
    for group in groups.values():
        if len(group.terms) > 1 and (value := ranges.value(group)) is not None:
            ranges.theory.assume(group, value, value)
            newest = max(group.terms)
            values[newest] = Polynomial.of(Form.of(newest) - (group - value) * group.terms[newest])
    return rest.rewrite(values.get, modulus)[0]
