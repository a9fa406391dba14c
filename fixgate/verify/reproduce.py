"""From a request to a frozen task: capture, install, run, sort."""

import posixpath
from dataclasses import replace

from fixgate.core.activity import emit
from fixgate.core.errors import NeedsHuman, Refused, UsageError
from fixgate.core.request import ProjectSettings, Request
from fixgate.core.results import Report
from fixgate.core.settings import load_limits
from fixgate.core.task import Draft, Limits, Plan, PullRequestPlace, Scope, Task
from fixgate.core.text import some
from fixgate.sandbox.bench import Bench, Site
from fixgate.sandbox.environment import ensure_environment, open_backend
from fixgate.sandbox.local import WARNING
from fixgate.store.home import Home
from fixgate.toolchains.protocol import Project
from fixgate.toolchains.registry import make_plan
from fixgate.verify.captured import Captured
from fixgate.verify.freezing import with_targets
from fixgate.verify.intake import capture_project
from fixgate.verify.policy import make_policy
from fixgate.verify.repro import with_repro
from fixgate.verify.suite import first_run
from fixgate.verify.suspects import rank_by_report
from fixgate.verify.triage import NothingFails, baseline_report, triage
from fixgate.workspace.destination import plan_destination
from fixgate.workspace.scope import is_protected, make_scope
from fixgate.workspace.tree import Workspace

READ_ONLY_COMMANDS = ("cat", "ls", "head", "tail", "wc", "grep", "find", "diff", "file", "stat", "pwd", "od", "which")


class LacksRepro(NeedsHuman):
    """There is a report and no test that shows it. Where there is a model, it can write one."""

    def __init__(self, message: str, draft: Draft) -> None:
        super().__init__("not_reproduced", message)
        self.draft = draft


def reproduce(home: Home, request: Request, captured: Captured | None = None, rank: bool = True) -> Task:
    """Raises NeedsHuman where there is nothing that a model could be asked to fix."""
    captured = captured or capture_project(home, request)
    project, given = captured.project, captured.repro
    if request.write_repro and not captured.text:
        raise UsageError("A reproduction test is written from a report; give `--task`, `--task-file` or `--issue`.")
    place = plan_destination(home.settings, request, project.source)
    site = project_site(home, request, _with_a_test(captured))
    with site.open(project.workspace.delete(given.name) if given and given.placed else project.workspace) as bench:
        emit("step", "Running the tests on the baseline")
        report = baseline_report(bench, first_run(bench.limits))
        draft, lack = _draft(request, captured, place, site, bench, report), "A reproduction test is yet to be written."
        try:
            if not given and not request.write_repro:
                return with_targets(site, bench, draft, triage(bench, project.settings, report), rank)
        except NothingFails as error:
            if not captured.text or project.settings.only:
                raise
            lack = f"{str(error).partition(';')[0]}; give a test with `--repro`, or let `fixgate fix` write one."
    if given is None:
        task = draft.task.model_copy(update={"suspects": rank_by_report(project.workspace, draft.task)})
        raise LacksRepro(lack, Draft(task=task, hidden=draft.hidden))
    try:
        return with_repro(home, draft, given, rank)
    except Refused as error:
        raise NeedsHuman("not_reproduced", f"The reproduction test cannot be used: {error}.", error.detail) from None


def _with_a_test(captured: Captured) -> Project:
    """In a project with no test, the reproduction is what tells the toolchain and the runner."""
    project, given = captured.project, captured.repro
    if given and not project.workspace.glob("*test*", "*spec*"):
        return replace(project, workspace=project.workspace.write(given.name, given.data))
    return project


def _draft(
    request: Request, captured: Captured, place: PullRequestPlace | None, site: Site, bench: Bench, report: Report
) -> Draft:
    project, plan = captured.project, bench.plan
    if not (bench.setup and bench.setup.exit_code):
        plan = plan.model_copy(update={"setup_counts": True})
    elif not plan.setup_counts:
        note = f"The project's own build failed, so it is used from its folder: {bench.setup.output.strip()[-600:]}"
        emit("notice", note)
        plan = plan.model_copy(update={"notes": [*plan.notes, note]})
    task = Task(
        source=project.source,
        text=captured.text,
        incident=captured.incident,
        settings=project.settings,
        plan=plan,
        backend=request.sandbox,
        environment=site.environment,
        limits=site.limits,
        scope=_scope(project.settings, plan, report, project.workspace),
        commands=[*plan.commands, *READ_ONLY_COMMANDS, *request.allow_commands],
        policy=make_policy(bench, report, [], {}, project.settings.checks),
        failures=[],
        evidence=request.evidence,
        export=request.export,
        pull_request=place,
    )
    return Draft(task=task, hidden=captured.hidden.digest if captured.hidden else None)


def project_site(home: Home, request: Request, project: Project) -> Site:
    limits = _limits(request, project.settings)
    plan = make_plan(project, home.settings.base_image)
    backend = open_backend(home, request.sandbox)
    if not backend.isolated:
        emit("notice", WARNING)
    return Site(backend, ensure_environment(home, backend, plan.recipe, project.workspace), plan, limits)


def _limits(request: Request, settings: ProjectSettings) -> Limits:
    """The caller's word, then the environment's, then the repository's."""
    times = {"command_seconds", "suite_seconds"}
    repository, caller = (side.model_dump(include=times, exclude_none=True) for side in (settings, request))
    return Limits.model_validate(repository | load_limits() | caller)


def _scope(settings: ProjectSettings, plan: Plan, report: Report, workspace: Workspace) -> Scope:
    """Whatever held a test on the baseline is a test file, whatever its name. Source with doctests stays open."""
    files = {
        case.group
        for case in report.cases
        if case.kind == "test" or (case.kind == "doctest" and not case.group.endswith(".py"))
    }
    files = {path for path in files if path in workspace}
    folders = {f"/{path.partition('/')[0]}/" for path in files if posixpath.dirname(path).startswith("testing")}
    try:
        scope = make_scope(settings, [*plan.protected, *sorted(folders)], files, plan.reserved)
    except Refused as error:
        raise UsageError(str(error)) from None
    matched = workspace.glob(*scope.allow)
    if matched and not scope.opened and all(is_protected(scope, path) for path in matched):
        raise UsageError(
            f"`--allow {some(scope.allow)}` matches only protected files; name source, or spell out one file."
        )
    return scope
