"""Bytes to text and back, and text that is safe to show."""

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_ANSI = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NOT_PLAIN = re.compile(r"[^\n\t\x20-\x7e]")
_UNSEEN = {"Cc", "Cf", "Cs", "Co", "Zl", "Zp"}


@dataclass(frozen=True)
class Text:
    """A decoded file that remembers how to become the same bytes again."""

    content: str
    encoding: str = "utf-8"
    mark: bytes = b""

    def encode(self, content: str) -> bytes:
        return self.mark + content.encode(self.encoding)


def decode(data: bytes) -> Text | None:
    """None for binary data. Latin-1 stands in for every 8-bit encoding, as it keeps each byte."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    try:
        text = Text(data[len(mark) :].decode(encoding), encoding, mark)
    except UnicodeDecodeError:
        text = Text(data.decode("latin-1"), "latin-1")
    return None if "\0" in text.content else text


def lines(content: str) -> list[str]:
    """Lines with their endings, counted as git and compilers do: `str.splitlines` also splits at form feeds."""
    return _LINE.findall(content)


def visible(text: str) -> str:
    """Spell out control, bidirectional and zero-width characters, which could hide or reorder what is read."""

    def spell(match: re.Match[str]) -> str:
        unseen = unicodedata.category(match[0]) in _UNSEEN
        return match[0].encode("unicode_escape").decode() if unseen else match[0]

    return _NOT_PLAIN.sub(spell, text)


def storable(text: str) -> str:
    """Without lone surrogates, which stand for bytes that were not UTF-8 and which no JSON store can hold."""
    return text.encode(errors="replace").decode()


def plain(output: str) -> str:
    """A program's output without colours."""
    return storable(_ANSI.sub("", output))


def gist(said: object) -> str:
    """Another program's words, on one line, to be quoted inside a sentence."""
    return " ".join(str(said).split())[:300].rstrip(".")


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters dropped ...]\n{text[-half:]}"


def fitting(items: Iterable[T], room: int, size: Callable[[T], int]) -> list[T]:
    """In order, each that there is still room for."""
    kept: list[T] = []
    for each in items:
        if size(each) <= room:
            kept.append(each)
            room -= size(each)
    return kept


def fenced(text: str, language: str = "") -> str:
    """A Markdown block that nothing inside it can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(names: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
