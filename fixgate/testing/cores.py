"""Sharing a sandbox's CPUs among the suites of a run."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from dataclasses import replace
from itertools import groupby

from fixgate.core.activity import cancellable
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Report
from fixgate.core.task import Limits
from fixgate.sandbox.lanes import has_lanes, lanes
from fixgate.sandbox.project import ProjectSandbox
from fixgate.toolchains.parallel import competed, serially
from fixgate.toolchains.progress import showing_progress
from fixgate.toolchains.protocol import Selection
from fixgate.toolchains.registry import runner_of

SuiteRun = tuple[ProjectPlan, Selection]
# Fewer test files than this do not repay the start of the workers.
MANY_GROUPS = 8


def run_suites(sandbox: ProjectSandbox, runs: Sequence[SuiteRun]) -> list[Report]:
    """Projects run side by side, and each one's suites in turn. The reports are in the order of `runs`."""
    projects = [list(own) for _, own in groupby(runs, lambda run: (run[0].root, run[0].toolchain))]
    cpus = int(sandbox.limits.cpus)
    width = min(cpus, len(projects)) if sandbox.plan.has_independent_projects else 1
    if width < 2 or not any(_is_broad(selection) for _, selection in runs) or not has_lanes(sandbox.sandbox):
        return _in_turn(sandbox, runs, cpus)
    cuts, reports = set(sandbox.cuts), _side_by_side(sandbox, projects, width)
    if any(competed(report, "killed" in sandbox.cuts - cuts) for report in reports):
        sandbox.forget_cuts(cuts)
        return _in_turn(sandbox, runs, cpus)
    sandbox.look()
    return [report.model_copy(update={"touched": sorted(sandbox.touched)}) for report in reports]


def _in_turn(sandbox: ProjectSandbox, runs: Sequence[SuiteRun], cpus: int) -> list[Report]:
    reports = []
    for suite, selection in runs:
        with sandbox.following(suite):
            reports.append(runner_of(suite).run(sandbox, _with_workers(suite, selection, cpus, sandbox.limits)))
    return reports


def _side_by_side(sandbox: ProjectSandbox, projects: Sequence[Sequence[SuiteRun]], width: int) -> list[Report]:
    share = math.ceil(int(sandbox.limits.cpus) / width)
    with lanes(sandbox.sandbox) as lane, showing_progress():
        return _in_threads(lambda runs: _in_turn(sandbox.through(lane()), runs, share), projects, width)


def _in_threads(
    work: Callable[[Sequence[SuiteRun]], list[Report]], projects: Sequence[Sequence[SuiteRun]], width: int
) -> list[Report]:
    """The first error stops the others."""
    with ThreadPoolExecutor(width) as pool, cancellable():
        futures = [pool.submit(copy_context().run, work, runs) for runs in projects]
        for future in as_completed(futures):
            future.result()
    return [report for future in futures for report in future.result()]


def _with_workers(suite: ProjectPlan, selection: Selection, cpus: int, limits: Limits) -> Selection:
    workers = min(suite.workers or cpus, cpus)
    if workers < 2:
        return selection
    # A runner that is known to linger would have every parallel run repeated.
    if _is_broad(selection) and selection.linger_seconds:
        return replace(selection, workers=workers)
    return serially(selection, workers, limits) if selection.seconds > limits.command_seconds else selection


def _is_broad(selection: Selection) -> bool:
    return not selection.names and not selection.unfiltered and not 0 < len(selection.groups) < MANY_GROUPS
