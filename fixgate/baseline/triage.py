"""Sorting the baseline's results, before any model is called."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fixgate.baseline.causes import Causes, in_words
from fixgate.baseline.policy import as_target, blockers_of, make_policy, overlaps, require_checks
from fixgate.baseline.reasons import stop
from fixgate.baseline.runs import BaselineRuns
from fixgate.core.errors import NeedsHuman, UsageError
from fixgate.core.request import ProjectSettings
from fixgate.core.results import WHOLE_SUITE, Case, Policy, Report, Target, tally
from fixgate.core.text import clip, count, some
from fixgate.testing.flakiness import Exclusions
from fixgate.testing.selection import first_selection, narrowed
from fixgate.toolchains.protocol import Selection

RERUNS, FRESH_RERUNS = 3, 4
RERUN_SECONDS = 20


@dataclass(frozen=True)
class Triage:
    policy: Policy
    failures: list[Case]
    report: Report


def first_report(runs: BaselineRuns, settings: ProjectSettings) -> Report:
    """Stops where the sandbox keeps every test from running, as no reproduction test could run there either."""
    report = runs.usable_report(named=bool(settings.only))
    failing = report.having("failed")
    nothing_ran = all(case.id == WHOLE_SUITE for case in report.cases)
    if nothing_ran and not settings.only and (causes := runs.causes(failing)):
        raise _environment_stop(report, failing, causes)
    return report


def triage(runs: BaselineRuns, settings: ProjectSettings, report: Report, named: bool = True) -> Triage:
    """`named` is false where `settings.only` is not the user's word, and so does not overrule a missing package."""
    failing = list({case.key: case for case in report.having("failed")}.values())
    require_checks(report, settings.checks)
    causes = runs.causes(report.having("failed"))
    only = _only(settings, report, causes)
    chosen, unseen = _choose(report, failing, only)
    if only:
        causes = {key: cause for key, cause in causes.items() if not named and cause.why == "missing_dependency"}
    prospects = [case for case in chosen if case.key not in causes]
    exclusions = find_flaky(runs, report, prospects)
    steady = [case for case in prospects if case.key not in exclusions or _family(case, exclusions)]
    if not steady:
        raise _nothing_to_fix(runs, report, chosen, exclusions, causes)
    targets = _targets(steady, unseen, exclusions, only)
    policy = make_policy(runs, report, targets, exclusions, settings.checks, steady)
    return Triage(policy.model_copy(update={"chosen": bool(only)}), steady, report)


def _only(settings: ProjectSettings, report: Report, causes: Causes) -> Sequence[str]:
    if not settings.only or report.strength != "exit_code" or settings.report:
        return settings.only
    if WHOLE_SUITE in causes:
        return [WHOLE_SUITE]  # It picks nothing, and still says that this failure is the bug.
    cause = "The test command gives only an exit code, so `--only` cannot pick a test"
    raise UsageError(f"{cause}; narrow `--test` instead.")


def _choose(report: Report, failing: list[Case], only: Sequence[str]) -> tuple[list[Case], list[str]]:
    """The failures that `only` selects, and those of its names that may lie behind one of them."""
    chosen, unseen = ([] if only else failing), []
    blockers = blockers_of(report)
    for name in only:
        named = [case for case in report.cases if case.named(name)]
        # A test that fails through a subtest would pass once that is gone, so its subtests are chosen with it.
        holders = [case.key for case in named] or [name]
        found = [case for case in report.cases if any(map(case.within, holders))]
        keys = {case.key for case in found}
        if not found:
            in_loaded_file = any(case.group and name.startswith(f"{case.group}::") for case in report.cases)
            possible = [case for case in blockers if not (in_loaded_file and case.group)]
            keys = {case.id for case in [case for case in blockers if overlaps(case, name)] or possible}
            keys = {case.key for case in failing if case.id in keys}
            if not keys:
                raise _no_such_test(report, name)
            unseen.append(name)
        chosen = chosen + [case for case in failing if case.key in keys and case not in chosen]
    return chosen, unseen


def _no_such_test(report: Report, name: str) -> UsageError:
    close = difflib.get_close_matches(name, [case.id for case in report.having("failed")][:500], 1, 0.3)
    hint = f"the nearest that fails is {close[0]}" if close else "use the test runner's own id"
    return UsageError(f"No test is named {name}; {hint}.")


def _targets(steady: list[Case], unseen: list[str], exclusions: Exclusions, only: Sequence[str]) -> list[Target]:
    targets = [Target(id=name, key=name, open=True) for name in unseen]
    for case in steady:
        if family := _family(case, exclusions):
            targets.append(Target(id=family, key=family, group=case.group, open=True))
        elif not only or any(case.within(name) for name in only):
            targets.append(as_target(case))
    return list({target.key: target for target in targets}.values())


def _family(case: Case, exclusions: Exclusions) -> str:
    """The function of a failing test whose parameters change from run to run."""
    return case.id.partition("[")[0] if exclusions.get(case.key) == "changing_id" and "[" in case.id else ""


def find_flaky(runs: BaselineRuns, first: Report, prospects: list[Case]) -> Exclusions:
    """Those that do not fail every time. What cannot be loaded, or hangs, is not worth the wait."""
    tests = [case for case in prospects if case.kind not in ("load", "hang")]
    if not tests:
        return {}
    whole = replace(first_selection(runs.limits), avoid=[case for case in first.cases if case.kind == "hang"])
    reruns: list[Report] = []
    while len(reruns) < RERUNS and sum(report.seconds for report in reruns) < RERUN_SECONDS:
        reruns.append(runs.run(narrowed(whole, tests)))
    tallies = [tally(report) for report in reruns]
    failed = {case.key: [case.key in seen and bool(seen[case.key].failed) for seen in tallies] for case in tests}
    mixed = [case for case in tests if any(failed[case.key]) and not all(failed[case.key])]
    # One that passes for good after some failures may only have filled a cache.
    settling = [case for case in mixed if failed[case.key] == sorted(failed[case.key], reverse=True)]
    flaky = [case.key for case in mixed if case not in settling] + _ever_pass_afresh(runs, whole, settling)
    # A test that never fails again may still fail steadily: after the test that spoils it, or with an empty cache.
    if doubtful := [key for key, times in failed.items() if not any(times)]:
        again = tally(runs.run_afresh(whole))
        flaky += [key for key in doubtful if key in again and not again[key].failed]
        tallies = [{**seen, **{key: again[key] for key in doubtful if key in again}} for seen in tallies]
    exclusions: Exclusions = dict.fromkeys(flaky, "flaky")
    return exclusions | {case.key: "changing_id" for case in tests if not all(case.key in seen for seen in tallies)}


def _ever_pass_afresh(runs: BaselineRuns, whole: Selection, tests: list[Case]) -> list[str]:
    failing = tests
    for _ in range(FRESH_RERUNS):
        if failing:
            seen = tally(runs.run_afresh(narrowed(whole, failing)))
            failing = [case for case in failing if case.key in seen and seen[case.key].failed]
    return [case.key for case in tests if case not in failing]


def _nothing_to_fix(
    runs: BaselineRuns, report: Report, chosen: list[Case], exclusions: Exclusions, causes: Causes
) -> NeedsHuman:
    blocked = [case for case in chosen if case.key in causes]
    lacks_package = any(causes[case.key].why == "missing_dependency" for case in blocked)
    if not lacks_package and (flaky := [case.id for case in chosen if case.key in exclusions]):
        return stop("flaky", tests=some(flaky))
    if blocked:
        return _environment_stop(report, blocked, causes)
    if not report.cases:
        return stop("no_tests", command=runs.plan.command)
    if report.having("failed"):
        return stop("chosen_tests_pass")
    return stop("all_pass", passed=count(len(report.having("passed")), "test"))


def _environment_stop(report: Report, blocked: list[Case], causes: Causes) -> NeedsHuman:
    examples = {causes[case.key]: case for case in reversed(blocked)}
    needs = list(dict.fromkeys(causes[case.key] for case in blocked))
    detail = "\n\n".join(f"{examples[cause].key}\n{clip(examples[cause].message, 2000)}" for cause in needs[:3])
    kind = "only_sandbox_failures" if report.having("passed") else "cannot_run"
    return stop(kind, detail, tests=some([case.id for case in blocked], 3), **in_words(needs))
