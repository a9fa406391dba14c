"""Making the errors of static checks the targets, with the whole suite as their guard."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from fixgate.baseline.suspects.units import units
from fixgate.core.activity import emit
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.record import sha256
from fixgate.core.results import Case, Report, Target
from fixgate.core.static import StaticError, StaticTargets
from fixgate.core.task import Suspect, Task
from fixgate.core.text import clip, some
from fixgate.sandbox.pool import Sandboxes
from fixgate.sandbox.project import ProjectSandbox, SandboxSpec
from fixgate.testing.static.fixers import run_fixers
from fixgate.testing.static.run import Planned, StaticRun, planned, run_static
from fixgate.workspace.paths import matcher
from fixgate.workspace.scope import is_protected
from fixgate.workspace.tree import Workspace

MAX_SUSPECTS = 10


def named_checks(plan: ProjectPlan, only: Sequence[str], report: Report) -> list[str]:
    """Those of `only` that name a check and no test."""
    names = {name for each in planned(plan) for name in _names(each)}
    return [name for name in only if name in names and not any(case.within(name) for case in report.cases)]


def _names(each: Planned) -> set[str]:
    return {each.name, each.shown, each.checker.program, *(each.name.split()[:1] if each.check.is_command else [])}


def find_static_targets(
    sandboxes: Sandboxes, spec: SandboxSpec, task: Task, workspace: Workspace, named: Sequence[str]
) -> tuple[Task | None, StaticRun]:
    """No task if no check has an error. The sandbox is fresh, since the tests may have left files that a check sees."""
    if not (tiers := _tiers(planned(task.plan), named)):
        return None, StaticRun()
    emit("step", "Running the static checks on the baseline")
    unable: dict[str, str] = {}
    with closing(sandboxes.open(spec, workspace, second=True)) as sandbox:
        for checks in tiers:
            run = run_static(sandbox, checks)
            run.unable = unable = unable | run.unable
            if run.errors:
                return _with_errors(sandbox, task, run), run
    return None, run


def _tiers(checks: list[Planned], named: Sequence[str]) -> list[list[Planned]]:
    """What CI runs makes a build red, so it comes first. An assumed check counts only where there is no other."""
    if named:
        return [[each for each in checks if _names(each) & {*named}]]
    in_ci = {each.name for each in checks if each.check.origin == "ci"}
    others = [each for each in checks if each.check.origin == "project" and each.name not in in_ci]
    tiers = [[each for each in checks if each.name in in_ci], others]
    has_own = any(each.checker.check for tier in tiers for each in tier)
    return [tier for tier in (tiers if has_own else [checks]) if tier]


def _with_errors(sandbox: ProjectSandbox, task: Task, run: StaticRun) -> Task:
    workspace = sandbox.workspace
    opened = _to_open(task, run.errors)
    static = StaticTargets(errors=_by_id(run.errors), unable=list(run.unable), lacking=run.lacking, opened=opened)
    if static.opened:
        fixed = run_fixers(sandbox, task.plan, static)
        hashes = {path: sha256(fixed.read(path) or b"") for path in static.opened if path in fixed.changes}
        static = static.model_copy(update={"fixed_hashes": hashes})
    said = {name: clip("\n".join(map(str, run.of(name))), 4000) for name in static.names}
    policy = {"targets": [Target(id=name, key=name) for name in static.errors], "chosen": bool(task.settings.only)}
    update = {
        "static": static,
        "policy": task.policy.model_copy(update=policy),
        "failures": [Case(id=name, outcome="failed", message=message) for name, message in said.items()],
        "suspects": _suspects(workspace, run.errors),
        "scope": task.scope.model_copy(update={"opened": [*task.scope.opened, *static.opened]}),
    }
    return task.model_copy(update=update)


def _by_id(errors: list[StaticError]) -> dict[str, StaticError]:
    seen, named = Counter[str](), {}
    for error in errors:
        name = " ".join(filter(None, [f"{error.check}:" if error.path else error.check, error.place, error.code]))
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = error
    return named


def _to_open(task: Task, errors: list[StaticError]) -> list[str]:
    """What the user has closed stays closed. The verifier decides which changes to the rest are harmless."""
    scope, closed = task.scope, matcher(task.settings.protect)
    paths = sorted({error.path for error in errors if error.path and error.path not in scope.opened})
    wanted = [path for path in paths if not closed(path) and (not scope.allow or matcher(scope.allow)(path))]
    return [path for path in wanted if is_protected(scope, path)]


def _suspects(workspace: Workspace, errors: list[StaticError]) -> list[Suspect]:
    found: dict[tuple[str, int], Suspect] = {}
    for error in errors:
        if error.path and len(found) < MAX_SUSPECTS:
            path, line = error.path, error.line or 1
            unit = next((each for each in units(path, workspace.content(path)) if each.start <= line <= each.end), None)
            start, end = (unit.start, unit.end) if unit else (max(1, line - 5), line + 5)
            symbol = unit.symbol if unit else None
            found.setdefault((path, start), Suspect(path=path, line=line, symbol=symbol or None, start=start, end=end))
    return list(found.values())


def not_checked(run: StaticRun) -> list[str]:
    rows = [f"`{command}` was not checked: {why}." for command, why in run.unable.items()]
    return rows + [f"Not checked: {gap}." for gap in run.gaps]


def commands_of(task: Task) -> str:
    """What shows the failure."""
    if task.static is None:
        return task.plan.whole_command
    return some([each.shown for each in planned(task.plan) if each.name in task.static.names])
