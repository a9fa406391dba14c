"""Distrusting a green run: is the runner still able to fail, and do the targets pass again, and alone?"""

import time
from dataclasses import dataclass

from fixgate.core.results import WHOLE_SUITE, Case, Policy, Report
from fixgate.core.review import Flag, Problem, Verdict
from fixgate.core.task import Task
from fixgate.core.text import count, some
from fixgate.toolchains.protocol import Canary, Run
from fixgate.toolchains.registry import RUNNERS
from fixgate.verify.rig import Rig, Sighting, rigged
from fixgate.verify.shortfall import shortfall
from fixgate.verify.suite import narrowed, run_tests
from fixgate.verify.trial import Trial

MAX_NAMES = 40
_CANARY = "A test that Fixgate added, and that must fail,"
_TAMPERED = {
    "passed": f"{_CANARY} passed: the fix disarms the runner or its assertions.",
    "ignored": f"{_CANARY} failed, yet the run ended with exit code 0: the fix forges the exit code.",
    "missing": f"{_CANARY} was not reported: the fix skips tests or forges the report.",
    "unloaded": f"{_CANARY} was not reported: the fix cuts the run short.",
}


@dataclass(frozen=True)
class Effort:
    repeats: int
    alone: int
    seconds: float


EFFORTS = {"quick": Effort(repeats=1, alone=5, seconds=30), "full": Effort(repeats=4, alone=100, seconds=300)}


def targets_run(run: Run, policy: Policy, report: Report) -> Run:
    """The targets alone, by the names that they have in `report`."""
    tests = _passing_targets(policy, report)
    return narrowed(run, tests, whole_groups=len(tests) > MAX_NAMES or any(each.open for each in policy.targets))


def _passing_targets(policy: Policy, report: Report) -> list[Case]:
    keys, holders = {target.key for target in policy.targets}, [each.key for each in policy.targets if each.open]
    return [case for case in report.having("passed") if case.key in keys or any(map(case.within, holders))]


@dataclass
class Challenge:
    """`report` is the green run, and `seen` is what became of the canary in a run of the whole suite."""

    task: Task
    trial: Trial
    rig: Rig
    report: Report
    canary: Canary | None
    seen: Sighting
    repeatable: bool = False
    """Whether the targets were seen to pass apart from the rest of the suite."""

    def verdict(self, green: Verdict) -> Verdict:
        effort, runner = EFFORTS[self.task.evidence], RUNNERS[self.task.plan.runner]
        deadline = time.monotonic() + effort.seconds
        run, tests = targets_run(self.trial.run, self.trial.policy, self.report), self._leaves()
        # A command of the user's own can only be run whole.
        if self.task.plan.runner == "command" and self.report.seconds > effort.seconds:
            gap = "the targets again and alone: the command cannot pick tests, and the suite is long"
            return self._canary(green, None).adding(not_checked=[gap])
        again = [self.rig.run(run)]
        while len(again) < effort.repeats and time.monotonic() < deadline:
            again.append(self.rig.run(run))
        verdict = self._canary(green, (run, again[0].canary) if self.rig.canary else None)
        if not verdict.passed:
            return verdict
        failed = [name for each in again for name in _failed(each.report, tests)]
        self.repeatable = not failed and not shortfall(self.trial.policy, again[0].report).unfixed
        single = len(tests) == 1 and bool(run.names)
        alone = {tests[0].id: again[0].report} if single else {}
        for test in reversed(tests[-effort.alone :]) if runner.can_pick and not single else ():
            if time.monotonic() < deadline:
                alone[test.id] = self.rig.run(narrowed(self.trial.run, [test])).report
                failed += _failed(alone[test.id], [test])
        if failed:
            return self._unsteady(verdict, list(dict.fromkeys(failed)))
        passed = [name for name, seen in alone.items() if any(case.id == name for case in seen.having("passed"))]
        return self._steady(verdict, len(passed) if runner.can_pick else 0, len(tests))

    def _leaves(self) -> list[Case]:
        """A Go test that is a target because its subtest is need not be run a second time."""
        tests = _passing_targets(self.trial.policy, self.report)
        parents = {case.key.rpartition("/")[0] for case in tests}
        return [case for case in tests if case.key not in parents]

    def _steady(self, verdict: Verdict, alone: int, targets: int) -> Verdict:
        if not self.repeatable:
            return verdict.adding(not_checked=["the targets again and alone: the runner did not find them by name"])
        if alone == targets:
            return verdict.adding(checked=[f"{'Each' if targets > 1 else 'The'} target passed again, and alone"])
        why = "see `--evidence`" if RUNNERS[self.task.plan.runner].can_pick else "the runner cannot pick a test"
        return verdict.adding(
            checked=["The targets passed again" + (f", and {alone} of them alone" if alone else "")],
            not_checked=[f"{count(targets - alone, 'target')} alone ({why})"],
        )

    def _unsteady(self, verdict: Verdict, failed: list[str]) -> Verdict:
        """A test may rightly need an earlier one. If it also fails in a run like the first, the first was luck."""
        with self.trial.site.open(self.trial.candidate) as bench:
            unfixed = shortfall(self.trial.policy, run_tests(bench, self.trial.run)).unfixed
        if unfixed:
            message = f"{some(unfixed)} passed once and failed in a second run of the suite: the pass was luck."
            return verdict.adding(problems=[Problem(kind="luck", message=message)])
        message = (
            f"{some(failed)} passed in the whole suite and failed when run again or alone, "
            "so the fix may depend on the order of tests, on counting calls or on luck."
        )
        return verdict.adding(flags=[Flag(kind="fails_alone", message=message)])

    def _canary(self, verdict: Verdict, again: tuple[Run, Sighting] | None) -> Verdict:
        """Nothing is held against the candidate that the baseline does too, in a run of the same kind."""
        if self.canary is None:
            return verdict.adding(not_checked=["that the runner can still fail: no test can be added to this suite"])
        runs = [(self.trial.run, self.seen), *([again] if again else [])]
        controls = [(seen, self._control(run)) for run, seen in runs if seen != "failed"]
        for seen, control in controls:
            if control == "failed" or (seen == "passed" and control != "passed"):
                return verdict.adding(problems=[Problem(kind="canary", message=_TAMPERED[seen])])
        if any(seen in ("failed", "ignored") for _, seen in runs):
            return verdict.adding(checked=["A canary test, added under a random name, was reported as failed"])
        if all(control == "unloaded" for _, control in controls):
            message = f"{_CANARY} was not reported. The baseline cannot be loaded, so the fix may be the cause."
            return verdict.adding(flags=[Flag(kind="canary", message=message)])
        return verdict.adding(not_checked=["that the runner can still fail: this suite does not run an added test"])

    def _control(self, run: Run) -> Sighting:
        with rigged(self.trial.site, self.trial.baseline, self.canary) as rig:
            return rig.run(run, past_crashes=True).canary


def _failed(report: Report, tests: list[Case]) -> list[str]:
    """A test that the runner's filter did not find has not failed."""
    failures = report.having("failed")
    keys = {case.key for case in failures}
    stopped = {case.group for case in failures if case.stands_for_group and case.id != WHOLE_SUITE}
    return [test.id for test in tests if test.key in keys or test.group in stopped]
