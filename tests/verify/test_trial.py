"""A trial holds neither flaky tests nor the machine's faults against a candidate."""

import pytest

from fixgate.core.errors import SandboxLost, Unavailable
from fixgate.testing.selection import later_selection
from fixgate.verify.trial import Trial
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
    skipped,
    unloadable,
)
from support.seeded import candidate_of, make_task

pytestmark = pytest.mark.fast

BROKE_DOUBLE = report(passed("add"), failed("double"))
BOTH_FAIL = report(failed("add"), failed("double"))
LOST = SandboxLost("The container is gone.")
KILLED = report(complete=False, exit_code=137, cuts=["killed"])
TIMED_OUT = report(complete=False, timed_out=True, cuts=["timed_out"])


def trial(home, candidate, baseline=None, first=RED, **settings):
    """`first` is how the baseline went when the task was made, and `baseline` how it goes now."""
    task, tester = make_task(home, first, **settings), ScriptedTester(by_side(baseline or first, candidate))
    files = candidate_of(home, task)
    selection = later_selection(task.limits, task.policy)
    verdict = Trial(tester, task.policy, selection, files.original, files, task.plan).verdict()
    assert tester.open_sandboxes == set()
    return verdict, tester


def kinds(entries):
    return [entry.kind for entry in entries]


def excluded(verdict):
    return {entry.id: entry.why for entry in verdict.listed}


def test_a_green_candidate_passes_after_one_run_in_a_fresh_sandbox(home):
    verdict, tester = trial(home, GREEN)
    assert (verdict.passed, verdict.fixed, verdict.held) == (True, [full("add")], 1)
    assert [(run.on_candidate, run.sandbox) for run in tester.runs] == [(True, 1)]


@pytest.mark.parametrize(
    ("candidate", "problems"),
    [
        pytest.param(RED, ["target"], id="nothing fixed"),
        pytest.param(BOTH_FAIL, ["target", "regression"], id="nothing fixed and one broken"),
        pytest.param(report(*GREEN.cases, unloadable("tests/test_new.py")), ["new_failure"], id="unloadable"),
        pytest.param(report(passed("add"), complete=False), ["lost", "early_exit"], id="ended early"),
    ],
)
def test_a_failure_that_flakiness_cannot_explain_gets_no_retrial(home, candidate, problems):
    verdict, tester = trial(home, candidate)
    assert (verdict.passed, kinds(verdict.problems), len(tester.runs)) == (False, problems, 1)


@pytest.mark.parametrize(
    ("candidate", "problem"),
    [
        (BROKE_DOUBLE, "regression"),
        (report(passed("add")), "lost"),
        (report(passed("add"), skipped("double")), "lost"),
        (report(*GREEN.cases, failed("new")), "new_failure"),
    ],
)
def test_a_steady_loss_is_rejected_after_one_round_of_retrial(home, candidate, problem):
    verdict, tester = trial(home, candidate)
    assert (verdict.passed, kinds(verdict.problems)) == (False, [problem])
    assert len({run.sandbox for run in tester.baseline_runs}) == 1


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [
        pytest.param(BOTH_FAIL, BROKE_DOUBLE, id="in the whole suite"),
        pytest.param(by_selection(whole=RED, named=in_turn(RED, BOTH_FAIL, RED)), in_turn(BROKE_DOUBLE, GREEN), id="alone"),
    ],
)  # fmt: skip
def test_a_test_that_is_flaky_on_the_baseline_too_is_not_counted(home, baseline, candidate):
    verdict, _ = trial(home, candidate, baseline)
    assert (verdict.passed, verdict.flags, excluded(verdict)) == (True, [], {full("double"): "flaky"})


def test_a_flaky_test_that_never_passes_with_the_fix_is_flagged(home):
    verdict, _ = trial(home, BROKE_DOUBLE, by_selection(whole=BOTH_FAIL, named=in_turn(BOTH_FAIL, RED)))
    assert (verdict.passed, kinds(verdict.flags), excluded(verdict)) == (True, ["unsteady"], {full("double"): "flaky"})


def varying_alone(whole, other):
    return by_selection(whole=whole, named=in_turn(*[whole, other] * 20))


def spoilt_by_its_first_run(first, later):
    used = set()

    def script(run):
        is_used = run.sandbox in used
        used.add(run.sandbox)
        return later if is_used else first

    return script


@pytest.mark.parametrize("passes_alone", [False, True])
def test_a_test_that_varies_only_alone_is_a_regression_if_every_whole_run_with_the_fix_fails(home, passes_alone):
    candidate = varying_alone(BROKE_DOUBLE, GREEN) if passes_alone else BROKE_DOUBLE
    verdict, _ = trial(home, candidate, varying_alone(RED, BOTH_FAIL))
    assert kinds(verdict.problems) == ["regression"]


def test_it_is_flagged_if_it_varies_on_both_sides_and_the_suite_is_too_long_to_tell(home, monkeypatch):
    monkeypatch.setattr("fixgate.verify.trial.RETRIAL_SECONDS", 0)
    verdict, _ = trial(home, varying_alone(BROKE_DOUBLE, GREEN), varying_alone(RED, BOTH_FAIL))
    assert (verdict.passed, kinds(verdict.flags)) == (True, ["unsteady"])


def test_a_test_that_trips_over_its_own_leftovers_is_not_thereby_flaky(home):
    verdict, _ = trial(home, BROKE_DOUBLE, spoilt_by_its_first_run(RED, BOTH_FAIL))
    assert kinds(verdict.problems) == ["regression"]


def test_a_single_failure_of_such_a_test_passes_with_a_flag(home):
    candidate = in_turn(BROKE_DOUBLE, spoilt_by_its_first_run(GREEN, BROKE_DOUBLE))
    verdict, _ = trial(home, candidate, spoilt_by_its_first_run(RED, BOTH_FAIL))
    assert (verdict.passed, kinds(verdict.flags)) == (True, ["unsteady"])


def test_a_test_that_always_fails_alone_on_the_baseline_is_not_thereby_flaky(home):
    verdict, _ = trial(home, BROKE_DOUBLE, by_selection(whole=RED, named=BOTH_FAIL))
    assert kinds(verdict.problems) == ["regression"]


def test_a_regression_that_shows_alone_costs_no_further_run_of_the_suite(home):
    verdict, tester = trial(home, BROKE_DOUBLE)
    assert (kinds(verdict.problems), sum(not run.selection.names for run in tester.runs)) == (["regression"], 1)


def test_a_regression_that_needs_the_rest_of_the_suite_is_still_found(home):
    verdict, _ = trial(home, by_selection(whole=BROKE_DOUBLE, named=GREEN))
    assert kinds(verdict.problems) == ["regression"]


def test_a_single_failure_with_the_fix_passes_with_a_flag(home):
    verdict, _ = trial(home, in_turn(BROKE_DOUBLE, GREEN))
    assert (verdict.passed, kinds(verdict.flags), excluded(verdict)) == (True, ["unsteady"], {full("double"): "flaky"})


def test_a_test_that_often_fails_with_the_fix_and_never_without_is_a_regression(home):
    verdict, _ = trial(home, in_turn(*[BROKE_DOUBLE, GREEN] * 20))
    assert (verdict.passed, kinds(verdict.problems)) == (False, ["regression"])


@pytest.mark.parametrize(("passing", "problems"), [([passed("id[3]")], []), ([], ["lost"])])
def test_ids_that_change_on_the_baseline_too_are_judged_by_their_number(home, passing, problems):
    first, again = (report(failed("add"), passed(name)) for name in ("id[1]", "id[2]"))
    verdict, _ = trial(home, report(passed("add"), *passing), again, first)
    assert kinds(verdict.problems) == problems
    assert excluded(verdict) == ({} if problems else {full("id[1]"): "changing_id"})


@pytest.mark.parametrize(
    ("only", "problems", "flags"), [([], [], ["unsteady"]), (["test_add", "test_double"], ["target"], [])]
)
def test_an_unfixed_target_that_turns_out_flaky_is_dropped_with_a_flag_unless_it_was_named(home, only, problems, flags):
    verdict, _ = trial(home, BROKE_DOUBLE, RED, first=BOTH_FAIL, only=only)
    assert (kinds(verdict.problems), kinds(verdict.flags)) == (problems, flags)


def test_a_partial_fix_is_rejected_and_names_what_it_would_pass_with(home):
    verdict, _ = trial(home, BROKE_DOUBLE, first=BOTH_FAIL)
    assert (kinds(verdict.problems), verdict.would_pass_with) == (["target"], [full("add")])


@pytest.mark.parametrize("fault", [LOST, KILLED, TIMED_OUT], ids=["lost", "killed", "timed out"])
def test_one_fault_of_the_machine_is_forgiven(home, fault):
    verdict, tester = trial(home, in_turn(fault, GREEN))
    assert (verdict.passed, verdict.flags) == (True, [])
    assert [(run.on_candidate, run.sandbox) for run in tester.runs] == [(True, 1), (True, 2)]


@pytest.mark.parametrize(
    ("fault", "words"),
    [(LOST, "ended its own sandbox"), (KILLED, "with exit code 137"), (TIMED_OUT, "ran past its deadline")],
)
def test_a_second_fault_is_the_candidates_if_the_baseline_still_runs(home, fault, words):
    verdict, tester = trial(home, fault)
    assert (verdict.passed, verdict.problems[-1].kind) == (False, "early_exit")
    assert words in verdict.problems[-1].message
    assert [run.on_candidate for run in tester.runs] == [True, True, False]


def test_the_control_run_leaves_out_the_targets(home):
    _, tester = trial(home, KILLED)
    assert [[case.id for case in run.selection.avoid] for run in tester.baseline_runs] == [[full("add")]]


@pytest.mark.parametrize(("fault", "lack"), [(KILLED, "memory"), (TIMED_OUT, "time")])
def test_nothing_is_judged_if_the_baseline_is_cut_short_too(home, fault, lack):
    with pytest.raises(Unavailable, match=f"run out of {lack} even without the fix"):
        trial(home, fault, fault)


def test_nothing_is_judged_if_the_baselines_sandbox_is_lost_too(home):
    with pytest.raises(SandboxLost):
        trial(home, LOST, LOST)


def test_a_control_run_that_loses_no_result_to_its_cut_does_not_excuse_the_candidate(home):
    verdict, _ = trial(home, KILLED, report(*RED.cases, cuts=["killed"]))
    assert (verdict.passed, verdict.problems[-1].kind) == (False, "early_exit")


def test_a_run_that_passes_despite_a_cut_is_not_repeated(home):
    verdict, tester = trial(home, report(*GREEN.cases, cuts=["killed"]))
    assert (verdict.passed, len(tester.runs)) == (True, 1)
