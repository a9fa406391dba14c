"""Which of a repository's projects a test belongs to."""

from collections.abc import Sequence

from fixgate.core.project_plan import ProjectPlan
from fixgate.toolchains.registry import TOOLCHAINS, toolchain_of
from fixgate.workspace.tree import Workspace


def project_of(plan: ProjectPlan, workspace: Workspace, group: str) -> ProjectPlan:
    """`group` is a file, or a package. Of the projects that hold it, the innermost that is in its language."""
    if not plan.others:
        return plan
    path = next(filter(None, (each.file_of(workspace, group) for each in TOOLCHAINS.values())), group)
    holders = [each for each in plan.projects() if each.root == "." or path.startswith(f"{each.root}/")]

    def fit(project: ProjectPlan) -> tuple[bool, int]:
        return toolchain_of(path) is TOOLCHAINS[project.toolchain], len(project.root.removeprefix("."))

    return max(holders, key=fit, default=plan)


def test_groups(plan: ProjectPlan, workspace: Workspace, paths: Sequence[str]) -> list[str]:
    """The groups that hold the test files among `paths`."""
    toolchains = dict.fromkeys(project.toolchain for project in plan.projects())
    return [group for name in toolchains for group in TOOLCHAINS[name].test_groups(workspace, paths)]
