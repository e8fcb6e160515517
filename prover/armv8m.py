"""Thumb-2 with the DSP extension, as on a Cortex-M4 or M33, and the FPU's registers as storage."""

import re
from typing import ClassVar

from .arm import Arm, immediate
from .failure import Unproved
from .forms import Form
from .memory import Pointer, Value
from .words import Word

CORE = [*(f"r{i}" for i in range(13)), "sp", "lr", "pc"]
# The caller keeps the other sixteen.
FPU_REGISTERS = [f"s{i}" for i in range(16)]


def register_list(text: str, bank: list[str]) -> list[str]:
    """The registers of `{r4-r11, lr}`, which must be in the order that they have in memory."""
    numbers: list[int] = []
    for part in text[1:-1].split(", "):
        ends = part.split("-")
        if not re.fullmatch(r"\{.*\}", text) or len(ends) > 2 or not all(end in bank and end != "sp" for end in ends):
            raise Unproved(f"the registers `{text}` are not known")
        numbers += range(bank.index(ends[0]), bank.index(ends[-1]) + 1)
    if not numbers or numbers != sorted(set(numbers)):
        raise Unproved(f"the registers `{text}` are not in order")
    return [bank[number] for number in numbers]


def aligned(pointer: Pointer) -> Pointer:
    """Moving several words at once faults otherwise."""
    if pointer.region.alignment % 4:
        raise Unproved("the address may not be a multiple of 4")
    return pointer


class Armv8m(Arm):
    BITS, LINK, STACK_ALIGNMENT = 32, "lr", 4
    REGISTERS: ClassVar = [*CORE[:13], "lr"]
    ARGUMENTS: ClassVar = ["r0", "r1", "r2", "r3"]
    SAVED: ClassVar = CORE[4:12]
    DIRECTIVES: ClassVar = [".word"]

    def second(self, operands: list[str]) -> Value:
        match [word for operand in operands for word in operand.split()]:
            case [number] if number.startswith("#") and immediate(number) >= 0:
                return self.alu.constant(immediate(number))
            case [name]:
                return self.get(name)
            case [name, "lsr", count]:
                return self.alu.split(self.word(name), immediate(count))[1]
            case [name, "asr", count]:
                return self.alu.shift_right_signed(self.word(name), immediate(count))
        raise Unproved("the operands are not in a form that is known")

    def execute(self, mnemonic: str, operands: list[str]) -> bool:
        # The suffix only asks for the long encoding.
        mnemonic = mnemonic.removesuffix(".w")
        kinds = self._multiply, self.sums, self._compute, self._transfer, self._control
        return any(kind(mnemonic, operands) for kind in kinds)

    def _multiply(self, mnemonic: str, operands: list[str]) -> bool:
        alu = self.alu
        match mnemonic, operands:
            case "mul", [destination, a, b]:
                self.set(destination, alu.multiply(self.word(a), self.word(b))[0])
            case "umull" | "umlal" | "umaal", [low, high, a, b] if low != high:
                addends = {"umull": [], "umlal": [low], "umaal": [low, high]}[mnemonic]
                first, second = alu.multiply(self.word(a), self.word(b), *map(self.word, addends))
                self.set(high, alu.add(second, self.word(high))[0] if mnemonic == "umlal" else second)
                self.set(low, first)
            case _:
                return False
        return True

    def _bytes(self, name: str) -> list[Word]:
        return [byte for half in self.alu.split(self.word(name), 16) for byte in self.alu.split(half, 8)]

    def _from_bytes(self, parts: list[Word]) -> Word:
        return Word(Form.join((part.form for part in parts), 8), any(part.secret for part in parts), parts[0].origin)

    def _compute(self, mnemonic: str, operands: list[str]) -> bool:
        alu = self.alu
        result: Value
        match mnemonic, operands:
            case "mov", [_, source]:
                result = self.second([source])
            case "movw" | "movt", [a, number] if 0 <= immediate(number) < 1 << 16:
                half = alu.constant(immediate(number))
                result = half if mnemonic == "movw" else alu.join(alu.split(self.word(a), 16)[0], half, 16)
            case "mvn", [_, a]:
                result = alu.invert(self.word(a))
            case "and" | "bic", [_, a, *rest]:
                mask = alu.word(self.second(rest))
                result = alu.bitwise_and(self.word(a), mask if mnemonic == "and" else alu.invert(mask))
            case "uadd8", [_, a, b]:
                sums = [alu.add(*pair, bits=8) for pair in zip(self._bytes(a), self._bytes(b), strict=True)]
                result = self._from_bytes([alu.word(byte) for byte, _ in sums])
                self.set_flags(**{f"GE{i}": carry for i, (_, carry) in enumerate(sums)})
            case "sel", [_, a, b]:
                flags = [self.flag(f"GE{i}") for i in range(4)]
                if len({(flag.form, flag.secret) for flag in flags}) == 1:
                    result = alu.select(flags[0], self.word(a), self.word(b))
                else:
                    result = self._from_bytes(list(map(alu.select, flags, self._bytes(a), self._bytes(b))))
            case _:
                return False
        self.set(operands[0], result)
        return True

    def _transfer(self, mnemonic: str, operands: list[str]) -> bool:
        match mnemonic, operands:
            case "adr", [a, label]:
                self.set(a, self.literal(label))
            case "ldr", [a, label] if not label.startswith("["):
                self.set(a, self.load(self.literal(label)))
            case "ldr", [a, "[sp]", step] if a != "sp":
                self.set(a, self.load(self.pointer("sp")))
                self.set("sp", self.pointer("sp") + immediate(step))
            case ("ldr", [_, address]) | ("ldrd", [_, _, address]):
                self.load_each(operands[:-1], aligned(self.address(address)))
            case ("str", [_, address]) | ("strd", [_, _, address]):
                self.store_each(operands[:-1], aligned(self.address(address)))
            case "ldm" | "stm" | "vldm", [base, registers]:
                names = register_list(registers, FPU_REGISTERS if mnemonic == "vldm" else CORE)
                pointer = aligned(self.pointer(base.removesuffix("!")))
                if base.endswith("!") and base[:-1] in names:
                    raise Unproved("the register with the address is among those moved")
                (self.store_each if mnemonic == "stm" else self.load_each)(names, pointer)
                if base.endswith("!"):
                    self.set(base[:-1], pointer + 4 * len(names))
            case ("vmov", [_, _]) | ("vmov", [_, _, _, _]):
                count = len(operands) // 2
                if len(set(operands[:count])) != count:
                    return False
                for name, value in zip(operands[:count], [self.get(name) for name in operands[count:]], strict=True):
                    self.set(name, value)
            case _:
                return False
        return True

    def _control(self, mnemonic: str, operands: list[str]) -> bool:
        match mnemonic, operands:
            case "push", [registers]:
                self.push([self.get(name) for name in register_list(registers, CORE)])
            case "pop", [registers]:
                for name in register_list(registers, CORE):
                    if name == "pc":
                        self.jump(self.pop())
                    else:
                        self.set(name, self.pop())
            case "teq", [a, "#0"]:
                self.set_flags(zero=self.get(a))
            case "beq" | "bne", [label]:
                equal = self.alu.is_zero(self.flag("zero"))
                self.branch(equal if mnemonic == "beq" else self.alu.opposite(equal), label)
            case "b", [label]:
                if label.startswith("{"):
                    # The linker may go through a veneer, which is free to use r12.
                    self.provide(["r12"])
                self.jump(self.target(label))
            case "bx", [a]:
                self.jump(self.get(a))
            case _:
                return False
        return True
