"""Failures that a faster machine, or luck, could turn green."""

from collections.abc import Iterable

from fixgate.baseline.causes.failure import Evidence, Failure
from fixgate.baseline.causes.frames import failing_line
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case
from fixgate.toolchains.registry import find_all
from fixgate.workspace.tree import Workspace


def timing_failures(plan: ProjectPlan, workspace: Workspace, failures: Iterable[Case]) -> list[str]:
    evidence = Evidence(plan, workspace)
    return sorted({case.key for case in failures if _is_timed(Failure(evidence, case))})


def misses_a_limit(failure: Failure) -> bool:
    """Some runners quote the assertion that failed, and others only say where it is."""
    line = failing_line(failure)
    return failure.shows("timing") or (line in failure.test_source and bool(find_all("timing", line)))


def _is_timed(failure: Failure) -> bool:
    reads_clock = find_all("reads_clock", failure.test_source + failure.case.message)
    return failure.case.kind == "hang" or failure.shows("timing") or bool(reads_clock)
