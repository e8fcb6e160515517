"""Holds `velu eval` to PyPI's highctidh, an independent CSIDH-512.

Usage: against_highctidh.py ROUNDS VELU eval [OPTION...]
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

highctidh = import_module("highctidh")
ctidh = highctidh.ctidh(512)

PRIMES = [n for n in range(3, 374) if all(n % d for d in range(2, n))] + [587]
P = 4 * math.prod(PRIMES) - 1
# A curve is its coefficient A. highctidh holds that times 2^512.
R = 2**512
CLASS_NUMBER = 254652442229484275177030186010639202161620514305486423592570860975597611726191

Query = dict[str, Any]


def encode(curve: int) -> str:
    return curve.to_bytes(64, "little").hex()


def their_curve(curve: int) -> Any:
    return ctidh.public_key.frombytes((curve * R % P).to_bytes(64, "little"), validate=False)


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
    lines = "".join(f"{json.dumps(query)}\n" for query in queries)
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [answer.get("result", answer) for answer in map(json.loads, output.stdout.splitlines())]


def cases(rounds: int, command: list[str]) -> Iterator[tuple[Query, Any]]:
    """Each round starts from the curve on which the last one ended."""
    draw, curve = random.Random(512), 0
    seeds = [draw.randbytes(32).hex() for _ in range(rounds)]
    keys = ask(command, [{"op": "csidh-key", "seed": seed} for seed in seeds])
    for seed, key in zip(seeds, keys, strict=True):
        start = {"curve": encode(curve)}
        yield start | {"op": "csidh-dh", "seed": seed}, encode(act(key, curve))

        # Velu maps exponents into the class group and reduces, so this tests every logarithm.
        exponents = [draw.choice([-5, -3, -2, -1, 1, 2, 3, 5]) for _ in PRIMES]
        result = act(exponents, curve)
        yield start | {"op": "csidh-act", "exponents": exponents}, encode(result)

        power = draw.randint(-20, 20)
        element = str(power + CLASS_NUMBER * draw.randint(1, 1000))
        expected = act([power] + [0] * (len(PRIMES) - 1), curve)
        yield start | {"op": "csidh-act", "element": element}, encode(expected)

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
    rounds, command = int(sys.argv[1]), sys.argv[2:]
    on_host = [] if "--device" in command else self_test_cases(command)
    queries, expected = zip(*cases(rounds, command), *on_host, strict=True)
    for query, theirs, ours in zip(queries, expected, ask(command, list(queries)), strict=True):
        if ours != theirs:
            sys.exit(f"error: for {query}, Velu gives {ours} and highctidh {theirs}")
    print(f"velu {' '.join(command[1:])} agrees with highctidh in {len(queries)} cases")


if __name__ == "__main__":
    main()
