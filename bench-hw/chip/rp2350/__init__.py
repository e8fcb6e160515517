"""The RP2350 of a Pico 2, from the point where its boot ROM enters the image."""

from random import Random

from bus import ignore
from core import RAM, Core, Layout
from image import Image
from line import Terminal, Wire
from unicorn.arm_const import UC_CPU_ARM_CORTEX_M33

from .clocks import HERTZ, Clocks
from .trng import Trng
from .uart import Uart
from .usb import REGISTERS, Controller
from .usb_host import host

SIO = 0xD000_0000
IO_BANK = 0x4002_8000
PADS = 0x4003_8000
OTP, RAW_OTP = 0x4013_0000, 0x4013_4000
PINS = 48
LAYOUT = Layout(
    board="pico2",
    cpu=UC_CPU_ARM_CORTEX_M33,
    hertz=HERTZ,
    flash=range(0x1000_0000, 0x1040_0000),
    ram_size=520 * 1024,
    ram_views=(RAM,),
    registers=(
        range(0x4000_0000, 0x4020_0000),
        range(REGISTERS, REGISTERS + 0x4000),
        range(SIO, SIO + 0x1000),
    ),
)


def build(image: Image, noise: Random, terminal: Terminal, over_usb: bool = False) -> Core:
    core = Core(LAYOUT, image)
    bus = core.bus
    clocks = Clocks(bus)
    functions = [bus.cell(IO_BANK + 8 * pin + 4, 0x1F) for pin in range(PINS)]
    pads = [bus.cell(PADS + 4 * pin + 4, 0x116) for pin in range(PINS)]
    # The pins' outputs and their enables, and the spinlocks.
    for offset in (*range(0x10, 0x50, 4), *range(0x100, 0x180, 4)):
        bus.add(SIO + offset, write=ignore)
    Trng(bus, core.clock, clocks, noise)
    # The chip's ID is zero.
    for address in (OTP, OTP + 4, *range(RAW_OTP, RAW_OTP + 16, 4)):
        bus.add(address, lambda: 0)
    usb = Controller(core, clocks)
    if over_usb:
        usb.host = host(usb, terminal)
    wire = Wire(core.clock, Terminal() if over_usb else terminal)
    core.devices += [Uart(bus, wire, clocks, functions, pads), usb]
    core.terminals.append(terminal)
    add_atomic_aliases(core)
    return core


def add_atomic_aliases(core: Core) -> None:
    """Each peripheral's register has three more addresses, which flip, set and clear bits."""
    bus = core.bus

    def add(address: int) -> None:
        read, write = bus.readers[address], bus.writers[address]
        bus.add(address + 0x1000, write=lambda bits: write(read() ^ bits))
        bus.add(address + 0x2000, write=lambda bits: write(read() | bits))
        bus.add(address + 0x3000, write=lambda bits: write(read() & ~bits))

    for address in bus.readers.keys() & bus.writers.keys():
        if address < SIO:
            add(address)
