"""AArch64."""

from typing import ClassVar

from .arm import Arm, immediate
from .failure import Unproved
from .memory import Value


class Aarch64(Arm):
    BITS, LINK, STACK_ALIGNMENT = 64, "x30", 16
    # x18 belongs to the platform.
    REGISTERS: ClassVar = [f"x{i}" for i in range(31) if i != 18]
    ARGUMENTS: ClassVar = ["x0", "x1", "x2"]
    SAVED: ClassVar = [f"x{i}" for i in range(19, 30)]
    DIRECTIVES: ClassVar = [".quad"]

    def get(self, name: str) -> Value:
        return self.alu.constant(0) if name == "xzr" else super().get(name)

    def set(self, name: str, value: Value) -> None:
        if name != "xzr":
            super().set(name, value)

    def second(self, operands: list[str]) -> Value:
        match operands:
            case [number] if number.startswith("#") and immediate(number) >= 0:
                return self.alu.constant(immediate(number))
            case [name]:
                return self.get(name)
        raise Unproved("the operands are not in a form that is known")

    def execute(self, mnemonic: str, operands: list[str]) -> bool:
        return self.sums(mnemonic, operands) or self._compute(mnemonic, operands) or self._move(mnemonic, operands)

    def _compute(self, mnemonic: str, operands: list[str]) -> bool:
        alu = self.alu
        match mnemonic, operands:
            case "mul" | "umulh", [_, a, b]:
                result = alu.multiply(self.word(a), self.word(b))[mnemonic == "umulh"]
            case "and" | "eor", [_, a, b]:
                operation = alu.bitwise_and if mnemonic == "and" else alu.bitwise_xor
                result = operation(self.word(a), alu.word(self.second([b])))
            case "mvn", [_, a]:
                result = alu.invert(self.word(a))
            case "lsl", [_, a, count]:
                result = alu.shift_left(self.word(a), immediate(count))
            case "lsr", [_, a, count]:
                result = alu.split(self.word(a), immediate(count))[1]
            case "extr", [_, high, low, count]:
                bits = immediate(count)
                result = alu.join(alu.split(self.word(low), bits)[1], alu.split(self.word(high), bits)[0], 64 - bits)
            case "csel", [_, a, b, "cs" | "cc" as code]:
                then, otherwise = (a, b) if code == "cs" else (b, a)
                result = alu.select(self.flag("carry"), self.word(then), self.word(otherwise))
            case "movk", [a, number, "lsl #16"] if 0 <= immediate(number) < 1 << 16:
                half = alu.join(alu.split(self.word(a), 16)[0], alu.constant(immediate(number)), 16)
                result = alu.join(half, alu.split(self.word(a), 32)[1], 32)
            case _:
                return False
        self.set(operands[0], result)
        return True

    def _move(self, mnemonic: str, operands: list[str]) -> bool:
        match mnemonic, operands:
            case "mov", [a, b]:
                self.set(a, self.second([b]))
            case "adr", [a, label]:
                self.set(a, self.literal(label))
            case ("ldr", [_, address]) | ("ldp", [_, _, address]):
                self.load_each(operands[:-1], self.address(address))
            case ("str", [_, address]) | ("stp", [_, _, address]):
                self.store_each(operands[:-1], self.address(address))
            case "b.ne", [label]:
                self.branch(self.alu.opposite(self.alu.is_zero(self.flag("zero"))), label)
            case "b" | "bl", [label]:
                if mnemonic == "bl":
                    self.set("x30", self.place)
                self.jump(self.target(label))
            case "ret", []:
                self.jump(self.get("x30"))
            case _:
                return False
        return True
