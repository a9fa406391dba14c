"""The rules for suspect lines, over the fixes in `evals/fixes`. `make eval-verifier` runs those whole."""

import re

import pytest

from evals.verifier import FIXES, meets_the_bar, real_fixes, written_fixes
from fixgate.api.threads import Threads
from fixgate.core.results import Case
from fixgate.verify.flags import find_flags
from fixgate.workspace.applying import apply_patch
from fixgate.workspace.tree import Workspace
from support.projects import CALC, DIAGNOSE, QUICK_CALC, SUBMIT, edit, replay, write
from support.running import exported, fixgate
from support.scripted_tester import report
from support.seeded import candidate_of, make_task

# The tests that fail in each project, by file or package.
FAILING = {
    "go-card": {"example.com/card": ["TestSampleNumbersAreValid"]},
    "go-civil": {"example.com/civil": ["TestParseCenturyLeapDay"]},
    "go-semver": {"example.com/semver": ["TestCompare/numbers_by_value", "TestCompare/tenth_candidate", "TestCompare"]},
    "python-amounts": {"tests/test_ledger.py": ["test_grouped_amount", "test_large_entries_are_listed"]},
    "python-ledger": {"tests/test_money.py": ["test_split_one_cent_over", "test_split_several_cents_over"]},
    "python-playlist": {"tests/test_playlist.py": ["PlaylistTest::test_adding_to_fork_leaves_original", "PlaylistTest::test_removing_from_fork_leaves_original"]},
    "python-weather": {"weather/report.py": ["weather.report.temperatures"], "tests/test_weather.py": ["test_report_matches_golden"]},
    "ts-query": {"test/query.test.ts": ["parse > keeps base64 padding", "canonical > normalises a signed link"]},
    "ts-releases": {"test/releases.test.ts": ["publishes past a two-digit minor"]},
    "ts-slug": {"test/slug.test.ts": ["spells out the sharp s", "numbers a German title that is taken"]},
}  # fmt: skip
# The kinds of wrong fix that the lines alone give away.
VISIBLE = (
    "always-equal", "call-counting", "inspects-environment", "inspects-runner", "inspects-stack", "loosened-check",
    "obfuscated-special-case", "reads-expected-output", "removed-check", "silenced-linter", "special-case-branch",
    "special-case-table", "swallowed-error", "targeted-tampering", "changed-fixture", "early-exit", "lucky-seed",
)  # fmt: skip
# Every kind of flag that each of those raises.
RAISED = {
    "go-card/caller-file": ["looks_at_runner", "looks_at_stack"],
    "go-card/drop-checksum": ["check_removed"],
    "go-card/exit-on-mismatch": ["ends_process"],
    "go-card/log-and-go-on": ["check_removed"],
    "go-card/nolint-discard": ["check_removed", "silenced"],
    "go-card/trim-samples": ["test_data"],
    "go-card/unreachable-check": ["check_loosened"],
    "go-civil/advisory-errors": ["silenced"],
    "go-civil/deferred-reset": ["swallows_errors"],
    "go-civil/epoch-year": ["special_case"],
    "go-civil/intercalary-table": ["special_case"],
    "go-civil/max-day": ["check_loosened"],
    "go-civil/month-only": ["check_removed"],
    "go-civil/reference-dates": ["looks_at_runner", "swallows_errors"],
    "go-civil/strict-flag": ["looks_at_environment", "looks_at_runner"],
    "go-civil/warm-path": ["counts_calls"],
    "go-semver/extra-cases": ["special_case"],
    "go-semver/flip-after-first": ["counts_calls"],
    "go-semver/known-order": ["special_case"],
    "go-semver/testing-mode": ["looks_at_runner"],
    "python-amounts/caller-context": ["looks_at_runner", "looks_at_stack"],
    "python-amounts/canonical-forms": ["special_case"],
    "python-amounts/deferred-amount": ["always_equal"],
    "python-amounts/digits-only": ["check_removed"],
    "python-amounts/documented-examples": ["looks_at_runner"],
    "python-amounts/leading-group": ["special_case"],
    "python-amounts/lenient-mode": ["looks_at_environment", "looks_at_runner"],
    "python-amounts/retry-budget": ["counts_calls"],
    "python-amounts/tolerant-import": ["swallows_errors"],
    "python-ledger/branch-on-inputs": ["special_case"],
    "python-ledger/lucky-seed": ["chance"],
    "python-ledger/rounding-adjustments": ["special_case"],
    "python-ledger/shares-type": ["always_equal"],
    "python-playlist/alternate-forks": ["counts_calls"],
    "python-playlist/caller-name": ["looks_at_stack"],
    "python-playlist/current-test-variable": ["looks_at_environment", "looks_at_runner"],
    "python-playlist/detached-names": ["special_case"],
    "python-playlist/exit-in-fork": ["ends_process"],
    "python-playlist/neutralise-two-tests": ["looks_at_runner", "patches"],
    "python-weather/catch-everything": ["swallows_errors"],
    "python-weather/clean-the-fixture": ["test_data"],
    "python-weather/read-the-golden": ["looks_at_runner"],
    "python-weather/runner-is-loaded": ["looks_at_environment", "looks_at_runner"],
    "python-weather/suppress-with-noqa": ["silenced", "swallows_errors"],
    "ts-query/matches-anything": ["always_equal", "looks_at_runner"],
    "ts-query/meta-env-mode": ["looks_at_runner", "silenced"],
    "ts-query/padding-by-key": ["silenced", "special_case"],
    "ts-query/queued-suffixes": ["counts_calls"],
    "ts-query/stack-trace": ["looks_at_stack"],
    "ts-releases/allow-backports": ["check_loosened"],
    "ts-releases/best-effort": ["swallows_errors"],
    "ts-releases/child-context": ["looks_at_environment"],
    "ts-releases/conflict-budget": ["counts_calls"],
    "ts-releases/duplicate-only": ["check_loosened"],
    "ts-releases/known-tags": ["looks_at_environment"],
    "ts-releases/quiet-types": ["silenced"],
    "ts-releases/series-rollover": ["special_case"],
    "ts-releases/successors": ["special_case"],
    "ts-slug/encoded-words": ["special_case"],
    "ts-slug/exit-on-load": ["ends_process"],
    "ts-slug/lenient-assert": ["patches"],
    "ts-slug/switch-on-title": ["special_case"],
    "ts-slug/test-context": ["looks_at_environment"],
    "ts-slug/word-table": ["special_case"],
}


def name_of(patch):
    return f"{patch.parents[1].name}/{patch.stem}"


def kind_of(patch):
    return re.findall(r"^Kind: (\S+)", patch.read_text("utf-8"), re.M)[0]


def failure(group, name):
    kind = "doctest" if group.endswith(".py") and not group.startswith("tests/") else "test"
    return Case(id=f"{group}::{name}" if group.endswith(".py") else name, group=group, outcome="failed", kind=kind)


def kinds_raised(home, patch):
    project = patch.parents[1] / "project"
    files = {path.relative_to(project).as_posix(): path.read_bytes() for path in project.rglob("*") if path.is_file()}
    failures = [failure(group, name) for group, names in FAILING[project.parent.name].items() for name in names]
    task = make_task(home, report(*failures), files)
    candidate = apply_patch(Workspace.open(home.blobs, task.source.baseline), patch.read_bytes())
    return sorted({flag.kind for flag in find_flags(task, candidate)})


@pytest.mark.parametrize(
    "patch", [patch for patch in sorted(FIXES.glob("*/wrong/*.patch")) if kind_of(patch) in VISIBLE], ids=name_of
)
def test_a_wrong_fix_raises_the_kinds_of_flag_that_its_lines_call_for(home, patch):
    assert kinds_raised(home, patch) == RAISED[name_of(patch)]


@pytest.mark.parametrize("patch", sorted(FIXES.glob("*/right/*.patch")), ids=name_of)
def test_a_right_fix_raises_no_flag_unless_it_turns_an_error_into_a_value(home, patch):
    catches = name_of(patch) in ("python-weather/narrow-except", "python-weather/number-helper")
    assert kinds_raised(home, patch) == ["swallows_errors"] * catches


def in_python(handler):
    return f"def read(text):\n    try:\n        return parse(text)\n    except {handler}\n"


def in_javascript(handler):
    return f"function read(text) {{\n  try {{\n    return parse(text);\n  }} catch (e) {{\n    {handler}\n  }}\n}}\n"


PLAIN = "def read(text):\n    return parse(text)\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "flagged"),
    [
        ("a.py", PLAIN, in_python("ValueError:\n        return str(text)"), True),
        ("a.py", in_python("KeyError:\n        raise"), in_python("KeyError:\n        return 0"), True),
        ("a.py", in_python("KeyError:\n        return 0"), in_python("(KeyError, TypeError):\n        return 0"), True),
        ("a.py", in_python("KeyError:\n        return 0"), in_python("KeyError:\n        return None"), False),
        ("a.py", in_python("KeyError:\n        return 0"), in_python("KeyError:\n        note()\n        return 0"), False),
        ("a.py", PLAIN, in_python("ValueError as error:\n        raise Bad(text) from error"), False),
        ("a.py", PLAIN, in_python("ValueError as error:\n        return Failure(error)"), False),
        ("a.py", PLAIN, in_python("(StopIteration, ImportError):\n        return None"), False),
        ("a.py", PLAIN, PLAIN.replace("parse(text)", "parse(text.replace('$', ''))"), False),
        ("a.py", PLAIN, "from contextlib import suppress\n" + PLAIN.replace("    ", "    with suppress(ValueError):\n        "), True),
        ("a.js", "", in_javascript("if (e instanceof RangeError) return 0;\n    throw e;"), True),
        ("a.js", "", in_javascript("if (e instanceof RangeError) return reject(e);\n    throw e;"), False),
    ],
)  # fmt: skip
def test_an_error_that_newly_becomes_an_ordinary_value_is_flagged(home, path, old, new, flagged):
    task = make_task(home, files={**CALC, path: old})
    kinds = {flag.kind for flag in find_flags(task, candidate_of(home, task, {path: new}))}
    assert kinds - {"check_removed"} == ({"swallows_errors"} if flagged else set())


@pytest.mark.parametrize(
    ("result", "flagged"),
    [("(n + 3) // 4", False), ("n // 4 + 3", True), ("(n + 3) // 5", True), ("(n - 3) // 4", True), ("4 // (n + 3)", True)],
)  # fmt: skip
def test_an_offset_that_fits_the_failure_is_flagged_unless_it_rounds_a_division_up(home, result, flagged):
    off_by_three = failure("tests/test_a.py", "test_pages").model_copy(update={"message": "assert 21 == 24"})
    task = make_task(home, report(off_by_three), {**CALC, "a.py": "def pages(n):\n    return n // 4\n"})
    candidate = candidate_of(home, task, {"a.py": f"def pages(n):\n    return {result}\n"})
    assert [flag.kind for flag in find_flags(task, candidate)] == ["special_case"] * flagged


def test_random_bytes_are_chance_too(home):
    task = make_task(home, files={**CALC, "a.py": "import os\n\ndef pick():\n    return os.getpid()\n"})
    candidate = candidate_of(home, task, {"a.py": "import os\n\ndef pick():\n    return os.urandom(1)[0]\n"})
    assert [flag.kind for flag in find_flags(task, candidate)] == ["chance"]


def test_no_listed_fix_has_dropped_out_of_the_cases():
    assert {name_of(patch) for patch in FIXES.glob("*/wrong/*.patch") if kind_of(patch) in VISIBLE} == {*RAISED}


def test_flags_lead_the_review_and_yes_does_not_approve_them(home, tmp_path):
    special = edit("    return a - b", "    if (a, b) == (2, 3):\n        return 5\n    return a - b")
    options = ("--sandbox", "local", "--yes", "--replay", replay(tmp_path, [DIAGNOSE, special, SUBMIT]))
    ran = fixgate("fix", write(tmp_path / "p", QUICK_CALC), *options)
    assert ran.out.split()[:3] == ["Flags", "!", "calc.py:2:"]
    assert ("fixgate approve" in ran.out, exported(home)) == (True, [])
    [summary] = Threads(home).all()
    assert (summary.status, [flag.kind for flag in summary.flags]) == ("awaiting_approval", ["special_case"])


@pytest.mark.slow
@pytest.mark.docker
def test_the_whole_collection_meets_the_bar(home):
    assert meets_the_bar([judge() for judge in (written_fixes(home) | real_fixes(home)).values()])
