"""Which listings there are, and the proofs that each one needs."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from . import calls, division_steps, ladder
from .claims import Proof, on_every_path
from .contracts import FIELDS
from .failure import Line, Unproved
from .listing import DIRECTIVES, Listing
from .routine import PROCESSORS, Routine

SOURCE = Path(__file__).resolve().parents[1] / "asm" / "src"
# These are not fields.
NOT_COVERED = {"blake", "keccak", "ring", "sha256"}
# Inversion modulo 2^255 - 19 uses the division steps.
LOGINS = {"p512", "p25519", "special"}
# CSIDH-512's listings that are parts of others, and are proved with them.
PARTS = {"reduce": ["mul", "square", "dot"], "product": ["mul", "dot"]}

# A listing's field, folder and name.
Key = tuple[str, str, str]


def key_of(path: Path) -> Key:
    path = Path(os.path.realpath(path))
    return path.parent.parent.name, path.parent.name, path.stem


@cache
def committed() -> dict[Key, Path]:
    paths = sorted(SOURCE.rglob("*.s"))
    found = {key_of(path): path for path in paths}
    assert len(found) == len(paths), "two listings have the same last three names"
    return found


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def identify(path: Path) -> list[Key]:
    """The listings that a file stands for: the one whose last three names it has, or else those most like
    it that have its name or its heading. A fault may make it resemble another, which must not excuse it."""
    if key_of(path) in committed():
        return [key_of(path)]

    def lines(listing: Listing) -> set[str]:
        return {statement.line.text for statement in listing.statements}

    ours = Listing.read(path, shown(path))
    our_lines = lines(ours)
    ranks = {}
    for key, other in committed().items():
        theirs = Listing.read(other, shown(other))
        their_lines = lines(theirs)
        likeness = len(our_lines & their_lines) / len(our_lines | their_lines)
        clues = key[2] == path.stem, theirs.comments[1][0] in (text for text, _ in ours.comments)
        if likeness >= 0.3 and any(clues):
            ranks[key] = (*clues, likeness)
    if not ranks or path.resolve().is_relative_to(SOURCE):
        raise Unproved("there is no contract for this listing; a copy needs its original's name or heading")
    return [key for key, rank in ranks.items() if rank == max(ranks.values())]


def load(key: Key, path: Path) -> list[Routine]:
    """The routines that must be proved for the file to be. Other parts come from beside it, or else from the source."""
    field, folder, name = key
    if field in NOT_COVERED:
        raise Unproved("it is not a field's routine, and the prover does not cover it")
    if folder not in PROCESSORS:
        raise Unproved("there is no model of this processor")

    @cache
    def listing(other: str) -> Listing:
        if (field, folder, other) not in committed():
            raise Unproved(f"there is no listing for `{other}`")
        beside = path.with_stem(other)
        if other == name:
            return Listing.read(path, shown(path))
        found = beside if key_of(path) == key and beside.exists() else committed()[field, folder, other]
        return Listing.read(found, shown(found))

    names = PARTS.get(name, [name]) if field == "p512" else [name]
    return [Routine(field, folder, each, listing(each), listing) for each in names]


def proofs(routine: Routine) -> Iterator[tuple[str, Proof]]:
    match routine.field, routine.name:
        case "p25519", "ladder":
            return ladder.proofs(routine)
        case "special", "division_steps":
            return division_steps.proofs(routine)
        case "p512", "assign_if" | "swap_if":
            return calls.conditional_proofs(routine)
        case field, name if field in FIELDS and name in FIELDS[field](routine.folder):
            return calls.proofs(routine, FIELDS[field](routine.folder)[name])
    raise Unproved("there is no contract for this listing")


def prove(key: Key, path: Path) -> None:
    """Raises `Unproved` unless the file meets the contract of that listing."""
    reached: set[Line] = set()
    routines = load(key, path)
    for routine in routines:
        for case, proof in proofs(routine):
            try:
                on_every_path(proof, reached)
            except Unproved as failure:
                context = " ".join(filter(None, ["" if routine.name == key[2] else f"in {routine.name}", case]))
                raise Unproved(", ".join(filter(None, [context, failure.reason])), failure.notes) from None
    # An instruction that never runs has not been looked at, so it might be unknown.
    for statement in routines[0].linked(key[2]).statements:
        if statement.line not in reached and statement.mnemonic not in DIRECTIVES:
            raise Unproved("an instruction is never reached", [(statement.line, "is the first such")])
