"""Where a reproduction test might go, so that the project's runner finds it and its imports hold."""

import posixpath
import re
from collections import Counter

from fixgate.core.task import Plan
from fixgate.toolchains.go.toolchain import package_name
from fixgate.toolchains.node.files import CODE
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.verify.suspects.units import identifiers
from fixgate.workspace.tree import Workspace

_RELATIVE = re.compile(r"""(?:from|import|require)\s*\(?\s*["'](\.\.?(?:/[^"']*)?)["']""")


def existing_tests(workspace: Workspace, plan: Plan) -> list[str]:
    likely = workspace.glob("*test*", "*Test*", "*spec*", "!vendor/**", "!**/fixtures/**", "!**/testdata/**")
    if plan.toolchain == "other":
        return likely
    return [path for path in likely if TOOLCHAINS[plan.toolchain].test_groups(workspace, [path])]


def places(workspace: Workspace, plan: Plan, name: str, content: str) -> list[str]:
    """The likeliest first. None is the path of a file that is there."""
    tests = Counter(posixpath.dirname(path) for path in existing_tests(workspace, plan))
    if name.endswith(".go"):
        fit = _go_packages(workspace, content)
        folders = list(fit)
    else:
        folders = [*tests, *({"tests", "test", ""} - tests.keys())]
        wanted = _RELATIVE.findall(content) if name.endswith(CODE) else []
        if wanted:
            folders += {posixpath.dirname(path) for path in workspace.paths if path.endswith(CODE)} - {*folders}
        stems = {stem for path in workspace.paths for stem in _import_names(path)} if wanted else set()
        fit = {each: sum(_resolved(each, spec) in stems for spec in wanted) for each in folders}
    order = sorted(folders, key=lambda each: (-fit[each], not tests[each], each.count("/"), -tests[each], each))
    best = [folder for folder in order if name.endswith(".go") or fit[folder] == fit[order[0]]]
    return [path for folder in best if (path := posixpath.join(folder, name)) not in workspace]


def _resolved(folder: str, spec: str) -> str:
    return posixpath.normpath(posixpath.join(folder, re.sub(r"\.[cm]?[jt]sx?$", "", spec)))


def _import_names(path: str) -> tuple[str, ...]:
    stem, suffix = posixpath.splitext(path)
    is_entry = posixpath.basename(stem) in ("index", "package")
    return (stem if suffix in CODE else path, *([posixpath.dirname(path) or "."] if is_entry else []))


def _go_packages(workspace: Workspace, content: str) -> dict[str, int]:
    """The folders of the package that the test declares, by how many of its names each has."""
    package, used = package_name(content).removesuffix("_test"), identifiers(content)
    names: dict[str, set[str]] = {}
    for path in workspace.glob("*.go", "!vendor/**", "!**/testdata/**"):
        if package_name(code := workspace.content(path)).removesuffix("_test") == package:
            names.setdefault(posixpath.dirname(path), set()).update(identifiers(code) & used)
    return {folder: len(shared) for folder, shared in names.items()}
