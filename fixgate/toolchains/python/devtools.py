"""Which formatter, linter and type checker a Python project uses, and in which version."""

import re

from fixgate.toolchains.python.declared import Declarations
from fixgate.toolchains.python.requirements import name_of
from fixgate.workspace.tree import Workspace

_OWN_FILES = {"ruff": ("ruff.toml", ".ruff.toml"), "mypy": ("mypy.ini", ".mypy.ini"), "black": ()}


def used_tools(workspace: Workspace) -> set[str]:
    return set(tool_requirements(Declarations(workspace)))


def tool_requirements(declared: Declarations) -> dict[str, str]:
    """A tool is in use if it is declared, has settings, or is a pre-commit hook."""
    workspace = declared.workspace
    lines = {name_of(line): line for _, wants in reversed(declared.lists()) for line in wants.requirements}
    hooks = workspace.content(".pre-commit-config.yaml")
    settings = workspace.content("pyproject.toml") + workspace.content("setup.cfg")
    found = {}
    for name, files in _OWN_FILES.items():
        hook = re.search(rf"repo: \S*[/-]{name}\b.*\s+rev: \W*(?:v?(\d+\.[\d.]+\b)|\w+)", hooks)
        configured = any(file in workspace for file in files) or re.search(rf"^\[+(tool\.)?{name}[].]", settings, re.M)
        if name in lines or hook or configured:
            found[name] = lines.get(name) or (f"{name}=={hook[1]}" if hook and hook[1] else name)
    return found
