"""What a register, a flag or a word of memory holds."""

from dataclasses import dataclass

from .failure import Line
from .forms import Form


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """Where a word was made, and from what. Only the search for a faulty line reads this."""

    line: Line
    operands: tuple["Word", ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    """Its exact value as an unsigned integer. It is secret if any secret went into it, whatever that value is."""

    form: Form
    secret: bool
    origin: Origin | None = None
    # If it was joined from two parts: the bits of the low one, and both.
    parts: tuple[int, "Word", "Word"] | None = None
