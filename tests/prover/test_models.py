"""Each model of an instruction against the real one: alone, and in every whole routine.

The model runs twice: on constants, and on variables whose values it does not see. So the rules
that simplify its equations are held to the processor too.
"""

import random
import re
import tempfile
import unittest
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import inputs
from real import PROCESSORS, State
from witness import Witnessed

from prover import catalogue
from prover.contracts import FIELDS
from prover.failure import Unproved
from prover.forms import Form
from prover.listing import Listing
from prover.machine import CALLER
from prover.memory import Place, Pointer, Region
from prover.words import Word

# Registers for the operands of x86-64's templates.
TEMPLATE = {f"{name}{i}": f"r{first + i}" for name, first in [("r", 8), ("b", 12)] for i in range(4)}
TEMPLATE |= {"t0": "rax", "t1": "rbx", "t2": "rcx", "t3": "rbp", "a": "rsi"}
TEMPLATE |= {name: f"r{8 + i}" for i, name in enumerate(["f", "g", "zeta", "zero", "addend", "sum", "swap"])}
REGISTER = re.compile(r"\b(?:r[a-z]{2}|e[a-z]{2}|lr|ra|(?:ymm|[rxast])[0-9]+d?)\b")
# These are tested in the whole routines only, since they need a stack, constants or somewhere to go.
NOT_ALONE = re.compile(r"\b(r?sp|rip|[89]f|push|pop|ret|call|tail|jmp|bx|bl|b(?!\.ne))\b|^\.")
BRANCH = re.compile(r"\b[0-9]+[bf]$")


@dataclass
class Piece:
    text: str
    states: list[State]
    is_function: bool = False
    # Registers that steer the code, and so are never variables.
    public: set[str] = field(default_factory=set)
    # For a pointer or a register: the greatest value of each word.
    limits: dict[str, list[int]] = field(default_factory=dict)
    parts: dict[str, str] = field(default_factory=dict)


def source(key):
    def register(match):
        name = TEMPLATE[match[1]]
        return name if not match[2] else f"{name}d" if name[1].isdigit() else f"e{name[1:]}"

    text = catalogue.committed()[key].read_text().replace("{{", "{").replace("}}", "}")
    return re.sub(r"\{(\w+)(:e)?\}", register, text) if key[1] == "x86_64" else text


def keys(processor):
    return [key for key in catalogue.committed() if key[1] in processor.folders and key[0] not in catalogue.NOT_COVERED]


def any_state(processor, draw):
    registers = {name: inputs.word(draw, processor.model.BITS) for name in [*processor.slots, *processor.vectors]}
    return State(registers, {name: draw.getrandbits(1) for name in processor.flag_bits}, {})


def instructions(processor):
    """Up to three of each shape, which is its operands' kinds and which of them are the same."""
    lines = {statement.line.text for key in keys(processor) for statement in Listing("", source(key)).statements}
    seen, shapes = set(), Counter()
    for text in sorted(lines):
        names = list(dict.fromkeys(REGISTER.findall(text)))
        pattern = REGISTER.sub(lambda match, names=names: f"R{'abcdefghijklmnop'[names.index(match[0])]}", text)
        shape = re.sub(r"\b0x[0-9a-f]{5,}|(?<=\+ )[0-9]+|[0-9]+(?=[\](])", "N", pattern)
        if not NOT_ALONE.search(text) and pattern not in seen and shapes[shape] < 3:
            seen.add(pattern)
            shapes[shape] += 1
            yield text


def alone(processor, text, draw, count=48):
    states = [any_state(processor, draw) for _ in range(count)]
    if BRANCH.search(text):
        return Piece(f"{BRANCH.sub('2f', text)}\n{processor.marker}\n2:", states)
    base = re.search(r"(?:\[|\(|^v?(?:ld|st)m\S* )(\w+)", text)
    if base and not text.startswith("lea"):
        size = 4 if "dword" in text else processor.bytes
        cells = (sum(map(int, re.findall(r"\b[0-9]+\b", text))) + 64) // size
        for state in states:
            state.memory[base[1]] = size, [inputs.word(draw, 8 * size) for _ in range(cells)]
    return Piece(text, states)


def whole(processor, key, draw):
    field_name, folder, name = key
    bits, text, arguments = processor.model.BITS, source(key), processor.model.ARGUMENTS
    piece = Piece(
        text, [any_state(processor, draw) for _ in range(2 if len(text) > 9000 else 8)], "ret" in text.split()
    )
    piece.is_function |= folder != "x86_64"
    piece.parts = {part: source((field_name, folder, part)) for part in re.findall(r"\{(product|reduce)\}", text)}
    contract = FIELDS[field_name](folder).get(name) if field_name in FIELDS else None
    if contract and not contract.by_pointer and folder == "aarch64":
        arguments = ["x8", *arguments]
    most, length = (contract.most, contract.bits) if contract else (2**512 - 1, 512)
    limits = [min(2**bits - 1, most >> shift) for shift in range(0, length, bits)] * (
        max(contract.counts) if contract else 1
    )

    def words():
        return [inputs.word(draw, bits, limit) for limit in limits]

    for state in piece.states:
        if name == "ladder":
            piece.text = text.replace("mov ecx, 255", "mov ecx, 2")
            state.memory = {"rdi": (8, [draw.getrandbits(25) for _ in range(320)]), "rsi": (4, [4, 0])}
        elif name == "division_steps":
            state.registers[TEMPLATE["zero"]] = 0
        elif name.endswith("_if"):
            state.memory = {register: (4, words()) for register in ("r0", "r1")}
            state.registers["r2"], piece.public = draw.choice([0, 2**32 - 1]), {"r2"}
        elif piece.is_function:
            pointers = arguments[: contract.operands + (not contract.in_place)]
            state.memory = {register: (bits // 8, words() * 2) for register in pointers}
            piece.limits = dict.fromkeys(pointers, limits * 2)
            if name == "dot":
                state.registers[arguments[3]], piece.public = draw.choice([2, 3]), {arguments[3]}
        else:
            for operand in "rb":
                for i, value in enumerate(words()):
                    state.registers[TEMPLATE[f"{operand}{i}"]], piece.limits[TEMPLATE[f"{operand}{i}"]] = (
                        value,
                        [limits[i]],
                    )
            state.memory, piece.limits["rsi"] = {"rsi": (8, words())}, limits
    return piece


def model(processor, piece, state, symbolic):
    """What the model knows after the piece, in the form of a real state. The rest is None."""
    theory, listing, ones = Witnessed(), Listing("piece", piece.text), 2**processor.model.BITS - 1
    parts = {name: Listing(name, text) for name, text in piece.parts.items()}
    machine = processor.model(theory, listing, parts.__getitem__)

    def given(value, most, hidden=True):
        return Word(theory.given_variable(value, most) if symbolic and hidden else Form(value), False)

    registers = {
        n: given(v, piece.limits.get(n, [ones])[0], n not in piece.public)
        for n, v in state.registers.items()
        if n not in state.memory
    }
    addresses, regions = state.addresses()[0], {}
    for name, (size, cells) in state.memory.items():
        regions[name] = Region(name, range(size * len(cells)), size, 32)
        limits = piece.limits.get(name, [ones] * len(cells))
        regions[name].cells = {size * i: given(cell, limits[i], size == machine.bytes) for i, cell in enumerate(cells)}
        registers[name] = Pointer(regions[name])
    for name, bit in state.flags.items():
        special = {"zero": 1 - bit, "sign": bit << processor.model.BITS - 1}
        machine.flags[name] = given(special.get(name, bit), ones if name in special else 1)
    if piece.is_function:
        machine.enter(registers)
    else:
        machine.registers = registers
    machine.run(CALLER if piece.is_function else Place(listing, len(listing.statements)))

    def number(value):
        if isinstance(value, Pointer) and value.region.name in addresses:
            return addresses[value.region.name] + value.offset
        return theory.evaluate(value.form) if isinstance(value, Word) else None

    flags = {name: number(machine.flags.get(name)) for name in state.flags}
    for name, bit in ("zero", lambda word: int(word == 0)), ("sign", lambda word: word >> processor.model.BITS - 1):
        if flags.get(name) is not None:
            flags[name] = bit(flags[name])
    memory = {name: (memory.cell_bytes, list(map(number, memory.cells.values()))) for name, memory in regions.items()}
    return State({name: number(machine.registers[name]) for name in state.registers}, flags, memory)


def differences(modelled, real):
    pairs = [(modelled.registers, real.registers), (modelled.flags, real.flags), (modelled.memory, real.memory)]
    return [
        name for ours, theirs in pairs for name, value in ours.items() if value is not None and value != theirs[name]
    ]


def really(processor, pieces):
    calls, appendix = [], []
    for i, piece in enumerate(pieces):
        calls.append((f"{processor.call} routine{i}" if piece.is_function else piece.text, piece.states))
        for name, text in {"routine": piece.text, **piece.parts}.items() if piece.is_function else ():
            appendix += [".p2align 2", f"{name}{i}:", re.sub(r"\{(product|reduce)\}", rf"\g<1>{i}", text)]
    with tempfile.TemporaryDirectory() as folder:
        return processor.run(calls, "\n".join(appendix), Path(folder))


class Models(unittest.TestCase):
    def test_each_instruction(self):
        for processor in PROCESSORS:
            draw = random.Random(20)
            pieces = [alone(processor, text, draw) for text in instructions(processor)]
            as_variables = 0
            for piece, results in zip(pieces, really(processor, pieces), strict=True):
                for state, real in zip(piece.states, results, strict=True):
                    modelled = model(processor, piece, state, symbolic=False)
                    self.assertNotIn(None, modelled.registers.values(), piece.text)
                    self.assertEqual(differences(modelled, real), [], (piece.text, state))
                    try:
                        modelled = model(processor, piece, state, symbolic=True)
                    except Unproved:
                        # Branches, and logic on two arbitrary words, are refused.
                        continue
                    as_variables += 1
                    self.assertEqual(differences(modelled, real), [], (piece.text, state))
            self.assertGreater(as_variables, 0.7 * sum(len(piece.states) for piece in pieces))
            print(f"{processor.target}: {len(pieces)} instructions agree, on {len(pieces[0].states)} states each")

    def test_each_routine(self):
        for processor in PROCESSORS:
            draw = random.Random(20)
            chosen = [key for key in keys(processor) if key[0] != "p512" or key[2] not in catalogue.PARTS]
            pieces = [whole(processor, key, draw) for key in chosen]
            for key, piece, results in zip(chosen, pieces, really(processor, pieces), strict=True):
                for i, (state, real) in enumerate(zip(piece.states, results, strict=True)):
                    modelled = model(processor, piece, state, symbolic=i % 2 == 1)
                    self.assertEqual(differences(modelled, real), [], (key, i))
            print(f"{processor.target}: {len(pieces)} routines agree")

    def test_a_wrong_model_is_noticed(self):
        pairs = (
            ("adc rax, rbx", "add rax, rbx"),
            ("adcs x0, x1, x2", "adc x0, x1, x2"),
            ("umaal r0, r1, r2, r3", "umlal r0, r1, r2, r3"),
        )
        for processor, (right, wrong) in zip(PROCESSORS, [*pairs, ("sltu a0, a1, a2", "sltu a0, a2, a1")], strict=True):
            piece = alone(processor, right, random.Random(20))
            [results] = really(processor, [piece])
            piece.text = wrong
            found = [
                differences(model(processor, piece, state, False), real)
                for state, real in zip(piece.states, results, strict=True)
            ]
            self.assertTrue(any(found), wrong)
