"""Runs pieces of assembly on a real processor, or in QEMU, through the assembler that builds Velu.

A program reads a block with every register, the flags and some memory, runs one piece on it, and
writes the block back.
"""

import os
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from prover.aarch64 import Aarch64
from prover.armv8m import FPU_REGISTERS, Armv8m
from prover.avx2 import VECTOR_REGISTERS, Avx2
from prover.rv32 import Rv32

# The stack lies below the block, and the stack pointer points at it.
BASE, BLOCK = 0x2000_0000, 0x2000_1000
FLAGS, AGAIN, VECTORS, MEMORY = 256, 264, 512, 1024


@dataclass
class State:
    registers: dict[str, int]
    flags: dict[str, int]
    # For each register that is a pointer: the bytes of a cell, and the cells.
    memory: dict[str, tuple[int, list[int]]]

    def addresses(self):
        at, found = BLOCK + MEMORY, {}
        for name, (size, cells) in self.memory.items():
            found[name], at = at, at + (size * len(cells) + 31) // 32 * 32
        return found, at - BLOCK


class Processor:
    vectors, flag_bits, prelude = (), {}, ""

    def __init__(self):
        self.bytes = self.model.BITS // 8
        self.slots = {name: self.bytes * i for i, name in enumerate(self.model.REGISTERS)}
        self.vector_slots = {name: VECTORS + self.bytes * i for i, name in enumerate(self.vectors)}

    def encode(self, state, again):
        addresses, size = state.addresses()
        block = bytearray(size)

        def put(at, value, size=self.bytes):
            block[at : at + size] = value.to_bytes(size, "little")

        for name, at in (self.slots | self.vector_slots).items():
            put(at, (state.registers | addresses)[name])
        put(FLAGS, sum(state.flags[name] << bit for name, bit in self.flag_bits.items()))
        put(AGAIN, again)
        for name, (size, cells) in state.memory.items():
            for i, cell in enumerate(cells):
                put(addresses[name] - BLOCK + size * i, cell, size)
        return block

    def decode(self, block, before):
        def get(at, size=self.bytes):
            return int.from_bytes(block[at : at + size], "little")

        addresses, _ = before.addresses()
        return State(
            {name: get(at) for name, at in (self.slots | self.vector_slots).items()},
            {name: get(FLAGS) >> bit & 1 for name, bit in self.flag_bits.items()},
            {
                name: (size, [get(addresses[name] - BLOCK + size * i, size) for i in range(len(cells))])
                for name, (size, cells) in before.memory.items()
            },
        )

    def run(self, pieces, appendix, folder):
        """Each piece is its text and its states. This gives the states after each."""
        lines = [self.prelude, '.section .block, "aw", %nobits', ".skip 0x4000", ".text", ".globl _start", self.entry]
        for i, (text, states) in enumerate(pieces):
            size = states[0].addresses()[1]
            lines += [f"piece{i}:", self.transfer(0, size), *self.load(), text, *self.save(), self.transfer(1, size)]
            lines.append(self.repeat(f"piece{i}", f"after{i}") + f"\nafter{i}:")
        (folder / "main.s").write_text("\n".join([*lines, self.exit, appendix, ""]))
        (folder / "main.rs").write_text(
            '#![no_std]\n#![no_main]\ncore::arch::global_asm!(include_str!("main.s"), options(raw));\n'
            "#[panic_handler]\nfn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n"
        )
        link = [
            "-Crelocation-model=static",
            "-Clink-arg=--no-gc-sections",
            f"-Clink-arg=--section-start=.block={BASE:#x}",
        ]
        subprocess.run(
            ["rustc", "main.rs", "--target", self.target, *sysroot(self.target), *link], cwd=folder, check=True
        )
        blocks = (self.encode(state, state is not states[-1]) for _, states in pieces for state in states)
        (folder / "in").write_bytes(b"".join(blocks))
        with (folder / "in").open("rb") as given, (folder / "out").open("wb") as taken:
            subprocess.run([*self.emulator, folder / "main"], stdin=given, stdout=taken, check=True, timeout=300)
        with (folder / "out").open("rb") as taken:
            return [[self.decode(taken.read(state.addresses()[1]), state) for state in states] for _, states in pieces]


def sysroot(target):
    """Where scripts/lib.sh has built the target's core library, if rustup could not supply it."""
    built = Path(os.environ.get("VELU_SYSROOT", "/nonexistent"))
    return ["--sysroot", built] if (built / "lib/rustlib" / target / "lib").is_dir() else []


def is_native():
    return platform.machine() == "x86_64" and {"adx", "avx2", "bmi2"} <= set(Path("/proc/cpuinfo").read_text().split())


class RealX86(Processor):
    model, target, folders, vectors = Avx2, "x86_64-unknown-none", ["x86_64"], VECTOR_REGISTERS
    emulator = () if is_native() else ("qemu-x86_64", "-cpu", "max")
    flag_bits: ClassVar = {"carry": 0, "zero": 6, "sign": 7, "overflow": 11}
    entry, exit, call, marker = "_start:", "mov eax, 60\nxor edi, edi\nsyscall", "call", "not rax"

    def transfer(self, out, size):
        return f"mov eax, {out}\nmov edi, {out}\nmov esi, {BLOCK}\nmov edx, {size}\nsyscall\nmov esp, {BLOCK}"

    def load(self):
        yield from (f"vmovdqu ymm{i}, [rsp + {VECTORS + 32 * i}]" for i in range(16))
        yield f"push qword ptr [rsp + {FLAGS}]\npopfq"
        yield from (f"mov {name}, [rsp + {at}]" for name, at in self.slots.items())

    def save(self):
        yield from (f"mov [rsp + {at}], {name}" for name, at in self.slots.items())
        yield f"pushfq\npop qword ptr [rsp + {FLAGS}]"
        yield from (f"vmovdqu [rsp + {VECTORS + 32 * i}], ymm{i}" for i in range(16))

    def repeat(self, again, _):
        return f"cmp qword ptr [rsp + {AGAIN}], 0\njnz {again}"


class RealAarch64(Processor):
    model, target, folders, emulator = Aarch64, "aarch64-unknown-none", ["aarch64"], ("qemu-aarch64",)
    flag_bits: ClassVar = {"carry": 29, "zero": 30}
    entry, exit, call, marker = "_start:", "mov x8, #93\nmov x0, #0\nsvc #0", "bl", "mvn x0, x0"

    def transfer(self, out, size):
        return f"mov x8, #{63 + out}\nmov x0, #{out}\nmov x1, #{BASE}\nadd x1, x1, #{BLOCK - BASE}\nmov sp, x1\nmov x2, #{size}\nsvc #0"

    def load(self):
        yield f"ldr x0, [sp, #{FLAGS}]\nmsr nzcv, x0"
        yield from (f"ldr {name}, [sp, #{at}]" for name, at in self.slots.items())

    def save(self):
        yield from (f"str {name}, [sp, #{at}]" for name, at in self.slots.items())
        yield f"mrs x0, nzcv\nstr x0, [sp, #{FLAGS}]"

    def repeat(self, again, _):
        return f"ldr x0, [sp, #{AGAIN}]\ncbnz x0, {again}"


class RealArmv8m(Processor):
    """QEMU's user mode cannot start a Cortex-M, so another core runs the same Thumb code."""

    model, target, folders = Armv8m, "thumbv7em-none-eabihf", ["armv8m", "armv8m_no_fpu"]
    emulator, vectors, prelude = ("qemu-arm", "-cpu", "max"), FPU_REGISTERS, ".cpu cortex-m4\n.fpu fpv4-sp-d16"
    flag_bits: ClassVar = {"carry": 29, "zero": 30, "GE0": 16, "GE1": 17, "GE2": 18, "GE3": 19}
    entry, exit, call, marker = ".thumb_func\n_start:", "mov r7, #1\nmov r0, #0\nsvc #0", "bl", "mvn r0, r0"

    def transfer(self, out, size):
        return f"mov r7, #{3 + out}\nmov r0, #{out}\nmov r1, #{BASE}\nadd r1, #{BLOCK - BASE}\nmov sp, r1\nmovw r2, #{size}\nsvc #0"

    def load(self):
        yield f"add r0, sp, #{VECTORS}\nvldm r0, {{s0-s15}}\nldr r0, [sp, #{FLAGS}]\nmsr APSR_nzcvqg, r0"
        yield from (f"ldr {name}, [sp, #{at}]" for name, at in self.slots.items())

    def save(self):
        yield from (f"str {name}, [sp, #{at}]" for name, at in self.slots.items())
        yield f"mrs r0, APSR\nstr r0, [sp, #{FLAGS}]\nadd r0, sp, #{VECTORS}\nvstm r0, {{s0-s15}}"

    def repeat(self, again, _):
        return f"ldr r0, [sp, #{AGAIN}]\ncmp r0, #0\nbne.w {again}"


class RealRv32(Processor):
    model, target, folders, emulator = Rv32, "riscv32imc-unknown-none-elf", ["rv32"], ("qemu-riscv32",)
    prelude = ".option arch, +m, +c"
    entry, exit, call, marker = "_start:", "li a7, 93\nli a0, 0\necall", "call", "addi a0, a0, 1"

    def transfer(self, out, size):
        return f"li a7, {63 + out}\nli a0, {out}\nli a1, {BLOCK}\nmv sp, a1\nli a2, {size}\necall"

    def load(self):
        return (f"lw {name}, {at}(sp)" for name, at in self.slots.items())

    def save(self):
        return (f"sw {name}, {at}(sp)" for name, at in self.slots.items())

    def repeat(self, again, after):
        return f"lw a0, {AGAIN}(sp)\nbeqz a0, {after}\nj {again}"


PROCESSORS = [RealX86(), RealAarch64(), RealArmv8m(), RealRv32()]
