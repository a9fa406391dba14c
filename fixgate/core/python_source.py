"""Parsing Python from several threads."""

import ast
import threading

# Before 3.11.8 and 3.12.2, all threads count their depth in one variable, and two parses at once raise SystemError.
_parsing = threading.RLock()


def parse_module(source: str | bytes) -> ast.Module:
    with _parsing:
        return ast.parse(source)


def parse_expression(source: str) -> ast.expr:
    with _parsing:
        return ast.parse(source, mode="eval").body


def parse_literal(source: str) -> object:
    return ast.literal_eval(parse_expression(source.lstrip(" \t")))
