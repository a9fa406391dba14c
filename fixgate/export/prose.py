"""Other people's words, made fit for GitHub: no mention, no reference to an issue, no markup."""

import re

from fixgate.core.text import fenced, visible

# GitHub acts on these in commit messages too, where nothing can be quoted. A word joiner is unseen, and breaks each.
_LIVE = re.compile(
    r"(?i)@(?=\w)|#(?=\d)|\bGH-(?=\d)|/(?=(?:issues|pull)/\d)|:(?=//)|\bwww(?=\.)"
    r"|\[(?=[\w ]*(skip|no) ?(ci|actions)|ci skip)"
)
_JOINER = "\u2060"


def inert(text: str) -> str:
    return _LIVE.sub(lambda found: found[0] + _JOINER, visible(text))


def one_line(text: str, most: int = 4000) -> str:
    line = " ".join(text.split())
    return inert(line if len(line) <= most else f"{line[: most - 3].rstrip()}...")


def words(text: str, most: int = 4000) -> str:
    """As part of a line of Markdown. It must not begin one. Words in backticks stay code."""
    pieces = re.split(r"((?<!\S)\(?`[^`]+`)(?!`)", one_line(text, most))
    return "".join(piece if at % 2 else _escaped(piece) for at, piece in enumerate(pieces))


def _escaped(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", text)
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def code(text: str) -> str:
    line = one_line(text, 300)
    ticks = "`" * (1 + max(map(len, re.findall(r"`+", line)), default=0))
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line or ' '}`"


def block(text: str, language: str = "") -> str:
    return fenced(inert(text.rstrip("\n")), language)
