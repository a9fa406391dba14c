"""From a request to a frozen task: capture, install, run, sort."""

import posixpath
from pathlib import Path

from fixgate.core.activity import emit, together
from fixgate.core.errors import Refused, UsageError
from fixgate.core.files import input_text
from fixgate.core.request import ProjectSettings, Request
from fixgate.core.results import Report
from fixgate.core.samples import find_sample
from fixgate.core.settings import load_limits
from fixgate.core.task import Limits, Plan, Scope, Source, Task
from fixgate.core.text import count, some
from fixgate.sandbox.bench import Site
from fixgate.sandbox.environment import ensure_environment, open_backend
from fixgate.sandbox.local import WARNING
from fixgate.store.home import Home
from fixgate.toolchains.protocol import Project
from fixgate.toolchains.registry import make_plan
from fixgate.verify.hidden import capture_hidden, judge_hidden_baseline
from fixgate.verify.relocate import Captured, relocated
from fixgate.verify.suspects import rank_suspects
from fixgate.verify.triage import triage
from fixgate.workspace.capture import capture, existing_folder
from fixgate.workspace.config import project_settings
from fixgate.workspace.scope import is_protected, make_scope
from fixgate.workspace.tree import Workspace

READ_ONLY_COMMANDS = ("cat", "ls", "head", "tail", "wc", "grep", "find", "diff", "file", "stat", "pwd", "od", "which")
MAX_FAILURES = 20


def capture_project(home: Home, request: Request, relocate: bool = True) -> Captured:
    hidden: Path | None
    if request.sample:
        source, hidden, request = _capture_sample(home, request)
    else:
        folder = existing_folder(request.repo or ".")
        hidden = existing_folder(request.hidden, "hidden folder") if request.hidden else None
        if hidden and folder.is_relative_to(hidden):
            raise UsageError("The hidden folder holds the project itself; give a folder with only the hidden checks.")
        source = capture(home, folder, leave_out=[hidden] if hidden else [])
    workspace = Workspace.open(home.blobs, source.baseline)
    emit("step", f"Captured {count(len(workspace.paths), 'file')} from {request.sample or source.path}")
    project = Project(workspace, source, project_settings(workspace, request))
    text = (request.task or input_text(workspace.follow("TASK.md") or b"", "TASK.md")).strip()
    captured = Captured(project, capture_hidden(home, hidden) if hidden else None, text)
    return relocated(home, captured, hidden) if relocate and not request.sample else captured


def _capture_sample(home: Home, request: Request) -> tuple[Source, Path, Request]:
    sample = find_sample(request.sample or "")
    if request.export:
        raise UsageError("A sample has no repository of yours to export to; leave out `--export`.")
    source = capture(home, sample.project.resolve(), use_git=False).model_copy(update={"sample": request.sample})
    return source, sample.hidden.resolve(), request.model_copy(update={"hidden_checks": sample.hidden_checks})


def reproduce(home: Home, request: Request, captured: Captured | None = None, rank: bool = True) -> Task:
    """Raises NeedsHuman where there is nothing that a model could be asked to fix."""
    captured = captured or capture_project(home, request)
    project = captured.project
    workspace, settings = project.workspace, project.settings
    site = project_site(home, request, project)
    with site.open(workspace) as bench:
        sorted_out = triage(bench, settings)
        plan = site.plan
        if not (bench.setup and bench.setup.exit_code):
            plan = plan.model_copy(update={"setup_counts": True})
        elif not plan.setup_counts:
            note = f"The project's own build failed, so it is used from its folder: {bench.setup.output.strip()[-600:]}"
            emit("notice", note)
            plan = plan.model_copy(update={"notes": [*plan.notes, note]})
        policy, failures = sorted_out.policy, sorted_out.failures[:MAX_FAILURES]
        emit("step", f"Reproduced: {some([target.id for target in policy.targets], 3)}")
        scope, checks = _scope(settings, plan, sorted_out.report, workspace), captured.hidden
        suspects, hidden = together(
            lambda: rank_suspects(bench, scope, sorted_out.report, failures) if rank else [],
            lambda: judge_hidden_baseline(site, workspace, checks, policy, settings.hidden_checks) if checks else None,
        )
    return Task(
        source=project.source,
        text=captured.text,
        settings=settings,
        plan=plan,
        backend=request.sandbox,
        limits=site.limits,
        scope=scope,
        commands=[*plan.commands, *READ_ONLY_COMMANDS, *request.allow_commands],
        policy=policy,
        failures=failures,
        suspects=suspects,
        hidden=hidden,
        evidence=request.evidence,
        export=request.export,
    )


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
