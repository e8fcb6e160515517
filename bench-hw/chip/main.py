"""Boots a real board's image in an emulator, and serves its link on a pseudo-terminal."""

import argparse
import json
import signal
import sys
from pathlib import Path
from random import Random, SystemRandom

import nrf52840
import rp2350
from bus import ChipError
from image import Image
from line import Terminal
from report import profile


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/chip", description=__doc__)
    parser.add_argument("board", choices=("pico2", "nrf52840-dk"))
    parser.add_argument("--image", type=Path, metavar="ELF", help="boot this, and build nothing")
    parser.add_argument(
        "--profile", type=Path, metavar="FILE", help="on exit, write each function's cycles there"
    )
    parser.add_argument(
        "--seed", type=int, metavar="N", help="make the noise repeatable, and so no secret"
    )
    parser.add_argument("--usb", action="store_true", help="use the Pico's USB socket, not its UART")
    parser.add_argument("--firmware", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.usb and options.board != "pico2":
        parser.error("only the pico2 has a USB link of its own")
    return options


def serve(options: argparse.Namespace) -> None:
    image = Image.read(options.image or options.firmware / f"{options.board}.elf")
    noise = SystemRandom() if options.seed is None else Random(options.seed)
    terminal = Terminal()
    if options.board == "pico2":
        core = rp2350.build(image, noise, terminal, options.usb)
    else:
        core = nrf52840.build(image, noise, terminal)
    if options.profile:
        # A path that cannot be written should fail now, and not after the run.
        options.profile.write_text("")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: core.stop())
    event = {"event": "listening", "address": terminal.path}
    print(json.dumps(event, separators=(",", ":")), flush=True)
    core.run()
    if options.profile:
        options.profile.write_text(profile(core))


if __name__ == "__main__":
    try:
        serve(arguments())
    except (ChipError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
