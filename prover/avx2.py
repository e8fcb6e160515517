"""AVX2. A register is four words, named as in `ymm3.0`. No instruction here moves data to a scalar register."""

from .failure import Unproved
from .listing import integer
from .memory import Pointer
from .words import Word
from .x86_64 import X86

LANES = range(4)
VECTOR_REGISTERS = [f"ymm{i}.{lane}" for i in range(16) for lane in LANES]


class Avx2(X86):
    def vector(self, operand: str) -> list[Word]:
        if operand.startswith("ymm"):
            return [self.word(f"{operand}.{lane}") for lane in LANES]
        return [self.alu.word(self.load(self.address(operand) + 8 * lane)) for lane in LANES]

    def set_vector(self, name: str, words: list[Word]) -> None:
        for lane, word in zip(LANES, words, strict=True):
            self.set(f"{name}.{lane}", word)

    def halves(self, operand: str) -> list[Word]:
        return [half for word in self.vector(operand) for half in self.alu.split(word, 32)]

    def set_halves(self, name: str, halves: list[Word]) -> None:
        self.set_vector(name, [self.alu.join(halves[2 * lane], halves[2 * lane + 1], 32) for lane in LANES])

    def aligned(self, operand: str) -> Pointer:
        pointer = self.address(operand)
        if pointer.offset % 32 or pointer.region.alignment % 32:
            raise Unproved("the address may not be a multiple of 32")
        return pointer

    def execute(self, mnemonic: str, operands: list[str]) -> bool:
        if not mnemonic.startswith("v"):
            return super().execute(mnemonic, operands)
        return self._on_words(mnemonic, operands) or self._on_halves(mnemonic, operands)

    def _on_words(self, mnemonic: str, operands: list[str]) -> bool:
        alu = self.alu
        match mnemonic, operands:
            case "vmovdqa", [destination, source] if destination.startswith("["):
                for lane, word in enumerate(self.vector(source)):
                    self.store(self.aligned(destination) + 8 * lane, word)
            case "vmovdqa", [destination, source]:
                self.aligned(source)
                self.set_vector(destination, self.vector(source))
            case "vpaddq" | "vpand" | "vpxor" | "vpmuludq", [destination, a, b]:
                pairs = zip(self.vector(a), self.vector(b), strict=True)
                self.set_vector(destination, [self._lane(mnemonic, *pair) for pair in pairs])
            case "vpsllq", [destination, a, count]:
                self.set_vector(destination, [alu.shift_left(word, integer(count)) for word in self.vector(a)])
            case "vpsrlq", [destination, a, count]:
                self.set_vector(destination, [alu.split(word, integer(count))[1] for word in self.vector(a)])
            case "vpblendd", [destination, a, b, choices]:
                sources, words = (self.vector(a), self.vector(b)), []
                for lane in LANES:
                    low, high = (sources[integer(choices) >> 2 * lane + half & 1][lane] for half in (0, 1))
                    words.append(low if low is high else alu.join(alu.split(low, 32)[0], alu.split(high, 32)[1], 32))
                self.set_vector(destination, words)
            case "vzeroall", []:
                for name in VECTOR_REGISTERS:
                    self.set(name, alu.constant(0))
            case _:
                return False
        return True

    def _lane(self, mnemonic: str, a: Word, b: Word) -> Word:
        alu = self.alu
        if mnemonic == "vpmuludq":
            return alu.multiply(alu.split(a, 32)[0], alu.split(b, 32)[0])[0]
        if mnemonic == "vpaddq":
            return alu.word(alu.add(a, b)[0])
        return alu.bitwise_and(a, b) if mnemonic == "vpand" else alu.bitwise_xor(a, b)

    def _on_halves(self, mnemonic: str, operands: list[str]) -> bool:
        alu = self.alu
        match mnemonic, operands:
            case "vpbroadcastd", [_, source] if source.startswith("dword ptr "):
                pointer = self.address(source.removeprefix("dword ptr "))
                halves = [alu.word(pointer.region.load(pointer.offset, 4)[0])] * 8
            case "vpaddd", [_, a, b]:
                pairs = zip(self.halves(a), self.halves(b), strict=True)
                halves = [alu.word(alu.add(*pair, bits=32)[0]) for pair in pairs]
            case "vpsignd", [_, a, b]:
                halves = []
                for half, sign in zip(self.halves(a), self.halves(b), strict=True):
                    value = self.theory.decide(sign.form)
                    negated = alu.word(alu.subtract(alu.constant(0), half, bits=32)[0]) if value >> 31 else half
                    halves.append(Word(negated.form * (value != 0), half.secret or sign.secret, negated.origin))
            case "vpermd", [_, indices, a]:
                table = self.halves(a)
                picked = [(table[self.theory.decide(index.form) % 8], index) for index in self.halves(indices)]
                halves = [Word(half.form, half.secret or index.secret, half.origin) for half, index in picked]
            case "vpshufd" | "vshufps", [_, *sources, order] if len(sources) == 1 + (mnemonic == "vshufps"):
                # In each group of four, the first two come from the first source.
                tables = self.halves(sources[0]), self.halves(sources[-1])
                halves = [tables[i // 2 % 2][i // 4 * 4 + (integer(order) >> i % 4 * 2 & 3)] for i in range(8)]
            case _:
                return False
        self.set_halves(operands[0], halves)
        return True
