"""What is known of the integers along one path through a routine.

There are two ways to define a variable, and each is an exact equation: a product of two forms, and
a division with remainder by a power of two. Every variable also has a box, which is its least and
its greatest value.
"""

from dataclasses import dataclass, field

from .failure import Unproved
from .forms import Form
from .words import Origin

Box = tuple[int, int]

# A form with at most this many values can be taken one value at a time.
FEW = 4


@dataclass(eq=False)
class Split:
    """total = low + 2^bits · quotient, and 0 ≤ low < 2^bits."""

    total: Form
    bits: int
    low: Form
    quotient: int
    # The variable that is all of `low`, unless `low` was known already.
    remainder: int | None
    origin: Origin | None

    def remainder_form(self) -> Form:
        return self.total - Form.of(self.quotient) * (1 << self.bits)


@dataclass(eq=False)
class Product:
    factors: tuple[Form, Form]
    origins: list[Origin | None] = field(default_factory=list)


def times(a: Box, b: Box) -> Box:
    corners = [x * y for x in a for y in b]
    return min(corners), max(corners)


def twos(value: int) -> int:
    return (value & -value).bit_length() - 1


def centred(value: int, modulus: int) -> int:
    return (value + modulus // 2) % modulus - modulus // 2


class Theory:
    def __init__(self, script: tuple[int, ...] = ()) -> None:
        """`script` has the values to take at the first forks."""
        self.boxes: list[Box] = []
        self.by_quotient: dict[int, Split] = {}
        self.by_remainder: dict[int, Split] = {}
        self.products: dict[int, Product] = {}
        self.assumptions: list[tuple[Form, Box]] = []
        # The scripts of the paths that branch off this one.
        self.untaken: list[tuple[int, ...]] = []
        # What the next definitions are for.
        self.origin: Origin | None = None
        self._script = script
        self._decided: dict[Form, int] = {}
        self._splits: dict[tuple[Form, int], Split] = {}
        self._products: dict[frozenset[Form], int] = {}

    def variable(self, least: int, most: int) -> Form:
        return Form.of(self._new((least, most)))

    def _new(self, box: Box) -> int:
        self.boxes.append(box)
        return len(self.boxes) - 1

    def box(self, form: Form) -> Box:
        least = most = form.constant
        for variable, factor in form.terms.items():
            low, high = self.boxes[variable]
            least += factor * (low if factor > 0 else high)
            most += factor * (high if factor > 0 else low)
        return least, most

    def value(self, form: Form) -> int | None:
        """Its value, if the boxes leave it only one."""
        least, most = self.box(form)
        return least if least == most else None

    def is_fixed(self, variable: int) -> bool:
        return self.boxes[variable][0] == self.boxes[variable][1]

    def assume(self, form: Form, least: int, most: int) -> None:
        self.assumptions.append((form, (least, most)))
        if len(form.terms) == 1:
            [(variable, factor)] = form.terms.items()
            if factor == 1:
                self._narrow(variable, (least - form.constant, most - form.constant))

    def _narrow(self, variable: int, box: Box) -> None:
        """An empty box would mean that no input takes this path. That is left for the solver to find."""
        least, most = max(box[0], self.boxes[variable][0]), min(box[1], self.boxes[variable][1])
        if least <= most:
            self.boxes[variable] = least, most

    def propagate(self) -> None:
        """Passes narrower boxes on to the variables that are defined by them."""
        for variable in range(len(self.boxes)):
            if product := self.products.get(variable):
                self._narrow(variable, times(*map(self.box, product.factors)))
            elif split := self.by_remainder.get(variable):
                self._narrow(variable, self.box(split.remainder_form()))
            elif split := self.by_quotient.get(variable):
                least, most = self.box(split.total)
                self._narrow(variable, (least >> split.bits, most >> split.bits))

    def _without_fixed(self, form: Form) -> Form:
        for variable in [variable for variable in form.terms if self.is_fixed(variable)]:
            form = form.substitute(variable, Form(self.boxes[variable][0]))
        return form

    def decide(self, form: Form) -> int:
        """The form's value on this path. Each other value that it can have gets a path of its own."""
        form = self._without_fixed(form)
        if not form.terms:
            return form.constant
        if len(form.terms) == 1:
            [(variable, factor)] = form.terms.items()
            return form.constant + factor * self._fork(Form.of(variable))
        return self._fork(form)

    def _fork(self, form: Form) -> int:
        if form not in self._decided:
            least, most = self.box(form)
            if most - least >= FEW:
                raise Unproved("the prover follows this instruction only on a constant or a mask")
            value = self._decided[form] = self.choose(form, least, most)
            self.assume(form, value, value)
        return self._decided[form]

    def choose(self, _: Form, least: int, most: int) -> int:
        taken = tuple(self._decided.values())
        if len(taken) < len(self._script):
            return self._script[len(taken)]
        self.untaken += [(*taken, value) for value in range(least + 1, most + 1)]
        return least

    def two_values(self, form: Form) -> tuple[Form, int, int] | None:
        """A bit, and the form's values when that is 0 and when it is 1."""
        form = self._without_fixed(form)
        if len(form.terms) != 1:
            return None
        [(variable, factor)] = form.terms.items()
        least, most = self.boxes[variable]
        if most - least != 1:
            return None
        return Form.of(variable) - least, form.constant + factor * least, form.constant + factor * most

    def product(self, a: Form, b: Form) -> Form:
        for one, other in (a, b), (b, a):
            if (value := self.value(one)) is not None:
                return other * value
        key = frozenset((a, b))
        if key not in self._products:
            self._products[key] = self._new(times(self.box(a), self.box(b)))
            self.products[self._products[key]] = Product((a, b))
        self.products[self._products[key]].origins.append(self.origin)
        return Form.of(self._products[key])

    def split(self, total: Form, bits: int) -> tuple[Form, Form]:
        """The remainder and the quotient by 2^bits.

        The rules give both from the variables that there are, where they can. So code that finds
        one carry in two ways, by a comparison and by an addition, gets one variable for it.
        """
        total = self._without_fixed(total)
        return (
            self._by_blocks(total, bits)
            or self._by_cases(total, bits)
            or self._by_undoing(total, bits)
            or self._by_definition(total, bits)
        )

    def _blocks(self, total: Form, bits: int) -> tuple[Form, Form] | None:
        """Sets the multiples of 2^bits apart, if the rest stays between two such multiples."""
        rest = Form(total.constant, {v: factor for v, factor in total.terms.items() if twos(factor) < bits})
        least, most = self.box(rest)
        if least >> bits != most >> bits:
            return None
        upper = {v: factor >> bits for v, factor in total.terms.items() if v not in rest.terms}
        return rest - (least >> bits << bits), Form(least >> bits, upper)

    def _by_blocks(self, total: Form, bits: int) -> tuple[Form, Form] | None:
        """A total that cannot overflow, or one that has been shifted up, as when it is doubled."""
        if found := self._blocks(total, bits):
            return found
        for shift in sorted({twos(factor) for factor in total.terms.values()}, reverse=True):
            if 0 < shift < bits and (found := self._blocks(total, shift)):
                low, quotient = self.split(found[1], bits - shift)
                return found[0] + low * (1 << shift), quotient
        return None

    def _by_cases(self, total: Form, bits: int) -> tuple[Form, Form] | None:
        """A mask, or a few carries that make one."""
        if two := self.two_values(total):
            bit, (high, low), (then_high, then_low) = two[0], *(divmod(end, 1 << bits) for end in two[1:])
            return bit * (then_low - low) + low, bit * (then_high - high) + high
        least, most = self.box(total)
        if most - least < FEW:
            high, low = divmod(self.decide(total), 1 << bits)
            return Form(low), Form(high)
        return None

    def _by_undoing(self, total: Form, bits: int) -> tuple[Form, Form] | None:
        """A total that takes back what wrapped around, as in (a + b) - b."""
        newest = max((variable for variable in total.terms if variable in self.by_remainder), default=None)
        if newest is None:
            return None
        return self._blocks(total.substitute(newest, self.by_remainder[newest].remainder_form()), bits)

    def _by_definition(self, total: Form, bits: int) -> tuple[Form, Form]:
        # Totals share a definition if they differ by a multiple of 2^bits, or are complements.
        if total.terms[max(total.terms)] < 0:
            low, quotient = self._by_definition(-total - 1, bits)
            return -low + ((1 << bits) - 1), -quotient - 1
        whole = total.constant >> bits
        total -= whole << bits
        if (total, bits) not in self._splits:
            self._splits[total, bits] = self._define(total, bits)
        split = self._splits[total, bits]
        return split.low, Form.of(split.quotient) + whole

    def _define(self, total: Form, bits: int) -> Split:
        residue = self._small_residue(total, bits)
        known = None if residue is None else self.split(residue, bits)[0]
        least, most = self.box(total)
        quotient = self._new((least >> bits, most >> bits))
        if known is None:
            remainder = self._new((0, (1 << bits) - 1))
            split = Split(total, bits, Form.of(remainder), quotient, remainder, self.origin)
            self.by_remainder[remainder] = split
        else:
            split = Split(total, bits, known, quotient, None, self.origin)
        self.by_quotient[quotient] = split
        return split

    def _small_residue(self, total: Form, bits: int) -> Form | None:
        """A form with small factors that is congruent to a total with a large one.

        This is Montgomery's step: if m ≡ -t/p, then m·p ≡ -t, and t + m·p ≡ 0.
        """
        small, modulus = 1 << 8, 1 << bits
        large = [variable for variable, factor in total.terms.items() if abs(factor) > small]
        split = self.by_remainder.get(large[0]) if len(large) == 1 else None
        if split is None or modulus <= 2 * small:
            return None
        same = total.substitute(large[0], split.remainder_form())
        terms = {v: centred(factor, modulus) for v, factor in same.terms.items() if factor % modulus}
        if any(abs(factor) > small for factor in terms.values()):
            return None
        return Form(same.constant % modulus, terms)
