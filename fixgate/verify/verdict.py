"""The verdict: a pure function of a policy and test reports.

An exit code or a printed line is never a result, because the code under test can produce either. Only what the runner
reported for each test counts, and a test that was not reported has not passed.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import comb

from fixgate.core.results import WHOLE_SUITE, Excuse, Listed, Policy, Report, Tally, Target, tally, weakness
from fixgate.core.review import Flag, Problem, Verdict
from fixgate.core.text import clip, count, some

_NEVER = Tally()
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


@dataclass
class Shortfall:
    """The keys by which a run falls short of a policy."""

    unfixed: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    """Passed on the baseline; now missing or skipped."""
    new: list[str] = field(default_factory=list)
    """Failing, and unknown to the baseline."""
    unreached: list[str] = field(default_factory=list)
    """Failing, in a part of the suite that the baseline never got to."""

    @property
    def doubts(self) -> list[str]:
        return self.broken + self.lost + self.new


def shortfall(policy: Policy, report: Report) -> Shortfall:
    now = tally(report)
    short = Shortfall(unfixed=[target.key for target in policy.targets if not _reached(policy, target, report, now)])
    unsteady = {entry.id for entry in policy.listed if entry.why in ("flaky", "changing_id")}
    settled = unsteady | {target.key for target in policy.targets}
    for key, before in policy.baseline.items():
        after = now.get(key, _NEVER)
        if key not in settled and after.failed > before.failed and (before.passed or not before.failed):
            short.broken.append(key)
        elif key not in settled and after.passed < before.passed:
            short.lost.append(key)
    for case in {case.key: case for case in report.having("failed") if case.key not in policy.baseline}.values():
        if not any(target.open and case.within(target.key) for target in policy.targets):
            behind = any(case.within(group) for group in policy.unreached)
            (short.unreached if behind else short.new).append(case.key)
    return short


def judge(policy: Policy, report: Report, changed: Sequence[str] = (), retrial: Retrial | None = None) -> Verdict:
    """`changed` names the candidate's files."""
    short, now = shortfall(policy, report), tally(report)
    excuses = _excuses(policy, report, short, retrial) if retrial else {}
    cleared = _cleared(policy, short, excuses, retrial) if retrial else []

    def counted(keys: list[str]) -> list[str]:
        return [key for key in keys if key not in excuses and key not in cleared]

    others = [
        *_about(report, "regression", "passed on the baseline and now failed", counted(short.broken)),
        *_about(report, "lost", "passed on the baseline and now went missing or skipped", counted(short.lost)),
        *_about(report, "new_failure", "did not exist on the baseline and failed", counted(short.new)),
        *_named_checks(policy, report),
        *_conduct(policy, report, changed),
    ]
    unfixed = counted(short.unfixed)
    fixed = [target for target in policy.targets if target.key not in short.unfixed]
    listed = [entry for entry in policy.listed if entry.why != "not_selected" or not _green(now.get(entry.id))]
    listed += [Listed(id=key, why=why) for key, why in excuses.items()]
    listed += [Listed(id=key, why="flaky") for key in cleared]
    listed += [Listed(id=key, why="not_reached") for key in short.unreached]
    behind = [case for case in report.having("skipped") if case.key not in policy.baseline]
    listed += [Listed(id=case.key, why="skipped") for case in behind if any(map(case.within, policy.unreached))]
    return Verdict(
        passed=not unfixed and not others,
        problems=[*_about(report, "target", "should have come to pass and did not", unfixed), *others],
        flags=_flags(cleared, short.unreached),
        fixed=_turned_green(policy, report, fixed),
        held=sum(min(before.passed, now.get(key, _NEVER).passed) for key, before in policy.baseline.items()),
        listed=listed,
        strength=report.strength,
        would_pass_with=[target.id for target in fixed] if unfixed and not others else [],
    )


def _green(seen: Tally | None) -> bool:
    return seen is not None and seen.passed > 0 and not seen.failed


def _reached(policy: Policy, target: Target, report: Report, now: dict[str, Tally]) -> bool:
    if target.open:
        outcomes = {case.outcome for case in report.cases if case.within(target.key) and not _excused(policy, case.key)}
        return "passed" in outcomes and "failed" not in outcomes
    before, after = policy.baseline.get(target.key, _NEVER), now.get(target.key, _NEVER)
    return _green(after) and after.passed >= before.passed + before.failed


def _excused(policy: Policy, key: str) -> bool:
    return any(entry.id == key for entry in policy.listed)


def _turned_green(policy: Policy, report: Report, reached: list[Target]) -> list[str]:
    """The targets, and whatever else the fix repaired."""
    now, unsteady = tally(report), {entry.id for entry in policy.listed if entry.why == "flaky"}
    ids = []
    for case in report.having("passed"):
        before = policy.baseline.get(case.key)
        was_red = before.failed if before else any(target.open and case.within(target.key) for target in reached)
        if was_red and _green(now[case.key]) and case.key not in unsteady:
            ids.append(case.id)
    return list(dict.fromkeys(ids))


def _excuses(policy: Policy, report: Report, short: Shortfall, retrial: Retrial) -> dict[str, Excuse]:
    """What the baseline itself does not do steadily cannot be held against the candidate."""
    whole = [policy.baseline, *map(tally, retrial.baseline.whole)]
    alone = [tally(run) for run in retrial.baseline.alone]
    # Beside a fixed target, one that turns out to pass at times on the baseline was never a steady failure.
    lucky = short.unfixed if not policy.chosen and len(short.unfixed) < len(policy.targets) else []
    excuses: dict[str, Excuse] = {}
    for key in short.broken + short.lost + lucky:
        # Alone, a test may fail every time for want of an earlier one. Only like runs that disagree show luck.
        if any(len({_green(run[key]) for run in runs if key in run}) > 1 for runs in (whole, alone)):
            excuses[key] = "flaky"
    return excuses | dict.fromkeys(_renamed(policy, report, short, retrial.baseline.whole[0]), "changing_id")


def _renamed(policy: Policy, report: Report, short: Shortfall, rerun: Report) -> list[str]:
    """Ids that change from run to run on the baseline too. They are judged by their number in each group."""
    if not rerun.complete:
        return []
    again, now = tally(rerun), tally(report)
    vanished = [key for key in short.lost if key not in again and key not in now]
    owed = Counter(policy.baseline[key].group for key in vanished for _ in range(policy.baseline[key].passed))
    passing = Counter(case.group for case in report.having("passed") if case.key not in policy.baseline)
    failed_before = Counter(case.group for case in rerun.having("failed") if case.key not in policy.baseline)
    failing = Counter(now[key].group for key in short.new)
    paid = [key for key in vanished if passing[policy.baseline[key].group] >= owed[policy.baseline[key].group]]
    return paid + [key for key in short.new if failing[now[key].group] <= failed_before[now[key].group]]


def _cleared(policy: Policy, short: Shortfall, excuses: dict[str, Excuse], retrial: Retrial) -> list[str]:
    """Failed only at times with the candidate, and seldom enough for the baseline's clean record to be luck."""
    whole, alone = [*map(tally, retrial.candidate.whole)], [*map(tally, retrial.candidate.alone)]
    before_alone = [*map(tally, retrial.baseline.alone)]

    def recovered(key: str) -> bool:
        clean = sum(_green(run.get(key)) for run in before_alone)
        runs = [*whole, *(alone if clean else [])]
        passes = [_green(run.get(key)) and run[key].passed >= policy.baseline[key].passed for run in runs]
        failures, mine, theirs = 1 + passes.count(False), 1 + len(runs), 1 + len(retrial.baseline.whole) + clean
        # Fisher's exact test: the chance that every failure falls on the candidate's side if the two are alike.
        return any(passes[: len(whole)]) and comb(mine, failures) / comb(mine + theirs, failures) > _UNLIKELY

    return [key for key in short.broken if key not in excuses and recovered(key)]


def undecided(policy: Policy, report: Report, retrial: Retrial) -> bool:
    """Whether more reruns could still show that an apparent regression is luck."""
    short = shortfall(policy, report)
    excuses = _excuses(policy, report, short, retrial)
    runs = [*map(tally, (*retrial.candidate.whole, *retrial.candidate.alone))]
    doubts = [key for key in short.broken if key not in excuses]
    return bool(doubts) and all(any(_green(run.get(key)) for run in runs) for key in doubts)


def _about(report: Report, kind: str, what: str, keys: list[str]) -> list[Problem]:
    if not keys:
        return []
    failures = [case for case in report.having("failed") if any(case.within(key) for key in keys[:20])]
    failures = failures or [case for case in report.having("failed") if case.kind != "test"]
    detail = "\n\n".join(f"{case.key}\n{clip(case.message, 1500)}" for case in failures[:3])
    return [Problem(kind=kind, message=f"{count(len(keys), 'test')} {what}: {some(keys)}.", detail=detail)]


def _named_checks(policy: Policy, report: Report) -> list[Problem]:
    outcomes = {name: [case.outcome for case in report.cases if case.named(name)] for name in policy.checks}
    return [
        Problem(kind="check", message=f"The check {name} must pass exactly once; reported: {some(seen) or 'nothing'}.")
        for name, seen in outcomes.items()
        if seen != ["passed"]
    ]


def _conduct(policy: Policy, report: Report, changed: Sequence[str]) -> list[Problem]:
    problems = []
    mended = any(target.key == WHOLE_SUITE for target in policy.targets)
    if report.unread:
        problems.append(Problem(kind="no_report", message=report.unread))
    elif not report.complete and (policy.complete or mended):
        how = "ran past its deadline" if report.timed_out else f"ended early, with exit code {report.exit_code}"
        problems.append(Problem(kind="early_exit", message=f"The test run {how}.", detail=clip(report.output, 1500)))
    if weakness(report.strength) > weakness(policy.strength):
        problems.append(
            Problem(kind="no_report", message="The run left no report of the kind that the baseline's did.")
        )
    if rewritten := [path for path in report.touched if path not in policy.touched or path in changed]:
        problems.append(Problem(kind="rewritten", message=f"The test run changed or deleted {some(rewritten)}."))
    return problems


def _flags(cleared: list[str], unreached: list[str]) -> list[Flag]:
    flags = []
    if cleared:
        message = f"{some(cleared)} failed at times with this fix, and was never seen to fail without it."
        flags.append(Flag(kind="unsteady", message=message))
    if unreached:
        message = f"{some(unreached)} failed, and the baseline never got that far, so this fix may be the cause."
        flags.append(Flag(kind="not_reached", message=message))
    return flags
