"""From a request to a frozen task: capture, install, run, sort."""

import posixpath
from dataclasses import replace

from fixgate.baseline.captured import Captured
from fixgate.baseline.first_run import FirstRun, first_run, with_notes
from fixgate.baseline.intake import capture_project
from fixgate.baseline.policy import make_policy
from fixgate.baseline.pull_request import plan_pull_request
from fixgate.baseline.reasons import GREEN, BaselineStop, stop
from fixgate.baseline.reproduction_test import with_repro
from fixgate.baseline.static_targets import find_static_targets, named_checks, not_checked
from fixgate.baseline.suspects import rank_by_report
from fixgate.baseline.targets import with_static_targets, with_targets
from fixgate.baseline.triage import triage
from fixgate.core.errors import NeedsHuman, Refused, UsageError
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.request import ProjectSettings, Request
from fixgate.core.results import Report
from fixgate.core.task import Draft, Scope, Task
from fixgate.core.text import gist, some
from fixgate.recipe.dependencies.files import with_dependency_files
from fixgate.sandbox.pool import Sandboxes
from fixgate.testing.static.run import StaticRun
from fixgate.toolchains.inline import is_source_with_tests
from fixgate.toolchains.parsing import language_of
from fixgate.toolchains.protocol import Project
from fixgate.workspace.scope import is_protected, make_scope
from fixgate.workspace.tree import Workspace

READ_ONLY_COMMANDS = ("cat", "ls", "head", "tail", "wc", "grep", "find", "diff", "file", "stat", "pwd", "od", "which")


class LacksRepro(NeedsHuman):
    """There is a report and no test that shows it. Where there is a model, it can write one."""

    def __init__(self, message: str, draft: Draft) -> None:
        super().__init__("not_reproduced", message)
        self.draft = draft


def reproduce(sandboxes: Sandboxes, request: Request, captured: Captured | None = None, rank: bool = True) -> Task:
    """Raises NeedsHuman where there is nothing that a model could be asked to fix."""
    captured = captured or capture_project(sandboxes.home, request)
    project, given = captured.project, captured.repro
    if request.write_repro and not captured.text:
        raise UsageError("A reproduction test is written from a report; give `--task`, `--task-file` or `--issue`.")
    place = plan_pull_request(sandboxes.home.settings, request, project.source)
    files = project.workspace.delete(given.name) if given and given.placed else project.workspace
    with first_run(sandboxes, request, _with_a_test(captured), files, bool(given or request.write_repro)) as first:
        runs, report = first.runs, first.report
        task = bare_task(request, captured, first).model_copy(update={"pull_request": place})
        draft = Draft(task=task, hidden=captured.hidden.digest if captured.hidden else None)
        lack = "A reproduction test is yet to be written."
        if named := named_checks(task.plan, project.settings.only, report):
            return _chosen_checks(sandboxes, first, draft, named)
        if first.unrun and first.unrun.reason == "not_reproduced" and (captured.text or given or project.settings.only):
            raise first.unrun
        try:
            if not given and not request.write_repro:
                return with_targets(sandboxes, runs, draft, triage(runs, project.settings, report), rank)
        except BaselineStop as error:
            if error.kind not in (*GREEN, "flaky") or project.settings.only:
                raise with_notes(error, task.plan) from None
            if not captured.text:
                return _red_checks(sandboxes, first, draft, error)
            if error.kind not in GREEN:
                raise with_notes(error, task.plan) from None
            lack = f"{error.cause}; give a test with `--repro`, or let `fixgate fix` write one."
    if given is None:
        task = draft.task.model_copy(update={"suspects": rank_by_report(project.workspace, draft.task)})
        raise LacksRepro(lack, Draft(task=task, hidden=draft.hidden))
    try:
        return with_repro(sandboxes, draft, given, rank)
    except Refused as error:
        raise NeedsHuman("not_reproduced", f"The reproduction test cannot be used: {error}.", error.detail) from None


def _chosen_checks(sandboxes: Sandboxes, first: FirstRun, draft: Draft, named: list[str]) -> Task:
    if tests := [name for name in draft.task.settings.only if name not in named]:
        mixed = f"`--only` names a static check ({some(named)}) and a test ({some(tests)})"
        raise UsageError(f"{mixed}; fix them in two runs.")
    task, run = find_static_targets(sandboxes, first.spec, draft.task, first.runs.workspace, named)
    if task:
        return with_static_targets(sandboxes, first.runs, draft, task)
    if run.unable:
        command, why = next(iter(run.unable.items()))
        raise stop("check_cannot_run", command=command, why=why)
    _stop_if_lacking(run)
    raise stop("chosen_checks_pass", "\n".join(not_checked(run)), checks=some(named))


def _red_checks(sandboxes: Sandboxes, first: FirstRun, draft: Draft, green: BaselineStop) -> Task:
    """No test fails steadily, and no bug is described."""
    task, run = find_static_targets(sandboxes, first.spec, draft.task, first.runs.workspace, [])
    if task:
        return with_static_targets(sandboxes, first.runs, draft, task)
    if green.kind == "all_pass" and not first.unrun:
        _stop_if_lacking(run)
    error = first.unrun if first.unrun and green.kind in GREEN else green
    error.detail = "\n".join(filter(None, [error.detail, *not_checked(run)]))
    raise with_notes(error, draft.task.plan) from None


def _stop_if_lacking(run: StaticRun) -> None:
    if run.lacking:
        checks = some(list(dict.fromkeys(error.check for error in run.lacking)))
        raise stop("checks_lack_packages", checks=checks, error=gist(run.lacking[0]))


def _with_a_test(captured: Captured) -> Project:
    """In a project with no test, the reproduction is what tells the toolchain and the runner."""
    project, given = captured.project, captured.repro
    if given and not project.workspace.glob("*test*", "*spec*"):
        return replace(project, workspace=project.workspace.write(given.name, given.data))
    return project


def bare_task(request: Request, captured: Captured, first: FirstRun) -> Task:
    """With no targets yet."""
    project, spec, plan, report = captured.project, first.spec, first.spec.plan, first.report
    return Task(
        source=project.source,
        text=captured.text,
        incident=captured.incident,
        settings=project.settings,
        plan=plan,
        backend=request.sandbox,
        environment=spec.environment,
        limits=spec.limits,
        scope=_scope(project.settings, plan, report, project.workspace),
        commands=[*plan.commands, *READ_ONLY_COMMANDS, *request.allow_commands],
        policy=make_policy(first.runs, report, [], {}, project.settings.checks),
        failures=[],
        update_tests=request.update_tests,
        update_dependencies=request.update_dependencies,
        evidence=request.evidence,
        no_cache=request.no_cache,
        export=request.export,
    )


def _scope(settings: ProjectSettings, plan: ProjectPlan, report: Report, workspace: Workspace) -> Scope:
    """Whatever held a test on the baseline is a test file, whatever its name. Source with tests inside stays open."""
    files = {case.group for case in report.cases if case.kind == "test"}
    files |= {case.group for case in report.cases if case.kind == "doctest" and not language_of(case.group)}
    files = {path for path in files if path in workspace and not is_source_with_tests(workspace, path)}
    folders = {f"/{path.partition('/')[0]}/" for path in files if posixpath.dirname(path).startswith("testing")}
    try:
        scope = make_scope(settings, [*plan.protected, *sorted(folders)], files, plan.reserved)
    except Refused as error:
        raise UsageError(str(error)) from None
    scope = with_dependency_files(scope, settings, plan, workspace)
    matched = workspace.glob(*scope.allow)
    if matched and not scope.opened and all(is_protected(scope, path) for path in matched):
        allow = some(scope.allow)
        raise UsageError(f"`--allow {allow}` matches only protected files; name source, or spell out one file.")
    return scope.model_copy(update={"suite_folders": sorted({suite.folder for suite in plan.suites()} - {"."})})
