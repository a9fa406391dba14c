"""The baseline's first run, which shows what works of a detected recipe."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from fixgate.baseline.kept_runs import KeptRun
from fixgate.baseline.runs import BaselineRuns
from fixgate.baseline.triage import first_report
from fixgate.core.activity import emit
from fixgate.core.errors import InstallFailed, NeedsHuman, ServiceFailed
from fixgate.core.project_plan import ProjectPlan, SetupStep
from fixgate.core.request import Request
from fixgate.core.results import Report
from fixgate.core.text import gist, plain
from fixgate.recipe.projects import Located
from fixgate.recipe.sandboxes import plan_for, prepare
from fixgate.recipe.surroundings import service_name
from fixgate.sandbox.environment import NOTES
from fixgate.sandbox.pool import Sandboxes
from fixgate.sandbox.project import ProjectSandbox, SandboxSpec
from fixgate.sandbox.protocol import ExecResult
from fixgate.testing.tester import SandboxTester
from fixgate.toolchains.protocol import Project
from fixgate.workspace.tree import Workspace


@dataclass(frozen=True)
class FirstRun:
    spec: SandboxSpec
    """Its plan requires of a candidate all that worked here."""
    runs: BaselineRuns
    report: Report
    unrun: NeedsHuman | None
    """Why one of several projects was left out. Its tests may be the red ones. Or that there is no test command."""


@contextmanager
def first_run(
    sandboxes: Sandboxes, request: Request, project: Project, files: Workspace, may_be_green: bool = False
) -> Iterator[FirstRun]:
    """A project or a service that was only detected, and does not work, is left out, and the rest is tried again."""
    failed: dict[str, str] = {}
    unrun = None
    while True:
        plan, no_tests = plan_even_without_tests(lambda each: plan_for(sandboxes, request, each, failed), project)
        with ExitStack() as stack:
            try:
                spec = prepare(sandboxes, request, project, plan)
                kept = KeptRun.of(sandboxes.home, spec, files, project.settings.only, request.no_cache)
                first = _attempt(stack, sandboxes, spec, project, files, replace(kept, needs_failure=not may_be_green))
            except ServiceFailed as error:
                if plan.services[error.service].required:
                    raise NeedsHuman("broken_environment", str(error), error.detail) from None
                failed[service_name(error.service)] = str(error)
            except InstallFailed as error:
                if not plan.others or project.settings.suites:
                    raise
                broken, unrun = plan.projects()[error.project], unrun or error
                failed[Located(broken.root, broken.toolchain, project.settings).name] = str(error)
            else:
                report = first.report.model_copy(update={"cases": []}) if no_tests else first.report
                yield replace(first, report=report, unrun=no_tests or unrun)
                return


def plan_even_without_tests(
    plan: Callable[[Project], ProjectPlan], project: Project
) -> tuple[ProjectPlan, NeedsHuman | None]:
    """A project with no test command may still have static checks. The error says that it has none."""
    try:
        return plan(project), None
    except NeedsHuman as error:
        if error.reason != "not_reproduced" or project.settings.test:
            raise
        idle = plan(replace(project, settings=project.settings.model_copy(update={"test": "true"})))
        if not any(each.static_checks for each in idle.projects()):
            raise
        return idle, error


def _attempt(
    stack: ExitStack, sandboxes: Sandboxes, spec: SandboxSpec, project: Project, files: Workspace, kept: KeptRun
) -> FirstRun:
    if steps := [f"`{step.command}`" for each in spec.plan.projects() for step in each.steps]:
        emit("step", f"Setting the project up with {gist(', '.join(steps))}")
    sandbox = sandboxes.open(spec, files)
    tester = SandboxTester(sandboxes, spec, sandbox=sandbox)
    stack.callback(tester.close)
    plan = _settled(sandbox, chosen=bool(project.settings.only)).noting(*spec.backend.unenforced(spec.limits))
    for note in plan.notes:
        emit("notice", note)
    emit("step", "Running the tests on the baseline")
    runs = BaselineRuns(tester, files, spec.plan, spec.limits, kept=kept)
    try:
        return FirstRun(replace(spec, plan=plan), runs, first_report(runs, project.settings), None)
    except NeedsHuman as error:
        if not (spec.plan.others and sandbox.not_started) or project.settings.suites:
            raise with_notes(error, plan) from None
        failure = InstallFailed("Its test command did not start the tests; give `[[suites]]`.", error.detail)
        failure.project = [(each.root, each.toolchain) for each in plan.projects()].index(sandbox.not_started[0])
        raise failure from None


def with_notes(error: NeedsHuman, plan: ProjectPlan) -> NeedsHuman:
    """What the sandbox lacks of the project's recipe is often the cause."""
    error.detail = "\n".join(filter(None, [error.detail, *plan.notes]))
    return error


def _settled(sandbox: ProjectSandbox, chosen: bool) -> ProjectPlan:
    plan, notes = sandbox.plan, _install_notes(sandbox)
    projects = []
    for project, build in zip(plan.projects(), sandbox.builds, strict=True):
        broken = build if build and build.exit_code and not project.setup_counts else None
        if broken:
            notes.append(f"The project's own build failed, so it is used from its folder: {_end(broken)}")
        steps = []
        for step in project.steps:
            if (result := sandbox.failed_steps.get(step.command)) is None:
                steps.append(SetupStep(command=step.command))
            elif step.required and not chosen:
                message = (
                    f"The set-up step `{step.command}` failed; correct `setup`, or give `--only` if it is the bug."
                )
                raise NeedsHuman("broken_environment", message, plain(result.output)[-3000:])
            else:
                notes.append(f"The set-up step `{step.command}` fails on the baseline: {_end(result)}")
                steps += [] if result.timed_out else [step]  # It may be the bug, so a fix gets to run it.
        projects.append(project.model_copy(update={"setup_counts": not broken, "steps": steps}))
    return projects[0].model_copy(update={"others": projects[1:]}).noting(*notes)


def _install_notes(sandbox: ProjectSandbox) -> list[str]:
    written = sandbox.sandbox.run(["sh", "-c", f'head -c 8000 "{NOTES}" 2>/dev/null'], 60).output
    return [row.strip() for row in plain(written).split("\n") if row.strip()]


def _end(result: ExecResult) -> str:
    return "it takes too long" if result.timed_out else gist(plain(result.output)[-300:])
