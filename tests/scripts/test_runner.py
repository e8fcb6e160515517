"""scripts/test says what did not run, and never calls it passed."""

import shutil
import subprocess
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

SCRIPTS = Path(__file__).parents[2] / "scripts"


def run(check: str, *options: str, number: int = 10) -> tuple[int, str]:
    """Runs the script over one check, beside a quick one that passes and a slow one."""
    with TemporaryDirectory() as folder:
        checks = Path(folder, "scripts/checks")
        checks.mkdir(parents=True)
        for name in ("test", "lib.sh"):
            shutil.copy(SCRIPTS / name, checks.parent)
        for name, body in {f"{number}-tried": check, "20-quick": ":", "80-slow": ":"}.items():
            (checks / name).write_text(f"#!/usr/bin/env bash\n. scripts/lib.sh\n{body}\n")
            (checks / name).chmod(0o755)
        done = subprocess.run(
            [checks.parent / "test", *options], capture_output=True, text=True, check=False
        )
    return done.returncode, done.stdout + done.stderr


class Runner(unittest.TestCase):
    def test_slow_checks_are_listed_or_run(self) -> None:
        status, output = run(":")
        self.assertEqual(status, 0)
        self.assertTrue(output.endswith("slow: it is slow; run scripts/test --all\n"), output)
        status, output = run(":", "--all", "--strict")
        self.assertEqual(status, 0)
        self.assertRegex(output, r"check slow passed.*\n==> nothing was skipped\n$")

    def test_a_skip_is_listed_and_fails_only_a_strict_run(self) -> None:
        for check in ("skip 'no tool'", "note_skip 'no tool'", "alone lacking 'no tool'; false"):
            for number in (10, 60):
                status, output = run(check, "--all", number=number)
                self.assertEqual(status, 0)
                self.assertTrue(output.endswith("skipped:\n    tried: no tool\n"), output)
                self.assertNotIn("tried passed", output)
                self.assertEqual(run(check, "--all", "--strict", number=number)[0], 2)

    def test_a_strict_run_forgives_the_processor(self) -> None:
        status, output = run("skip 'no IFMA' processor", "--all", "--strict")
        self.assertEqual(status, 0)
        self.assertTrue(output.endswith("tried: no IFMA\n"), output)

    def test_a_failure_is_no_skip_and_the_other_checks_still_run(self) -> None:
        for check in ("false", "exit 77", "note_skip 'no tool'; false"):
            for number in (10, 60):
                status, output = run(check, "--all", number=number)
                self.assertEqual(status, 2)
                self.assertIn("check slow passed", output)
                self.assertTrue(output.endswith("these checks failed: tried\n"), output)
