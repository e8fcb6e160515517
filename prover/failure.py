"""Why a routine is not proved."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    path: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.number}"


Note = tuple[Line, str]


class Unproved(Exception):
    """A reason, and the lines that it concerns. Whoever knows the line adds it."""

    def __init__(self, reason: str, notes: Iterable[Note] = ()) -> None:
        super().__init__(reason)
        self.reason, self.notes = reason, list(notes)
