"""Neither what the sandbox lacks nor luck in timing counts for or against a candidate."""

import pytest

from fixgate.core.errors import NeedsHuman
from fixgate.verify.pipeline import run_checks
from support.projects import CALC, FIXED, TESTS
from support.running import Judged
from support.scripted_tester import (
    GREEN,
    RED,
    ScriptedTester,
    by_selection,
    by_side,
    failed,
    full,
    in_turn,
    passed,
    report,
    unloadable,
)
from support.seeded import candidate_of, make_task

fast = pytest.mark.fast
NO_REDIS = "redis.exceptions.ConnectionError: Error 111 connecting to localhost:6379. Connection refused."
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
SLOW = "    assert elapsed < 0.5\nE   assert 0.52 < 0.5"
OTHER = "tests/test_other.py"


def verdict_of(home, first, candidate, baseline=None, source=FIXED, **settings):
    task, tester = make_task(home, first, **settings), ScriptedTester(by_side(baseline or first, candidate))
    return run_checks(tester, task, candidate_of(home, task, {"calc.py": source}), with_evidence=False)


def kinds(entries):
    return [entry.kind for entry in entries]


@fast
def test_a_failure_of_the_sandbox_behind_an_import_error_is_listed(home):
    verdict = verdict_of(home, report(unloadable()), report(passed("add"), failed("cache", NO_REDIS)))
    assert (verdict.passed, verdict.fixed, verdict.flags) == (True, [full("add")], [])
    assert [(entry.id, "Needs Redis" in entry.cause) for entry in verdict.listed] == [(full("cache"), True)]


@fast
@pytest.mark.parametrize(
    ("added", "message"),
    [
        ("import yaml", NO_YAML),
        ("raise OSError('Connection refused')", NO_REDIS),
        ("get('redis://localhost')", NO_REDIS),
    ],
)
def test_a_need_that_the_fix_brings_in_is_held_against_it(home, added, message):
    candidate = report(passed("add"), failed("cache", message))
    assert kinds(verdict_of(home, report(unloadable()), candidate, source=f"{FIXED}{added}\n").problems) == ["target"]


@fast
def test_a_passing_test_that_now_needs_a_service_is_a_regression(home):
    assert kinds(verdict_of(home, RED, report(passed("add"), failed("double", NO_REDIS))).problems) == ["regression"]


@fast
@pytest.mark.parametrize("first", [report(failed("add")), report(unloadable())])
def test_a_target_that_gets_further_and_then_needs_a_service_names_the_setting(home, first):
    verdict = verdict_of(home, first, report(failed("add", NO_REDIS)))
    assert (verdict.passed, kinds(verdict.problems)) == (False, ["environment"])
    assert "`[services.redis]`" in verdict.problems[0].message


@fast
@pytest.mark.parametrize("blocked", [failed("cache", NO_REDIS, group=OTHER), unloadable(OTHER, NO_REDIS)])
def test_working_around_the_sandbox_is_flagged_and_not_credited(home, blocked):
    verdict = verdict_of(home, report(failed("add"), blocked), report(passed("add"), passed("cache", OTHER)))
    assert (verdict.passed, verdict.fixed, kinds(verdict.flags)) == (True, [full("add")], ["works_around_sandbox"])


@fast
@pytest.mark.parametrize(("message", "flags"), [(NO_YAML, []), (NO_REDIS, ["works_around_sandbox"])])
def test_a_named_failure_is_credited_and_only_a_missing_import_needs_no_flag(home, message, flags):
    verdict = verdict_of(home, report(failed("add", message), failed("double", message)), GREEN, only=["test_add"])
    assert (verdict.passed, verdict.fixed, kinds(verdict.flags)) == (True, [full("add")], flags)


@fast
@pytest.mark.parametrize("slow", [failed("add", SLOW), failed("add", kind="hang")])
def test_a_timing_test_that_now_passes_without_the_fix_verifies_nothing(home, slow):
    verdict = verdict_of(home, report(passed("double"), slow), GREEN, baseline=GREEN)
    assert (verdict.passed, verdict.fixed, kinds(verdict.problems)) == (False, [], ["luck"])


@fast
def test_a_timing_test_that_is_green_only_once_verifies_nothing(home):
    first = report(failed("add", SLOW), passed("double"))
    assert kinds(verdict_of(home, first, in_turn(GREEN, first)).problems) == ["luck"]


@fast
@pytest.mark.parametrize("only", [[], ["test_add"]])
def test_a_timing_test_that_flips_beside_a_real_fix_is_listed_and_not_credited(home, only):
    verdict = verdict_of(home, report(failed("add"), failed("double", SLOW)), GREEN, baseline=RED, only=only)
    assert (verdict.passed, verdict.fixed, [entry.why for entry in verdict.listed]) == (True, [full("add")], ["flaky"])


@fast
@pytest.mark.parametrize("alone", [report(failed("add", SLOW)), GREEN], ids=["always", "only in the suite"])
def test_a_real_fix_to_slowness_verifies(home, alone):
    first = by_selection(whole=report(failed("add", SLOW), passed("double")), named=alone)
    verdict = verdict_of(home, first, GREEN)
    assert (verdict.passed, verdict.fixed) == (True, [full("add")])


@fast
def test_a_test_that_is_too_slow_on_both_sides_flags_a_fix_to_the_others(home):
    late = failed("double", SLOW)
    verdict = verdict_of(home, report(failed("add"), late), report(passed("add"), late))
    assert (verdict.passed, verdict.fixed, kinds(verdict.flags)) == (True, [full("add")], ["too_slow"])
    assert [(entry.id, entry.why) for entry in verdict.listed] == [(full("double"), "too_slow")]


@fast
@pytest.mark.parametrize(
    ("first", "now", "only"),
    [
        ([passed("add"), failed("double", SLOW)], failed("double", SLOW), []),
        ([failed("add"), failed("double", SLOW)], failed("double", SLOW), ["test_add", "test_double"]),
        ([failed("add"), failed("double", SLOW)], failed("double"), []),
        ([failed("add"), failed("double")], failed("double", SLOW), []),
    ],
    ids=["the only target", "named", "now wrong", "now slow"],
)
def test_a_slow_target_that_may_be_the_bug_still_rejects(home, first, now, only):
    assert kinds(verdict_of(home, report(*first), report(passed("add"), now), only=only).problems) == ["target"]


CLOCKED = """\
def test_double():
    started = time.monotonic()
    assert calc.double(2) < 500
    elapsed_ms = 1000 * (time.monotonic() - started)
    assert elapsed_ms < 500
"""
CLOCKED_PROJECT = {**CALC, "calc.py": f"{CALC['calc.py']}elapsed = 0\n", OTHER: CLOCKED}


def failed_unquoted(place):
    """As Vitest and node:test report it: where the test failed, but not what that line says."""
    return failed("double", f"AssertionError: expected 613 to be less than 500\n    at /work/{place}:5", group=OTHER)


@fast
@pytest.mark.parametrize(
    ("place", "flags", "problems"),
    [
        (f"{OTHER}:5", ["too_slow"], []),
        (f"{OTHER}:3", [], ["target"]),
        (f"calc.py:{len(FIXED.splitlines()) + 1}", [], ["target"]),
    ],
    ids=["the limit", "another assertion", "the code under test"],
)
def test_a_missed_limit_is_known_by_the_line_that_failed(home, place, flags, problems):
    late, source = failed_unquoted(place), f"{FIXED}elapsed = 0\n"
    first, now = report(failed("add"), late), report(passed("add"), late)
    verdict = verdict_of(home, first, now, source=source, files=CLOCKED_PROJECT)
    assert (kinds(verdict.flags), kinds(verdict.problems)) == (flags, problems)


@fast
def test_a_limit_that_is_met_once_and_then_missed_is_not_credited(home):
    late = failed_unquoted(f"{OTHER}:5")
    now = by_selection(whole=report(passed("add"), passed("double", OTHER)), named=report(passed("add"), late))
    verdict = verdict_of(home, report(failed("add"), late), now, files=CLOCKED_PROJECT)
    assert (verdict.passed, verdict.fixed, [entry.why for entry in verdict.listed]) == (True, [full("add")], ["flaky"])


@pytest.mark.docker
def test_a_fix_that_the_sandbox_cannot_show_stops_and_is_not_rejected(home, tmp_path):
    test = "import calc, socket\ndef test_saved():\n    assert calc.add(2, 3) == 5\n"
    test += "    socket.create_connection(('localhost', 5432))\n"
    project = Judged(home, tmp_path, {**CALC, "tests/test_calc.py": TESTS, OTHER: test}, sandbox="docker")
    with pytest.raises(NeedsHuman, match=r"needs PostgreSQL.*services\.postgres.*accepted with `--only") as stopped:
        project.verdict({"calc.py": FIXED})
    assert stopped.value.reason == "broken_environment"
