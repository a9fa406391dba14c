"""What a project's .gitignore files ignore, as git itself decides it."""

import os
from collections.abc import Sequence
from pathlib import Path

from fixgate.core.git import scratch_repository
from fixgate.workspace.tree import Workspace


def ignored(workspace: Workspace, paths: Sequence[str]) -> set[str]:
    rules = list(workspace.files(path for path in workspace.paths if Path(path).name == ".gitignore"))
    if not rules or not paths:
        return set()
    with scratch_repository() as git:
        for rule in rules:
            (git.folder / rule.path).parent.mkdir(parents=True, exist_ok=True)
            (git.folder / rule.path).write_bytes(rule.data)
        # The leading ./ keeps a name such as `:!x` from being read as a pathspec.
        asked = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
        return {name[2:] for name in git.names("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1))}
