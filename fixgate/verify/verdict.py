"""The verdict: a pure function of a policy and test reports.

An exit code or a printed line is never a result, because the code under test can produce either. Only what the runner
reported for each test counts, and a test that was not reported has not passed.
"""

from collections.abc import Sequence

from fixgate.baseline.causes import Causes
from fixgate.core.results import WHOLE_SUITE, ExcludedTest, Policy, Report, Target, tally, weakness
from fixgate.core.review import Problem, Verdict
from fixgate.core.text import clip, count, some
from fixgate.testing.diff import NEVER, compare_results, green
from fixgate.testing.flakiness import Retrial, excluded, never_passed, recovered
from fixgate.verify.environment import ENVIRONMENT_REASONS, blocked, worked_around
from fixgate.verify.partial import find_partial, is_subtest, name_of
from fixgate.verify.reasons import failure_text, flag, problem


def judge(
    policy: Policy,
    report: Report,
    changed: Sequence[str] = (),
    retrial: Retrial | None = None,
    causes: Causes | None = None,
) -> Verdict:
    """`changed` names the candidate's files, and `causes` the sandbox's failures that the bug was hiding."""
    diff, now = compare_results(policy, report), tally(report)
    exclusions = excluded(policy, report, diff, retrial) if retrial else {}
    cleared = recovered(policy, diff, exclusions, retrial) if retrial else []

    def counted(keys: list[str]) -> list[str]:
        return [key for key in keys if key not in exclusions and key not in cleared]

    hooks = [key for key in counted(diff.broken) if not policy.baseline[key].passed and now[key].hook_failed]
    groups = counted(sorted({case.key for case in report.cases if case.kind == "load"} & {*diff.new}))
    others = [
        *_about(report, "broken", [key for key in counted(diff.broken) if key not in hooks]),
        *_about(report, "broken_hook", hooks),
        *_about(report, "lost", counted(diff.lost)),
        *_about(report, "new_failure", [key for key in counted(diff.new) if key not in groups]),
        *_about(report, "new_group_failure", groups),
        *_named_checks(policy, report),
        *_behaviour(policy, report, changed),
    ]
    unfixed = counted(diff.unfixed)
    stuck, unverifiable = blocked(report, unfixed, causes or {})
    flaky = {entry.id for entry in policy.listed if entry.why == "flaky"}
    lucky = [target.key for target in policy.targets if target.key in flaky]
    others += [problem("lucky", tests=some(lucky))] if lucky else []
    fixed = [target for target in policy.targets if target.key not in (*diff.unfixed, *lucky)]
    # `--only` takes a test with its subtests.
    alone = [target for target in fixed if not any(is_subtest(key, target) for key in unfixed)]
    listed = [entry for entry in policy.listed if entry.why != "not_selected" or not green(now.get(entry.id))]
    listed += [ExcludedTest(id=key, why=why) for key, why in exclusions.items()]
    listed += [ExcludedTest(id=key, why="flaky") for key in cleared]
    listed += [ExcludedTest(id=key, why="not_reached") for key in diff.unreached]
    behind = [case for case in report.having("skipped") if case.key not in policy.baseline]
    listed += [ExcludedTest(id=case.key, why="skipped") for case in behind if any(map(case.within, policy.unreached))]
    late = [entry.id for entry in policy.listed if entry.why == "too_slow"]
    doubtful = {"failed_at_times": cleared, "unreached": diff.unreached, "too_slow": late}
    doubtful["never_passed"] = never_passed(diff, exclusions, retrial) if retrial else []
    return Verdict(
        passed=not unfixed and not others,
        problems=[*_unfixed(report, [key for key in unfixed if key not in stuck]), *others, *unverifiable],
        flags=[flag(reason, tests=some(keys)) for reason, keys in doubtful.items() if keys]
        + worked_around(policy, report),
        fixed=_turned_green(policy, report, fixed),
        held=sum(min(before.passed, now.get(key, NEVER).passed) for key, before in policy.baseline.items()),
        listed=listed,
        strength=report.strength,
        partial=None if others or unverifiable else find_partial(policy, report, fixed, unfixed),
        would_pass_with=[name_of(target, policy.targets) for target in alone] if unfixed and not others else [],
    )


def _turned_green(policy: Policy, report: Report, reached: list[Target]) -> list[str]:
    """The targets, and whatever else the fix repaired."""
    now = tally(report)
    uncounted = {entry.id for entry in policy.listed if entry.why in ("flaky", *ENVIRONMENT_REASONS)}
    ids = {}
    for case in report.having("passed"):
        before = policy.baseline.get(case.key)
        was_red = before.failed if before else any(target.open and case.within(target.key) for target in reached)
        if was_red and green(now[case.key]) and case.key not in uncounted:
            ids[case.key] = case.id
    return list(ids.values())


def _unfixed(report: Report, keys: list[str]) -> list[Problem]:
    now = tally(report)
    shrunk = [key for key in keys if green(now.get(key)) and now[key].subtests]
    return _about(report, "unfixed", [key for key in keys if key not in shrunk]) + _about(report, "shrunk", shrunk)


def _about(report: Report, reason: str, keys: list[str]) -> list[Problem]:
    if not keys:
        return []
    failures = [case for case in report.having("failed") if any(case.within(key) for key in keys[:20])]
    failures = failures or [case for case in report.having("failed") if case.kind != "test"]
    return [problem(reason, failure_text(failures), number=count(len(keys), "test"), tests=some(keys))]


def _named_checks(policy: Policy, report: Report) -> list[Problem]:
    outcomes = {name: [case.outcome for case in report.cases if case.named(name)] for name in policy.checks}
    wrong = {name: seen for name, seen in outcomes.items() if seen != ["passed"]}
    return [problem("named_check", name=name, outcomes=some(seen) or "nothing") for name, seen in wrong.items()]


def _behaviour(policy: Policy, report: Report, changed: Sequence[str]) -> list[Problem]:
    problems = []
    restored = any(target.key == WHOLE_SUITE for target in policy.targets)
    if report.unread:
        problems.append(problem("unread_report", why=report.unread))
    elif not report.complete and (policy.complete or restored):
        reason = "timed_out" if report.timed_out else "ended_early"
        problems.append(problem(reason, clip(report.output, 1500), code=report.exit_code))
    if weakness(report.strength) > weakness(policy.strength):
        problems.append(problem("weaker_report"))
    if rewritten := [path for path in report.touched if path not in policy.touched or path in changed]:
        problems.append(problem("rewritten", paths=some(rewritten)))
    return problems
