"""Where a reproduction test might go, so that the project's runner finds it and its imports hold."""

import posixpath
from collections import Counter

from fixgate.core.project_plan import ProjectPlan
from fixgate.recipe.ownership import test_groups
from fixgate.toolchains.registry import TOOLCHAINS, toolchain_of
from fixgate.workspace.tree import Workspace


def existing_tests(workspace: Workspace, plan: ProjectPlan) -> list[str]:
    likely = workspace.glob("*test*", "*Test*", "*spec*", "!vendor/**", "!**/fixtures/**", "!**/testdata/**")
    if plan.toolchain == "other":
        return likely
    return [path for path in likely if test_groups(plan, workspace, [path])]


def places(workspace: Workspace, plan: ProjectPlan, name: str, content: str) -> list[str]:
    """The likeliest first. None is the path of a file that is there."""
    tests = Counter(posixpath.dirname(path) for path in existing_tests(workspace, plan))
    usual = [*tests, *({"tests", "test", ""} - tests.keys())]
    own = TOOLCHAINS[plan.toolchain]
    toolchain = toolchain_of(name) or (own if own.test_groups(workspace, [name]) else TOOLCHAINS["other"])
    fit = toolchain.test_folders(workspace, content, usual)
    order = sorted(fit, key=lambda each: (-fit[each], not tests[each], each.count("/"), -tests[each], each))
    return [path for folder in order if (path := posixpath.join(folder, name)) not in workspace]
