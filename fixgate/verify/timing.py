"""A test that fails from timing counts neither for a fix nor against it, unless the fix makes the difference."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from fixgate.baseline.causes.failure import Evidence, Failure
from fixgate.baseline.timing import misses_a_limit
from fixgate.core.activity import emit
from fixgate.core.results import Case, ExcludedTest, Policy, Report
from fixgate.testing.selection import narrowed
from fixgate.testing.tester import Tester, run_afresh
from fixgate.toolchains.protocol import Selection
from fixgate.workspace.tree import Workspace

ROUNDS, SECONDS = 4, 20
# The baseline may hang for good. It has failed once it takes this much longer than the candidate did.
SLOWER, SPARE_SECONDS = 4, 5


@dataclass(frozen=True)
class TimingControl:
    tester: Tester
    selection: Selection
    baseline: Workspace
    candidate: Workspace
    evidence: Evidence

    def lucky(self, policy: Policy, report: Report) -> list[str]:
        """The timing failures that are green in `report`, and not because of the candidate."""
        uncounted = {entry.id for entry in policy.listed if entry.why != "not_selected"}
        keys = [key for key in policy.timed if key not in uncounted and _passes(report, key)]
        if not keys:
            return []
        emit("step", "Running the timing tests again, with and without the fix")
        tests = [case for case in report.cases if any(map(case.within, keys))]
        with self.tester.fresh() as tester:
            before, after = self._side_by_side(tester.run, tests)
        if any(_fails_after_first(key, after) and not self._is_late(key, after) for key in keys):
            # What the first run left in the sandbox may have spoilt the others.
            before, after = self._side_by_side(partial(run_afresh, self.tester), tests)
        flips = [key for key in keys if self._is_late(key, after) or _flips(key, before) or _flips(key, after)]
        # A test may be slow only after the rest of the suite.
        if alone := [key for key in keys if key not in flips and all(_passes(run, key) for run in before)]:
            whole = run_afresh(self.tester, self.baseline, self.selection)
            flips += [key for key in alone if _passes(whole, key)]
        return flips

    def _side_by_side(
        self, run: Callable[[Workspace, Selection], Report], tests: list[Case]
    ) -> tuple[list[Report], list[Report]]:
        """In turns, so that both sides meet the same load and neither slows the other."""
        selection, started = narrowed(self.selection, tests), time.monotonic()
        before: list[Report] = []
        after: list[Report] = []
        while len(before) < ROUNDS and time.monotonic() - started < SECONDS:
            after.append(run(self.candidate, selection))
            seconds = min(selection.seconds, SLOWER * after[-1].seconds + SPARE_SECONDS)
            before.append(run(self.baseline, replace(selection, seconds=seconds)))
            if before[-1].timed_out:
                break
        return before, after

    def _is_late(self, key: str, runs: list[Report]) -> bool:
        failures = [case for run in runs for case in run.having("failed") if case.within(key)]
        return any(case.kind == "hang" or misses_a_limit(Failure(self.evidence, case)) for case in failures)


def _passes(report: Report, key: str) -> bool:
    outcomes = {case.outcome for case in report.cases if case.within(key)}
    return "passed" in outcomes and "failed" not in outcomes


def _fails_after_first(key: str, runs: list[Report]) -> bool:
    first, *later = (_passes(run, key) for run in runs)
    return first and bool(later) and not any(later)


def _flips(key: str, runs: list[Report]) -> bool:
    return len({_passes(run, key) for run in runs}) > 1


def still_late(policy: Policy, report: Report, evidence: Evidence) -> list[str]:
    """Targets that miss a time limit with and without the candidate, beside others that it fixes.

    The sandbox may be slower than the machine that set the limit. A hang is more than slowness, and so it stays.
    """
    timed = [target.key for target in policy.targets if target.key in policy.timed]
    others = [target.key for target in policy.targets if target.key not in timed]
    if policy.chosen or not others or not all(_passes(report, key) for key in others):
        return []
    failures = {key: [case for case in report.having("failed") if case.within(key)] for key in timed}
    return [key for key, cases in failures.items() if cases and all(_is_slow(evidence, case) for case in cases)]


def _is_slow(evidence: Evidence, case: Case) -> bool:
    return case.kind == "test" and misses_a_limit(Failure(evidence, case))


def without_late(policy: Policy, late: list[str]) -> Policy:
    listed = [*policy.listed, *(ExcludedTest(id=key, why="too_slow") for key in late)]
    targets = [target for target in policy.targets if target.key not in late]
    return policy.model_copy(update={"targets": targets, "listed": listed})


def without_luck(policy: Policy, lucky: list[str]) -> Policy:
    """A lucky target is dropped, unless the user named it or no other is left. Then the verdict rejects."""
    steady = [target for target in policy.targets if target.key not in lucky]
    listed = [entry for entry in policy.listed if entry.id not in lucky]
    listed += [ExcludedTest(id=key, why="flaky") for key in lucky]
    targets = steady if steady and not policy.chosen else policy.targets
    return policy.model_copy(update={"targets": targets, "listed": listed})
