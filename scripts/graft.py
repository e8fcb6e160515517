"""Prints a crate's rustdoc JSON, with the other crates in the folder grafted into it.

Usage: graft.py FOLDER CRATE

cargo-semver-checks does not follow a re-export into another crate. After the graft such an item is
the crate's own, so it is compared wherever it is defined, under the paths that the crate gives it.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Crate = dict[str, Any]

# The fields whose integers are the ids of items.
ID_FIELDS = {"fields", "id", "implementations", "impls", "items", "tuple", "variants"}


def renumber(value: Any, new_id: Callable[[int], int], holds_ids: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            key: {} if key == "links" else renumber(inner, new_id, key in ID_FIELDS)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [renumber(inner, new_id, holds_ids) for inner in value]
    return new_id(value) if holds_ids and isinstance(value, int) else value


def graft(facade: Crate, siblings: list[Crate]) -> Crate:
    # A crate numbers the items that it mentions as it likes, but their paths are the same in all.
    crates = [facade, *siblings]
    defined = {
        (summary["kind"], *summary["path"]): int(old) * len(crates) + place
        for place, crate in enumerate(crates)
        for old, summary in crate["paths"].items()
        if summary["crate_id"] == 0
    }
    outside: dict[str, int] = {}
    whole: Crate = facade | {"root": facade["root"] * len(crates), "index": {}, "paths": {}}
    whole["external_crates"] = {}
    for place, crate in enumerate(crates):
        moved = {
            int(old): defined[key]
            for old, summary in crate["paths"].items()
            if summary["crate_id"] != 0 and (key := (summary["kind"], *summary["path"])) in defined
        }

        def new_id(old: int, place: int = place, moved: dict[int, int] = moved) -> int:
            return moved.get(old, old * len(crates) + place)

        crate_ids = {0: 0}
        for old, external in crate["external_crates"].items():
            crate_ids[int(old)] = outside.setdefault(external["name"], len(outside) + 1)
            whole["external_crates"][crate_ids[int(old)]] = external
        for table in ("index", "paths"):
            for old, entry in crate[table].items():
                if int(old) not in moved:
                    crate_id = {"crate_id": crate_ids[entry["crate_id"]]}
                    whole[table][new_id(int(old))] = renumber(entry, new_id) | crate_id
    return whole


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    crates = {file.stem: json.loads(file.read_bytes()) for file in Path(sys.argv[1]).glob("*.json")}
    facade = crates.pop(sys.argv[2])
    used = {external["name"] for external in facade["external_crates"].values()}
    print(json.dumps(graft(facade, [crates[name] for name in sorted(used & crates.keys())])))


if __name__ == "__main__":
    main()
