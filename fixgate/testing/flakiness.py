"""Telling flakiness from regression, by runs with and without the fix."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb

from fixgate.core.results import ExclusionReason, Policy, Report, Tally, tally
from fixgate.testing.diff import ResultDiff, compare_results, green

Exclusions = dict[str, ExclusionReason]
_Tallies = Sequence[Mapping[str, Tally]]
_UNLIKELY = 0.01


@dataclass(frozen=True)
class Reruns:
    """One side of a retrial: further runs of the whole suite, and of the doubtful tests alone."""

    whole: Sequence[Report] = ()
    alone: Sequence[Report] = ()

    def __add__(self, more: "Reruns") -> "Reruns":
        return Reruns([*self.whole, *more.whole], [*self.alone, *more.alone])


@dataclass(frozen=True)
class Retrial:
    baseline: Reruns
    candidate: Reruns


def excluded(policy: Policy, report: Report, diff: ResultDiff, retrial: Retrial) -> Exclusions:
    """What the baseline itself does not do steadily cannot be held against the candidate."""
    whole = [policy.baseline, *map(tally, retrial.baseline.whole)]
    with_fix = [*map(tally, retrial.candidate.whole)]
    # Beside a fixed target, one that turns out to pass at times on the baseline was never a steady failure.
    flaky_targets = diff.unfixed if not policy.chosen and len(diff.unfixed) < len(policy.targets) else []
    exclusions: Exclusions = {}
    for key in diff.broken + diff.lost + flaky_targets:
        # A test may vary only for want of an earlier one, so that excuses none that the fix breaks in every whole run.
        is_always_broken = key in diff.broken and not _ever_passes(key, with_fix)
        if _varies(key, whole) or (varies_alone(key, retrial.baseline) and not is_always_broken):
            exclusions[key] = "flaky"
    changing = [key for rerun in retrial.baseline.whole[:1] for key in _renamed(policy, report, diff, rerun)]
    return exclusions | dict.fromkeys(changing, "changing_id")


def is_reproduced(keys: list[str], retrial: Retrial) -> bool:
    """Whether, run alone, each always fails with the fix and never without it."""
    before, after = ([tally(run) for run in side.alone] for side in (retrial.baseline, retrial.candidate))
    passes = [green(run.get(key)) for run in before for key in keys]
    fails = [key in run and run[key].failed for run in after for key in keys]
    return bool(passes and fails) and all(passes) and all(fails)


def varies_alone(key: str, side: Reruns) -> bool:
    """Only like runs that disagree show flakiness. The first may be the only one that met no other's leftovers."""
    return _varies(key, [*map(tally, side.alone[1:])])


def _varies(key: str, runs: _Tallies) -> bool:
    return len({_state(run[key]) for run in runs if key in run}) > 1


def _ever_passes(key: str, runs: _Tallies) -> bool:
    return any(green(run.get(key)) for run in runs)


def _state(seen: Tally) -> tuple[str, int]:
    if green(seen):
        return "passed", seen.subtests
    return "failed" if seen.failed else "skipped", seen.hook_failed


def _renamed(policy: Policy, report: Report, diff: ResultDiff, rerun: Report) -> list[str]:
    """Ids that change from run to run on the baseline too. They are judged by their number in each group."""
    if not rerun.complete:
        return []
    again, now = tally(rerun), tally(report)
    vanished = [key for key in diff.lost if key not in again and key not in now]
    owed = Counter(policy.baseline[key].group for key in vanished for _ in range(policy.baseline[key].passed))
    passing = Counter(case.group for case in report.having("passed") if case.key not in policy.baseline)
    failed_before = Counter(case.group for case in rerun.having("failed") if case.key not in policy.baseline)
    failing = Counter(now[key].group for key in diff.new)
    paid = [key for key in vanished if passing[policy.baseline[key].group] >= owed[policy.baseline[key].group]]
    return paid + [key for key in diff.new if failing[now[key].group] <= failed_before[now[key].group]]


def recovered(policy: Policy, diff: ResultDiff, exclusions: Exclusions, retrial: Retrial) -> list[str]:
    """Failed only at times with the candidate, and seldom enough for the baseline's clean record to be chance."""
    whole, alone = [*map(tally, retrial.candidate.whole)], [*map(tally, retrial.candidate.alone)]
    before_alone = [*map(tally, retrial.baseline.alone)]

    def by_chance(key: str) -> bool:
        clean = len(before_alone) if all(green(run.get(key)) for run in before_alone) else 0
        runs = [*whole, *(alone if clean else [])]
        passes = [green(run.get(key)) and run[key].passed >= policy.baseline[key].passed for run in runs]
        failures, mine, theirs = 1 + passes.count(False), 1 + len(runs), 1 + len(retrial.baseline.whole) + clean
        may_pass = any(passes[: len(whole)]) or (varies_alone(key, retrial.baseline) and _ever_passes(key, alone))
        # Fisher's exact test: the chance that every failure falls on the candidate's side if the two are alike.
        return may_pass and comb(mine, failures) / comb(mine + theirs, failures) > _UNLIKELY

    return [key for key in diff.broken if key not in exclusions and by_chance(key)]


def never_passed(diff: ResultDiff, exclusions: Exclusions, retrial: Retrial) -> list[str]:
    """Flaky on the baseline, and perhaps broken as well: in the retrial they passed only without the fix."""
    before, after = ([*map(tally, (*side.whole, *side.alone))] for side in (retrial.baseline, retrial.candidate))
    flaky = [key for key in diff.broken + diff.unfixed if key in exclusions]
    return [key for key in flaky if _ever_passes(key, before) and not _ever_passes(key, after)]


def undecided(policy: Policy, report: Report, retrial: Retrial) -> bool:
    """Whether more reruns could still show that an apparent regression is flakiness."""
    diff = compare_results(policy, report)
    exclusions = excluded(policy, report, diff, retrial)
    runs = [*map(tally, (*retrial.candidate.whole, *retrial.candidate.alone))]
    doubts = [key for key in diff.broken if key not in exclusions]
    return bool(doubts) and all(_ever_passes(key, runs) for key in doubts)
