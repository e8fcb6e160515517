"""x86-64's integer instructions, in Intel's syntax."""

import re
from typing import ClassVar

from .failure import Unproved
from .listing import integer
from .machine import Machine
from .memory import Pointer, Value
from .words import Word

MEMORY = re.compile(r"qword ptr (\[.*\])")
NARROW = re.compile(r"e([a-z]{2})|(r[0-9]+)d|(\{\w+):e\}")


def widened(name: str) -> str | None:
    """The register whose low half this is."""
    match = NARROW.fullmatch(name)
    return match and (f"r{match[1]}" if match[1] else match[2] or f"{match[3]}}}")


class X86(Machine):
    BITS, LINK, SP, STACK_ALIGNMENT = 64, None, "rsp", 8
    REGISTERS: ClassVar = ["rax", "rcx", "rdx", "rbx", "rbp", "rsi", "rdi", *(f"r{i}" for i in range(8, 16))]
    ARGUMENTS: ClassVar = ["rdi", "rsi", "rdx", "rcx"]
    SAVED: ClassVar = ["rbx", "rbp", "r12", "r13", "r14", "r15"]
    DIRECTIVES: ClassVar = [".quad", ".long"]

    def address(self, text: str) -> Pointer:
        if not (text.startswith("[") and text.endswith("]")):
            raise Unproved(f"the operand `{text}` is not known")
        base, *offsets = text[1:-1].split(" + ")
        if base == "rip":
            return self.literal(" + ".join(offsets))
        pointer = self.pointer(base)
        for offset in offsets:
            pointer = self.alu.offset(pointer, self.read(offset))
        return pointer

    def read(self, operand: str) -> Value:
        if operand in self.registers:
            return self.registers[operand]
        if match := MEMORY.fullmatch(operand):
            return self.load(self.address(match[1]))
        # A longer immediate would be sign-extended, or refused by the assembler.
        if not -(1 << 31) <= (value := integer(operand)) < 1 << 31:
            raise Unproved(f"the immediate {operand} has more than 31 bits")
        return self.alu.constant(value)

    def number(self, operand: str) -> Word:
        return self.alu.word(self.read(operand))

    def write(self, operand: str, value: Value) -> None:
        if match := MEMORY.fullmatch(operand):
            self.store(self.address(match[1]), value)
        else:
            self.set(operand, value)

    def condition(self, code: str) -> Word:
        if code.startswith("n"):
            return self.alu.opposite(self.condition(code[1:]))
        if code == "be":
            return self.alu.select(self.condition("c"), self.alu.constant(1), self.condition("z"))
        if code == "z":
            return self.alu.is_zero(self.flag("zero"))
        return self.alu.sign(self.flag("sign")) if code == "s" else self.flag("carry")

    def execute(self, mnemonic: str, operands: list[str]) -> bool:
        if operands and (wide := widened(operands[0])):
            return self._narrow(mnemonic, wide, operands)
        return self._arithmetic(mnemonic, operands) or self._logic(mnemonic, operands) or self._move(mnemonic, operands)

    def _narrow(self, mnemonic: str, wide: str, operands: list[str]) -> bool:
        """Writing the low half of a register clears the high one."""
        match mnemonic, operands:
            case "xor", [a, b] if a == b:
                return self._logic("xor", [wide, wide])
            case "mov", [_, value] if 0 <= integer(value) < 1 << 32:
                self.set(wide, self.alu.constant(integer(value)))
            case "dec", [_]:
                result, _ = self.alu.subtract(self.word(wide), self.alu.constant(1), bits=32)
                self.set(wide, result)
                self.set_flags(overflow=None, zero=result, sign=None)
            case _:
                return False
        return True

    def _arithmetic(self, mnemonic: str, operands: list[str]) -> bool:
        alu = self.alu
        match mnemonic, operands:
            case "add" | "adc" | "sub" | "sbb" | "cmp", [a, b]:
                incoming = [self.flag("carry")] if mnemonic in ("adc", "sbb") else []
                operation = alu.add if mnemonic in ("add", "adc") else alu.subtract
                result, carry = operation(self.read(a), self.read(b), *incoming)
                if mnemonic != "cmp":
                    self.write(a, result)
                self.set_flags(carry=carry, overflow=None, zero=result, sign=result)
            case "adcx" | "adox", [a, b]:
                flag = "carry" if mnemonic == "adcx" else "overflow"
                result, carry = alu.add(self.get(a), self.read(b), self.flag(flag))
                self.set(a, result)
                self.set_flags(**{flag: carry})
            case "neg", [a]:
                result, carry = alu.subtract(alu.constant(0), self.read(a))
                self.write(a, result)
                self.set_flags(carry=carry, overflow=None, zero=result, sign=result)
            case "dec", [a]:
                result, _ = alu.subtract(self.read(a), alu.constant(1))
                self.write(a, result)
                self.set_flags(overflow=None, zero=result, sign=result)
            case "mulx", [high, low, b]:
                words = alu.multiply(self.word("rdx"), self.number(b))
                self.set(low, words[0])
                self.set(high, words[1])
            case "imul", [destination, *factors] if len(factors) in (1, 2):
                a, b = operands[-2:]
                self.set(destination, alu.multiply(self.number(a), self.number(b))[0])
                self.set_flags(carry=None, overflow=None, zero=None, sign=None)
            case _:
                return False
        return True

    def _logic(self, mnemonic: str, operands: list[str]) -> bool:
        alu = self.alu
        match mnemonic, operands:
            case "and" | "test" | "xor", [a, b]:
                if a == b:
                    result = alu.constant(0) if mnemonic == "xor" else self.word(a)
                else:
                    result = (alu.bitwise_xor if mnemonic == "xor" else alu.bitwise_and)(self.number(a), self.number(b))
                if mnemonic != "test":
                    self.write(a, result)
                self.set_flags(carry=alu.constant(0), overflow=alu.constant(0), zero=result, sign=result)
            case "not", [a]:
                self.write(a, alu.invert(self.number(a)))
            case "btr", [a, "63"]:
                rest, bit = alu.split(self.word(a), 63)
                self.set(a, rest)
                self.set_flags(carry=bit, overflow=None, sign=None)
            case "sar", [a, count]:
                result = alu.shift_right_signed(self.word(a), integer(count))
                self.set(a, result)
                self.set_flags(carry=None, overflow=None, zero=result, sign=result)
            case _:
                return False
        return True

    def _move(self, mnemonic: str, operands: list[str]) -> bool:
        match mnemonic, operands:
            case "mov", [a, b]:
                self.write(a, self.read(b))
            case "cmovc" | "cmovnc" | "cmovz" | "cmovs" | "cmovns", [a, b]:
                self.set(a, self.alu.select(self.condition(mnemonic[4:]), self.number(b), self.word(a)))
            case "lea", [a, b]:
                match re.fullmatch(r"\[(\S+) \+ (\S+)\]", b):
                    case re.Match() as parts if parts[1] != "rip":
                        self.set(a, self.alu.add(self.get(parts[1]), self.read(parts[2]))[0])
                    case _:
                        self.set(a, self.address(b))
            case "push", [a]:
                self.push([self.get(a)])
            case "pop", [a]:
                self.set(a, self.pop())
            case "jnz" | "jbe", [label]:
                self.branch(self.condition(mnemonic[1:]), label)
            case "jmp" | "call", [label]:
                if mnemonic == "call":
                    self.push([self.place])
                self.jump(self.target(label))
            case "ret", []:
                self.jump(self.pop())
            case _:
                return False
        return True
