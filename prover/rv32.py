"""RV32IM."""

import re
from typing import ClassVar

from .failure import Unproved
from .listing import integer
from .machine import Machine
from .memory import Pointer, Value


class Rv32(Machine):
    BITS, LINK, STACK_ALIGNMENT = 32, "ra", 16
    SAVED: ClassVar = [f"s{i}" for i in range(12)]
    # gp and tp belong to the platform.
    REGISTERS: ClassVar = ["ra", *(f"t{i}" for i in range(7)), *(f"a{i}" for i in range(8)), *SAVED]
    ARGUMENTS: ClassVar = ["a0", "a1", "a2", "a3"]
    DIRECTIVES: ClassVar = []

    def get(self, name: str) -> Value:
        return self.alu.constant(0) if name == "zero" else super().get(name)

    def address(self, text: str) -> Pointer:
        if not (match := re.fullmatch(r"(\S+)\((\w+)\)", text)):
            raise Unproved(f"the address `{text}` is not in a form that is known")
        return self.pointer(match[2]) + integer(match[1])

    def execute(self, mnemonic: str, operands: list[str]) -> bool:
        return self._compute(mnemonic, operands) or self._move(mnemonic, operands)

    def _compute(self, mnemonic: str, operands: list[str]) -> bool:
        alu = self.alu
        result: Value
        match mnemonic, operands:
            case "add" | "addi", [_, a, b]:
                result = alu.add(self.get(a), self.get(b) if mnemonic == "add" else alu.constant(integer(b)))[0]
            case "sltu" | "sltiu", [_, a, b]:
                result = alu.subtract(self.word(a), self.word(b) if mnemonic == "sltu" else alu.constant(integer(b)))[1]
            case "mul" | "mulhu", [_, a, b]:
                result = alu.multiply(self.word(a), self.word(b))[mnemonic == "mulhu"]
            case "sub", [_, a, b]:
                result = alu.subtract(self.get(a), self.get(b))[0]
            case "neg", [_, a]:
                result = alu.subtract(alu.constant(0), self.get(a))[0]
            case "and" | "or", [_, a, b]:
                result = (alu.bitwise_and if mnemonic == "and" else alu.bitwise_or)(self.word(a), self.word(b))
            case "slli", [_, a, count]:
                result = alu.shift_left(self.word(a), integer(count))
            case "srli", [_, a, count]:
                result = alu.split(self.word(a), integer(count))[1]
            case "li", [_, number]:
                result = alu.constant(integer(number))
            case "lw", [_, address]:
                result = self.load(self.address(address))
            case _:
                return False
        self.set(operands[0], result)
        return True

    def _move(self, mnemonic: str, operands: list[str]) -> bool:
        match mnemonic, operands:
            case "sw", [a, address]:
                self.store(self.address(address), self.get(a))
            case "bnez", [a, label]:
                self.branch(self.alu.opposite(self.alu.is_zero(self.word(a))), label)
            case "call", [label]:
                self.set("ra", self.place)
                self.jump(self.target(label))
            case "tail", [label]:
                # It forms the address in t1, unless the linker shortens it.
                self.provide(["t1"])
                self.jump(self.target(label))
            case "ret", []:
                self.jump(self.get("ra"))
            case _:
                return False
        return True
