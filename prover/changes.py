"""Where a listing differs from the committed one. That helps to find a fault, and no verdict rests on it."""

import difflib
import subprocess
from pathlib import Path

from .failure import Note
from .listing import Listing

MOST = 4


def notes(path: Path, name: str, original: Path) -> list[Note]:
    """The first line of each change, if there are only a few."""
    try:
        command = ["git", "-C", str(original.parent), "show", f"HEAD:./{original.name}"]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    ours, theirs = (
        [each.line for each in listing.statements] for listing in (Listing.read(path, name), Listing("", text))
    )
    matcher = difflib.SequenceMatcher(
        None, [line.text for line in theirs], [line.text for line in ours], autojunk=False
    )
    found = [
        (ours[min(start, len(ours) - 1)], f"follows the place of the committed `{theirs[old].text}`")
        if kind == "delete"
        else (ours[start], "differs from the committed listing")
        for kind, old, _, start, _ in matcher.get_opcodes()
        if kind != "equal"
    ]
    return found if len(found) <= MOST else []
