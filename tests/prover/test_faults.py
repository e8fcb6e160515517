"""Faults planted in copies of the routines. Each must be rejected, with its line."""

import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from real import PROCESSORS
from test_models import TEMPLATE, any_state

from prover import catalogue
from prover.contracts import P25519

ROOT = Path(__file__).parents[2]
WRONG, BOUND = "may be wrong", "may exceed its bound"

# The listing, a pattern, which of its matches to change, the change, and what the verdict must say.
DROPPED_CARRIES = [
    ("p512/x86_64/mul", r"adcx (\w+, rbx)", 40, r"add \1", "overflow flag"),
    ("p512/x86_64/dot", r"adox r8, rdi", 0, "xor edi, edi", WRONG),
    ("p512/x86_64/add", r"adc (r10)", 0, r"add \1", WRONG),
    ("p512/aarch64/square", r"adcs", 60, "adds", WRONG),
    ("p512/armv8m/add", r"adcs\.w", 7, "adds.w", WRONG),
    ("p512/armv8m/reduce", r"umaal", 101, "umlal", WRONG),
    ("p512/rv32/square", r"add t3, t3, t4", 50, "li t4, 0", WRONG),
    ("p25519/aarch64/mul", r"adcs", 4, "adds", WRONG),
    ("p25519/armv8m/sub", r"sbcs", -2, "subs", WRONG),
    ("p2048/aarch64/square", r"adcs", 200, "adds", WRONG),
]
SWAPPED_REGISTERS = [
    ("p512/x86_64/square", r"(adox \w+), rax", 30, r"\1, rbx", WRONG),
    ("p512/aarch64/mul", r"(adcs \w+, \w+), x4", 20, r"\1, x3", WRONG),
    ("p512/armv8m/mul", r"(umaal \w+, \w+), r4, lr", 9, r"\1, r5, lr", WRONG),
    ("p25519/rv32/mul", r"add t3, t3, t4", 20, "add t3, t3, t3", WRONG),
    ("p25519/x86_64/ladder", r"vpmuludq ymm11, ymm3", 1, "vpmuludq ymm11, ymm5", WRONG),
    ("p512/armv8m/swap_if", r"sel r4, r9, r5", 1, "sel r4, r5, r9", "wrong word"),
    ("special/x86_64/division_steps", r"xor \{zeta\}, \{swap\}", 3, "xor {zeta}, {zero}", WRONG),
]
WRONG_CONSTANTS = [
    ("p512/x86_64/mul", r"0x123b5604ab815f40", 0, "0x123b5604ab815f41", WRONG),
    ("p512/armv8m/reduce", r"0x516730cc", 0, "0x516730cd", WRONG),
    ("p512/rv32/reduce", r"0x57aca835", 0, "0x57aca837", WRONG),
    ("p25519/aarch64/mul", r"#19", 0, "#18", WRONG),
    ("p25519/armv8m/square", r"#19", 0, "#18", WRONG),
]
# Each puts the store of the top word first, which is the line that the verdict names.
MISSING_SUBTRACTIONS = [
    (
        "p512/x86_64/mul",
        r"(?s)// subtract p unless.*(mov qword ptr \[rax \+ 0\].*)(mov qword ptr \[rax \+ 56\], \w+)",
        0,
        r"\2\n\1",
        BOUND,
    ),
    ("p512/aarch64/add", r"(?s)// subtract p unless.*?(stp .*)(stp x1, x0, \[x8, #48\])", 0, r"\2\n\1", BOUND),
    ("p512/rv32/add", r"(?s)// subtract p.*?(sw t3, 0\(a0\).*)(sw s6, 60\(a0\))", 0, r"\2\n\1", BOUND),
]
STRAY_ACCESSES = [
    ("p512/x86_64/sub", r"\[rdi \+ 56\], ", -1, "[rdi + 64], ", "offset 64 of the result"),
    ("p512/aarch64/mul", r"str x19, \[sp, #0\]", 0, "str x19, [sp, #192]", "of its stack"),
    ("p512/armv8m/mul", r"str.w r8, \[sp, #0\]", 0, "str.w r8, [sp, #-4]", "of its stack"),
    ("p512/rv32/sub", r"sw t3, 0\(a0\)", 0, "sw t3, 0(a1)", "may only read"),
    ("p25519/armv8m/mul", r"add r0, r0, #16\n\s*ldm r0", 0, "ldm r3", "an address depends on a value"),
    ("p25519/x86_64/ladder", r"\[rdi \+ 2528\], ", 0, "[rdi + 2560], ", "offset 2560 of the vectors"),
    ("p1024/armv8m/product", r"ldr.w lr, \[(\w+), #4\]", 0, r"ldr.w lr, [\1, #128]", "it reads 4 bytes"),
]
OTHERS = [
    ("p512/x86_64/add", r"mov rax, rdi", 0, "xchg rax, rdi", "not known"),
    ("p512/x86_64/add", r"(?<=ret\n)", 0, "syscall\n", "never reached"),
    ("p512/x86_64/add", r"cmovc rbx", 0, "jnz 2f\n2:\ncmovc rbx", "a branch depends on a value"),
    ("p512/aarch64/add", r"adr x17, 9f", 0, "mov x19, #0\nadr x17, 9f", "x19 does not have"),
    ("p512/armv8m/sub", r"mov.w lr, #0", 0, "vmov s0, lr", "not a register that the routine may use"),
    ("p25519/x86_64/add", r"add \{r0\}, \{b0\}", 0, "add {b0}, {r0}", "may only read"),
    ("p512/x86_64/add", r"// subtract", 0, r"// \rxor ebx, ebx //", "in another way"),
    ("p512/x86_64/add", r"\.p2align 3", 0, ".quad 0; 9: .fill 9, 8, 0", "in another way"),
    ("p512/x86_64/add", r"\.p2align 3", 0, "011:\n.quad 0", "never reached"),
    ("p512/x86_64/add", r"\.p2align 3", 0, ".quad 9f", "a directive is not known"),
    ("p25519/x86_64/ladder", r"jnz 2b", 0, "jmp 2b", "255 steps"),
]
# The last carry of a product comes once in about 2^190 random inputs.
RARE = "p25519/x86_64/mul", r"adc (\{r3\}, \{b0\})", -1, r"add \1", WRONG


def planted(name, pattern, which, change, _verdict):
    """The new text, and the number of the line at which the change begins."""
    text = catalogue.committed()[tuple(name.split("/"))].read_text()
    match = list(re.finditer(pattern, text))[which]
    return text[: match.start()] + match.expand(change) + text[match.end() :], text.count("\n", 0, match.start()) + 1


def prove(*paths):
    return subprocess.run(
        [sys.executable, "-B", "-m", "prover", *paths], cwd=ROOT, capture_output=True, text=True, check=False
    )


class Faults(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def rejects(self, faults):
        copies = [planted(*fault) for fault in faults]
        paths = [self.write(f"{i}/{fault[0]}.s", copies[i][0]) for i, fault in enumerate(faults)]
        run = prove(*paths)
        self.assertEqual((run.returncode, run.stderr), (1, ""))
        self.assertIn(f"\n0 of {len(faults)} proved", run.stdout)
        for fault, path, (_, line), report in zip(
            faults, paths, copies, run.stdout.split("NOT PROVED ")[1:], strict=True
        ):
            with self.subTest(fault):
                self.assertIn(fault[-1], report)
                # The proof itself must find the line, among a few, without comparing the copy with its original.
                found = [
                    note for note in report.splitlines() if note.startswith(f"{path}:") and "committed" not in note
                ]
                self.assertTrue(any(note.startswith(f"{path}:{line}:") for note in found), f"line {line}: {report}")
                self.assertLessEqual(len(found), 12, report)

    def test_dropped_carries(self):
        self.rejects(DROPPED_CARRIES)

    def test_swapped_registers(self):
        self.rejects(SWAPPED_REGISTERS)

    def test_wrong_constants(self):
        self.rejects(WRONG_CONSTANTS)

    def test_missing_subtractions(self):
        self.rejects(MISSING_SUBTRACTIONS)

    def test_stray_accesses(self):
        self.rejects(STRAY_ACCESSES)

    def test_other_faults(self):
        self.rejects(OTHERS)

    def test_a_fault_that_only_shows_in_place(self):
        early = "p512/rv32/sub", r"lw t4, 4\(a1\)", 0, "sw t3, 4(a0)\nlw t4, 4(a1)", WRONG
        run = prove(self.write(f"{early[0]}.s", planted(*early)[0]))
        self.assertIn("with the result in place of a, the result may be wrong", run.stdout)

    def test_a_fault_that_a_million_random_tests_miss(self):
        draw, count = random.Random(20), 1_000_000
        # With 1, the last pair makes the fold's 19 carry through three words.
        pairs = [(draw.getrandbits(256), draw.getrandbits(256)) for _ in range(count)] + [(2**255 + 2**192 - 1, 1)]
        results = self.really_multiply(planted(*RARE)[0], pairs)
        wrong = [i for i, ((a, b), result) in enumerate(zip(pairs, results, strict=True)) if (a * b - result) % P25519]
        self.assertEqual(wrong, [count])
        self.rejects([RARE])

    def really_multiply(self, template, pairs, batch=100):
        """Runs x86-64's template on each pair, a batch at a time. A result takes the place of its first factor."""
        processor, body = PROCESSORS[0], re.sub(r"\{(\w+)(:e)?\}", lambda match: TEMPLATE[match[1]], template)
        loads = "\n".join(f"mov {TEMPLATE[f'b{i}']}, [rdi + {32 + 8 * i}]" for i in range(4))
        stores = "\n".join(f"mov [rdi + {8 * i}], {TEMPLATE[f'r{i}']}" for i in range(4))
        text = f".rept {batch}\nmov rsi, rdi\n{loads}\n{body}\n{stores}\nadd rdi, 64\n.endr"
        numbers = [number for pair in pairs + [(0, 0)] * (-len(pairs) % batch) for number in pair]
        blank = any_state(processor, random.Random(0))
        states = [
            type(blank)(blank.registers, blank.flags, {"rdi": (32, numbers[at : at + 2 * batch])})
            for at in range(0, len(numbers), 2 * batch)
        ]
        [after] = processor.run([(text, states)], "", self.folder)
        return [number for state in after for number in state.memory["rdi"][1][::2]][: len(pairs)]

    def test_copies_are_proved_under_any_name_and_as_editors_save_them(self):
        text = catalogue.committed()["p512", "aarch64", "sub"].read_text()
        copies = [
            self.write("copy.s", text),
            self.write("windows.s", "\ufeff" + text.replace("\n", "\r\n").replace("    ", "\t")),
        ]
        run = prove(*copies)
        self.assertEqual(run.returncode, 0, run.stdout)
        self.assertEqual(run.stdout.count(", as p512/aarch64/sub.s"), 2)

    def test_faults_of_several_lines(self):
        through_the_stack = "push rdx\n" * 4 + "vpand ymm7, ymm7, [rsp]\nadd rsp, 32\nmov rdx, 0\n"
        faults = [
            ("p512/x86_64/add", r"ret", 0, "2:\njmp 2b", "has not ended"),
            (
                "p25519/armv8m/add",
                r"(?s)mov r2, #38(.*)",
                0,
                r"adr r2, 9f\nldrd r1, r2, [r2]\1 9:\n.word 0, 38",
                "multiple of 4",
            ),
            (
                "p25519/x86_64/ladder",
                r"(?s)2:(.*)(?=vmovdqa \[rdi \+ 224)",
                0,
                rf"mov rdx, -1\n2:\1{through_the_stack}",
                "on the stack",
            ),
            # Without their folders, these are most like a routine whose contract they would meet.
            ("p25519/x86_64/add", r"(?s)adc \{r1\}, 0.*", 0, "", WRONG),
            ("p25519/armv8m_no_fpu/add", r"mov r2, #38", 0, "vmov s0, r1\nmov r2, #38", "not a register that"),
        ]
        for i, fault in enumerate(faults):
            for name in Path(fault[0]).name, "copy":
                with self.subTest(fault):
                    run = prove(self.write(f"{i}/{name}.s", planted(*fault)[0]))
                    self.assertEqual(run.returncode, 1)
                    self.assertIn(fault[-1], run.stdout)

    def test_a_change_is_named(self):
        text, line = planted("p512/aarch64/add", r"stp x2, x3", 0, "stp x2, x4", WRONG)
        self.assertIn(f"copy.s:{line}: `stp x2, x4, [x8, #0]` differs from", prove(self.write("copy.s", text)).stdout)

    def test_other_files_are_not_proved(self):
        (self.folder / "loop.s").symlink_to("loop.s")
        causes = {
            self.folder / "loop.s": "symbolic links",
            self.folder / "missing.s": "No such file",
            self.folder: "Is a directory",
            self.write("empty.s", "// nothing\n"): "no instructions",
            self.write("binary.s", b"\xff\xfe\x00"): "cannot read",
            self.write("other.s", "nop\nret\n"): "no contract",
            catalogue.committed()["keccak", "armv8m", "permute"]: "does not cover it",
        }
        run = prove(*causes)
        self.assertEqual((run.returncode, run.stderr), (1, ""))
        for cause, line in zip(causes.values(), run.stdout.splitlines(), strict=False):
            self.assertRegex(line, f"^NOT PROVED .*{cause}")
