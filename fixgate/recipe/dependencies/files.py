"""Which files declare and lock each project's dependencies."""

import posixpath
from dataclasses import dataclass

from fixgate.core.errors import Refused
from fixgate.core.project_plan import ProjectPlan, Recipe
from fixgate.core.request import ProjectSettings
from fixgate.core.task import Scope, Task
from fixgate.core.text import gist
from fixgate.toolchains.packages import Locked, Manifest, Packages
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.workspace.paths import matcher
from fixgate.workspace.tree import Workspace


@dataclass(frozen=True)
class DependencyFiles:
    """One project's, by their paths from the workspace's top."""

    plan: ProjectPlan
    recipe: Recipe
    packages: Packages
    manifests: list[str]
    locks: list[str]

    @property
    def key(self) -> str:
        return f"{self.plan.toolchain} {self.plan.root}"

    def changed(self, workspace: Workspace) -> list[str]:
        return [path for path in (*self.manifests, *self.locks) if path in workspace.changes]

    def manifest(self, workspace: Workspace, path: str) -> Manifest:
        try:
            return self.packages.read_manifest(path, workspace.content(path))
        except ValueError as error:
            raise Refused(f"{path} cannot be parsed ({gist(error)}); correct it.") from None

    def locked(self, workspace: Workspace, path: str) -> list[Locked]:
        try:
            return self.packages.read_lock(path, workspace.content(path))
        except ValueError:
            raise Refused(f"{path} cannot be parsed; leave it as it was, and it is rewritten for you.") from None

    def from_top(self, path: str) -> str:
        return posixpath.normpath(f"{self.plan.root}/{path}")

    def from_root(self, path: str) -> str:
        return path.removeprefix(f"{self.plan.root}/")


def dependency_files(plan: ProjectPlan, baseline: Workspace) -> list[DependencyFiles]:
    found = []
    for project, recipe in zip(plan.projects(), (plan.recipe, *plan.recipe.others), strict=False):
        if packages := TOOLCHAINS[project.toolchain].packages:
            top, inner = f"{project.root}/".removeprefix("./"), baseline.within(project.root)
            inputs = [path.removeprefix(top) for path in recipe.inputs if path.startswith(top)]
            own = recipe.model_copy(update={"inputs": inputs})
            locks = [top + path for path in packages.locks(inner, own)]
            manifests = sorted({top + path for path in packages.manifests(inner, own)} - {*locks})
            found.append(DependencyFiles(project, recipe, packages, manifests, locks))
    return found


def changed_projects(task: Task, workspace: Workspace) -> list[DependencyFiles]:
    if not changed_paths(task, workspace):
        return []
    return [each for each in dependency_files(task.plan, workspace.original) if each.changed(workspace)]


def changed_paths(task: Task, workspace: Workspace) -> list[str]:
    """Empty without the option, whatever `allow` has opened."""
    return [path for path in task.scope.open_dependency_files if path in workspace.changes]


def with_dependency_files(scope: Scope, settings: ProjectSettings, plan: ProjectPlan, baseline: Workspace) -> Scope:
    """A file that `protect` names stays closed."""
    found, is_closed = dependency_files(plan, baseline), matcher(settings.protect)
    manifests = sorted({path for each in found for path in each.manifests if not is_closed(path)})
    locks = sorted({path for each in found for path in each.locks if not is_closed(path)})
    return scope.model_copy(update={"manifests": manifests, "locks": locks, "manifests_open": plan.update_dependencies})
