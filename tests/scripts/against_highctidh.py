"""Holds `velu eval` to PyPI's highctidh, an independent CSIDH.

Usage: against_highctidh.py BITS ROUNDS VELU eval [OPTION...]
"""

import json
import math
import random
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

BITS = int(sys.argv[1])
highctidh = import_module("highctidh")
ctidh = highctidh.ctidh(BITS)

# The odd primes up to the first number, without those in the second, and the third.
UP_TO, WITHOUT, LAST = {512: (373, [], 587), 1024: (733, [], 983), 2048: (1459, [5], 3413)}[BITS]
PRIMES = [n for n in range(3, UP_TO + 1) if n not in WITHOUT and all(n % d for d in range(2, n))] + [LAST]
P = 4 * math.prod(PRIMES) - 1
# A curve is its coefficient A. highctidh holds that times R.
R = 2**BITS
CLASS_NUMBER = 254652442229484275177030186010639202161620514305486423592570860975597611726191

Query = dict[str, Any]


def encode(curve: int) -> str:
    return curve.to_bytes(BITS // 8, "little").hex()


def their_curve(curve: int) -> Any:
    return ctidh.public_key.frombytes((curve * R % P).to_bytes(BITS // 8, "little"), validate=False)


def their_key(exponents: list[int]) -> Any:
    """None if the exponents are outside highctidh's bounds."""
    try:
        return ctidh.private_key.frombytes(bytes(exponent % 256 for exponent in exponents))
    except highctidh.DecodingError:
        return None


def is_valid(curve: int) -> bool:
    try:
        return bool(ctidh.validate(their_curve(curve)))
    except highctidh.InvalidPublicKey:
        return False


def act(exponents: list[int], curve: int) -> int:
    """highctidh's action, in as many pieces as its bounds need."""
    while any(exponents):
        piece = [0] * len(PRIMES)
        for i, exponent in enumerate(exponents):
            piece[i] = exponent
            while piece[i] and their_key(piece) is None:
                piece[i] -= 1 if exponent > 0 else -1
        assert any(piece), "highctidh takes no step of this key"
        result = ctidh.public_key()
        ctidh.csidh(result, their_curve(curve), their_key(piece))
        curve = int.from_bytes(bytes(result), "little") * pow(R, -1, P) % P
        exponents = [whole - part for whole, part in zip(exponents, piece, strict=True)]
    return curve


def ask(command: list[str], queries: list[Query]) -> list[Any]:
    size = {} if BITS == 512 else {"prime": BITS}
    lines = "".join(f"{json.dumps(query | size)}\n" for query in queries)
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [answer.get("result", answer) for answer in map(json.loads, output.stdout.splitlines())]


def act_by_key(key: list[int], curve: int, command: list[str]) -> int:
    """At 2048 bits highctidh never steps along eleven of the primes. Velu takes those steps, by its plan for public exponents."""
    alone = ([int(i == j) for j in range(len(key))] for i in range(len(key)))
    theirs = [0 if their_key(step) is None else exponent for exponent, step in zip(key, alone, strict=True)]
    if any(rest := [whole - part for whole, part in zip(key, theirs, strict=True)]):
        [partway] = ask(command, [{"op": "csidh-act", "curve": encode(curve), "exponents": rest}])
        curve = int.from_bytes(bytes.fromhex(partway), "little")
    return act(theirs, curve)


def class_group_cases(curve: int, draw: random.Random) -> Iterator[tuple[Query, Any]]:
    start = {"op": "csidh-act", "curve": encode(curve)}
    # Velu maps exponents into the class group and reduces, so this tests every logarithm.
    exponents = [draw.choice([-5, -3, -2, -1, 1, 2, 3, 5]) for _ in PRIMES]
    yield start | {"exponents": exponents}, encode(act(exponents, curve))

    power = draw.randint(-20, 20)
    element = str(power + CLASS_NUMBER * draw.randint(1, 1000))
    yield start | {"element": element}, encode(act([power] + [0] * (len(PRIMES) - 1), curve))


def cases(rounds: int, command: list[str]) -> Iterator[tuple[Query, Any]]:
    """Each round starts from the curve on which the last one ended."""
    draw, curve = random.Random(BITS), 0
    seeds = [draw.randbytes(32).hex() for _ in range(rounds)]
    keys = ask(command, [{"op": "csidh-key", "seed": seed} for seed in seeds])
    for seed, key in zip(seeds, keys, strict=True):
        start, result = {"curve": encode(curve)}, act_by_key(key, curve, command)
        yield start | {"op": "csidh-dh", "seed": seed}, encode(result)
        if BITS == 512:
            yield from class_group_cases(curve, draw)

        curve = result
        candidates = [curve, P - curve, curve ^ 1, draw.randrange(P)]
        verdicts = [is_valid(candidate) for candidate in candidates]
        assert verdicts == [True, True, False, False], "highctidh was misread"
        for candidate, verdict in zip(candidates, verdicts, strict=True):
            yield {"op": "csidh-validate", "curve": encode(candidate)}, verdict


def self_test_cases(command: list[str]) -> Iterator[tuple[Query, Any]]:
    """The known answers that `velu selftest` credits to highctidh, which must be its own."""
    path = Path(__file__).parents[2] / "host/lab/src/selftest/answers.jsonl"
    for case in map(json.loads, path.read_text().splitlines()):
        query = case["query"]
        if case["source"] != "highctidh":
            continue
        curve = int.from_bytes(bytes.fromhex(query["curve"]), "little")
        theirs: bool | str = is_valid(curve)
        if query["op"] != "csidh-validate":
            key = query.get("exponents") or ask(command, [query | {"op": "csidh-key"}])[0]
            theirs = encode(act(key, curve))
        assert case["result"] == theirs, f"highctidh gives {theirs} for {case['name']}"
        yield query, theirs


def main() -> None:
    rounds, command = int(sys.argv[2]), sys.argv[3:]
    on_host = [] if BITS != 512 or "--device" in command else self_test_cases(command)
    queries, expected = zip(*cases(rounds, command), *on_host, strict=True)
    for query, theirs, ours in zip(queries, expected, ask(command, list(queries)), strict=True):
        if ours != theirs:
            sys.exit(f"error: for {query}, Velu gives {ours} and highctidh {theirs}")
    print(f"velu {' '.join(command[1:])} agrees with highctidh at {BITS} bits in {len(queries)} cases")


if __name__ == "__main__":
    main()
