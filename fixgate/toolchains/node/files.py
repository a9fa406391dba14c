"""Where a Node project's tests and packages are."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

from fixgate.core.data import items
from fixgate.toolchains.manifests import read_json
from fixgate.workspace.paths import matcher
from fixgate.workspace.tree import Workspace

TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
CODE = (".js", ".mjs", ".cjs", ".jsx", *TYPESCRIPT)

_NAMED = matcher(["*.test.*", "*.spec.*", "*-test.*", "*_test.*", "test-*.*", "test.*"])
_PLACED = matcher(["test/", "tests/", "__tests__/", "/spec/"])
_NEVER = matcher(["node_modules/", "fixtures/", "fixture/", "__fixtures__/", "/dist/", "*.d.ts"])
_DECLARES = re.compile(r"""\b(test|it|describe|suite)(\.\w+)*\s*\(|["'](tape?|node:test)["']""")
_ASSERTS = re.compile(r"""["'](node:)?assert(/strict)?["']""")


def is_test_file(workspace: Workspace, path: str) -> bool:
    """In a folder of tests, a file that declares none is a helper."""
    if not path.endswith(CODE) or _NEVER(path):
        return False
    return _NAMED(path) or (_PLACED(path) and bool(_DECLARES.search(workspace.content(path))))


def test_files(workspace: Workspace) -> list[str]:
    return [path for path in workspace.paths if is_test_file(workspace, path)]


def assertion_scripts(workspace: Workspace, folder: str) -> list[str]:
    """Files that declare no test and only assert. In a `test` folder, `node --test` takes each for one test."""
    paths = workspace.glob(*(posixpath.normpath(f"/{folder}/**/test/**/*.{suffix}") for suffix in ("js", "cjs", "mjs")))
    return [path for path in paths if not _NEVER(path) and _ASSERTS.search(workspace.content(path))]


def expand(workspace: Workspace, patterns: Sequence[str], folder: str = ".") -> list[str]:
    """The files that a script's globs and folders stand for. Without any, every test file."""
    choices = [
        posixpath.normpath(f"{folder}/{choice}") for pattern in patterns or ["."] for choice in _choices(pattern)
    ]
    return list(dict.fromkeys(path for choice in choices for path in _matches(workspace, choice)))


def _matches(workspace: Workspace, pattern: str) -> list[str]:
    paths = [path for path in workspace.glob(f"/{pattern}") if path.endswith(CODE)]
    if "*" in pattern or pattern in workspace:
        return paths
    return [path for path in (workspace.paths if pattern in ("", ".") else paths) if is_test_file(workspace, path)]


def _choices(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]*)\}|[@+]\(([^()]*)\)", pattern)
    if not braces:
        return [pattern]
    options = re.split("[,|]", braces[1] or braces[2] or "")
    return [
        choice
        for option in options
        for choice in _choices(pattern[: braces.start()] + option + pattern[braces.end() :])
    ]


def manifest(workspace: Workspace, folder: str) -> dict[str, Any]:
    return read_json(workspace, posixpath.normpath(f"{folder}/package.json"))


def package_folders(workspace: Workspace, package: Mapping[str, Any]) -> list[str]:
    """The root, and the members of its workspace."""
    patterns = items(package, "workspaces") or items(package, "workspaces", "packages")
    listed = re.search(r"^packages:\s*\n((?:\s*(?:-|#).*\n?)+)", workspace.content("pnpm-workspace.yaml"), re.M)
    patterns += re.findall(r"""^\s*-\s*["']?([^"'\s!]+)""", listed[1], re.M) if listed else []
    globs = [f"/{posixpath.normpath(str(pattern))}/package.json" for pattern in patterns]
    return [".", *(posixpath.dirname(path) for path in workspace.glob(*globs) if "/" in path)]
