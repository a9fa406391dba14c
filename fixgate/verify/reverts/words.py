"""A file as the words that decide what it does, so that another layout or spelling is no difference."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, groupby, pairwise
from typing import NamedTuple

from fixgate.core.python_source import parse_literal
from fixgate.workspace.history.compare import Difference, differences

_STRING = r'"""[\s\S]*?"""|' + r"'''[\s\S]*?'''|`[^`]*`|" + r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_NUMBER = r"0[xXoObB][\da-fA-F_]+|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w)"
_OTHER = r"[\w$]+|[=!]==?|[-+*/<>:]=|=>|->|&&|\|\||\*\*|//|\?\?|\S"
_SLASHES = re.compile(r"\.([cm]?[jt]sx?|go|rs|java|kt|c|h|cc|cpp|cs|php|swift)$")
_COMMENT = {True: r"(?<!\\)//.*|/\*[\s\S]*?\*/", False: r"#.*|^[ \t]*r?(?:\"{3}[\s\S]*?\"{3}|'{3}[\s\S]*?'{3})(?=\n)"}
_WORD = {
    slashes: re.compile(rf"(?P<comment>{comment})|(?P<string>{_STRING})|(?P<number>{_NUMBER})|{_OTHER}|\n", re.M)
    for slashes, comment in _COMMENT.items()
}
INDENT, DEDENT = "\t+", "\t-"
MAX_REFINED = 2000


class Word(NamedTuple):
    text: str
    line: int
    indent: int
    """Of its line."""


@dataclass
class Words:
    words: list[Word]

    @cached_property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    @cached_property
    def starts(self) -> list[int]:
        """Where each line begins, and then the end."""
        return [*(at for at in range(len(self.words)) if self.breaks_at(at)), len(self.words)]

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        return [tuple(word.text for word in row) for _, row in groupby(self.words, lambda word: word.line)]

    def breaks_at(self, at: int) -> bool:
        return not 0 < at < len(self.words) or self.words[at - 1].line != self.words[at].line

    def part(self, span: range) -> list[str]:
        return self.texts[max(span.start, 0) : span.stop]

    def lines_in(self, span: range) -> dict[int, list[str]]:
        """By where each begins."""
        starts = [at for at in span if self.breaks_at(at)]
        return {start: self.texts[start:stop] for start, stop in pairwise([*starts, span.stop])}

    def count(self, part: list[str]) -> int:
        """How many blocks end after a part is no matter."""
        return _joined(self.texts).count(_joined(_trimmed(part) or part)) if part else int(not self.texts)


def weight(texts: list[str]) -> int:
    """The number of names and values."""
    return sum(text[0].isalnum() or text[0] in '_"$' for text in texts)


def holds(texts: list[str], part: list[str]) -> bool:
    return _joined(_trimmed(part)) in _joined(texts)


def _trimmed(texts: list[str]) -> list[str]:
    return [*dropwhile((INDENT, DEDENT).__contains__, texts[::-1])][::-1]


def _joined(texts: list[str]) -> str:
    return "".join(f"\0{text}\1" for text in texts)


def read_words(path: str, content: str) -> Words:
    found = list(_scan(path, content))
    following = [word.text for word in found[1:]] + [""]
    return Words([word for word, then in zip(found, following, strict=False) if word.text != "," or then not in ")]}"])


def _scan(path: str, content: str) -> Iterator[Word]:
    indents = [len(row) - len(row.lstrip()) for row in content.split("\n")]
    line, last, depth, blocks = 1, Word("", 0, 0), 0, [0]
    for match in _WORD[bool(_SLASHES.search(path))].finditer(content):
        if match.lastgroup != "comment" and match[0] not in ("\n", ";", "\\"):
            word = Word(_spelled(match), line, indents[line - 1])
            if path.endswith((".py", ".pyi")) and not depth and last.line != line:
                yield from _blocks(blocks, last, word)
            depth = max(depth + (match[0] in "([{") - (match[0] in ")]}"), 0)
            yield (last := word)
        line += match[0].count("\n")
    yield from _blocks(blocks, last, Word("", line, 0))


def _blocks(blocks: list[int], last: Word, word: Word) -> Iterator[Word]:
    """In Python the indentation is part of the meaning."""
    if word.indent > blocks[-1] and last.text == ":":
        blocks.append(word.indent)
        yield last._replace(text=INDENT)
    while word.indent < blocks[-1]:
        blocks.pop()
        yield last._replace(text=DEDENT)


def _spelled(match: re.Match[str]) -> str:
    if match.lastgroup == "string":
        return '"' + re.sub(r"\\(['\"])", r"\1", match[0].strip(match[0][0]))
    if match.lastgroup == "number":
        with suppress(SyntaxError, ValueError):
            return str(parse_literal(match[0]))
    return match[0]


def changed_lines(old: Words, new: Words) -> list[Difference]:
    """By the positions of their words."""
    return [
        Difference(range(old.starts[a.start], old.starts[a.stop]), range(new.starts[b.start], new.starts[b.stop]))
        for a, b in differences(old.rows, new.rows)
    ]


def changed_words(old: Words, new: Words, lines: Difference) -> list[Difference]:
    if max(map(len, lines)) > MAX_REFINED:
        return [lines]
    a, b = lines.old.start, lines.new.start
    return [
        Difference(range(a + was.start, a + was.stop), range(b + now.start, b + now.stop))
        for was, now in differences(old.part(lines.old), new.part(lines.new))
    ]


def all_changed_words(old: Words, new: Words) -> list[Difference]:
    return [each for lines in changed_lines(old, new) for each in changed_words(old, new, lines)]
