"""Running a suite, or some of its tests, in a sandbox."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import Protocol

from fixgate.core.errors import NeedsHuman, Unavailable
from fixgate.core.results import WHOLE_SUITE, Case, Policy, Report, weakness
from fixgate.core.task import Limits, Plan, Task
from fixgate.core.text import clip
from fixgate.sandbox.bench import Bench, Site
from fixgate.sandbox.environment import ensure_environment, open_backend
from fixgate.store.home import Home
from fixgate.toolchains.protocol import Run
from fixgate.toolchains.registry import RUNNERS, TOOLCHAINS
from fixgate.toolchains.reports import OUTPUT_CHARS, PastLimit, tidy
from fixgate.workspace.tree import Workspace

MAX_CRASHES = 5


class Named(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def group(self) -> str: ...


def site_for(home: Home, task: Task) -> Site:
    """Builds the environment again if it was pruned while the thread waited."""
    backend, source = open_backend(home, task.backend), Workspace.open(home.blobs, task.source.baseline)
    try:
        return Site(backend, ensure_environment(home, backend, task.plan.recipe, source), task.plan, task.limits)
    except NeedsHuman as error:
        # It has been built once, so this is an outage and no reason to end the thread.
        raise Unavailable(f"The thread's image is gone, and cannot be built again: {error}", error.detail) from None


def first_run(limits: Limits) -> Run:
    """Nothing is known of the suite's length yet, so a hang is told from a long suite by its silence."""
    return Run(seconds=limits.suite_seconds, silent_seconds=limits.command_seconds)


def later_run(limits: Limits, policy: Policy) -> Run:
    return Run(seconds=max(limits.command_seconds, 3 * policy.seconds), avoid=policy.avoid)


def narrowed(run: Run, tests: Iterable[Named], whole_groups: bool = False) -> Run:
    """The same run, for these tests alone."""
    chosen = list(tests)
    if any(test.id == WHOLE_SUITE for test in chosen):
        return run
    groups = sorted({test.group for test in chosen}) if all(test.group for test in chosen) else []
    whole = whole_groups or any(test.id == test.group for test in chosen)
    return replace(run, groups=groups, names=[] if whole else sorted({test.id for test in chosen}))


def suites_of(plan: Plan, workspace: Workspace, group: str) -> list[Plan]:
    runs = TOOLCHAINS[plan.toolchain].runs
    return [suite for suite in plan.suites() if not plan.more or runs(workspace, suite, group)] or [plan]


def run_tests(bench: Bench, run: Run) -> Report:
    plan, reports = bench.plan, []
    try:
        for suite in plan.suites():
            groups = [group for group in run.groups if suite in suites_of(plan, bench.workspace, group)]
            if groups or not run.groups:
                bench.plan = suite
                reports.append(RUNNERS[suite.runner].run(bench, replace(run, groups=groups)))
    except PastLimit as error:
        failure = Case(id=WHOLE_SUITE, outcome="failed", kind="crash", message=str(error))
        return Report(cases=[failure], complete=False, unread=str(error))
    finally:
        bench.plan = plan
    report = reduce(_joined, reports)
    if not (plan.setup_counts and bench.setup and bench.setup.exit_code):
        return report
    failure = Case(
        id=WHOLE_SUITE, outcome="failed", kind="load", message=tidy(f"The build failed.\n{bench.setup.output}")
    )
    cases = [failure, *(case for case in report.cases if case.id != WHOLE_SUITE)]
    return report.model_copy(update={"cases": cases, "started": True})


def _joined(first: Report, second: Report) -> Report:
    return Report(
        cases=first.cases + second.cases,
        complete=first.complete and second.complete,
        started=first.started and second.started,
        strength=max(first.strength, second.strength, key=weakness),
        exit_code=first.exit_code or second.exit_code,
        timed_out=first.timed_out or second.timed_out,
        seconds=first.seconds + second.seconds,
        output=clip(first.output + second.output, OUTPUT_CHARS),
        touched=second.touched,
    )


def run_past_crashes(bench: Bench, run: Run) -> Report:
    """Leave out each test that ends the run and run again, so that the tests behind it have a baseline too."""
    crashed: list[Case] = []
    while True:
        report = run_tests(bench, replace(run, avoid=[*run.avoid, *crashed]))
        known = {WHOLE_SUITE, *(case.key for case in crashed)}
        culprits = [case for case in report.cases if case.kind in ("crash", "hang") and case.key not in known]
        out_of_time = report.timed_out and report.seconds >= run.seconds
        if not culprits or out_of_time or len(crashed) >= MAX_CRASHES or not RUNNERS[bench.plan.runner].can_avoid:
            again = {case.key for case in report.cases}
            return report.model_copy(
                update={"cases": [case for case in crashed if case.key not in again] + report.cases}
            )
        crashed += culprits
