"""Putting one candidate to one policy, in fresh sandboxes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from fixgate.baseline.causes import Causes
from fixgate.baseline.causes.failure import Evidence
from fixgate.core.activity import emit, together
from fixgate.core.errors import SandboxLost, Unavailable
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, Cut, Policy, Report, tally
from fixgate.core.review import Verdict
from fixgate.core.text import count, some
from fixgate.sandbox.project import ProjectSandbox
from fixgate.testing.diff import compare_results
from fixgate.testing.flakiness import Reruns, Retrial, is_reproduced, undecided, varies_alone
from fixgate.testing.renames import Renames, find_renames, renamed
from fixgate.testing.selection import can_pick, narrowed
from fixgate.testing.tester import Tester, run_afresh
from fixgate.toolchains.protocol import Selection
from fixgate.verify.environment import listing, uncovered
from fixgate.verify.reasons import flag, problem
from fixgate.verify.timing import TimingControl, still_late, without_late, without_luck
from fixgate.verify.verdict import judge
from fixgate.workspace.tree import Workspace

ROUNDS, RETRIAL_SECONDS = 5, 120
RERUNS, RERUN_SECONDS = 4, 30


@dataclass
class _CutRecorder:
    """A tester that notes how runs were cut short, its fresh testers' too."""

    tester: Tester
    cuts: set[Cut]
    sandbox: ProjectSandbox | None = None

    def run(self, workspace: Workspace, selection: Selection) -> Report:
        report = self.tester.run(workspace, selection)
        self.cuts.update(report.cuts)
        self.sandbox = self.tester.sandbox
        return report

    @contextmanager
    def fresh(self) -> Iterator[Tester]:
        with self.tester.fresh() as tester:
            yield _CutRecorder(tester, self.cuts)


@dataclass(frozen=True)
class Trial:
    tester: Tester
    policy: Policy
    selection: Selection
    baseline: Workspace
    candidate: Workspace
    plan: ProjectPlan
    causes: Causes = field(default_factory=dict)
    renames: Renames = field(default_factory=dict)
    accepts_partial: bool = False

    def verdict(self, attempt: Callable[["Trial"], Verdict] = lambda trial: trial.judged_afresh()) -> Verdict:
        """The machine's faults are not held against the candidate.

        A sandbox that is lost, a process that is killed or a missed deadline is put down to the machine once.
        Twice, it is the candidate's doing, provided that the baseline can still be run.
        """
        for _ in range(2):
            cuts: set[Cut] = set()
            try:
                verdict = attempt(replace(self, tester=_CutRecorder(self.tester, cuts)))
            except SandboxLost:
                emit("notice", "The verifier's sandbox was lost.")
                verdict = Verdict(passed=False, problems=[problem("ended_sandbox")])
                continue
            if verdict.passed or not cuts:
                return verdict
            emit("notice", f"One of the verifier's runs {'was killed' if 'killed' in cuts else 'timed out'}.")
        self._control()
        return verdict

    def _control(self) -> None:
        """Without the targets, which may be the very tests that hang or eat the memory."""
        targets = [Case(id=each.id, group=each.group, outcome="failed") for each in self.policy.targets]
        with self.tester.fresh() as tester:
            report = tester.run(self.baseline, replace(self.selection, avoid=[*self.selection.avoid, *targets]))
        is_worse = compare_results(self.policy, report).doubts or (self.policy.complete and not report.complete)
        if report.cuts and is_worse:
            lack = "memory" if "killed" in report.cuts else "time"
            advice = "free some memory or CPU on the Docker host, then resume"
            raise Unavailable(f"The tests now run out of {lack} even without the fix, so it was not judged; {advice}.")

    def fresh_run(self) -> Report:
        return run_afresh(self.tester, self.candidate, self.selection)

    def judged_afresh(self) -> Verdict:
        report = self.fresh_run()
        return self.knowing(report).judged(report)

    def knowing(self, report: Report) -> "Trial":
        """With a policy that has this run's ids, and leaves out what the run owes to the sandbox or to luck."""
        renames = self._renames(report)
        policy = renamed(self.policy, renames)
        causes = uncovered(self.plan, policy, report, self.baseline, self.candidate)
        evidence = Evidence(self.plan, self.candidate)
        control = TimingControl(self.tester, self.selection, self.baseline, self.candidate, evidence)
        lucky = control.lucky(policy, report)
        policy = without_late(listing(policy, causes), still_late(policy, report, evidence))
        return replace(self, policy=without_luck(policy, lucky), causes=causes, renames=renames)

    def _renames(self, report: Report) -> Renames:
        """Those that are the candidate's doing. An id that the baseline itself does not keep is left to the retrial."""
        if not (found := find_renames(self.policy, report, self.baseline, self.candidate)):
            return {}
        with self.tester.fresh() as tester:
            again = tally(tester.run(self.baseline, narrowed(self.selection, found.values(), whole_groups=True)))
        return {key: case for key, case in found.items() if key in again}

    def judged(self, report: Report) -> Verdict:
        changed = self.candidate.differences(self.baseline)
        verdict = judge(self.policy, report, changed, self._retrial(report), self.causes)
        pairs = [f"{key} is now {case.id}" for key, case in self.renames.items()]
        return verdict.adding(
            notes=[flag("renamed", number=count(len(pairs), "test"), tests=some(pairs))] * bool(pairs)
        )

    def _retrial(self, report: Report) -> Retrial | None:
        """Run again on both sides, if flakiness could be the only reason why the candidate fails."""
        diff = compare_results(self.policy, report)
        keys = diff.doubts + ([] if self.policy.chosen else diff.unfixed)
        unloadable = any(case.kind == "load" and case.key in diff.new for case in report.cases)
        hopeless = diff.unfixed and (self.policy.chosen or len(diff.unfixed) == len(self.policy.targets))
        if not keys or hopeless or unloadable or (self.policy.complete and not report.complete):
            return None
        emit("step", "Running the doubtful tests again, with and without the fix")
        tests = [case for case in report.cases if case.key in keys and case.key in self.policy.baseline]
        retrial, started = Retrial(Reruns(), Reruns()), time.monotonic()
        if keys == diff.broken and can_pick(self.plan, report):
            sides = together(lambda: self._afresh(self.baseline, tests), lambda: self._afresh(self.candidate, tests))
            if is_reproduced(keys, retrial := Retrial(*sides)):
                return retrial  # The whole suite could add nothing.
        for _ in range(ROUNDS):
            before, after = together(
                lambda: self._baseline_reruns(tests, diff.unfixed),
                lambda: self._reruns(self.candidate, tests) if diff.broken else Reruns(),
            )
            retrial = Retrial(retrial.baseline + before, retrial.candidate + after)
            if time.monotonic() - started > RETRIAL_SECONDS or not undecided(self.policy, report, retrial):
                break
        return retrial

    def _afresh(self, workspace: Workspace, tests: list[Case]) -> Reruns:
        with self.tester.fresh() as tester:
            return Reruns(alone=self._alone(tester, workspace, tests, RERUNS + 1))

    def _reruns(self, workspace: Workspace, tests: list[Case]) -> Reruns:
        with self.tester.fresh() as tester:
            return Reruns([tester.run(workspace, self.selection)], self._alone(tester, workspace, tests, RERUNS))

    def _baseline_reruns(self, tests: list[Case], unfixed: list[str]) -> Reruns:
        """A target that passes only once a cache has filled is not flaky, and must not be dropped as such."""
        reruns = self._reruns(self.baseline, tests)
        if not any(varies_alone(key, reruns) for key in unfixed):
            return reruns
        selection = narrowed(self.selection, tests)
        return Reruns(reruns.whole, [run_afresh(self.tester, self.baseline, selection) for _ in reruns.alone])

    def _alone(self, tester: Tester, workspace: Workspace, tests: list[Case], times: int) -> list[Report]:
        reports: list[Report] = []
        while tests and len(reports) < times and sum(report.seconds for report in reports) < RERUN_SECONDS:
            reports.append(tester.run(workspace, narrowed(self.selection, tests)))
        return reports
