"""The operations that instructions are made of, on words of one width."""

from collections.abc import Callable

from .failure import Line, Unproved
from .forms import Form
from .memory import Place, Pointer, Value
from .theory import Theory, centred, twos
from .words import Origin, Word


class Arithmetic:
    def __init__(self, theory: Theory, bits: int, line: Line) -> None:
        self.theory, self.bits, self.ones = theory, bits, (1 << bits) - 1
        # The instruction that is being executed.
        self.line = line
        self._addresses: dict[Pointer | Place, Word] = {}

    def constant(self, value: int) -> Word:
        if not -(1 << self.bits - 1) <= value <= self.ones:
            raise Unproved(f"{value} does not fit a word")
        return Word(Form(value & self.ones), False, Origin(self.line))

    def unknown(self) -> Word:
        return Word(self.theory.variable(0, self.ones), True)

    def word(self, value: Value) -> Word:
        """As a number, an address may be any."""
        if isinstance(value, Word):
            return value
        if value not in self._addresses:
            self._addresses[value] = self.unknown()
        return self._addresses[value]

    def public(self, value: Value, use: str) -> int:
        """The value of a word that steers a branch or an address."""
        word = self.word(value)
        if word.secret or word.form.terms:
            raise Unproved(f"{use} depends on a value")
        return word.form.constant

    def _from(self, *operands: Word) -> Callable[[Form], Word]:
        """Begins an operation, and gives what makes its results."""
        origin = self.theory.origin = Origin(self.line, operands)
        secret = any(operand.secret for operand in operands)
        return lambda form: Word(form, secret, origin)

    def offset(self, pointer: Pointer, distance: Value, sign: int = 1) -> Pointer:
        return pointer + sign * centred(self.public(distance, "an address"), 1 << self.bits)

    def add(self, a: Value, b: Value, *carry: Word, bits: int | None = None) -> tuple[Value, Word]:
        """The sum and its carry."""
        words = self.word(a), self.word(b), *carry
        result = self._from(*words)
        low, high = self.theory.split(sum((word.form for word in words), Form()), bits or self.bits)
        if isinstance(a, Pointer) and not carry:
            return self.offset(a, b), result(high)
        return result(low), result(high)

    def subtract(self, a: Value, b: Value, *borrow: Word, bits: int | None = None) -> tuple[Value, Word]:
        """The difference and its borrow."""
        first, *rest = self.word(a), self.word(b), *borrow
        result = self._from(first, *rest)
        low, high = self.theory.split(first.form - sum((word.form for word in rest), Form()), bits or self.bits)
        if isinstance(a, Pointer) and not borrow and isinstance(b, Word):
            return self.offset(a, b, -1), result(-high)
        return result(low), result(-high)

    def multiply(self, a: Word, b: Word, *addends: Word, bits: int | None = None) -> tuple[Word, Word]:
        """The low and high words of a·b and up to two addends."""
        result = self._from(a, b, *addends)
        total = sum((word.form for word in addends), self.theory.product(a.form, b.form))
        low, high = self.theory.split(total, bits or self.bits)
        return result(low), result(high)

    def split(self, a: Word, bits: int) -> tuple[Word, Word]:
        """Its low bits, and the rest shifted down."""
        if not 0 < bits < self.bits:
            raise Unproved(f"a shift by {bits} is not known")
        if a.parts and a.parts[0] == bits:
            return a.parts[1:]
        result = self._from(a)
        low, high = self.theory.split(a.form, bits)
        return result(low), result(high)

    def join(self, low: Word, high: Word, bits: int) -> Word:
        """The caller knows that `low` has at most so many bits, and that the whole fits a word."""
        whole = self._from(low, high)(low.form + high.form * (1 << bits))
        return Word(whole.form, whole.secret, whole.origin, (bits, low, high))

    def shift_left(self, a: Word, count: int) -> Word:
        return self.join(self.constant(0), self.split(a, self.bits - count)[0], count)

    def shift_right_signed(self, a: Word, count: int) -> Word:
        rest, sign = self.split(a, count)[1], self.sign(a)
        return self._from(a)(rest.form + sign.form * (self.ones - (self.ones >> count)))

    def sign(self, a: Word) -> Word:
        return self.split(a, self.bits - 1)[1]

    def is_zero(self, a: Word) -> Word:
        return self.subtract(a, self.constant(1))[1]

    def opposite(self, bit: Word) -> Word:
        return Word(-bit.form + 1, bit.secret, bit.origin)

    def invert(self, a: Word) -> Word:
        return self._from(a)(-a.form + self.ones)

    def bitwise_and(self, a: Word, b: Word) -> Word:
        theory, result = self.theory, self._from(a, b)
        for word, mask in (a.form, b.form), (b.form, a.form):
            if (value := theory.value(mask)) is None:
                continue
            if (other := theory.value(word)) is not None:
                return result(Form(value & other))
            if two := theory.two_values(word):
                bit, clear, filled = two
                return result(bit * ((filled & value) - (clear & value)) + (clear & value))
            if value & (value + 1) == 0:
                return result(theory.split(word, value.bit_length())[0] if value else Form())
        for word, mask in (a.form, b.form), (b.form, a.form):
            if (two := theory.two_values(mask)) and {two[1], two[2]} == {0, self.ones}:
                return result(theory.product(word, two[0] if two[2] else -two[0] + 1))
        raise Unproved("the prover follows this instruction only on a constant or a mask")

    def bitwise_or(self, a: Word, b: Word) -> Word:
        theory, result = self.theory, self._from(a, b)
        for high, low in (a.form, b.form), (b.form, a.form):
            free = min((twos(factor) for factor in [high.constant, *high.terms.values()] if factor), default=self.bits)
            if theory.box(low)[1] >> free == 0:
                return result(high + low)
        return result(Form(theory.decide(a.form) | theory.decide(b.form)))

    def bitwise_xor(self, a: Word, b: Word) -> Word:
        theory, result = self.theory, self._from(a, b)
        if theory.value(a.form) is not None or theory.two_values(a.form):
            a, b = b, a
        mask = theory.decide(b.form)
        if mask == 0:
            return result(a.form)
        if mask == self.ones or (mask & (mask + 1) == 0 and theory.box(a.form)[1] <= mask):
            return result(-a.form + mask)
        return result(Form(theory.decide(a.form) ^ mask))

    def select(self, condition: Word, then: Word, otherwise: Word) -> Word:
        result = self._from(condition, then, otherwise)
        if (step := self.theory.value(then.form - otherwise.form)) is not None:
            return result(otherwise.form + condition.form * step)
        return result(then.form if self.theory.decide(condition.form) else otherwise.form)
