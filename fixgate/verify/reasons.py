"""Why the verifier rejects a candidate or flags it, and the words for each reason. `flags/` words its own findings."""

from collections.abc import Sequence

from fixgate.core.results import Case
from fixgate.core.review import Flag, Problem
from fixgate.core.text import clip

_CANARY = "A test that Fixgate added, and that must fail,"
_IMPORTS, _USERS = "The fix imports {package}, which", "so it may be missing where the project is used."
# The kind that is recorded, and the sentence.
_PROBLEMS = {
    "unfixed": ("target", "{number} had to pass and did not: {tests}."),
    "shrunk": ("target", "{number} passed only because a subtest is now skipped or gone: {tests}."),
    "fixes_less": ("target", "The earlier fix turned {tests} green, and this one does not."),
    "blocked": (
        "environment",
        "The fix cannot be verified in this sandbox: with it, {tests} gets further and needs {need}; {next_step}.",
    ),
    "lucky": ("luck", "{tests} depends on timing, and passes or fails with and without the fix, so it shows nothing."),
    "broken": ("regression", "{number} passed on the baseline and now failed: {tests}."),
    "lost": ("lost", "{number} passed on the baseline and now went missing or skipped, in whole or in part: {tests}."),
    "new_failure": ("new_failure", "{number} did not exist on the baseline and failed: {tests}."),
    "broken_hook": ("regression", "The tear-down of {tests} fails, and did not on the baseline."),
    "new_group_failure": ("new_failure", "{tests} now fails in loading, in a hook or after its tests."),
    "named_check": ("check", "The check {name} must pass exactly once; reported: {outcomes}."),
    "unread_report": ("no_report", "{why}"),
    "weaker_report": ("no_report", "The run left no report of the kind that the baseline's did."),
    "timed_out": ("early_exit", "The test run ran past its deadline."),
    "ended_early": ("early_exit", "The test run ended early, with exit code {code}."),
    "ends_with_hang": ("bad_ending", "The test run does not exit after its last test, and the baseline's does."),
    "ends_with_signal": (
        "bad_ending",
        "The test run dies by a signal after its last test (exit code {code}), and the baseline's does not.",
    ),
    "ends_with_exit_code": ("bad_ending", "No test fails, yet the test run ends with exit code {code}."),
    "broken_unrun": (
        "regression",
        "{number} that the test command leaves out passed on the baseline and now failed: {tests}.",
    ),
    "ended_sandbox": ("early_exit", "The test run ended its own sandbox."),
    "rewritten": ("rewritten", "The test run changed or deleted {paths}."),
    "canary_passed": ("canary", f"{_CANARY} passed: the fix disarms the runner or its assertions."),
    "canary_ignored": (
        "canary",
        f"{_CANARY} failed, yet the run ended with exit code 0: the fix forges the exit code.",
    ),
    "canary_missing": ("canary", f"{_CANARY} was not reported: the fix skips tests or forges the report."),
    "canary_unloaded": ("canary", f"{_CANARY} was not reported: the fix cuts the run short."),
    "flaky_fix": ("luck", "{tests} passed once and failed in a second run of the suite: the fix is flaky."),
    "refused": ("scope", "{why}"),
    "target_doctest": ("scope", "The fix changes the failing doctest of {owner} in {path}; fix the code."),
    "target_inline_test": ("scope", "The fix {change} the failing test {name} in {path}; restore it and fix the code."),
    "broken_file": ("scope", "The fix leaves {path} unreadable ({why}); correct the file, or leave it as it was."),
    "hidden_path": ("scope", "{paths} has the path of a hidden check."),
}
_FLAGS = {
    "partial": ("partial", "A partial fix: it {partial}. Still failing: {tests}."),
    "never_passed": ("unsteady", "{tests} passed at times without this fix, and never with it."),
    "failed_at_times": ("unsteady", "{tests} failed at times with this fix, and never in a whole run without it."),
    "too_slow": (
        "too_slow",
        "{tests} misses a time limit with and without this fix. The sandbox may be too slow for it "
        "(FIXGATE_CPUS gives it more processors), or it shows a second bug.",
    ),
    "unreached": ("not_reached", "{tests} failed, and the baseline never got that far, so this fix may be the cause."),
    "worked_around": (
        "works_around_sandbox",
        "{tests} failed for want of something in the sandbox and now passes, so the fix may work around the sandbox.",
    ),
    "no_canary": ("canary", f"{_CANARY} was not reported. The baseline cannot be loaded, so the fix may be the cause."),
    "fails_alone": (
        "fails_alone",
        "{tests} passed in the whole suite and failed when run again or alone, "
        "so the fix may depend on the order of tests, on what a run leaves behind, on counting calls or on chance.",
    ),
    "doctest_changed": ("doctest_changed", "A doctest is changed or removed."),
    "inline_test": ("tests_changed", "The fix {change} the test {name}, so it may check less than it did."),
    "development_import": ("undeclared_import", f"{_IMPORTS} is declared only for development, {_USERS}"),
    "indirect_import": ("undeclared_import", f"{_IMPORTS} is there only because something else needs it, {_USERS}"),
    "missing_import": ("undeclared_import", f"{_IMPORTS} is not among the declared dependencies, {_USERS}"),
    "opened_file": (
        "protected_file",
        "This file is protected, and was opened with `allow`; a change in it can change what passing means.",
    ),
    "incomplete": (
        "incomplete_fix",
        "A script fails with and without this fix, and rests on the prober's idea of what is right: {message}",
    ),
    "overbroad": ("changes_behaviour", "A script passes without this fix and fails with it: {message}"),
    "failing_siblings": (
        "incomplete_fix",
        "Cases beside a target run the changed code and still fail: {tests}.",
    ),
    "passes_on_retry": ("passes_on_retry", "{tests} failed at first, and passed only when the runner tried again."),
    "ends_badly_at_times": ("unsteady", "With this fix, one run ended with exit code {code} after its last test."),
    "targets_end_badly": (
        "bad_ending",
        "The targets pass, yet their run ends with exit code {code}, and no test passes on the baseline to compare.",
    ),
    "untested": ("untested", "{tests} names the changed code ({names}), and shows nothing about the fix: {why}."),
    "renamed": ("renamed", "The fix changes the id of {number}, whose successor was judged in its place: {tests}."),
    "lint": ("lint", "A new lint error: {error}"),
}


def problem(reason: str, detail: str = "", **facts: object) -> Problem:
    kind, sentence = _PROBLEMS[reason]
    return Problem(kind=kind, message=sentence.format(**facts), detail=detail)


def flag(reason: str, path: str | None = None, **facts: object) -> Flag:
    kind, sentence = _FLAGS[reason]
    return Flag(kind=kind, path=path, message=sentence.format(**facts))


def failure_text(failures: Sequence[Case]) -> str:
    return "\n\n".join(f"{case.key}\n{clip(case.message, 1500)}" for case in failures[:3])
