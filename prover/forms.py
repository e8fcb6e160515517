"""Linear forms and polynomials over the integers. A variable is a number, and newer ones are larger."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable


class Form:
    """A constant, and a multiple of each variable. It is never changed."""

    __slots__ = ("constant", "terms")

    def __init__(self, constant: int = 0, terms: dict[int, int] | None = None) -> None:
        self.constant, self.terms = constant, terms or {}

    @staticmethod
    def of(variable: int) -> "Form":
        return Form(0, {variable: 1})

    @staticmethod
    def join(digits: Iterable["Form"], bits: int) -> "Form":
        """The number that has these digits, lowest first."""
        return sum((digit * (1 << bits * i) for i, digit in enumerate(digits)), Form())

    def __add__(self, other: "Form | int") -> "Form":
        if isinstance(other, int):
            return Form(self.constant + other, self.terms)
        terms = dict(self.terms)
        for variable, factor in other.terms.items():
            if total := terms.get(variable, 0) + factor:
                terms[variable] = total
            else:
                del terms[variable]
        return Form(self.constant + other.constant, terms)

    def __mul__(self, scale: int) -> "Form":
        terms = {variable: factor * scale for variable, factor in self.terms.items() if scale}
        return Form(self.constant * scale, terms)

    def __neg__(self) -> "Form":
        return self * -1

    def __sub__(self, other: "Form | int") -> "Form":
        return self + -other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Form) and (self.constant, self.terms) == (other.constant, other.terms)

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.terms.items())))

    def substitute(self, variable: int, value: "Form") -> "Form":
        return self + (value - Form.of(variable)) * self.terms[variable]


# Variables in rising order. The constant term has none.
Monomial = tuple[int, ...]


class Polynomial:
    def __init__(self, terms: Iterable[tuple[Monomial, int]] = ()) -> None:
        sums: dict[Monomial, int] = defaultdict(int)
        for monomial, factor in terms:
            sums[monomial] += factor
        self.terms = {monomial: factor for monomial, factor in sums.items() if factor}

    @staticmethod
    def of(form: Form) -> "Polynomial":
        return Polynomial([((), form.constant), *(((v,), factor) for v, factor in form.terms.items())])

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + other * -1

    def __mul__(self, other: "Polynomial | int") -> "Polynomial":
        theirs = {(): other} if isinstance(other, int) else other.terms
        pairs = ((m + n, a * b) for m, a in self.terms.items() for n, b in theirs.items())
        return Polynomial((tuple(sorted(monomial)), factor) for monomial, factor in pairs)

    def variables(self) -> list[int]:
        return sorted({variable for monomial in self.terms for variable in monomial})

    def rewrite(
        self, value: Callable[[int], "Polynomial | None"], modulus: int | None = None
    ) -> tuple["Polynomial", dict[int, int]]:
        """Replaces each variable that has a value in older ones, newest first, so that terms cancel
        before they are expanded. Also gives the weight that each had by then."""
        values: dict[int, Polynomial | None] = {}
        # The terms, under the newest of their variables that has a value, or under -1.
        waiting: dict[int, dict[Monomial, int]] = {-1: {}}
        newest_first: list[int] = []

        def put(monomial: Monomial, factor: int) -> None:
            for variable in reversed(monomial):
                if variable not in values:
                    values[variable] = value(variable)
                if values[variable] is not None:
                    break
            else:
                variable = -1
            if variable not in waiting:
                waiting[variable] = {}
                heapq.heappush(newest_first, -variable)
            total = waiting[variable].get(monomial, 0) + factor
            waiting[variable][monomial] = total % modulus if modulus else total

        for monomial, factor in self.terms.items():
            put(monomial, factor)
        weights: dict[int, int] = {}
        while newest_first:
            variable = -heapq.heappop(newest_first)
            terms, replacement = waiting.pop(variable), values[variable]
            assert replacement is not None
            weights.setdefault(variable, terms.get((variable,), 0))
            for monomial, factor in terms.items():
                at = monomial.index(variable)
                for other, scale in replacement.terms.items() if factor else ():
                    put(tuple(sorted(monomial[:at] + monomial[at + 1 :] + other)), factor * scale)
        return Polynomial(waiting[-1].items()), weights
