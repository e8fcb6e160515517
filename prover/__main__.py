"""The command line."""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import catalogue, changes
from .failure import Unproved


def prove(path: Path) -> str:
    """Gives the name to report it under."""
    keys, name = catalogue.identify(path), catalogue.shown(path)
    for key in keys:
        try:
            catalogue.prove(key, path)
        except Unproved as failure:
            if failure.notes:
                failure.notes += changes.notes(path, name, catalogue.committed()[key])
            raise
    originals = " and ".join(f"{'/'.join(key)}.s" for key in keys)
    return name if keys == [catalogue.key_of(path)] else f"{name}, as {originals}"


def report(path: Path) -> tuple[bool, str]:
    start = time.monotonic()
    try:
        return True, f"proved {prove(path)} ({time.monotonic() - start:.1f} s)"
    except Unproved as failure:
        notes = "".join(f"\n{line}: `{line.text}` {note}" for line, note in failure.notes)
        return False, f"NOT PROVED {catalogue.shown(path)}: {failure.reason}{notes}"


def main() -> int:
    parser = argparse.ArgumentParser("scripts/prove", description="Proves the field assembly; see docs/proofs.md.")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("files", metavar="FILE.s", nargs="*", type=Path, default=[], help="without any, every field's")
    choice.add_argument("--logins", action="store_true", help="only CSIDH-512 and 2^255 - 19")
    arguments = parser.parse_args()
    paths: list[Path] = arguments.files or [
        path
        for (field, _, _), path in catalogue.committed().items()
        if (field in catalogue.LOGINS if arguments.logins else field not in catalogue.NOT_COVERED)
    ]
    proved = 0
    with ProcessPoolExecutor() as pool:
        for is_proved, text in pool.map(report, paths):
            proved += is_proved
            print(text, flush=True)
    print(f"{proved} of {len(paths)} proved")
    return 0 if paths and proved == len(paths) else 1


if __name__ == "__main__":
    sys.exit(main())
