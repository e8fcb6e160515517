"""Seeded words, about half of them at the edges where carries change."""


def word(draw, bits, most=None):
    ones, half = (1 << bits) - 1, 1 << bits // 2
    edges = [0, 0, 1, 2, ones, ones, ones - 1, ones >> 1, (ones >> 1) + 1, half - 1, half, ones - half + 1, ones - 37]
    value = draw.choice(edges) if draw.random() < 0.6 else draw.getrandbits(bits)
    return value if most is None else min(value, most)
