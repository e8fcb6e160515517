"""Reads a `.s` file into instructions, labels and constants."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .failure import Line, Unproved

DATA_BYTES = {".quad": 8, ".long": 4, ".word": 4}
DIRECTIVES = {".p2align", *DATA_BYTES}
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,19}|0x[0-9a-f]{1,16})")
MOST_BYTES = 1 << 22
# A comma outside brackets and braces.
COMMA = re.compile(r",\s*(?![^\[{]*[\]}])")
# An assembler reads a leading zero as octal, and `10b` as binary.
LABEL = re.compile(r"[2-9][0-9]?:")
# Control characters. To an assembler, a carriage return ends a comment.
UNCLEAR = re.compile(r"[\x00-\x08\x0b-\x1f]")


@dataclass(frozen=True)
class Statement:
    """An instruction, or a directive, which no machine can execute."""

    line: Line
    mnemonic: str
    operands: list[str]


@dataclass
class Constants:
    """The data between a label and whatever comes next that is not more of the same."""

    directive: str
    alignment: int
    values: list[tuple[int, Line]] = field(default_factory=list)


def integer(text: str) -> int:
    """To an assembler a leading zero means octal, so that is refused."""
    if not NUMBER.fullmatch(text):
        raise Unproved(f"`{text}` is not a number or a register that is known here")
    return int(text, 0)


class Listing:
    def __init__(self, path: str, text: str) -> None:
        self.statements: list[Statement] = []
        # Each label's name, and the index of the statement that follows it.
        self.labels: list[tuple[str, int]] = []
        # The same for comments.
        self.comments: list[tuple[str, int]] = []
        for number, whole in enumerate(text.split("\n"), 1):
            code, _, comment = (part.strip() for part in whole.partition("//"))
            if UNCLEAR.search(whole.removesuffix("\r")) or any(mark in code for mark in (";", "/*", "@", '"')):
                reason = "the assembler might read a line in another way"
                raise Unproved(reason, [(Line(path, number, ascii(whole)), "is that line")])
            if comment:
                self.comments.append((comment, len(self.statements)))
            if LABEL.fullmatch(code):
                self.labels.append((code[:-1], len(self.statements)))
            elif code:
                # In a template of Rust's, a brace is written twice.
                mnemonic, *rest = code.replace("{{", "{").replace("}}", "}").split(maxsplit=1)
                operands = COMMA.split(rest[0]) if rest else []
                self.statements.append(Statement(Line(path, number, code), mnemonic, operands))
        for statement in self.statements:
            if statement.mnemonic in DIRECTIVES and not all(map(NUMBER.fullmatch, statement.operands or [""])):
                raise Unproved("a directive is not known", [(statement.line, "is that directive")])
        if not self.statements:
            raise Unproved("the file has no instructions")

    @staticmethod
    def read(path: Path, name: str) -> "Listing":
        try:
            with path.open("rb") as file:
                data = file.read(MOST_BYTES + 1)
            if len(data) > MOST_BYTES:
                raise Unproved(f"the file has more than {MOST_BYTES} bytes")
            return Listing(name, data.decode("utf-8-sig"))
        except (OSError, UnicodeDecodeError) as error:
            raise Unproved(f"cannot read the file: {error}") from error

    def find(self, reference: str, start: int) -> int:
        """The statement that `9f` or `2b` means, in the statement at `start`."""
        places = [index for name, index in self.labels if name == reference[:-1]]
        after, before = [i for i in places if i > start], [i for i in places if i <= start]
        found = {"f": after[:1], "b": before[-1:]}.get(reference[-1:])
        if not found:
            raise Unproved(f"there is no label `{reference}`")
        return found[0]

    def constants(self, start: int) -> Constants:
        rest = self.statements[start:]
        if not rest or rest[0].mnemonic not in DATA_BYTES:
            raise Unproved("the label has no constants after it")
        match self.statements[start - 1]:
            case Statement(_, ".p2align", [power]) if start > 0 and 0 <= integer(power) <= 12:
                constants = Constants(rest[0].mnemonic, 1 << integer(power))
            case _:
                constants = Constants(rest[0].mnemonic, 1)
        for statement in rest:
            if statement.mnemonic != constants.directive:
                break
            constants.values += [(integer(text), statement.line) for text in statement.operands]
        return constants
