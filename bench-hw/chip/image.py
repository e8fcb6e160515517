"""A linked image: what goes into flash, and the names of its functions."""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from bus import ChipError
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection


@dataclass
class Image:
    # Each segment's bytes, by load address.
    segments: dict[int, bytes]
    # The address and name of each function, in order.
    functions: list[tuple[int, str]]

    @classmethod
    def read(cls, path: Path) -> "Image":
        try:
            with path.open("rb") as file:
                elf = ELFFile(file)
                if elf["e_machine"] != "EM_ARM":
                    raise ChipError(f"{path} is not for a 32-bit Arm processor")
                loaded = (part for part in elf.iter_segments("PT_LOAD") if part["p_filesz"])
                return cls({part["p_paddr"]: part.data() for part in loaded}, functions_of(elf))
        except (OSError, ELFError) as error:
            raise ChipError(f"cannot read the image {path}: {error}") from error

    def address_of(self, name: str) -> int | None:
        return next((address for address, found in self.functions if found == name), None)

    def function_at(self, address: int) -> str:
        index = bisect_right(self.functions, address, key=lambda function: function[0])
        return self.functions[index - 1][1] if index else "?"


def functions_of(elf: ELFFile) -> list[tuple[int, str]]:
    table = elf.get_section_by_name(".symtab")
    if not isinstance(table, SymbolTableSection):
        return []
    return sorted(
        (symbol["st_value"] & ~1, symbol.name)
        for symbol in table.iter_symbols()
        if symbol["st_info"]["type"] == "STT_FUNC"
    )
