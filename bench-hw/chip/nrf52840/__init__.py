"""The nRF52840 of Nordic's DK."""

from random import Random

from bus import ignore
from core import RAM, Core, Layout
from image import Image
from line import Terminal, Wire
from unicorn.arm_const import UC_CPU_ARM_CORTEX_M4

from .events import Counter, Ppi
from .rng import Rng
from .uarte import Uarte

CLOCK = 0x4000_0000
ICACHECNF = 0x4001_E540
UICR = 0x1000_1000
P0 = 0x5000_0000
LAYOUT = Layout(
    board="nrf52840-dk",
    cpu=UC_CPU_ARM_CORTEX_M4,
    hertz=64_000_000,
    flash=range(0x10_0000),
    ram_size=256 * 1024,
    ram_views=(RAM, 0x0080_0000),
    registers=(range(UICR, UICR + 0x1000), range(CLOCK, 0x4004_0000), range(P0, P0 + 0x1000)),
)


def build(image: Image, noise: Random, terminal: Terminal) -> Core:
    core = Core(LAYOUT, image)
    bus = core.bus
    # The crystal has started as soon as it is asked to.
    bus.add(CLOCK, write=bus.cell(CLOCK + 0x100).write)
    # APPROTECT in the UICR, as `velu flash --unlock` leaves it, and the firmware's half of it.
    bus.add(UICR + 0x208, read=lambda: 0x5A)
    bus.add(CLOCK + 0x558, write=ignore)
    core.timing.set_flash_cache(False)
    bus.add(ICACHECNF, write=lambda value: core.timing.set_flash_cache(bool(value & 1)))
    # OUTSET and OUTCLR, and each pin's configuration.
    bus.add(P0 + 0x508, write=ignore)
    bus.add(P0 + 0x50C, write=ignore)
    for pin in range(32):
        bus.cell(P0 + 0x700 + 4 * pin, 2)
    Rng(bus, core.clock, noise)
    Counter(bus)
    core.devices.append(Uarte(core, Wire(core.clock, terminal), Ppi(bus)))
    core.terminals.append(terminal)
    return core
