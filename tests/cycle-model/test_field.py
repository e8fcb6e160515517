"""The Cortex-M field's listings on operands that no encoding gives: those between p and p + 2^482."""

import random
import unittest
from pathlib import Path

from machine import RAM, Machine, assemble

P = 0x65B48E8F740F89BFFC8AB0D15E3E4C4AB42D083AEDC88C425AFBFCC69322C9CDA7AAC6C567F35507516730CC1F0B4F25C2721BF457ACA8351B81B90533C6C87B
BOUND, TOP = P + 2**482, 2**480
EDGES = [0, 1, P // 2, P - 1, P, P + 1, BOUND - 1]
EDGES += [word * TOP + low for word in (0, 1, 2, *range(P // TOP - 1, P // TOP + 4)) for low in (0, TOP - 1)]
NAMES = ["add", "sub", "mul", "square", "dot", "reduce"]
ORIGIN, SPACING = 0x1000, 0x2000


class Field(unittest.TestCase):
    def test_results_are_right_and_within_the_bound(self):
        listings = {name: Path(f"asm/src/p512/armv8m/{name}.s").read_text() for name in NAMES}
        for name in ("mul", "square", "dot"):
            listings[name] = listings[name].format(reduce="reduce")
        machine = Machine("pico2", assemble([f"{name}:\n{listings[name]}" for name in NAMES], ORIGIN, SPACING))

        def check(name, a, b, expected):
            for address, terms in ((RAM + 0x200, a), (RAM + 0x400, b)):
                machine.uc.mem_write(address, b"".join(term.to_bytes(64, "little") for term in terms))
            machine.call(ORIGIN + SPACING * NAMES.index(name), RAM, RAM + 0x200, RAM + 0x400, len(a))
            result = int.from_bytes(machine.uc.mem_read(RAM, 64), "little")
            self.assertTrue(result < BOUND and (result - expected) % P == 0, (name, a, b))

        rng, unscale = random.Random(1), pow(2, -544, P)
        pairs = [(a, b) for a in EDGES for b in EDGES]
        pairs += [[BOUND - 1 - rng.getrandbits(rng.choice([64, 481, 483, 510])) for _ in "ab"] for _ in range(300)]
        for index, (a, b) in enumerate(pairs):
            terms = 1 + index % 5
            check("add", [a], [b], a + b)
            check("sub", [a], [b], a - b)
            check("mul", [a], [b], a * b * unscale)
            check("square", [a], [], a * a * unscale)
            check("dot", [a] * terms, [b] * terms, terms * a * b * unscale)
