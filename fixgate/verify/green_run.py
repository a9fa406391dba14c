"""A run of the whole suite that passed, and the further runs of its targets that several checks share."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import WHOLE_SUITE, Case, Report
from fixgate.core.task import Task
from fixgate.recipe.ownership import project_of
from fixgate.testing.canary import CanaryOutcome, CanaryRunner, Watched
from fixgate.testing.diff import compare_results
from fixgate.testing.selection import can_pick, narrowed
from fixgate.toolchains.protocol import Canary, Selection
from fixgate.verify.trial import Trial

MAX_NAMES = 40


class Effort(NamedTuple):
    repeats: int
    alone: int
    seconds: float


EFFORTS = {"quick": Effort(repeats=1, alone=5, seconds=30), "full": Effort(repeats=4, alone=100, seconds=300)}


@dataclass
class GreenRun:
    task: Task
    trial: Trial
    runner: CanaryRunner
    """In the sandbox of that run."""
    report: Report
    canary: Canary | None
    canary_outcome: CanaryOutcome
    """In a run of the whole suite."""
    started: float = field(default_factory=time.monotonic)

    @property
    def effort(self) -> Effort:
        return EFFORTS[self.task.evidence]

    def has_time(self) -> bool:
        return time.monotonic() < self.started + self.effort.seconds

    @cached_property
    def targets(self) -> list[Case]:
        """By the names that they have in the report."""
        wanted = self.trial.policy.targets
        keys, holders = {each.key for each in wanted}, [each.key for each in wanted if each.open]
        return [case for case in self.report.having("passed") if case.key in keys or any(map(case.within, holders))]

    @cached_property
    def projects(self) -> list[ProjectPlan]:
        """Those that hold the targets."""
        groups = {case.group for case in self.targets} or {""}
        return [project_of(self.task.plan, self.trial.candidate, group) for group in groups]

    @property
    def can_pick(self) -> bool:
        return all(can_pick(project, self.report) for project in self.projects)

    @cached_property
    def leaves(self) -> list[Case]:
        """A test that is a target because its subtest is need not be run a second time."""
        parents = {case.key.rpartition("/")[0] for case in self.targets}
        return [case for case in self.targets if case.key not in parents]

    @cached_property
    def only_targets(self) -> Selection:
        whole_groups = len(self.targets) > MAX_NAMES or any(each.open for each in self.trial.policy.targets)
        return narrowed(self.trial.selection, self.targets, whole_groups)

    @cached_property
    def repeats(self) -> list[Watched]:
        """None at all for a long command of the user's own, which can only be run whole."""
        if not self.trial.policy.targets or (not self.can_pick and self.report.seconds > self.effort.seconds):
            return []
        runs = [self.runner.run(self.trial.candidate, self.only_targets)]
        while len(runs) < self.effort.repeats and self.has_time():
            runs.append(self.runner.run(self.trial.candidate, self.only_targets))
        return runs

    @property
    def repeatable(self) -> bool:
        """Whether the targets were seen to pass apart from the rest of the suite."""
        if not self.repeats or any(failed_in(each.report, self.leaves) for each in self.repeats):
            return False
        return not compare_results(self.trial.policy, self.repeats[0].report).unfixed


def failed_in(report: Report, tests: list[Case]) -> list[str]:
    """A test that the runner's filter did not find has not failed."""
    failures = report.having("failed")
    keys = {case.key for case in failures}
    stopped = {case.group for case in failures if case.stands_for_group and case.id != WHOLE_SUITE}
    return [test.id for test in tests if test.key in keys or test.group in stopped]
