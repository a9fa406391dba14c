"""Reading a definition, or the code that uses it, by its name."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fixgate.baseline.suspects.units import units
from fixgate.core.errors import Refused
from fixgate.core.text import lines, some
from fixgate.toolchains.parsing import language_of, parse
from fixgate.toolchains.syntax import tree
from fixgate.tools.base import RESULT_CHARS, Tool, Turn
from fixgate.tools.excerpts import code_excerpt
from fixgate.workspace.scope import is_protected
from fixgate.workspace.tree import Workspace

MAX_FILES, MAX_LINES, WHOLE_CALLER_LINES, AROUND = 60, 120, 25, 4
_TYPES = ("type_spec", "interface_declaration", "type_alias_declaration", "enum_declaration")
_RENAMING_IMPORTS = ("aliased_import", "import_specifier")
Place = tuple[str, str, range]
"""A file, the symbol there, and the lines to show."""


class ReadSymbol(Tool):
    """Read the definition of a name, or with `callers` its uses."""

    name = "read_symbol"
    example = {"symbol": "Cart.total"}
    symbol: str
    callers: bool = False

    def run(self, turn: Turn) -> str:
        workspace, wanted = turn.workspace, self.symbol.strip().removesuffix("()")
        if not re.fullmatch(r"[\w$]+(\.[\w$]+)*", wanted):
            raise Refused("`symbol` is one name, such as `total` or `Cart.total`; use search for a pattern.")
        use = _word(name := wanted.rpartition(".")[2])
        paths = [path for path in workspace.paths if language_of(path) and use.search(workspace.content(path))]
        paths = sorted(paths, key=lambda path: is_protected(turn.task.scope, path))[:MAX_FILES]
        if self.callers:
            found = [place for path in paths for place in _uses(workspace, path, name)]
        else:
            found = [place for path in paths for place in _definitions(workspace, path, name)]
            found = [place for place in found if f".{place[1]}".endswith(f".{wanted}")] or found
        return _shown(workspace, found) or f"No {'use' if self.callers else 'definition'} of {wanted}; try search."


def _definitions(workspace: Workspace, path: str, name: str) -> Iterator[Place]:
    code = parse(path, content := workspace.content(path))
    for node in tree.walk(root := code.root if code else None):
        if node.type in (*tree.FUNCTIONS, *tree.CLASSES, *_TYPES) and node.is_named and tree.name_of(node) == name:
            yield path, tree.symbol(node) or name, range(tree.line(tree.decorated(node)), tree.last_line(node) + 1)
    bound = [tree.line(node) for node in tree.walk(root, tree.FUNCTIONS) if _binds(node, name)]
    for unit in units(path, content):
        span = range(unit.start, unit.end + 1)
        if not unit.is_function and (unit.name == name or any(line in span for line in bound)):
            yield path, f"{unit.owner}.{name}".removeprefix("."), span


def _binds(node: Node, name: str) -> bool:
    """Also as one of several, or with no value of its own, as in Go's lists of constants."""
    if node.type not in tree.BINDINGS:
        return False
    sides = node.children_by_field_name("name") or node.children_by_field_name("left")
    several = [part for side in sides if side.type.endswith(("_list", "_pattern")) for part in tree.parts(side)]
    return name in map(tree.text, [*sides, *several])


def _word(*names: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$])({'|'.join(map(re.escape, names))})(?![\w$])")


def _uses(workspace: Workspace, path: str, name: str) -> Iterator[Place]:
    rows = lines(content := workspace.content(path))
    code = parse(path, content)
    imports = (node for node in tree.walk(code.root if code else None) if node.type in _RENAMING_IMPORTS)
    aliases = [tree.text(node).split()[-1] for node in imports if _word(name).search(tree.text(node))]
    use = _word(name, *aliases)
    for unit in units(path, content):
        found = [line for line in range(unit.start, unit.end + 1) if use.search("".join(rows[line - 1 : line]))]
        found = found[unit.name == name :]  # The first is where it is defined.
        if found and unit.end - unit.start < WHOLE_CALLER_LINES:
            yield path, unit.symbol, range(unit.start, unit.end + 1)
        else:
            near = (range(max(unit.start, line - AROUND), min(unit.end, line + AROUND) + 1) for line in found[:3])
            yield from ((path, unit.symbol, span) for span in near)


def _shown(workspace: Workspace, places: list[Place]) -> str:
    blocks, others, room = list[str](), list[str](), RESULT_CHARS // 2
    for path, symbol, span in places:
        rest = f"\n[It goes on to line {span[-1]}.]" if len(span) > MAX_LINES else ""
        block = f"{symbol} in {code_excerpt(workspace, path, span[:MAX_LINES], RESULT_CHARS - 2000)}{rest}"
        if len(block) <= room or not blocks:
            blocks.append(block.removeprefix(" in "))
            room -= len(block)
        else:
            others.append(f"{path}:{span.start} {symbol}".strip())
    return "\n".join([*blocks, *([f"Not shown: {some(others, 30)}"] if others else [])])
