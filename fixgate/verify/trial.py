"""Putting one candidate to one policy, in fresh sandboxes."""

import time
from dataclasses import dataclass, replace

from fixgate.core.activity import emit, together
from fixgate.core.errors import SandboxLost, Unavailable
from fixgate.core.results import Case, Policy, Report
from fixgate.core.review import Problem, Verdict
from fixgate.sandbox.bench import Cut, Site
from fixgate.toolchains.protocol import Run
from fixgate.verify.luck import Reruns, Retrial, undecided
from fixgate.verify.shortfall import shortfall
from fixgate.verify.suite import narrowed, run_tests
from fixgate.verify.verdict import judge
from fixgate.workspace.tree import Workspace

ROUNDS, RETRIAL_SECONDS = 5, 120
RERUNS, RERUN_SECONDS = 4, 30
_ENDED = Verdict(passed=False, problems=[Problem(kind="early_exit", message="The test run ended its own sandbox.")])


@dataclass(frozen=True)
class Trial:
    site: Site
    policy: Policy
    run: Run
    baseline: Workspace
    candidate: Workspace

    def verdict(self) -> Verdict:
        """The machine's faults are not held against the candidate.

        A sandbox that is lost, a process that is killed or a missed deadline is bad luck once. Twice, it is the
        candidate's doing, provided that the baseline can still be run.
        """
        for _ in range(2):
            cuts: set[Cut] = set()
            try:
                verdict = replace(self, site=replace(self.site, on_cut=cuts.add)).attempt()
            except SandboxLost:
                emit("notice", "The verifier's sandbox was lost.")
                verdict = _ENDED
                continue
            if verdict.passed or not cuts:
                return verdict
            emit("notice", f"A run of the verifier's {'was killed' if 'killed' in cuts else 'timed out'}.")
        self._control()
        return verdict

    def _control(self) -> None:
        """Without the targets, which may be the very tests that hang or eat the memory."""
        cuts: set[Cut] = set()
        targets = [Case(id=each.id, group=each.group, outcome="failed") for each in self.policy.targets]
        with replace(self.site, on_cut=cuts.add).open(self.baseline) as bench:
            report = run_tests(bench, replace(self.run, avoid=[*self.run.avoid, *targets]))
        if cuts and (shortfall(self.policy, report).doubts or (self.policy.complete and not report.complete)):
            lack = "memory" if "killed" in cuts else "time"
            raise Unavailable(
                f"The tests now run out of {lack} even without the fix, so it was not judged; relieve the engine's "
                "machine, then resume."
            )

    def attempt(self) -> Verdict:
        with self.site.open(self.candidate) as bench:
            report = run_tests(bench, self.run)
        return self.judged(report)

    def judged(self, report: Report) -> Verdict:
        return judge(self.policy, report, self.candidate.differences(self.baseline), self._retrial(report))

    def _retrial(self, report: Report) -> Retrial | None:
        """Run again on both sides, if luck could be all that stands between the candidate and a pass."""
        short = shortfall(self.policy, report)
        keys = short.doubts + ([] if self.policy.chosen else short.unfixed)
        unloadable = any(case.kind == "load" and case.key in short.new for case in report.cases)
        hopeless = short.unfixed and (self.policy.chosen or len(short.unfixed) == len(self.policy.targets))
        if not keys or hopeless or unloadable or (self.policy.complete and not report.complete):
            return None
        emit("step", "Running the doubtful tests again, with and without the fix")
        tests = [case for case in report.cases if case.key in keys and case.key in self.policy.baseline]
        retrial, started = Retrial(Reruns(), Reruns()), time.monotonic()
        for _ in range(ROUNDS):
            before, after = together(
                lambda: self._reruns(self.baseline, tests),
                lambda: self._reruns(self.candidate, tests) if short.broken else Reruns(),
            )
            retrial = Retrial(retrial.baseline + before, retrial.candidate + after)
            if time.monotonic() - started > RETRIAL_SECONDS or not undecided(self.policy, report, retrial):
                break
        return retrial

    def _reruns(self, workspace: Workspace, tests: list[Case]) -> Reruns:
        alone: list[Report] = []
        with self.site.open(workspace) as bench:
            whole = run_tests(bench, self.run)
            while tests and len(alone) < RERUNS and sum(report.seconds for report in alone) < RERUN_SECONDS:
                alone.append(run_tests(bench, narrowed(self.run, tests)))
        return Reruns([whole], alone)
