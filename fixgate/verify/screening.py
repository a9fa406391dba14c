"""The likeliest failures first, so that a wrong fix seldom costs a run of a long suite. It can only reject."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from fixgate.core.activity import emit
from fixgate.core.errors import SandboxLost
from fixgate.core.results import Case, Policy, Report, tally
from fixgate.core.review import Verdict
from fixgate.core.task import Task
from fixgate.core.text import count
from fixgate.testing.diff import compare_results, green
from fixgate.testing.selection import later_selection
from fixgate.testing.tester import Tester
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.verify.affected import Affected
from fixgate.verify.trial import Trial
from fixgate.workspace.tree import Workspace

_VOLATILE = re.compile(r"0x[0-9a-f]+|\d+(\.\d+)? ?m?s\b|/(tmp|var)/\S+|goroutine \d+")
_PART_RAN = "Only a part of the suite ran. If these tests need the rest of it, `--evidence full` runs it all."


class Screening(NamedTuple):
    rejection: Verdict | None = None
    is_promising: bool = False
    """Every test that ran went as it should."""


def screen(tester: Tester, task: Task, candidate: Workspace) -> Screening:
    affected = Affected(task, candidate)
    stages = affected.stages if task.evidence == "quick" else []
    is_promising = bool(stages)
    with suppress(SandboxLost), tester.fresh() as here:
        for policy in stages:
            what = "the targets and their neighbours" if policy.targets else "that the change can affect"
            emit("step", f"Running {count(len(policy.baseline), 'test')} first: {what}")
            trial = Trial(here, policy, later_selection(task.limits, policy), candidate.original, candidate, task.plan)
            if not (report := here.run(candidate, trial.selection)).complete or report.cuts:
                return Screening()
            diff = compare_results(policy, report)
            is_promising &= not (diff.unfixed or diff.doubts)
            is_hopeless = bool(diff.unfixed) and len(diff.unfixed) == len(policy.targets)
            if (is_hopeless or diff.broken or diff.new) and (rejection := _rejection(task, trial, report)):
                blamed = [*diff.unfixed * is_hopeless, *diff.broken, *diff.new]
                return Screening(rejection if _fails_among_more(affected, trial, report, blamed) else None)
        return Screening(is_promising=is_promising)
    return Screening()


def _rejection(task: Task, trial: Trial, report: Report) -> Verdict | None:
    """A test may need the rest of the suite. So only those count that go on the baseline as they do in a whole run."""
    with trial.tester.fresh() as tester:
        control = tester.run(trial.baseline, trial.selection)
    policy, seen = trial.policy, tally(control)
    alike = {key: each for key, each in policy.baseline.items() if key in seen and green(seen[key]) == green(each)}
    unlike = (seen.keys() | policy.baseline.keys()) - alike.keys()
    report = report.model_copy(update={"cases": [case for case in report.cases if case.key not in unlike]})
    if not _targets_fail_alike(task, policy, control):
        return None
    verdict = replace(trial, policy=policy.model_copy(update={"baseline": alike})).knowing(report).judged(report)
    kinds = {problem.kind for problem in verdict.problems}
    fixes_nothing = "target" in kinds and not (verdict.fixed or verdict.partial)
    if not (fixes_nothing or kinds & {"regression", "new_failure"}):
        return None
    sure = [problem for problem in verdict.problems if problem.kind in ("target", "regression", "new_failure")]
    sure[-1] = sure[-1].model_copy(update={"detail": f"{sure[-1].detail}\n\n{_PART_RAN}".strip()})
    gap = "the rest of the suite, as the fix failed sooner"
    return Verdict(passed=False, problems=sure, listed=verdict.listed, strength=verdict.strength, not_checked=[gap])


def _fails_among_more(affected: Affected, trial: Trial, report: Report, blamed: list[str]) -> bool:
    """It may be the fix that makes a test need another file. So they run again, with as much as is quick to add."""
    task = affected.task
    if wider := affected.all_but_slow:
        selection = later_selection(task.limits, wider)
    elif any(TOOLCHAINS[project.toolchain].loads_all_tests_first for project in task.plan.projects()):
        selection = replace(trial.selection, groups=[], names=[case.id for case in report.cases])
    else:
        return True
    with trial.tester.fresh() as tester:
        failing = {case.key for case in tester.run(trial.candidate, selection).having("failed")}
    return not failing.isdisjoint(blamed) and failing >= {*blamed} & {target.key for target in trial.policy.targets}


def _targets_fail_alike(task: Task, policy: Policy, control: Report) -> bool:
    keys, now = {target.key for target in policy.targets}, {case.key: case for case in control.having("failed")}
    known = [case for case in task.failures if case.key in keys]
    return keys <= now.keys() and all(_steady(case) == _steady(now[case.key]) for case in known)


def _steady(case: Case) -> str:
    return _VOLATILE.sub("", case.message)
