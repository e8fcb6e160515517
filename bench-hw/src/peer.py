"""Times one validation and action by highctidh for each line on stdin, which gives the size."""

import sys
import time
from functools import cache
from importlib import import_module, metadata
from typing import Any


@cache
def prepare(bits: int) -> tuple[Any, Any]:
    ctidh = import_module("highctidh").ctidh(bits)
    return ctidh, ctidh.derive_public_key(ctidh.generate_secret_key())


def main() -> None:
    prepare(512)
    print(f"highctidh {metadata.version('highctidh')}", flush=True)
    for line in sys.stdin:
        ctidh, curve = prepare(int(line))
        key, shared = ctidh.generate_secret_key(), ctidh.public_key()
        start = time.perf_counter_ns()
        ctidh.csidh(shared, curve, key)
        print(time.perf_counter_ns() - start, flush=True)


main()
