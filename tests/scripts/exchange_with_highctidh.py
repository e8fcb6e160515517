"""A live key exchange between `velu dh` and PyPI's highctidh, which each side computes.

Usage: exchange_with_highctidh.py BITS VELU [DERIVE-OPTION...]
"""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

BITS, VELU, *OPTIONS = sys.argv[1:]
SCHEME = "csidh" if BITS == "512" else f"csidh-{BITS}"
ctidh = import_module("highctidh").ctidh(int(BITS))
FORMAT = ["--format", "highctidh"]


def dh(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([VELU, "dh", *arguments], capture_output=True, text=True, check=False)


def output(*arguments: str | Path) -> bytes:
    run = dh(*arguments)
    assert run.returncode == 0, run.stderr
    return bytes.fromhex(run.stdout)


def exchange(folder: Path) -> None:
    key, peer, secret = folder / "key", folder / "peer", folder / "secret"
    dh("keygen", "--scheme", SCHEME, "--out", key).check_returncode()
    # This validates our key.
    ours = ctidh.public_key.frombytes(output("public", key, *FORMAT))
    their_secret = ctidh.generate_secret_key()
    theirs = bytes(ctidh.derive_public_key(their_secret))
    shared = ctidh.public_key()
    ctidh.csidh(shared, ours, their_secret)

    derive: list[str | Path] = ["derive", "--key", key, "--peer", peer, *OPTIONS]
    for written in [theirs, f"{theirs.hex().upper()}\r\n".encode()]:
        peer.write_bytes(written)
        assert output(*derive, *FORMAT) == bytes(shared), "the two sides have different secrets"
        mistaken = dh(*derive)
        assert mistaken.returncode == 2 and "highctidh" in mistaken.stderr, mistaken
    output(*derive, *FORMAT, "--out", secret)
    assert secret.read_bytes() == bytes(shared), "the file has another secret"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        exchange(Path(folder))
    print(f"velu dh and highctidh share a secret at {BITS} bits", *OPTIONS)


if __name__ == "__main__":
    main()
