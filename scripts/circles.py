"""Fails if source files of a crate import each other in a circle.

Usage: circles.py ROOT.rs...

A file imports another if it names an item that the other defines, by whatever path: re-exports
and globs are followed. A `pub use` alone is no import, and neither is anything in a test. Methods
are not followed, since that takes the types.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | [bc]?r(\#*)".*?"\1 | [bc]?"(?:\\.|[^"\\])*"
    | b?'(?:\\.[^']*|[^'\\])' | '\w+ | \w+ | :: | \.\. | \S""",
    re.VERBOSE | re.DOTALL,
)
DEFINITIONS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}
NESTING = {"{": 1, "(": 1, "[": 1, "}": -1, ")": -1, "]": -1}

Segments = tuple[str, ...]
# For each file, the files that it imports, each with one name that it takes from there.
Graph = dict[Path, dict[Path, str]]


@dataclass(eq=False)
class Module:
    file: Path
    parent: "Module | None"
    children: dict[str, "Module"] = field(default_factory=dict)
    defined: set[str] = field(default_factory=set)
    imported: dict[str, list[Segments]] = field(default_factory=dict)
    globs: list[Segments] = field(default_factory=list)
    named: set[Segments] = field(default_factory=set)


def tokens_of(file: Path) -> list[str]:
    tokens = (match[0] for match in TOKEN.finditer(file.read_text(encoding="utf-8")))
    return [token for token in tokens if not token.startswith(("//", "/*"))]


def end_of(tokens: list[str], start: int, ends: str) -> int:
    """The index after the first token in `ends` that is outside any bracket opened from `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += NESTING.get(tokens[index], 0)
        if depth < 0:
            return index
        if depth == 0 and tokens[index] in ends:
            return index + 1
    return len(tokens)


def use_tree(tokens: list[str], prefix: Segments = ()) -> Iterator[tuple[str, Segments]]:
    """Each name that a `use` brings in, which is * for a glob, with its path."""
    if "{" in tokens:
        start = tokens.index("{") + 1
        prefix += tuple(tokens[: start - 1 : 2])
        while start < len(tokens) - 1:
            end = end_of(tokens, start, ",")
            yield from use_tree(tokens[start : end - (tokens[end - 1] == ",")], prefix)
            start = end
        return
    path = prefix + tuple(tokens[: -2 if "as" in tokens else None : 2])
    name = path[-1]
    if name in ("*", "self"):
        path = path[:-1]
    yield tokens[-1] if "as" in tokens else path[-1] if name == "self" else name, path


def parse(tokens: list[str], module: Module, folder: Path) -> Module:
    """Fills in a module from its tokens. Its children's files are in `folder`."""
    index, depth = 0, 0
    moved: Path | None = None
    while index < len(tokens):
        token, before, rest = tokens[index], tokens[index - 1], tokens[index + 1 : index + 7]
        end = index + 1
        depth += NESTING.get(token, 0)
        if token == "#" and "".join(rest).startswith(("[test]", "[cfg(test)", "[cfg(all(test")):
            end = end_of(tokens, index, ";}")
        elif token == "#" and rest[:2] == ["[", "path"]:
            moved = module.file.parent / rest[3].strip('"')
        elif token == "use" and rest[0] != "<":
            end = end_of(tokens, index, ";")
            for name, path in use_tree(tokens[index + 1 : end - 1]):
                if name == "*":
                    module.globs.append(path)
                    continue
                module.imported.setdefault(name, []).append(path)
                if before not in ("pub", ")"):
                    module.named.add(path)
        elif token == "mod" and rest[1] in ";{":
            name, end = rest[0], end_of(tokens, index, ";}")
            if rest[1] == "{":
                file, body = module.file, tokens[index + 3 : end - 1]
            else:
                flat = folder / f"{name}.rs"
                file = moved or (flat if flat.exists() else folder / name / "mod.rs")
                body = tokens_of(file)
            inner = file.parent if moved else folder / name
            module.children[name], moved = parse(body, Module(file, module), inner), None
        elif token in DEFINITIONS and rest and rest[0] not in DEFINITIONS:
            if depth == 0:
                module.defined.add(rest[0])
            end += rest[0].isidentifier()
        elif token.isidentifier() and before not in (".", "::") and rest[:1] != [":"]:
            while tokens[end : end + 1] == ["::"] and tokens[end + 1].isidentifier():
                end += 2
            module.named.add(tuple(tokens[index:end:2]))
        index = end
    return module


def resolve(
    module: Module, path: Segments, seen: frozenset[tuple[Module, str]] = frozenset()
) -> Iterator[tuple[Module, str | None]]:
    """The modules that define what a path names, with its name there, or None for the module."""
    if not path:
        yield module, None
        return
    name, rest = path[0], path[1:]
    if (module, name) in seen:
        return
    further = seen | {(module, name)}
    if name == "self":
        yield from resolve(module, rest, seen)
    elif name in ("super", "crate") and module.parent:
        yield from resolve(module.parent, rest if name == "super" else path, seen)
    elif name == "crate":
        yield from resolve(module, rest, seen)
    elif name in module.children and (rest or name not in module.defined | set(module.imported)):
        yield from resolve(module.children[name], rest, seen)
    elif name in module.defined and (not rest or name[0].isupper()):
        yield module, name
    elif name in module.imported:
        for source in module.imported[name]:
            yield from resolve(module, source + rest, further)
    else:
        for glob in module.globs:
            for source_module, item in resolve(module, glob, further):
                if item is None:
                    yield from resolve(source_module, path, further)


def modules(module: Module) -> Iterator[Module]:
    yield module
    for child in module.children.values():
        yield from modules(child)


def imports(root: Path) -> Graph:
    graph: Graph = {}
    for module in modules(parse(tokens_of(root), Module(root, None), root.parent)):
        for path in sorted(module.named):
            for source, name in resolve(module, path):
                if name and source.file != module.file:
                    graph.setdefault(module.file, {}).setdefault(source.file, name)
    return graph


def circles(graph: Graph) -> Iterator[str]:
    """Describes circles, and takes one import out of each, until there are none."""
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            steps = list(pairwise(reversed(error.args[1])))
        yield "\n".join(f"  {user} uses {graph[user][used]} of {used}" for user, used in steps)
        user, used = max(steps, key=lambda step: step[1].name in ("lib.rs", "main.rs", "mod.rs"))
        del graph[user][used]


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    found = [circle for root in sys.argv[1:] for circle in circles(imports(Path(root)))]
    if found:
        sys.exit("\n".join(f"error: these files import each other:\n{circle}" for circle in found))


if __name__ == "__main__":
    main()
