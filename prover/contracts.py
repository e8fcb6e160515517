"""What each routine must do. The primes are worked out here from their definitions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from .forms import Polynomial

# An operand is a list of numbers: one element, the two coordinates of one, or the terms of a dot product.
Numbers = list[Polynomial]


@dataclass(frozen=True)
class Contract:
    """result · radix ≡ formula(operands) modulo `modulus`, and result ≤ `result_most`, if each operand ≤ `most`."""

    formula: Callable[..., Numbers]
    modulus: int
    bits: int
    most: int
    result_most: int
    radix: int = 1
    operands: int = 2
    # How many numbers an operand has. If there are several choices, the routine is told which.
    counts: tuple[int, ...] = (1,)
    # How much longer the result is than an operand.
    growth: int = 1
    # The result may overwrite any of the operands, or all if they are one.
    overlaps: bool = False
    # The first operand is the result, and one pointer is passed for both.
    in_place: bool = False
    # The result is passed as a pointer like the operands, and not returned by value.
    by_pointer: bool = False
    # A limit on the operands' sum.
    sum_most: int | None = None


def csidh_prime(up_to: int, last: int, without: int = 0) -> int:
    return 4 * last * math.prod(n for n in range(3, up_to + 1) if n != without and all(n % d for d in range(2, n))) - 1


P512, P1024, P2048 = csidh_prime(373, 587), csidh_prime(733, 983), csidh_prime(1459, 3413, without=5)
P25519, P127, P747 = 2**255 - 19, 2**127 - 1, 2**260 * 3**153 * 5**105 - 1
# (A + 2) / 4 of Curve25519.
A24 = 121666


def add(a: Numbers, b: Numbers) -> Numbers:
    return [x + y for x, y in zip(a, b, strict=True)]


def sub(a: Numbers, b: Numbers) -> Numbers:
    return [x - y for x, y in zip(a, b, strict=True)]


def dot(a: Numbers, b: Numbers) -> Numbers:
    return [sum((x * y for x, y in zip(a, b, strict=True)), Polynomial())]


def square(a: Numbers) -> Numbers:
    return dot(a, a)


def complex_mul(a: Numbers, b: Numbers) -> Numbers:
    return [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]


def p512(folder: str) -> dict[str, Contract]:
    radix, most = (2**544, P512 + 2**482 - 1) if folder == "armv8m" else (2**512, P512 - 1)
    linear = Contract(add, P512, 512, most, most, overlaps=True)
    return {
        "add": linear,
        "sub": replace(linear, formula=sub),
        "mul": replace(linear, formula=dot, radix=radix),
        "square": replace(linear, formula=square, radix=radix, operands=1, overlaps=False),
        "dot": replace(linear, formula=dot, radix=radix, counts=(1, 2, 3, 4, 5), overlaps=False),
    }


def p25519(folder: str) -> dict[str, Contract]:
    """An element is any integer of 256 bits. On x86-64 a product is smaller, and two sums rely on that."""
    linear = Contract(add, P25519, 256, 2**256 - 1, 2**256 - 1)
    product = 2**255 + 2**23 if folder == "x86_64" else linear.most
    return {
        "add": linear,
        "sub": replace(linear, formula=sub),
        "add_product": replace(linear, most=product),
        "sub_product": replace(linear, formula=sub, most=product),
        "mul": replace(linear, formula=dot, result_most=product),
        "square": replace(linear, formula=square, result_most=product, operands=1),
        "add_a24_times": replace(linear, formula=lambda a, b: [a[0] + b[0] * A24], result_most=product),
    }


def p127(_: str) -> dict[str, Contract]:
    """F(p²) with i² = -1. Each coordinate is from 0 to p."""
    linear = Contract(add, P127, 128, P127, P127, counts=(2,))
    return {
        "add": linear,
        "sub": replace(linear, formula=sub),
        "mul": replace(linear, formula=complex_mul),
        "square": replace(linear, formula=lambda a: complex_mul(a, a), operands=1),
    }


def p747(_: str) -> dict[str, Contract]:
    linear = Contract(add, P747, 768, P747 - 1, P747 - 1)
    return {"add": linear, "sub": replace(linear, formula=sub), "mul": replace(linear, formula=dot, radix=2**768)}


def large(p: int, bits: int) -> dict[str, Contract]:
    """A product is below its modulus, so it is exact."""
    word, double = 2**bits - 1, 2 ** (2 * bits) - 1
    linear = Contract(sub, p, bits, p - 1, p - 1, overlaps=True, by_pointer=True)
    product = Contract(dot, double + 1, bits, word, double, growth=2, by_pointer=True)
    return {
        "add": replace(linear, formula=add, most=2 * p - 1, sum_most=2 * p - 1),
        "sub": linear,
        "product": product,
        "square": replace(product, formula=square, operands=1),
        "accumulate": Contract(add, double + 1, 2 * bits, double, double, in_place=True, by_pointer=True),
        "divide": Contract(lambda a: a, p, bits, word, p, 2**bits, operands=1, in_place=True, by_pointer=True),
    }


FIELDS: dict[str, Callable[[str], dict[str, Contract]]] = {
    "p512": p512,
    "p25519": p25519,
    "p127": p127,
    "p747": p747,
    "p1024": lambda _: large(P1024, 1024),
    "p2048": lambda _: large(P2048, 2048),
}
