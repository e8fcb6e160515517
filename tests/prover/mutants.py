"""Small changes to a listing, of the kinds that a generator gets wrong."""

import re

CARRIES = {"adc": "add", "adcs": "adds", "adcs.w": "adds.w", "adcx": "add", "adox": "add", "sbb": "sub", "sbcs": "subs"}
CARRIES |= {"sbcs.w": "subs.w", "umaal": "umlal", "sltu": "mulhu", "vpaddq": "vpaddd"}
REGISTER = re.compile(r"\b(?:r[abcd]x|r[sd]i|rbp|lr|(?:ymm|[rxast])[0-9]+)\b|\{[rbt][0-3]\}")
NUMBER = re.compile(r"(?<![\w{])(0x[0-9a-f]+|[0-9]+)\b(?!:)")


def mutant(text, draw):
    """The kind of change, the number of its line, and the new text."""
    lines = text.split("\n")
    code = [i for i, line in enumerate(lines) if line.startswith(" ") and "//" not in line]
    while True:
        at, kind = draw.choice(code), draw.choice(["carry", "register", "number", "deletion"])
        line = changed = lines[at]
        if kind == "carry":
            mnemonic = line.split()[0]
            changed = line.replace(mnemonic, CARRIES.get(mnemonic, mnemonic), 1)
        elif kind == "deletion":
            changed = ""
        elif matches := list((REGISTER if kind == "register" else NUMBER).finditer(line)):
            match = draw.choice(matches)
            if kind == "register":
                new = draw.choice(REGISTER.findall("\n".join(lines[max(2, at - 8) : at + 8])))
            else:
                value = int(match[0], 0)
                new = hex(value ^ 1 << draw.randrange(max(4, value.bit_length())))
            changed = line[: match.start()] + new + line[match.end() :]
        if changed != line:
            return kind, at + 1, "\n".join([*lines[:at], changed, *lines[at + 1 :]])
