"""A bare core under the cycle model, on which functions can be called."""

import subprocess
import tempfile
from pathlib import Path

import unicorn
from image import Image
from timing import Timing
from unicorn import arm_const as arm

RAM, RETURN = 0x2000_0000, 0x2000_F000
PICO_FLASH, NRF_RAM_ALIAS = 0x1000_0000, 0x80_0000


def assemble(functions: list[str], origin: int, spacing: int) -> Image:
    source = "".join(f".org {index * spacing}\n{function}\n" for index, function in enumerate(functions))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "image")
        command = "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -nostdlib -xassembler-with-cpp - -Wl,-e,0,-N"
        subprocess.run(
            [*command.split(), f"-Wl,-Ttext={origin:#x}", "-o", path],
            input=".syntax unified\n.thumb\n" + source,
            text=True,
            check=True,
        )
        return Image.read(path)


class Machine:
    def __init__(self, board: str, image: Image) -> None:
        self.uc = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
        self.uc.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M4)
        for start in (0, NRF_RAM_ALIAS, PICO_FLASH, RAM):
            self.uc.mem_map(start, 1 << 20)
        for address, data in image.segments.items():
            self.uc.mem_write(address, data)
        self.timing = Timing(self.uc, board)
        self.timing.set_flash_cache(True)

    def call(self, address: int, *arguments: int) -> int:
        """A function's cycles."""
        for number, value in enumerate(arguments):
            self.uc.reg_write(arm.UC_ARM_REG_R0 + number, value)
        self.uc.reg_write(arm.UC_ARM_REG_SP, RETURN)
        self.uc.reg_write(arm.UC_ARM_REG_LR, RETURN | 1)
        start = self.timing.cycles
        self.uc.emu_start(address | 1, RETURN)
        return self.timing.cycles - start
