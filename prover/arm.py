"""What AArch64 and Thumb have in common."""

import re
from abc import abstractmethod

from .failure import Unproved
from .listing import integer
from .machine import Machine
from .memory import Pointer, Value

ADDRESS = re.compile(r"\[(\w+)(?:, #(\S+))?\]")
SUMS = {"add", "adds", "adc", "adcs", "sub", "subs", "sbc", "sbcs"}


def immediate(text: str) -> int:
    if not text.startswith("#"):
        raise Unproved(f"`{text}` is not an immediate or a register that the routine may use")
    return integer(text[1:])


class Arm(Machine):
    @abstractmethod
    def second(self, operands: list[str]) -> Value:
        """An instruction's last source."""

    def address(self, text: str) -> Pointer:
        if not (match := ADDRESS.fullmatch(text)):
            raise Unproved(f"the address `{text}` is not in a form that is known")
        return self.pointer(match[1]) + integer(match[2] or "0")

    def sums(self, mnemonic: str, operands: list[str]) -> bool:
        """After a subtraction the carry flag is set if there was no borrow."""
        alu = self.alu
        destination: str | None = None
        match mnemonic, operands:
            case "cmp" | "cmn", [first, *rest]:
                mnemonic = "subs" if mnemonic == "cmp" else "adds"
            case _, [destination, first, *rest] if mnemonic in SUMS:
                pass
            case _:
                return False
        a, b = self.get(first), self.second(rest)
        incoming = [self.flag("carry")] if mnemonic[2] == "c" else []
        if mnemonic.startswith("ad"):
            result, carry = alu.add(a, b, *incoming)
        else:
            result, borrow = alu.subtract(a, b, *map(alu.opposite, incoming))
            carry = alu.opposite(borrow)
        if destination:
            self.set(destination, result)
        if mnemonic.endswith("s"):
            self.set_flags(carry=carry, zero=result)
        return True

    def load_each(self, names: list[str], pointer: Pointer) -> None:
        if len(set(names)) != len(names):
            raise Unproved("it loads one register twice")
        for i, name in enumerate(names):
            self.set(name, self.load(pointer + self.bytes * i))

    def store_each(self, names: list[str], pointer: Pointer) -> None:
        for i, name in enumerate(names):
            self.store(pointer + self.bytes * i, self.get(name))
