"""Whether two lines say the same in other words. Only rewordings that are sure to keep the meaning are known."""

import ast
import operator
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fixgate.core.python_source import parse_module
from fixgate.verify.reverts.words import DEDENT, INDENT, Words

MAX_WORDS = 80
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
}  # fmt: skip
_MIRRORED: dict[type, type[ast.cmpop]] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_NEGATED: dict[type, type[ast.cmpop]] = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}
_AS_PYTHON = {"&&": "and", "||": "or", "!": "not", "===": "==", "!==": "!=", ":=": "=", "return": "_return ="}
_AS_PYTHON |= {"if": "_if =", "elif": "_elif =", "while": "_while ="}
_DECLARING = ("export", "const", "let", "var", INDENT, DEDENT)
_DEFINITION = re.compile(r"([A-Za-z_]\w*) (?:: )?(?:\w+ )?:?= (-? ?[\d.]+|\"\S*)")


def constants(words: Words) -> dict[str, str]:
    """The names that are assigned only once, and then a plain value."""
    found = (_DEFINITION.fullmatch(" ".join(word for word in row if word not in _DECLARING)) for row in words.rows)
    pairs = zip(words.texts, words.texts[1:], strict=False)
    assigned = Counter(name for name, sign in pairs if sign in ("=", ":=", "+=", "-=", "*=", "/="))
    return {match[1]: match[2] for match in found if match and assigned[match[1]] <= 1}


def meaning(row: Sequence[str], known: Mapping[str, str]) -> str:
    """Simple statements of Python, JavaScript and Go all read as Python. Any other line stands for itself."""
    words = [word for word in row if word not in _DECLARING]
    is_assignment = bool({"=", ":="} & {*words})
    places = zip(["" if is_assignment else " ", *words], words, strict=False)
    words = [word if left in ("", ".") else known.get(word, word) for left, word in places]
    spelled = [repr(word) if word.startswith('"') else _AS_PYTHON.get(word, word) for word in words]
    text = " ".join(spelled).rstrip(" :{,")
    for form in (text, f"{{{text}}}", f"{text}: pass") if len(words) <= MAX_WORDS else ():
        try:
            return ast.dump(_Canonical().visit(parse_module(form)))
        except (SyntaxError, ValueError, ArithmeticError):
            continue
    return text


class _Canonical(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return _number(node.value) if isinstance(node.value, float) else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], self.visit(node.value)) if node.value else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        values = [side.value for side in (node.left, node.right) if isinstance(side, ast.Constant)]
        if len(values) == 2 and {*map(type, values)} <= {int, float} and type(node.op) in _ARITHMETIC:
            return _number(_ARITHMETIC[type(node.op)](*values))
        is_number = any(type(value) in (int, float) for value in values)
        if isinstance(node.op, ast.Mult) or (isinstance(node.op, ast.Add) and is_number):
            node.left, node.right = sorted((node.left, node.right), key=ast.dump)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) == 1 and (mirrored := _MIRRORED.get(type(node.ops[0]))):
            return ast.Compare(node.comparators[0], [mirrored()], [node.left])
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        inner = node.operand
        is_negation = isinstance(node.op, ast.Not) and isinstance(inner, ast.Compare) and len(inner.ops) == 1
        if is_negation and isinstance(inner, ast.Compare) and (negated := _NEGATED.get(type(inner.ops[0]))):
            return self.visit_Compare(ast.Compare(inner.left, [negated()], inner.comparators))
        return node


def _number(value: float) -> ast.Constant:
    value = round(value, 12)
    return ast.Constant(int(value) if value == int(value) else value)
