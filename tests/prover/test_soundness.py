"""What the prover concludes must hold of real values, and what is false must not be proved."""

import random
import tempfile
import unittest
from collections import Counter
from dataclasses import replace
from pathlib import Path

import inputs
from mutants import mutant
from witness import Witnessed

from prover import calls, catalogue
from prover.claims import on_every_path
from prover.contracts import FIELDS, P512
from prover.failure import Unproved
from prover.forms import Form
from prover.theory import Theory

SMALL = [key for key in catalogue.committed() if key[0] in ("p25519", "p127") and key[2] != "ladder"]
SMALL += [key for key in catalogue.committed() if key[0] == "p512" and key[2] in ("add", "sub")]


class OutsideContract(Exception):
    pass


class Drawn(Witnessed):
    """Its inputs have values, which are mostly at the edges."""

    def __init__(self, draw):
        super().__init__()
        self.draw = draw

    def variable(self, least, most):
        form = Theory.variable(self, least, most)
        self.given[len(self.boxes) - 1] = inputs.word(self.draw, 64 if most >> 32 else 32, most)
        return form

    def assume(self, form, least, most):
        if not least <= self.evaluate(form) <= most:
            assert least != most, "a carry was given a value that it does not have"
            raise OutsideContract
        super().assume(form, least, most)


class Concrete(Drawn):
    """Its inputs are constants, so a proof is a test that uses no algebra and no solver."""

    def variable(self, least, most):
        return Form(self.evaluate(super().variable(least, most)))


def passes(key, path, theories):
    for theory in theories:
        for routine in catalogue.load(key, path):
            for _, proof in catalogue.proofs(routine):
                try:
                    proof(theory(), set())
                except OutsideContract:
                    continue
                except Unproved:
                    return False
    return True


class Soundness(unittest.TestCase):
    def test_conclusions_hold_of_values(self):
        draw = random.Random(20)
        for key in [*SMALL, ("p512", "x86_64", "square"), ("p512", "armv8m", "square")]:
            theories = []

            def theory(theories=theories):
                theories.append(Drawn(draw))
                return theories[-1]

            self.assertTrue(passes(key, catalogue.committed()[key], [theory] * 3), key)
            for each in theories:
                for variable, (least, most) in enumerate(each.boxes):
                    self.assertTrue(least <= each.evaluate(Form.of(variable)) <= most, key)

    def test_no_mutant_that_fails_a_test_is_proved(self):
        draw, verdicts = random.Random(20), Counter()
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "mutant.s"
        for key in SMALL * 5:
            _, line, text = mutant(catalogue.committed()[key].read_text(), draw)
            path.write_text(text)
            try:
                catalogue.prove(key, path)
            except Unproved as failure:
                self.assertTrue(failure.notes, (key, line))
                verdicts["rejected"] += 1
            else:
                self.assertTrue(passes(key, path, [lambda: Concrete(draw)] * 200), (key, line))
                verdicts["harmless"] += 1
        print(f"mutants: {dict(verdicts)}")
        self.assertGreater(verdicts["rejected"], 10 * verdicts["harmless"])

    def test_stronger_contracts_are_not_proved(self):
        stronger = [
            (("p25519", "x86_64", "add_product"), {"most": 2**256 - 1}),
            (("p25519", "x86_64", "mul"), {"result_most": 2**255}),
            (("p127", "aarch64", "add"), {"result_most": 2**127 - 2}),
            (("p512", "aarch64", "add"), {"result_most": P512 - 2}),
            (("p512", "rv32", "add"), {"most": P512}),
            (("p512", "armv8m", "mul"), {"result_most": P512 - 1}),
            (("p512", "armv8m", "dot"), {"counts": (7,)}),
            (("p1024", "x86_64", "accumulate"), {"modulus": 2**2049}),
        ]
        for key, changes in stronger:
            [routine] = catalogue.load(key, catalogue.committed()[key])
            contract = replace(FIELDS[key[0]](key[1])[key[2]], **changes)
            with self.subTest(key), self.assertRaises(Unproved):
                for _, proof in calls.proofs(routine, contract):
                    on_every_path(proof, set())
