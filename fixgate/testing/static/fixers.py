"""Letting a project's own fixers and formatters repair the errors that are the targets."""

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.static import StaticTargets
from fixgate.sandbox.project import ProjectSandbox
from fixgate.testing.static.run import Planned, execute, planned
from fixgate.workspace.tree import Workspace

MAX_FILE_BYTES = 2**25


def fixers_for(plan: ProjectPlan, targets: StaticTargets) -> list[Planned]:
    """The formatters come last, red or not: what a linter rewrites may need formatting."""
    able = [each for each in planned(plan) if each.checker.fix and each.shown not in targets.unable]
    if not (red := [each for each in able if each.name in targets.names]):
        return []
    formatters = [each for each in able if each.checker.kind == "format" and each.check.origin != "assumed"]
    return sorted([*red, *(each for each in formatters if each not in red)], key=lambda e: e.checker.kind == "format")


def run_fixers(sandbox: ProjectSandbox, plan: ProjectPlan, targets: StaticTargets) -> Workspace:
    """Only the files that have such errors are read back."""
    workspace = sandbox.workspace
    for each in fixers_for(plan, targets):
        execute(sandbox, each, each.checker.fix)
    for path in sorted({error.path for error in targets.errors.values() if error.path} & sandbox.look().keys()):
        data = sandbox.read(f"./{path}", MAX_FILE_BYTES)
        if data is not None and len(data) < MAX_FILE_BYTES and workspace.text(path):
            workspace = workspace.write(path, data)
    sandbox.hold(sandbox.workspace)
    return workspace
