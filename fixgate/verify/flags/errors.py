"""Errors that are swallowed, and checks that are removed or switched off."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from fixgate.toolchains.syntax import tree
from fixgate.toolchains.syntax.tree import field, parts, text
from fixgate.verify.flags.edited import Edited, Finding, Side, quoted

_RAISES = ("raise_statement", "throw_statement", "assert_statement")
_BROAD = re.compile(r"^$|\b(Base)?Exception\b|AssertionError")
_CHECKING = re.compile(r"(?i)_*(validate|verify|check|assert|ensure|invariant|require_|must)\w*")
_FAILING = re.compile(
    r"panic|errors\.New|fmt\.Errorf|assert(/strict)?(\..*)?|Promise\.reject|\??reject|.*\.(error|fail)"
)
_LENIENT_CALLS = re.compile(
    r"(?i)(allow|ignore|skip)_?(unknown|excess|invalid|errors?|extra|validation)\w*|parse_known_args"
)
_STRICT_OPTIONS = re.compile(r"(?i)verify\w*|validat\w+|strict\w*|check\w*|rejectUnauthorized")
_LENIENT_OPTIONS = re.compile(rf"{_LENIENT_CALLS.pattern}|insecure\w*")


def swallowed(side: Side, _: Edited) -> Iterator[Finding]:
    for node in side.nodes(
        ("except_clause", "catch_clause", "finally_clause", "if_statement", *tree.CALLS, *tree.BINDINGS)
    ):
        if why := _swallows(side, node):
            yield side.finding(node, "swallows_errors", f"{quoted(text(node).partition(chr(10))[0])} {why}.", why)


def _swallows(side: Side, node: Node) -> str | None:
    body = parts(node)[-1]
    if node.type == "except_clause":
        caught = text(parts(node)[0]).partition(" as ") if parts(node)[1:] else ("", "", "")
        if _BROAD.search(caught[0]) and not _passes_on(body, caught[2]):
            return "catches every error and may raise none"
        return (
            "drops an error without a trace"
            if text(body).strip() in ("pass", "...") and "Error" in caught[0] and "Import" not in caught[0]
            else None
        )
    if node.type == "catch_clause":
        return None if _passes_on(body, text(field(node, "parameter"))) else "catches every error and may throw none"
    if node.type == "finally_clause":
        returns = any(each.type == "return_statement" for each in tree.walk(body, tree.FUNCTIONS))
        return "returns from `finally`, which drops any error" if returns else None
    if node.type in tree.CALLS:
        return _swallowing_call(side, node)
    return _dropped_in_go(node) if side.code and side.code.family == "go" else None


def _passes_on(body: Node | None, name: str) -> bool:
    """Whether a handler raises, or does more with the error than print it."""
    for node in _unconditional(body, name):
        call = tree.enclosing(node, tree.CALLS)
        printed = re.search(r"(?i)^(console\.|print|_?log)", text(call)) or text(node.parent).startswith("void ")
        if node.type in _RAISES or (node.type in tree.NAMES and text(node) == name and not printed):
            return True
    return False


def _unconditional(body: Node | None, name: str) -> Iterator[Node]:
    """Less the branches that depend on something other than the error: those pass it on only at times."""
    for node in tree.walk(body, ("if_statement",)):
        if node.type != "if_statement":
            yield node
        elif field(node, "alternative") or (name and re.search(rf"\b{re.escape(name)}\b", text(tree.branch(node)[0]))):
            yield from tree.walk(node)


def _swallowing_call(side: Side, call: Node) -> str | None:
    name, given = side.means.dotted(field(call, "function")), tree.arguments(call)
    if name == "contextlib.suppress" and _BROAD.search(" ".join(map(text, given))):
        return "drops every error"
    if name.endswith(".catch") and given and given[0].type in tree.FUNCTIONS:
        handled = _passes_on(field(given[0], "body"), "".join(tree.parameters(given[0])[:1]))
        return None if handled else "catches every error and may throw none"
    if name.startswith("process.on") and re.match(r".(uncaught|unhandled)", "".join(map(text, given[:1]))):
        return "takes over errors that nothing else caught"
    if name == "recover" and not re.search(r"panic\(|[Ee]rr\w* = \w+[.(]", text(tree.enclosing(call, tree.FUNCTIONS))):
        return "recovers from every panic and reports none"
    return None


def _dropped_in_go(node: Node) -> str | None:
    cleared = (
        [text(name) for name, value in tree.sides(node) if value.type == "nil"] if node.type in tree.BINDINGS else []
    )
    results = [text(field(outer, "result")) for outer in tree.ancestors(node) if outer.type in tree.FUNCTIONS]
    if any(re.search(rf"\b{re.escape(name)} error\b", " ".join(results)) for name in cleared):
        return "clears the error that its function is about to return"
    if node.type == "if_statement" and re.match(r"\w*[Ee]rr\w* != nil$", text(field(node, "condition"))):
        body = text(field(node, "consequence"))
        is_used = re.search(r"[Ee]rr(?!\w* = nil)|panic|Fatal|\bfalse\b", body)
        return None if is_used else "goes on as if there were no error"
    if node.type in tree.BINDINGS:
        names, value = parts(field(node, "left")), parts(field(node, "right"))
        # Of two results, these mean `found` or a length, and not an error.
        harmless = re.search(r"Cut\w*\(|Decode\w*Rune|Write\w*\(|Fprint|Load\(|Modf|Split\(", text(node))
        dropped = len(value) == 1 and (re.fullmatch(r"err\w*", text(value[0])) or value[0].type == "call_expression")
        if names and text(names[-1]) == "_" and dropped and not harmless:
            return "throws away an error"
    return None


def disabled(side: Side, _: Edited) -> Iterator[Finding]:
    for node in side.nodes((*tree.BRANCHES, *tree.CALLS, "keyword_argument", "pair", "keyed_element")):
        shown = tree.branch(node)[0] if node.type in tree.BRANCHES else field(node, "function") or node
        if shown and tree.last_line(shown) in side.changed and (subject := _switched_off(side, node, shown)):
            yield side.finding(shown, "check_removed", f"{quoted(subject)} switches a check off.", subject)


def _switched_off(side: Side, node: Node, shown: Node) -> str | None:
    if node.type in tree.BRANCHES:
        condition = tree.bare(shown)
        operands = parts(condition) if tree.operator(condition) in ("and", "&&") else [condition]
        literal = [
            each
            for each in operands
            if each.type != "identifier"
            or (
                tree.line(side.means.resolve(each)) in side.changed
                and not tree.enclosing(side.means.resolve(each), tree.FUNCTIONS)
            )
        ]
        return text(condition) if any(side.means.value(each) in (False, 0) for each in literal) else None
    if node.type in tree.CALLS:
        name, given = text(shown).rpartition(".")[2], [side.means.value(each) for each in tree.arguments(node)]
        off = (_LENIENT_CALLS.fullmatch(name) and given != [False]) or (name.startswith("strict") and given == [False])
        return f"{name}()" if off else None
    name, value = text(parts(node)[0]).strip("'\""), side.means.value(parts(node)[-1])
    options = _LENIENT_OPTIONS if value else _STRICT_OPTIONS
    return text(node) if isinstance(value, bool) and options.fullmatch(name) else None


def removed_checks(files: list[Edited]) -> Iterator[Finding]:
    """Counted over the whole fix, so that a check which is reworded or moved to another file is not missed."""
    before = [(file, node, sort) for file in files for node, sort in _checks(file.old)]
    after = [(node, sort) for file in files for node, sort in _checks(file.new)]
    kept, added = Counter("".join(text(node).split()) for node, _ in after), Counter(sort for _, sort in after)
    spare = added["raise"] - sum(sort == "raise" for *_, sort in before)
    lost = Counter(sort for *_, sort in before) - added - Counter(call=max(spare, 0))
    for file, node, sort in before:
        if lost[sort] > 0 and not kept["".join(text(node).split())]:
            lost[sort] -= 1
            shift = sum(line < tree.line(node) for line in file.new.changed) - sum(
                line < tree.line(node) for line in file.old.changed
            )
            yield Finding(
                file.new.path, max(1, tree.line(node) + shift), "check_removed", f"The check {quoted(node)} is removed."
            )


def _checks(side: Side) -> Iterator[tuple[Node, str]]:
    for node in side.nodes((*_RAISES, *tree.CALLS, "return_statement")):
        if tree.line(node) not in side.changed or tree.enclosing(node, _RAISES) or "NotImplemented" in text(node):
            continue
        if refuses(side, node):
            yield node, "raise"
        elif _CHECKING.fullmatch(_called(side, node).rpartition(".")[2]):
            yield node, "call"


def refuses(side: Side, node: Node) -> bool:
    """Whether it raises an error, or makes or returns one."""
    name, go = _called(side, node), side.code is not None and side.code.family == "go"
    returns_error = go and node.type == "return_statement" and re.search(r"[ ,]&?\w*[Ee]rr\w*(\{.*\})?$", text(node))
    return bool(
        node.type in _RAISES or returns_error or (_FAILING.fullmatch(name) and not re.search("console|log", name))
    )


def _called(side: Side, node: Node) -> str:
    return side.means.dotted(field(node, "function")) if node.type in tree.CALLS else ""
