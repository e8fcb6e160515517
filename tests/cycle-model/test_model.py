"""The cycle model against a published count, and against small programs whose cycles its sources give.

P256 names an image of Emil Lenngren's P256-Cortex-M4, which scripts/checks/69-cycle-model builds.
"""

import os
import unittest
from pathlib import Path

from image import Image
from machine import NRF_RAM_ALIAS, PICO_FLASH, RAM, Machine, assemble
from unicorn import arm_const as arm


def costs(board, programs, origin):
    """What each program adds to an empty function's cycles, on its first and second call."""
    machine = Machine(board, assemble([f"{program}\nbx lr" for program in ["", *programs]], origin, 1 << 8))

    def call(index):
        return machine.call(origin + (index << 8), *[RAM + 0x8000] * 4)

    call(0)
    empty = call(0)
    return [(call(index) - empty, call(index) - empty) for index in range(1, len(programs) + 1)]


# The cycles of each on a Cortex-M4 and on a Cortex-M33.
PIPELINES = {
    "adds r0, r1; eor.w r0, r0, r2; bfi r0, r1, #3, #4": (3, 3),
    "umaal r0, r1, r2, r3; umaal r4, r1, r2, r3; str r4, [r3]": (3, 3),
    "umull r0, r1, r2, r3; adds r1, r2": (2, 3),
    "mul r0, r1, r2; umaal r4, r5, r0, r1": (2, 3),
    "muls r0, r1, r0; adds r0, r1": (2, 3),
    "smlad r0, r1, r2, r0; smlad r0, r1, r3, r0": (2, 2),
    "eor r0, r1, r2, ror #3; eors r0, r1": (2, 3),
    "eor r0, r1, r2, ror #3; eors r3, r1": (2, 2),
    "ldr r0, [r1]; adds r0, r1": (3, 3),
    "ldr r0, [r1]; umaal r0, r4, r2, r3": (3, 2),
    "movs r4, #0; ldr r0, [r1]; ldr.w r8, [r1, #4]; ldrb r2, [r1, r4]; adds r3, r3": (6, 5),
    "ldr r0, [pc, #0]; ldr r2, [r1]": (4, 2),
    "ldr r0, [r1], #4; ldr r2, [r1], #4": (4, 2),
    "adds r1, #4; ldr r0, [r1]": (4, 2),
    "ldrd r0, r1, [r2]; strd r4, r5, [r2]": (6, 4),
    "push {r4-r11}; ldm r0, {r4-r6}; pop {r4-r11}": (22, 19),
    "vldm r0, {s0-s7}; vmov r1, r2, s0, s1; vmov r3, s2; adds r3, r3": (13, 13),
    "movs r0, #3; 1: subs r0, #1; bne 1b": (9, 9),
    "b 1f; nop; nop; 1: mov.w r0, #0": (4, 4),
}


class Model(unittest.TestCase):
    def test_the_pipelines(self):
        m4 = costs("nrf52840-dk", list(PIPELINES), NRF_RAM_ALIAS)
        m33 = costs("pico2", list(PIPELINES), RAM)
        found = {program: (a[1], b[1]) for program, a, b in zip(PIPELINES, m4, m33)}
        self.maxDiff = None
        self.assertEqual(found, PIPELINES)

    def test_the_flash(self):
        # Three lines of code with the return, and then two of which one is read as data.
        programs = [".rept 8; adds r0, r0; .endr", "ldr r0, 1f; bx lr; .p2align 6; 1: .word 0"]
        self.assertEqual(costs("pico2", programs, PICO_FLASH), [(8 + 112 + 2 * 52, 8), (1 + 2 * 112, 1)])
        # After a long loop, the next line is a new transfer.
        late = ["push {r0-r11}; pop {r0-r11}; movs r0, #40; 2: subs r0, #1; bne 2b; nop; nop"]
        [(first, second)] = costs("pico2", late, PICO_FLASH)
        self.assertEqual(first - second, 112 + 52 + 112)
        self.assertEqual(costs("nrf52840-dk", programs, 0x1000), [(8 + 3 * 3, 8), (2 + 3 + 2, 2 + 2)])

    def test_the_nrf52840_against_p256_on_real_silicon(self):
        image = Image.read(Path(os.environ["P256"]))
        machine = Machine("nrf52840-dk", image)
        key, x, y, shared, encoded = range(RAM, RAM + 5 * 64, 64)
        machine.uc.mem_write(key, bytes(range(1, 33)))
        # The counts are from that library's README.
        for name, arguments, published in [
            ("keygen", (x, y, key), 327_000),
            ("ecdh_calc_shared_secret", (shared, key, x, y), 906_000),
            ("point_to_octet_string_compressed", (encoded, x, y), None),
            ("octet_string_to_point", (x, y, encoded, 33), 48_000),
        ]:
            cycles = machine.call(image.address_of(f"p256_{name}"), *arguments)
            if published:
                print(f"p256_{name}: {cycles} modelled cycles, {cycles / published:.3f} of the published")
                self.assertEqual(machine.uc.reg_read(arm.UC_ARM_REG_R0), 1, f"{name} failed")
                self.assertAlmostEqual(cycles / published, 1, delta=0.06)
