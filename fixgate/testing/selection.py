"""Choosing which tests a run takes, and how long it may last."""

from collections.abc import Iterable
from dataclasses import replace

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import WHOLE_SUITE, Case, Policy, Report
from fixgate.core.task import Limits
from fixgate.toolchains.protocol import Selection
from fixgate.toolchains.registry import runner_of


def first_selection(limits: Limits) -> Selection:
    """Nothing is known of the suite's length yet, so a hang is told from a long suite by its silence."""
    return Selection(seconds=limits.suite_seconds, silent_seconds=limits.command_seconds)


def later_selection(limits: Limits, policy: Policy) -> Selection:
    """The baseline's duration says nothing of the tests that it never reached, or that failed at their start."""
    usual = max(limits.command_seconds, 3 * policy.seconds)
    unknown = limits.suite_seconds if policy.unreached else limits.command_seconds * (len(policy.targets) - 1)
    seconds = max(usual, min(usual + unknown, limits.suite_seconds))
    # There is no need to wait for a runner that never exits by itself.
    linger = 0 if "hang" in policy.bad_endings else Selection.linger_seconds
    silent = usual if seconds > usual else None
    return Selection(seconds, silent, policy.groups, avoid=policy.avoid, linger_seconds=linger)


def can_pick(plan: ProjectPlan, report: Report) -> bool:
    """`report` is of an earlier run, which shows what a command of the user's own has started."""
    return runner_of(plan).can_pick or report.selective


def can_avoid(plan: ProjectPlan, report: Report) -> bool:
    return runner_of(plan).can_avoid or report.selective


def ran_alone(report: Report, test: Case) -> bool:
    """Whether it passed with no other test but those around it and within it. A name filter may match more."""
    ran = [case for case in report.cases if case.outcome != "skipped" and not case.stands_for_group]
    has_passed = any(case.id == test.id for case in report.having("passed"))
    return has_passed and all(case.id == test.id or case.within(test.id) or test.within(case.id) for case in ran)


def narrowed(selection: Selection, tests: Iterable[Case], whole_groups: bool = False) -> Selection:
    """The same, for these tests alone."""
    chosen = list(tests)
    if any(test.id == WHOLE_SUITE for test in chosen):
        return selection
    groups = sorted({test.group for test in chosen}) if all(test.group for test in chosen) else []
    whole = whole_groups or any(test.id == test.group for test in chosen)
    return replace(selection, groups=groups, names=[] if whole else sorted({test.id for test in chosen}))
