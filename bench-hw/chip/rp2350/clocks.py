"""The RP2350's resets, crystal, PLLs and clock generators. Each is ready as soon as it is on."""

from functools import partial

from bus import Bus, Cell, ChipError

HERTZ = 150_000_000
CRYSTAL_HERTZ = 12_000_000
CLOCKS = 0x4001_0000
RESETS = 0x4002_0000
XOSC = 0x4004_8000
TICKS = 0x4010_8000
ALL_BLOCKS = 0x1FFF_FFFF
# Each block's bit in RESETS.
BLOCKS = {"TRNG": 25, "UART0": 26, "USBCTRL": 28}
# The clock generators that are checked, of ten.
REFERENCE, SYSTEM, PERIPHERAL, USB = 4, 5, 6, 8
ENABLE = 1 << 11
UNDIVIDED = 1 << 16


class Pll:
    def __init__(self, bus: Bus, base: int) -> None:
        self.control = Cell(1)
        self.power = bus.cell(base + 4, 0x2D)
        self.feedback = bus.cell(base + 8)
        self.dividers = bus.cell(base + 12, 0x77000)
        bus.add(base, self.status, self.control.write)

    def status(self) -> int:
        is_locked = not self.power.value & 0x21
        return self.control.value & 0x13F | is_locked << 31

    def hertz(self) -> float:
        dividers = self.dividers.value
        divisor = (self.control.value & 0x3F) * (dividers >> 16 & 7) * (dividers >> 12 & 7)
        is_on = divisor and not self.power.value & 0x29
        return CRYSTAL_HERTZ * self.feedback.value / divisor if is_on else 0


class Clocks:
    def __init__(self, bus: Bus) -> None:
        self.resets = bus.cell(RESETS, ALL_BLOCKS)
        bus.add(RESETS + 8, lambda: ~self.resets.value & ALL_BLOCKS)
        crystal = bus.cell(XOSC)
        bus.add(XOSC + 4, lambda: 0x8000_1000 if crystal.value >> 12 == 0xFAB else 0)
        # The crystal's start-up delay, the system clock's rescue, and the tick generators.
        for address in (XOSC + 12, CLOCKS + 0x84, *range(TICKS, TICKS + 0x48, 4)):
            bus.cell(address)
        self.system_pll, self.usb_pll = Pll(bus, 0x4005_0000), Pll(bus, 0x4005_8000)
        self.controls = [bus.cell(CLOCKS + 12 * index) for index in range(10)]
        self.divisors = [bus.cell(CLOCKS + 12 * index + 4, UNDIVIDED) for index in range(10)]
        for index in range(10):
            bus.add(CLOCKS + 12 * index + 8, partial(self.selected, index))

    def selected(self, index: int) -> int:
        sources = {REFERENCE: 3, SYSTEM: 1}.get(index, 0)
        return 1 << (self.controls[index].value & sources)

    def follows_first_source(self, index: int, switch: int) -> bool:
        """Whether a generator is switched on, undivided, and fed by its first auxiliary source."""
        control, divisor = self.controls[index].value, self.divisors[index].value
        return control & (0xE0 | switch) == switch and divisor == UNDIVIDED

    def check(self, block: str) -> None:
        """Fails unless a block is out of reset, with the clocks that its model assumes."""
        if self.resets.value >> BLOCKS[block] & 1:
            raise ChipError(f"{block} is used while it is held in reset")
        if self.system_pll.hertz() != HERTZ or not self.follows_first_source(SYSTEM, 1):
            raise ChipError(f"{block} is used while the system clock is not the PLL's 150 MHz")
        if block == "UART0" and not self.follows_first_source(PERIPHERAL, ENABLE):
            raise ChipError("UART0 is used while its clock is not the system's")
        has_usb_clock = self.usb_pll.hertz() == 48e6 and self.follows_first_source(USB, ENABLE)
        if block == "USBCTRL" and not has_usb_clock:
            raise ChipError("USBCTRL is used while its clock is not the PLL's 48 MHz")
