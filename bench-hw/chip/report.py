"""The profile: modelled cycles and instructions, by function."""

import shutil
import subprocess
from collections import Counter

from core import Core

# A function with this in its name only spins.
WAITING = "wait_for_"


def demangle(names: list[str]) -> list[str]:
    if not shutil.which("c++filt"):
        return names
    lines = "".join(f"{name}\n" for name in names)
    return subprocess.check_output(["c++filt", "--no-verbose"], input=lines, text=True).splitlines()


def profile(core: Core) -> str:
    cycles: Counter[str] = Counter()
    instructions: Counter[str] = Counter()
    waits = Counter(core.clock.waits)
    for address, (block_cycles, block_instructions) in core.timing.profile().items():
        name = core.image.function_at(address)
        if WAITING in name:
            waits["noise" if "noise" in name else "the link"] += block_cycles
        else:
            cycles[name] += block_cycles
            instructions[name] += block_instructions
    total = cycles.total()
    names = [name for name, _ in cycles.most_common()]
    lines = [
        "# Estimates from a model, since the image started. Waiting is in no row.",
        *(f"# Waiting for {cause}: {count} cycles" for cause, count in sorted(waits.items())),
        f"{'cycles':>12} {'share':>7} {'instructions':>12}  function",
        f"{total:12} {1:7.2%} {instructions.total():12}  (all)",
        *(
            f"{cycles[name]:12} {cycles[name] / total:7.2%} {instructions[name]:12}  {shown}"
            for name, shown in zip(names, demangle(names), strict=True)
        ),
    ]
    return "".join(f"{line}\n" for line in lines)
