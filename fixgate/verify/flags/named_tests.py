"""Strings that name a test, or one of its files."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from fixgate.toolchains.syntax import tree
from fixgate.toolchains.syntax.meaning import STRINGS
from fixgate.toolchains.syntax.tree import text
from fixgate.verify.flags.edited import Finding, Side, quoted
from fixgate.verify.flags.known import Known


def named_tests(side: Side, known: Known) -> Iterator[Finding]:
    names = {name for name in known.names if re.search(r"(?i)test|spec|fixture|golden|snap|expected", name)}
    names |= {posixpath.basename(name) for name in names if "." in name and not name.endswith("__init__.py")}
    folders = {
        folder
        for name in known.names
        for folder in name.split("/")[:-1]
        if re.search(r"test|fixture|golden|snap", folder)
    }
    for node in side.nodes(STRINGS):
        value = side.means.value(node)
        if (
            not isinstance(value, str)
            or not side.holds(node)
            or (node.parent and node.parent.type == "expression_statement")
        ):
            continue
        pieces = [piece for piece in value.split("/") if piece not in ("", ".", "..")]
        is_path = "/" in value or bool(
            re.search(r"(?i)path|join|open|read|dir", text(tree.enclosing(node, (*tree.CALLS, *tree.BINARIES))))
        )
        globbed = "*" in value and len(re.findall(r"\w", value)) > 4 and any(fnmatch(name, value) for name in names)
        if value in names or globbed or (pieces and (pieces[-1] in names or (is_path and pieces[0] in folders))):
            yield side.finding(node, "looks_at_runner", f"{quoted(node)} names a test or one of its files.")
