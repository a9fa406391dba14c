"""Running a suite, or some of its tests, in a sandbox."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import WHOLE_SUITE, Case, Report
from fixgate.recipe.ownership import project_of
from fixgate.sandbox.project import ProjectSandbox
from fixgate.testing.cores import SuiteRun, run_suites
from fixgate.toolchains.printed import PastLimit
from fixgate.toolchains.protocol import Selection
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.toolchains.reports import clean_message, joined
from fixgate.workspace.tree import Workspace


def suites_of(plan: ProjectPlan, workspace: Workspace, group: str) -> list[ProjectPlan]:
    project = project_of(plan, workspace, group)
    runs, suites = TOOLCHAINS[project.toolchain].runs, project.suites()[: 1 + len(project.more)]
    return [suite for suite in suites if not project.more or runs(workspace, suite, group)] or [project]


def run_tests(sandbox: ProjectSandbox, selection: Selection) -> Report:
    sandbox.refresh()
    try:
        report = reduce(joined, _reports(sandbox, selection)).model_copy(update={"cuts": sorted(sandbox.cuts)})
    except PastLimit as error:
        failure = Case(id=WHOLE_SUITE, outcome="failed", kind="crash", message=str(error))
        return Report(cases=[failure], complete=False, unread=str(error), cuts=sorted(sandbox.cuts))
    if not (said := next(_set_up_failures(sandbox), None)):
        return report
    failure = Case(id=WHOLE_SUITE, outcome="failed", kind="load", message=clean_message(said))
    cases = [failure, *(case for case in report.cases if case.id != WHOLE_SUITE)]
    return report.model_copy(update={"cases": cases, "started": True})


def _reports(sandbox: ProjectSandbox, selection: Selection) -> Iterator[Report]:
    plan, workspace = sandbox.plan, sandbox.workspace
    runs = list(_suite_runs(plan, workspace, selection))
    for (suite, _), report in zip(runs, run_suites(sandbox, runs), strict=True):
        sandbox.not_started += [] if report.started else [(suite.root, suite.toolchain)]
        yield _own_cases(plan, workspace, suite, report) if plan.others else report


def _suite_runs(plan: ProjectPlan, workspace: Workspace, selection: Selection) -> Iterator[SuiteRun]:
    for suite in plan.suites():
        groups = [group for group in selection.groups if suite in suites_of(plan, workspace, group)]
        if groups or not selection.groups:
            yield suite, replace(selection, groups=groups)


def _own_cases(plan: ProjectPlan, workspace: Workspace, suite: ProjectPlan, report: Report) -> Report:
    """A runner may also pick up the tests of a project below its own, without that project's dependencies."""
    files = {case.group for case in report.cases if case.group in workspace}
    foreign = {path for path in files if project_of(plan, workspace, path).root != suite.root}
    return report.model_copy(update={"cases": [case for case in report.cases if case.group not in foreign]})


def _set_up_failures(sandbox: ProjectSandbox) -> Iterator[str]:
    for project, build in zip(sandbox.plan.projects(), sandbox.builds, strict=True):
        if project.setup_counts and build and build.exit_code:
            yield f"The build failed.\n{build.output}"
        for step in project.steps:
            if step.required and (result := sandbox.failed_steps.get(step.command)):
                yield f"The set-up step `{step.command}` failed.\n{result.output}"
