"""Copies of source files that leave a mark for each chosen statement that runs.

A mark is an empty file, so this works under every runner and transpiler, and in the processes that tests start.
"""

import json
import posixpath
import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from fixgate.toolchains.go.toolchain import package_name
from fixgate.toolchains.syntax import tree
from fixgate.toolchains.syntax.tree import Code, field, parts, text

Insertion = tuple[int, int, str]

_DEFINITIONS = (*tree.FUNCTIONS, "decorated_definition")
# Nothing may stand before these, or they do not run in any sense.
_INERT = re.compile(r"import_|future_import|interface_|type_|ambient_|function_signature|hash_bang|\w*case|\w*clause")
_BODIES = ("consequence", "body")
_GO_HELPER = """package {package}

import fixgateOS "os"

func fixgateMark(path string) {{ _ = fixgateOS.WriteFile(path, nil, 0o600) }}
"""


def units(code: Code, lines: Collection[int]) -> dict[Node, set[int]]:
    """The statements that these lines belong to, each with its lines. A function's header counts as its first one."""
    found: dict[Node, set[int]] = {}
    for node in code.on(lines):
        if node.named_child_count or node.type == "comment" or tree.line(node) not in lines:
            continue
        unit = next(filter(None, (_unit(code, each) for each in (node, *tree.ancestors(node)))), None)
        if unit and not _INERT.match(unit.type) and tree.bare(unit).type != "string":
            found.setdefault(unit, set()).add(tree.line(node))
    return found


def _unit(code: Code, node: Node) -> Node | None:
    if node.type in _DEFINITIONS and node.type != "lambda":
        body = field(field(node, "definition") or node, "body")
        return next(iter(tree.statements(body)), None)
    parent = node.parent
    if parent is None or node.type in tree.BLOCKS or (parent.type in tree.BLOCKS and node.type == "case_clause"):
        return None
    if parent.type in tree.BLOCKS:
        return _unit(code, inner) if (inner := _defined(node)) else node
    alone = any(node in parent.children_by_field_name(name) for name in _BODIES) or parent.type == "else_clause"
    unbraced = node.type.endswith("_statement") or parent.type == "arrow_function"
    return node if code.family == "javascript" and alone and unbraced else None


def _defined(statement: Node) -> Node | None:
    """The function that a statement such as `export const f = () => 1` is there to define."""
    node: Node | None = statement
    while node and node.type in ("export_statement", "lexical_declaration", "variable_declarator"):
        node = next(iter(parts(node)[-1:]), None)
    return node if node and node != statement and node.type in tree.FUNCTIONS else None


def probed(code: Code, marks: dict[Node, str]) -> dict[str, str]:
    """The files to write. `marks` gives each statement the path of its mark."""
    insertions = [each for node, path in marks.items() for each in _probe(code, node, json.dumps(path))]
    files = {code.path: code.replaced(insertions)}
    if code.family == "go":
        package = package_name(text(code.root))
        files[posixpath.join(posixpath.dirname(code.path), "fixgate_mark.go")] = _GO_HELPER.format(package=package)
    return files


def _probe(code: Code, node: Node, path: str) -> Iterator[Insertion]:
    start, end = node.start_byte, node.end_byte
    if code.family == "go":
        yield start, start, f"fixgateMark({path}); "
    elif code.family == "python":
        # Tests patch `os` and `open`, but hardly the module behind them.
        mark = f'__import__("posix").close(__import__("posix").open({path}, __import__("posix").O_CREAT))'
        margin = code.data[code.data.rfind(b"\n", 0, start) + 1 : start].decode()
        yield start, start, f"{mark}; " if margin.strip() else f"{mark}\n{margin}"
    else:
        files = '(globalThis.process.getBuiltinModule || require)("fs")'
        mark = f'\n// @ts-ignore\ntry {{ {files}.writeFileSync({path}, ""); }} catch (_) {{}}\n'
        if node.parent and node.parent.type in (*tree.BLOCKS, "switch_case", "switch_default"):
            yield start, start, mark
        elif node.type.endswith("_statement"):
            yield from ((start, start, f"{{{mark}"), (end, end, "}"))
        else:
            yield from ((start, start, f"{{{mark}return ("), (end, end, ");}"))
