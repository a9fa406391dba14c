"""Properties of the verdict, over generated baselines and runs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixgate.core.results import Case, ExcludedTest, Policy, Report, Target, tally
from fixgate.testing.flakiness import Reruns, Retrial
from fixgate.verify.verdict import judge

pytestmark = pytest.mark.fast

cases = st.builds(
    Case,
    id=st.sampled_from(["a", "b", "c", "a[1]", "suite > a"]),
    group=st.sampled_from(["one.py", "two.py"]),
    outcome=st.sampled_from(["passed", "failed", "skipped"]),
)


@st.composite
def situations(draw):
    """A baseline, its policy, a run that meets it, and the place in that run of one required test."""
    before = draw(
        st.lists(cases, min_size=1, max_size=12).filter(lambda found: any(c.outcome == "failed" for c in found))
    )
    failing = {case.key: case for case in before if case.outcome == "failed"}
    chosen = draw(st.lists(st.sampled_from(sorted(failing)), min_size=1, unique=True))
    policy = Policy(
        targets=[Target(id=failing[key].id, key=key, group=failing[key].group) for key in chosen],
        chosen=True,
        baseline=tally(Report(cases=before)),
        listed=[ExcludedTest(id=key, why="not_selected") for key in failing if key not in chosen],
    )
    after = [as_(case, "passed") if case.key in chosen and case.outcome == "failed" else case for case in before]
    after = draw(st.permutations(after))
    required = draw(st.sampled_from([at for at, case in enumerate(after) if case.outcome == "passed"]))
    return Report(cases=before), policy, after, required


def as_(case, outcome):
    return case.model_copy(update={"outcome": outcome})


@given(situations(), st.integers(0, 255), st.text(max_size=20))
def test_a_full_run_passes_in_any_order_whatever_it_prints_or_exits_with(situation, code, output):
    _, policy, after, _ = situation
    report = Report(cases=after, exit_code=code, output=output)
    untouched = policy.model_copy(deep=True)
    assert judge(policy, report).passed
    assert (judge(policy, report), policy) == (judge(policy, report), untouched)


@given(
    situations(),
    st.sampled_from(["drop", "skip", "fail", "rename", "move", "copy another", "fail a copy"]),
    st.booleans(),
)
def test_no_harm_to_a_required_test_yields_a_pass(situation, harm, retried):
    before, policy, after, at = situation
    case = after[at]
    instead = {
        "drop": [],
        "skip": [as_(case, "skipped")] * 2,
        "fail": [as_(case, "failed")],
        "rename": [case.model_copy(update={"id": f"{case.id}x"})],
        "move": [case.model_copy(update={"group": "three.py"})],
        "copy another": [other for other in after if other.outcome == "passed" and other.key != case.key],
        "fail a copy": [case, as_(case, "failed")],
    }[harm]
    report = Report(cases=[*after[:at], *instead, *after[at + 1 :]], exit_code=0, output="all passed")
    retrial = Retrial(Reruns([before], [before]), Reruns([report], [report])) if retried else None
    assert not judge(policy, report, retrial=retrial).passed


@given(situations(), st.sampled_from(["passed", "skipped", "failed"]))
def test_a_named_check_may_not_be_reported_twice(situation, outcome):
    _, policy, after, _ = situation
    check = Case(id="the check", outcome="passed")
    policy = policy.model_copy(update={"checks": [check.id]})
    assert judge(policy, Report(cases=[*after, check])).passed
    assert not judge(policy, Report(cases=[*after, check, as_(check, outcome)])).passed
    assert not judge(policy, Report(cases=after)).passed


@given(situations(), st.sampled_from([{"complete": False}, {"strength": "tap"}, {"touched": ["data.txt"]}]))
def test_a_run_that_is_cut_short_weaker_or_rewrites_files_never_passes(situation, conduct):
    _, policy, after, _ = situation
    assert not judge(policy, Report(cases=after, **conduct)).passed


def test_the_only_that_would_accept_half_a_fix_tells_tests_with_one_id_apart():
    red = [Case(id="add", group=group, outcome="failed") for group in ("a.js", "b.js")]
    policy = Policy(targets=[Target(id=c.id, key=c.key, group=c.group) for c in red], baseline=tally(Report(cases=red)))
    half = Report(cases=[red[0].model_copy(update={"outcome": "passed"}), red[1]])
    assert judge(policy, half).would_pass_with == ["a.js::add"]


def _three(**outcomes):
    return Report(cases=[Case(id=name, group="m", outcome=outcome) for name, outcome in outcomes.items()])


def _all_targets(baseline):
    targets = [Target(id=case.id, key=case.key, group=case.group) for case in baseline.having("failed")]
    return Policy(targets=targets, baseline=tally(baseline))


@pytest.mark.parametrize(
    ("now", "said"),
    [
        ({"a": "passed", "b": "failed", "c": "passed"}, "fixes 1 of 2, breaks none"),
        ({"a": "passed", "b": "skipped", "c": "passed"}, "None"),
        ({"a": "passed", "c": "passed"}, "None"),
        ({"a": "passed", "b": "failed", "c": "failed"}, "None"),
        ({"a": "failed", "b": "failed", "c": "passed"}, "None"),
        ({"a": "passed", "b": "passed", "c": "passed"}, "None"),
    ],
)
def test_a_fix_is_partial_only_if_the_rest_fails_as_before_and_nothing_breaks(now, said):
    assert str(judge(_all_targets(_three(a="failed", b="failed", c="passed")), _three(**now)).partial) == said


def test_a_parent_is_not_counted_beside_its_subtests():
    policy = _all_targets(_three(**dict.fromkeys(["T", "T/x", "T/y"], "failed")))
    partial = judge(policy, _three(**{"T": "failed", "T/x": "passed", "T/y": "failed"})).partial
    assert (partial.fixed, partial.unfixed) == (["T/x"], ["T/y"])


def test_tests_of_one_name_in_two_files_count_twice():
    red, green = (Report(cases=[Case(id="t", group=g, outcome=o) for g in "ab"]) for o in ("failed", "passed"))
    assert judge(_all_targets(red), green).fixed == ["t", "t"]


@pytest.mark.parametrize(("rerun", "passes"), [("failed", True), ("skipped", False)])
def test_a_skipped_test_that_now_fails_counts_unless_it_does_so_without_the_fix_too(rerun, passes):
    def run(target, other):
        return Report(cases=[Case(id="target", outcome=target), Case(id="other", outcome=other)])

    policy = Policy(targets=[Target(id="target", key="target")], baseline=tally(run("failed", "skipped")))
    report = run("passed", "failed")
    assert judge(policy, report, retrial=Retrial(Reruns([run("failed", rerun)]), Reruns([report]))).passed == passes
