"""The whole suite passes as the policy requires, in a run with a canary among its tests."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fixgate.core.results import Policy, Report
from fixgate.core.review import Verdict
from fixgate.core.task import Task
from fixgate.testing.canary import CanaryOutcome, CanaryRunner, make_canary
from fixgate.testing.diff import compare_results
from fixgate.testing.selection import later_selection
from fixgate.testing.tester import Tester
from fixgate.toolchains.protocol import Canary
from fixgate.verify.green_run import GreenRun
from fixgate.verify.partial import as_partial, old_crashes, without_unfixed
from fixgate.verify.timing import without_luck
from fixgate.verify.trial import Trial
from fixgate.workspace.tree import Workspace

FurtherChecks = Sequence[Callable[[GreenRun, Verdict], Verdict]]


def check(tester: Tester, task: Task, candidate: Workspace, further: FurtherChecks, partial: bool = False) -> Verdict:
    selection = later_selection(task.limits, task.policy)
    trial = Trial(tester, task.policy, selection, candidate.original, candidate, task.plan)
    trial = replace(trial, accepts_partial=partial)
    return trial.verdict(lambda each: _attempt(task, each, further, make_canary(task.plan, task.policy, candidate)))


def _attempt(task: Task, trial: Trial, further: FurtherChecks, canary: Canary | None, plant: bool = True) -> Verdict:
    with trial.tester.fresh() as tester:
        runner, here = CanaryRunner(tester, canary if plant else None), replace(trial, tester=tester)
        report, outcome = runner.run(trial.candidate, trial.selection)
        if old_crashes(task, report):
            report, outcome = runner.run(trial.candidate, trial.selection, past_crashes_of=task.plan)
            avoid = [*trial.selection.avoid, *old_crashes(task, report)]
            here = replace(here, selection=replace(trial.selection, avoid=avoid))
        if not _may_be_to_blame(runner.canary, task.policy, report):
            here = here.knowing(report)
            verdict = here.judged(report)
            if partial := verdict.partial if trial.accepts_partial else None:
                here = replace(here, policy=without_unfixed(here.policy, report))
                task, verdict = task.model_copy(update={"policy": here.policy}), here.judged(report)
            if not verdict.passed:
                return verdict
            here = replace(here, policy=without_luck(here.policy, _flaky_targets(here.policy, verdict)))
            if partial and not _is_beside_a_target(canary, here.policy):
                canary, runner = None, CanaryRunner(tester, None)
            if not runner.canary and (canary := canary or make_canary(task.plan, task.policy, trial.candidate, report)):
                outcome = _on_its_own(here, canary)
            green = GreenRun(task, here, runner, report, canary, outcome)
            for further_check in further:
                verdict = further_check(green, verdict) if verdict.passed else verdict
            return as_partial(verdict, partial)
    return _attempt(task, trial, further, canary, plant=False)


def _flaky_targets(policy: Policy, verdict: Verdict) -> list[str]:
    """Those that the retrial excused. The further checks would take each of their failures for the candidate's."""
    flaky = {entry.id for entry in verdict.listed if entry.why == "flaky"}
    return [target.key for target in policy.targets if target.key in flaky]


def _is_beside_a_target(canary: Canary | None, policy: Policy) -> bool:
    """One that is beside a target which still fails may not even have been loaded."""
    return canary is not None and any(target.group == canary.group for target in policy.targets)


def _on_its_own(trial: Trial, canary: Canary) -> CanaryOutcome:
    """Where the canary could not be part of the run that is judged."""
    with trial.tester.fresh() as tester:
        return CanaryRunner(tester, canary).run(trial.candidate, trial.selection).canary


def _may_be_to_blame(canary: Canary | None, policy: Policy, report: Report) -> bool:
    """Whether the lines that were added to a test file could be why the run fell short."""
    if canary is None or canary.group not in canary.files:
        return False
    diff = compare_results(policy, report)
    plainly_failed = {case.key for case in report.having("failed") if case.kind == "test"}
    return bool(diff.unfixed or diff.doubts) and not plainly_failed & {*diff.unfixed}
