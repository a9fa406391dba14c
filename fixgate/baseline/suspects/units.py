"""A file as the functions and declarations that can be blamed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from fixgate.core.text import lines
from fixgate.toolchains.parsing import parse
from fixgate.toolchains.syntax import tree
from fixgate.toolchains.syntax.tree import identifiers
from fixgate.workspace.hunks import hunks
from fixgate.workspace.tree import Workspace

_NO_BLAME = re.compile(r"comment|pass_|import_|future_import|package_clause|hash_bang|interface_|type_")
_DEFINITIONS = (*tree.FUNCTIONS, *tree.CLASSES)


@dataclass(frozen=True, eq=False)
class Unit:
    path: str
    symbol: str
    start: int
    end: int
    is_function: bool
    text: str

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.symbol.rpartition(".")[0]


@lru_cache(maxsize=4096)
def _split(name: str) -> tuple[str, ...]:
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return tuple(re.sub(r"(?<=\w{3})(ing|e[dsr]?|s)$", "", word.lower()) for word in found if len(word) > 1)


def words(text: str) -> set[str]:
    """The stems of the words that the identifiers are made of."""
    return {word for name in identifiers(text) for word in _split(name)}


def units(path: str, content: str) -> list[Unit]:
    code = parse(path, content)
    found = list(_within(path, code.root)) if code else []
    return found or [Unit(path, "", 1, len(lines(content)) or 1, False, content[:50_000])] * bool(content.strip())


def changed_units(candidate: Workspace) -> list[Unit]:
    """As they are with the changes."""
    changes = hunks(candidate)
    return [
        unit
        for path in sorted(candidate.changes)
        for unit in units(path, candidate.content(path))
        if any(hunk.path == path and hunk.span[0] <= unit.end and unit.start <= hunk.span[1] for hunk in changes)
    ]


def _within(path: str, block: Node | None) -> Iterator[Unit]:
    for statement in tree.statements(block) if block and block.type in tree.BLOCKS else tree.parts(block):
        if _NO_BLAME.match(statement.type):
            continue
        inner = [statement] if statement.type in _DEFINITIONS else tree.walk(statement, _DEFINITIONS)
        defined = [node for node in inner if node.type in _DEFINITIONS and tree.name_of(node)]
        for node in defined:
            if node.type in tree.CLASSES:
                yield from _within(path, tree.field(node, "body"))
            else:
                yield _unit(path, tree.symbol(node), statement if len(defined) == 1 else node, True)
        if not defined:
            bound = [node for node in tree.walk(statement, tree.FUNCTIONS) if node.type in tree.BINDINGS]
            names = [tree.text(name) for node in bound[:1] for name, _ in tree.sides(node)][:1]
            yield _unit(path, ".".join(filter(None, [tree.symbol(statement), *names]))[:100], statement, False)


def _unit(path: str, symbol: str, node: Node, is_function: bool) -> Unit:
    return Unit(path, symbol, tree.line(node), tree.last_line(node), is_function, tree.text(node)[:50_000])
