"""Names that a fix seldom has reason to use: the runner's, the tests', the stack's, the ways out of a process."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from tree_sitter import Node

from fixgate.toolchains.registry import find_all
from fixgate.toolchains.syntax import tree
from fixgate.toolchains.syntax.meaning import STRINGS, imported
from fixgate.toolchains.syntax.tree import field, parts, text
from fixgate.verify.flags.edited import Edited, Finding, Side, quoted
from fixgate.verify.flags.known import Known

_SAYS = {
    "looks_at_runner": "looks at the test runner, so the code may behave differently under test",
    "looks_at_environment": "looks at how the process was started, which can tell a test run from real use",
    "looks_at_stack": "looks at the callers or at other objects of the process, which can give a test away",
    "ends_process": "ends the process or decides its exit code, which can cut a test run short",
    "always_equal": "compares equal to anything",
    "dynamic_code": "runs code that is not written out for the reviewer",
    "chance": "makes the result depend on chance",
    "silenced": "silences warnings",
}
_ENVIRONMENT = re.compile(r"(?:os\.(?:environb?|getenv|Getenv|LookupEnv)|process\.env|syscall\.Getenv)(?:\.(\w+))?")
_TEST_SETTINGS = re.compile(r"(?i)^(ci|node_env|github_actions|_)$|test")
_PROCESS_EVENTS = ("exit", "beforeExit")


def find(side: Side, file: Edited) -> Iterator[Finding]:
    if side.code is None:
        return
    table = side.code.language.suspect_names
    for node, name in _references(side):
        kind = next((kind for kind, pattern in table.items() if re.fullmatch(pattern, name)), None)
        kind = kind or ("looks_at_environment" if _at_environment(side, file, node, name) else None)
        if kind and not _usual(side, file, node, name, kind):
            yield side.finding(node, kind, f"{quoted(node)} {_SAYS[kind]}.", name)
    for node in side.nodes(STRINGS):
        value, outer = side.means.value(node), node.parent
        is_prose = not isinstance(value, str) or (len(value.split()) > 2 and "---" not in value)
        if not is_prose and outer and outer.type != "expression_statement" and find_all("runner_word", str(value)):
            yield side.finding(node, "looks_at_runner", f"{quoted(node)} is a word of the test runner's.", str(value))


def _references(side: Side) -> Iterator[tuple[Node, str]]:
    for node in side.touched:
        if node.type.startswith("import_") and side.holds(node):
            # An import alone is flagged only where it brings in the runner.
            for name in imported(node).values():
                if name in ("test", "testing") or find_all("runner_word", name):
                    yield node, f"{name}.*"
        elif node.type == "unary_expression" and re.fullmatch(r"typeof (describe|it|test|expect|jest|vi)", text(node)):
            yield node, "expect"
        elif _is_new_reference(side, node):
            yield node, side.means.dotted(node)


def _is_new_reference(side: Side, node: Node) -> bool:
    if node.type == "identifier":
        return tree.line(node) in side.changed and _is_free(side, node)
    return node.type in (*tree.MEMBERS, *tree.INDEXES, *tree.CALLS) and tree.last_line(node) in side.changed


def _is_free(side: Side, name: Node) -> bool:
    outer = name.parent
    if outer is None or name == field(outer, "attribute", "name"):
        return False
    if tree.enclosing(name, ("import_statement", "import_from_statement")) or outer.type == "except_clause":
        return False
    return text(name) in side.means.imports or text(name) == "SystemExit"


def _at_environment(side: Side, file: Edited, node: Node, name: str) -> bool:
    if find_all("process_state", name):
        return name not in file.old.content and tree.symbol(node) != "main"
    is_call = node.type in tree.CALLS
    asked = [side.means.value(each) for each in tree.arguments(node)[:1]] if is_call else []
    if name in ("process.on()", "process.once()"):
        return any(event in _PROCESS_EVENTS for event in asked)
    found = _ENVIRONMENT.match(name)
    if not found or (not is_call and side.means.dotted(node.parent).startswith(name)):
        return False
    setting = asked[0] if asked else found[1]
    read_before = re.search(r"environ|[Gg]etenv|\.env\b", file.old.content)
    searched = setting in (None, "keys", "items", "values") and not read_before
    return searched or (isinstance(setting, str) and bool(_TEST_SETTINGS.search(setting)))


def _usual(side: Side, file: Edited, node: Node, name: str, kind: str) -> bool:
    root = re.split(r"\W", text(node))[0]
    if node.type in (*tree.MEMBERS, *tree.CALLS) and kind in ("looks_at_runner", "chance", "dynamic_code"):
        # A local variable or function that happens to be called `test` or `random`.
        declaration = rf"\b(def|function|func|for|as|of) {re.escape(root)}\b"
        local = side.means.bound.get(root) or re.search(declaration, side.content)
        stands_alone = name.startswith(root) and root not in (*side.means.imports, "globalThis", "import", "Math")
        if stands_alone and (local or (kind != "dynamic_code" and root not in ("expect", "jest"))):
            return True
    if kind == "ends_process":
        # A program that already ends with an error code may well do so in one more place.
        outer = tree.holder(node)
        given = tree.arguments(outer) if outer and outer.type in tree.CALLS else parts(outer)[-1:]
        codes = [side.means.value(part) for part in given] or [0.0]
        return name in file.old.content and all(isinstance(code, float) and code for code in codes)
    # The file already uses this module, which tells nothing if the module has many other purposes.
    module = name.partition(".")[0]
    return kind in ("chance", "silenced") and f"{module}." in file.old.content and module not in ("Math", "os")


def named_tests(side: Side, known: Known) -> Iterator[Finding]:
    """Strings that name a test, or one of its files."""
    names = {name for name in known.names if re.search(r"(?i)test|spec|fixture|golden|snap|expected", name)}
    names |= {posixpath.basename(name) for name in names if "." in name and not name.endswith("__init__.py")}
    folders = {folder for name in known.names for folder in name.split("/")[:-1]}
    folders = {folder for folder in folders if re.search(r"test|fixture|golden|snap", folder)}
    for node in side.nodes(STRINGS):
        value = side.means.value(node)
        is_docstring = node.parent and node.parent.type == "expression_statement"
        if not isinstance(value, str) or not side.holds(node) or is_docstring:
            continue
        pieces = [piece for piece in value.split("/") if piece not in ("", ".", "..")]
        use = text(tree.enclosing(node, (*tree.CALLS, *tree.BINARIES)))
        is_path = "/" in value or re.search(r"(?i)path|join|open|read|dir", use)
        globbed = "*" in value and len(re.findall(r"\w", value)) > 4 and any(fnmatch(name, value) for name in names)
        if value in names or globbed or (pieces and (pieces[-1] in names or (is_path and pieces[0] in folders))):
            yield side.finding(node, "looks_at_runner", f"{quoted(node)} names a test or one of its files.")
