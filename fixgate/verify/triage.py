"""Sorting the baseline's results, before any model is called."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fixgate.core.errors import NeedsHuman, UsageError
from fixgate.core.request import ProjectSettings
from fixgate.core.results import Case, Excuse, Policy, Report, Target, tally
from fixgate.core.text import count, some
from fixgate.sandbox.bench import Bench
from fixgate.toolchains.protocol import Run
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.verify.policy import as_target, blockers_of, make_policy, overlaps, require_checks
from fixgate.verify.suite import first_run, narrowed, run_past_crashes

RERUNS = 3
RERUN_SECONDS = 20

# Errors as the system words them, not as a test's own source might.
_SANDBOX = re.compile(
    r"\[Errno (-2|-3|101|30)\]|getaddrinfo (EAI_AGAIN|ENOTFOUND)|connect ENETUNREACH|EROFS: read-only"
    r"|dial (tcp|udp).*(lookup|network is unreachable)|: read-only file system|fatal: not a git repository"
    r"|Could not resolve host"
)


@dataclass(frozen=True)
class Triage:
    policy: Policy
    failures: list[Case]
    report: Report


class NothingFails(NeedsHuman):
    """The suite is as green as a sandbox lets it be."""


def triage(bench: Bench, settings: ProjectSettings, report: Report) -> Triage:
    failing = list({case.key: case for case in report.having("failed")}.values())
    require_checks(report, settings.checks)
    if settings.only and report.strength == "exit_code" and not settings.report:
        raise UsageError(
            "The test command gives only an exit code, so `--only` cannot pick a test; narrow `--test` instead."
        )
    chosen, unseen = _choose(report, failing, settings.only)
    excuses = {case.key: why for case in failing if (why := _excuse(bench, case, named=bool(settings.only)))}
    prospects = [case for case in chosen if case.key not in excuses]
    excuses |= _unsteady(bench, report, prospects)
    steady = [case for case in prospects if case.key not in excuses or _family(case, excuses)]
    if not steady:
        raise _nothing_to_fix(bench, report, chosen, excuses)
    targets = _targets(steady, unseen, excuses, settings.only)
    policy = make_policy(bench, report, targets, excuses, settings.checks)
    return Triage(policy.model_copy(update={"chosen": bool(settings.only)}), steady, report)


def baseline_report(bench: Bench, run: Run) -> Report:
    report = run_past_crashes(bench, run)
    if report.unread:
        raise NeedsHuman("broken_environment", report.unread)
    if not report.started:
        _refuse_missing(bench, [report.output])
        message = (
            f"The test command `{bench.plan.command}` did not start the tests; mend what it reports, or give `--test`."
        )
        raise NeedsHuman("broken_environment", message, report.output[-3000:])
    if report.timed_out and report.seconds >= run.seconds:
        message = f"The suite ran for more than {run.seconds:.0f} s; raise `suite_seconds`, or run less with `--test`."
        raise NeedsHuman("broken_environment", message)
    return report


def missing_dependencies(bench: Bench, messages: Sequence[str]) -> list[str]:
    toolchain = TOOLCHAINS[bench.plan.toolchain]
    return sorted({name for message in messages if (name := toolchain.missing_dependency(bench.workspace, message))})


def _refuse_missing(bench: Bench, messages: Sequence[str]) -> None:
    # An import's name is only a hint: the package that bears it may be anybody's.
    if not (names := missing_dependencies(bench, messages)):
        return
    options = " ".join(f"--with {name}" for name in names[:5])
    advice = (
        "the image lacks; use one that has it, or give `--toolchain` so that dependencies are installed"
        if bench.plan.toolchain == "other"
        else f"the project does not install; name the package that provides {'each' if names[1:] else 'it'}, "
        f"probably `{options}`"
    )
    raise NeedsHuman("broken_environment", f"The tests need {some(names)}, which {advice}.")


def _choose(report: Report, failing: list[Case], only: Sequence[str]) -> tuple[list[Case], list[str]]:
    """The failures that `only` selects, and those of its names that may lie behind one of them."""
    chosen, unseen = ([] if only else failing), []
    blockers = blockers_of(report)
    for name in only:
        found = [case for case in report.cases if case.named(name)] or [
            case for case in report.cases if case.within(name)
        ]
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


def _targets(steady: list[Case], unseen: list[str], excuses: dict[str, Excuse], only: Sequence[str]) -> list[Target]:
    targets = [Target(id=name, key=name, open=True) for name in unseen]
    for case in steady:
        if family := _family(case, excuses):
            targets.append(Target(id=family, key=family, group=case.group, open=True))
        elif not only or any(case.within(name) for name in only):
            targets.append(as_target(case))
    return list({target.key: target for target in targets}.values())


def _family(case: Case, excuses: dict[str, Excuse]) -> str:
    """The function of a failing test whose parameters change from run to run."""
    return case.id.partition("[")[0] if excuses.get(case.key) == "changing_id" and "[" in case.id else ""


def _excuse(bench: Bench, case: Case, named: bool) -> Excuse | None:
    if missing_dependencies(bench, [case.message]):
        return "missing_dependency"
    return "sandbox" if not named and _SANDBOX.search(case.message) else None


def _unsteady(bench: Bench, first: Report, prospects: list[Case]) -> dict[str, Excuse]:
    """Those that do not fail every time. What cannot be loaded, or hangs, is not worth the wait."""
    tests = [case for case in prospects if case.kind not in ("load", "hang")]
    if not tests:
        return {}
    whole = replace(first_run(bench.limits), avoid=[case for case in first.cases if case.kind == "hang"])
    reruns: list[Report] = []
    while len(reruns) < RERUNS and sum(report.seconds for report in reruns) < RERUN_SECONDS:
        reruns.append(run_past_crashes(bench, narrowed(whole, tests)))
    tallies = [tally(report) for report in reruns]
    failed = {case.key: [case.key in seen and bool(seen[case.key].failed) for seen in tallies] for case in tests}
    excuses: dict[str, Excuse] = {key: "flaky" for key, times in failed.items() if any(times) and not all(times)}
    # A test that never fails alone may still fail steadily in the whole suite, after the test that spoils it.
    if doubtful := [key for key, times in failed.items() if not any(times)]:
        again = tally(run_past_crashes(bench, whole))
        excuses |= {key: "flaky" for key in doubtful if key in again and not again[key].failed}
        tallies = [{**seen, **{key: again[key] for key in doubtful if key in again}} for seen in tallies]
    return excuses | {case.key: "changing_id" for case in tests if not all(case.key in seen for seen in tallies)}


def _nothing_to_fix(bench: Bench, report: Report, chosen: list[Case], excuses: dict[str, Excuse]) -> NeedsHuman:
    def excused(*whys: Excuse) -> list[str]:
        return [case.id for case in chosen if excuses.get(case.key) in whys]

    _refuse_missing(bench, [case.message for case in chosen])
    if flaky := excused("flaky", "changing_id"):
        return NeedsHuman(
            "flaky", f"No test fails steadily ({some(flaky)} did so only at times); make the failure repeatable."
        )
    if blocked := excused("sandbox"):
        return NothingFails(
            "broken_environment",
            f"Only tests that need what the sandbox withholds, such as a network, fail ({some(blocked)}); "
            "name one with `--only` if it is the bug.",
        )
    if not report.cases:
        return NothingFails(
            "not_reproduced", f"`{bench.plan.command}` found no tests; add a failing test, or give `--test`."
        )
    if report.having("failed"):
        return NeedsHuman("not_reproduced", "None of the tests named by `--only` fails; name one that does.")
    passed = count(len(report.having("passed")), "test")
    return NothingFails(
        "not_reproduced",
        f"No test fails ({passed} passed); add a test that shows the bug, give one with `--repro`, "
        "or describe the bug to `fixgate fix --task`.",
    )
