"""Whether a file parses."""

import json
import re
import tomllib
import warnings

from fixgate.toolchains.syntax import tree

# The project's Python may be newer than the one that runs Fixgate.
_NEWER_PYTHON = re.compile(r"""^\s*type \w|\b(def|class) \w+\[|\b[rR]?[fFtT][rR]?["']|\bexcept [\w.]+,""")


def syntax_error(path: str, content: str) -> str | None:
    """None also for a language that cannot be parsed here."""
    try:
        if path.endswith((".json", ".toml")):
            (json.loads if path.endswith(".json") else tomllib.loads)(content)
        elif path.endswith((".py", ".pyi")):
            with warnings.catch_warnings(action="ignore"):
                compile(content, path, "exec", dont_inherit=True)
        else:
            return _by_grammar(path, content)
    except SyntaxError as error:
        row = "".join(content.split("\n")[(error.lineno or 1) - 1 :][:1])
        if _NEWER_PYTHON.search(row) and not isinstance(error, IndentationError) and not _by_grammar(path, content):
            return None
        return f"line {error.lineno}: {error.msg}: {row.strip()[:200]}"
    except (ValueError, RecursionError, MemoryError) as error:
        return str(error) or "it is nested too deeply"
    return None


def _by_grammar(path: str, content: str) -> str | None:
    code = tree.parse(path, content)
    if code is None or not code.root.has_error:
        return None
    node = code.root
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    what = f"`{node.type}` is missing" if node.is_missing else f"cannot read `{tree.text(node)[:120]}`"
    return f"line {tree.line(node)}: {what}"
