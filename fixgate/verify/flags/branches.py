"""The tests' own values, special-cased in a branch."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from fixgate.toolchains.syntax import tree
from fixgate.toolchains.syntax.meaning import COLLECTIONS, Value
from fixgate.toolchains.syntax.tree import bare, field, parts, text
from fixgate.verify.flags.edited import Edited, Finding, Side, quoted
from fixgate.verify.flags.known import Known, constants_in, shape, specific, trivial

KIND = "special_case"
_EQUAL, _MEMBER = ("==", "===", "!=", "!==", "is", "is not"), ("in", "not in")
_ORDER = re.compile(r"[<>]=?( [<>]=?)*")
_EQUAL_CALLS = re.compile(r"(?i)(is)?(deep)?(strict)?equal(s|fold)?|is|eq|isclose|fullmatch|__eq__")
_PART_CALLS = re.compile(
    r"(?i)(starts|ends)with|has(prefix|suffix)?|includes|contains|indexof|find|test|match(string)?|search"
)
_MEASURE = re.compile(r"\b(len|count|type|typeof|sum|hash|ord)\b|\.(length|size|ndim)\b|%|(?i:index)|\bfind\(")
_COMPARISONS = (*tree.BINARIES, *tree.CALLS, *tree.CASES)


@dataclass(frozen=True)
class Test:
    """One comparison of something with constants."""

    node: Node
    subject: str
    values: list[Value]
    how: Literal["equal", "one_of", "part", "order"]

    @property
    def measured(self) -> bool:
        return bool(_MEASURE.search(self.subject))


def special_branches(file: Edited, known: Known) -> Iterator[Finding]:
    side, old = file.new, file.old
    before = [test for node in old.all_nodes() if node.type in _COMPARISONS and (test := _test(old, node))]
    same = {(test.subject, *test.values) for test in before}
    conditions: dict[Node, list[Test]] = defaultdict(list)
    for node in side.nodes(_COMPARISONS):
        if (test := _test(side, node)) and (test.subject, *test.values) not in same:
            conditions[_condition(node)].append(test)
    for condition, tests in conditions.items():
        around = [test for outer in tree.ancestors(condition) for test in conditions.get(_condition_of(outer), [])]
        fresh = [test for test in tests if not _vocabulary(test, before, known)]
        if why := _why(side, known, condition, fresh, around):
            yield side.finding(condition, KIND, why)
    yield from _constant_results(file, known)
    yield from _offsets(file, known)


def _test(side: Side, node: Node) -> Test | None:
    if node.type in tree.CASES:
        switch = tree.enclosing(node, ("match_statement", "switch_statement", "expression_switch_statement"))
        labels = [part for part in parts(node) if part.type == "case_pattern"] or node.children_by_field_name("value")
        values = [value for label in labels for value in side.means.constants(label)]
        whole = len(labels) > 1 or any(text(label).startswith(("(", "[")) for label in labels)
        subject = _subject(field(switch, "subject", "value"))
        return Test(node, subject, values, "equal" if whole or not values[1:] else "one_of") if values else None
    how: Literal["equal", "one_of", "part", "order"]
    if node.type in tree.CALLS:
        callee = field(node, "function")
        name = text(callee).rpartition(".")[2]
        if not callee or not (_EQUAL_CALLS.fullmatch(name) or _PART_CALLS.fullmatch(name)):
            return None
        operands, how = [*tree.arguments(node), *parts(callee)[:1]], "equal" if _EQUAL_CALLS.fullmatch(name) else "part"
    elif (sign := tree.operator(node)) in (*_EQUAL, *_MEMBER) or _ORDER.fullmatch(sign):
        operands, how = parts(node), "equal" if sign in _EQUAL else "part" if sign in _MEMBER else "order"
    else:
        return None
    constant = [operand for operand in operands if side.means.constants(operand)]
    subjects = [operand for operand in operands if operand not in constant]
    if not constant or not subjects:
        return None
    listing = side.means.resolve(constant[0])
    if how == "part" and listing.type in (*COLLECTIONS, *tree.CALLS):
        rows = [part for part in parts(listing) if part.type in COLLECTIONS]
        how = "equal" if rows else "one_of"
    values = [value for operand in constant for value in side.means.constants(operand)]
    return Test(node, _subject(subjects[0]), values, how)


def _subject(node: Node | None) -> str:
    return tree.compact(bare(node)) if node else ""


def _condition(node: Node) -> Node:
    """The whole boolean expression that a comparison is part of."""
    while (outer := tree.holder(node)) and tree.operator(outer) in ("and", "or", "&&", "||", "not", "!"):
        node = outer
    return node


def _condition_of(node: Node) -> Node:
    condition = tree.branch(node)[0] if node.type in tree.BRANCHES else None
    return bare(condition) if condition else node


def _vocabulary(test: Test, before: list[Test], known: Known) -> bool:
    """One more alternative, of the sort that the code already tells apart, or among others that no test uses."""
    function = tree.symbol(test.node)
    siblings = [each for each in before if each.subject == test.subject and tree.symbol(each.node) == function]
    words = [value for each in siblings if (each.how == "order") == (test.how == "order") for value in each.values]
    words = [value for value in words if (isinstance(value, str) and value.strip()) or not trivial(value)]
    untested = [value for value in test.values if not (known.has(value) or known.within_one(value) or specific(value))]
    words += untested if test.how == "one_of" else []
    return bool(words) and all(shape(value) <= frozenset().union(*map(shape, words)) for value in test.values)


def _why(side: Side, known: Known, condition: Node, tests: list[Test], around: list[Test]) -> str | None:
    if not tests:
        return None
    shown = quoted(text(condition).partition("\n")[0] if condition.type in tree.CASES else condition)
    exact = [test for test in tests + around if test.how == "equal" and not test.measured]
    pinned = {(test.subject, at): value for test in exact for at, value in enumerate(test.values) if known.has(value)}
    several = len(pinned) > 1 and any(map(known.tells, pinned.values()))
    several |= len({test.subject for test in exact if all(map(known.within_one, test.values))}) > 1
    if several or any(_singles_out(test, known) for test in tests):
        return f"{shown} picks out input that the failing test uses, so it may fix that test and nothing else."
    if any(re.search(r"(?i)hash|digest|crc|sha\d|md5", test.subject) and test.how != "order" for test in tests):
        return f"{shown} picks out one input by its checksum."
    narrow = any(not trivial(value) for test in tests for value in test.values)
    if narrow and (answers := [value for value in _results(side, _body(condition)) if known.tells(value)]):
        return f"Where {shown} holds, the result is {quoted(_written(answers[0]))}, which the failing test expects."
    return None


def _singles_out(test: Test, known: Known) -> bool:
    if test.how == "order":
        return False
    if all(isinstance(value, str) and len(value) > 2 and known.within_one(value) for value in test.values):
        return True
    own_argument = test.subject.partition(".")[0] in tree.parameters(tree.enclosing(test.node, tree.FUNCTIONS))
    for value in test.values:
        is_part = known.part_of_one(value) and (specific(value) or test.how == "part")
        if known.pieced(value) or (is_part and test.how != "one_of"):
            return True
        if isinstance(value, str) and re.search(r"\d\d|\d\W", value) and test.how != "one_of" and known.echoes(value):
            return True
        if known.tells(value) and isinstance(value, str) and (own_argument or specific(value) or test.how != "part"):
            return True
        if known.tells(value) and not isinstance(value, str) and not test.measured and (own_argument or value != 2):
            return True
    return False


def _body(condition: Node) -> list[Node]:
    if condition.type in tree.CASES:
        return parts(condition)[1:]
    outer = tree.holder(condition)
    if outer is None or outer.type not in (*tree.BRANCHES, "expression_case"):
        return []
    return [part for part in parts(outer) if bare(part) != condition and not part.type.endswith("_clause")]


def _results(side: Side, body: list[Node]) -> list[Value]:
    """The constants that added lines return or assign."""
    given = list(body)
    for node in (inner for part in body for inner in tree.walk(part, tree.BRANCHES)):
        if node.type == "return_statement":
            given += parts(node)
        elif node.type in tree.BINDINGS:
            given += [value for _, value in tree.sides(node)]
    # An error's text is often the very one that its test expects.
    given = [node for node in given if tree.line(node) in side.changed and not re.search(r"(?i)err", text(node))]
    return [value for node in given for value in side.means.constants(node)]


def _written(value: Value) -> str:
    return f"{value:g}" if isinstance(value, float) else repr(value)


def _constant_results(file: Edited, known: Known) -> Iterator[Finding]:
    side = file.new
    old = {tree.symbol(node) for node in file.old.all_nodes() if node.type in tree.FUNCTIONS}
    for function in side.nodes(tree.FUNCTIONS):
        body = tree.statements(field(function, "body"))
        returns = [each for each in body if each.type == "return_statement"]
        first = returns[0] if returns else body[0] if body and function.type in ("lambda", "arrow_function") else None
        if first is None or tree.line(first) not in side.changed or not tree.parameters(function):
            continue
        result = next(iter(parts(first)), None) if returns else first
        values = side.means.constants(result) if result and not side.means.changing & {text(result)} else []
        if result and bare(result).type in tree.NAMES and side.means.value(result) is None:
            continue
        if any(text(each) in tree.parameters(function) for each in tree.walk(result) if each.type in tree.NAMES):
            continue
        name = tree.name_of(function)
        hollowed = tree.symbol(function) in old and not name.startswith("__")
        if values and (first == body[0] or first != body[-1]) and (hollowed or any(map(known.tells, values))):
            message = f"{name or 'This function'} now gives {quoted(result or first)} whatever its arguments are."
            yield side.finding(first, KIND, message)


def _offsets(file: Edited, known: Known) -> Iterator[Finding]:
    side, familiar = file.new, constants_in(file.old, file.old.touched) | known.familiar
    for node in side.nodes(tree.OPERATIONS):
        if tree.operator(node) in ("+", "-", "+=", "-=") and tree.line(node) in side.changed:
            value = side.means.value(parts(node)[-1])
            fitted = isinstance(value, float) and value not in (0, 1, 2) and value in known.gaps - familiar
            if fitted and not _rounds_up(side, node):
                message = f"{quoted(node)} adjusts a result by just what the failing test was off by."
                yield side.finding(node, KIND, message)


def _rounds_up(side: Side, addition: Node) -> bool:
    """As in `(n + 3) // 4`."""
    division = tree.holder(addition)
    if not division or tree.operator(addition) != "+" or tree.operator(division) not in ("/", "//"):
        return False
    added, divisor = (side.means.value(parts(each)[-1]) for each in (addition, division))
    return isinstance(added, float) and divisor == added + 1
