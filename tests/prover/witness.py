"""A theory that knows the inputs' values, and holds all that it derives to them."""

from prover.theory import Theory


class Witnessed(Theory):
    def __init__(self):
        super().__init__()
        self.given, self.values = {}, []

    def given_variable(self, value, most):
        form = self.variable(0, most)
        self.given[len(self.boxes) - 1] = value
        return form

    def evaluate(self, form):
        """None if it rests on something without a value, such as an address."""
        while len(self.values) <= max(form.terms, default=-1):
            value = self._derive(len(self.values))
            least, most = self.boxes[len(self.values)]
            assert value is None or least <= value <= most, "a variable is outside its box"
            self.values.append(value)
        if any(self.values[variable] is None for variable in form.terms):
            return None
        return form.constant + sum(factor * self.values[variable] for variable, factor in form.terms.items())

    def _derive(self, variable):
        if product := self.products.get(variable):
            a, b = map(self.evaluate, product.factors)
            return None if None in (a, b) else a * b
        split = self.by_quotient.get(variable) or self.by_remainder.get(variable)
        if split is None:
            return self.given.get(variable)
        if (total := self.evaluate(split.total)) is None:
            return None
        quotient, remainder = divmod(total, 1 << split.bits)
        assert split.remainder is not None or self.evaluate(split.low) == remainder, "a known remainder is wrong"
        return quotient if variable == split.quotient else remainder

    def choose(self, form, least, most):
        value = self.evaluate(form)
        assert least <= value <= most
        return value
