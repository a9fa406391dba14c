"""Tests that live in source files, which the scope cannot protect."""

import re
from collections import Counter

from fixgate.core.errors import Refused
from fixgate.core.results import Policy
from fixgate.core.review import Flag
from fixgate.toolchains.syntax import tree
from fixgate.workspace.tree import Workspace

# A prompt with its continuation and output, up to the next prompt, a blank line or the end of the docstring.
_EXAMPLE = re.compile(r""">>> .*(?:\n(?!\s*(?:>>>|$|\"{3}|'{3})).*)*""", re.M)


def check_doctests(policy: Policy, candidate: Workspace) -> list[Flag]:
    """Refuses a change to the examples of a target. Any other example may rightly change with the code it shows."""
    flags = []
    collected = {seen.group for seen in policy.baseline.values()}
    for path in sorted(path for path in collected & candidate.changes.keys() if path.endswith(".py")):
        before, after = _examples(candidate.original, path), _examples(candidate, path)
        targets = [target.id for target in policy.targets if target.group == path]
        module = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        for owner in dict.fromkeys(owner for owner, _ in [*(before - after), *(after - before)]):
            if any(name.endswith((f".{owner or module}", f"::{owner or module}")) for name in targets):
                raise Refused(f"The fix changes the failing doctest of {owner or module} in {path}; fix the code.")
        # An example that only moved, with its function, is as good as before.
        if Counter(example for _, example in before.elements()) - Counter(example for _, example in after.elements()):
            flags.append(Flag(kind="doctest_changed", path=path, message="A doctest is changed or removed."))
    return flags


def _examples(workspace: Workspace, path: str) -> Counter[tuple[str, str]]:
    code = tree.parse(path, workspace.content(path))
    strings = [node for node in tree.walk(code.root if code else None) if node.type == "string_content"]
    return Counter(
        (tree.symbol(node), " ".join(example.split()))
        for node in strings
        for example in _EXAMPLE.findall(tree.text(node))
    )
