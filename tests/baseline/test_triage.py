import pytest

from fixgate.core.errors import NeedsHuman
from support.projects import BROKEN, CALC, FIXED, TARGET, TESTS
from support.running import Judged

# Counts this test's runs, across sandboxes: the local backend can reach the test's own folder.
COUNTED = """
import pathlib

def test_{name}():
    counter = pathlib.Path({path!r})
    runs = len(counter.read_text()) if counter.exists() else 0
    counter.write_text("x" * (runs + 1))
    assert {passes}
"""


def counted(tmp_path, passes, name="flaky"):
    return COUNTED.format(name=name, path=str(tmp_path / name), passes=passes)


def with_tests(text):
    return {**CALC, "tests/test_more.py": text}


def refusal(home, folder, files, **options):
    with pytest.raises(NeedsHuman) as raised:
        Judged(home, folder, files, **options)
    return raised.value.reason, str(raised.value)


def test_a_flaky_failure_is_listed_and_is_no_target(home, tmp_path):
    project = Judged(home, tmp_path / "p", with_tests(counted(tmp_path, "runs % 2")))
    assert (project.targets, project.listed) == ([TARGET], {"tests/test_more.py::test_flaky": "flaky"})
    assert project.verdict({"calc.py": FIXED}).passed


def test_only_flaky_failures_need_a_human(home, tmp_path):
    assert refusal(home, tmp_path / "p", {"test_a.py": counted(tmp_path, "runs")})[0] == "flaky"


def test_a_test_that_flakes_during_verification_blocks_nothing_and_hides_nothing(home, tmp_path):
    project = Judged(home, tmp_path / "p", with_tests(counted(tmp_path, "runs == 0")))
    verdict = project.verdict({"calc.py": FIXED})
    assert (verdict.passed, [entry.why for entry in verdict.listed]) == (True, ["flaky"])
    (problem,) = project.verdict({"calc.py": FIXED.replace("* 2", "* 3")}).problems
    assert ("test_double" in problem.message, "test_flaky" in problem.message) == (True, False)


def with_a_target_that_proves_flaky(home, tmp_path, more=""):
    """It fails whenever `add` is fixed, and on the baseline until it has been made a target."""
    switch = tmp_path / "switch"
    flaky = f"import calc, os\ndef test_flaky(): assert os.path.exists({str(switch)!r}) and not calc.add(1, 1)\n"
    project = Judged(home, tmp_path / "p", with_tests(flaky + more))
    assert "tests/test_more.py::test_flaky" in project.targets
    switch.touch()
    return project


def test_a_target_that_proves_flaky_is_flagged_and_the_others_are_still_checked(home, tmp_path):
    fix = {"calc.py": FIXED, "unused.py": "def unused():\n    return 1\n"}
    verdict = with_a_target_that_proves_flaky(home, tmp_path).verdict(fix)
    assert (verdict.passed, verdict.fixed, [flag.kind for flag in verdict.flags]) == (True, [TARGET], ["unsteady"])
    assert "The target passed again, and alone" in verdict.checked
    assert {hunk.path: hunk.needed for hunk in verdict.evidence.hunks} == {"calc.py": True, "unused.py": False}


def test_a_target_that_proves_flaky_does_not_reject_a_fix_whose_test_needs_an_earlier_one(home, tmp_path):
    ordered = "seen = []\ndef test_first(): seen.append(1)\ndef test_second(): assert calc.add(1, 1) and seen\n"
    verdict = with_a_target_that_proves_flaky(home, tmp_path, ordered).verdict({"calc.py": FIXED})
    assert (verdict.problems, [flag.kind for flag in verdict.flags]) == ([], ["unsteady", "fails_alone"])


def test_a_regression_in_a_test_that_needs_an_earlier_one_is_not_taken_for_flakiness(home, tmp_path):
    ordered = "import calc\nseen = []\ndef test_first(): seen.append(1)\ndef test_second(): assert seen and calc.double(1) == 2\n"
    project = Judged(home, tmp_path, with_tests(ordered))
    assert project.problems({"calc.py": FIXED.replace("a * 2", "8")}) == ["regression"]


def test_a_regression_in_a_test_that_leaves_a_folder_behind_is_not_taken_for_flakiness(home, tmp_path):
    untidy = "import calc, os\ndef test_export():\n    os.mkdir('export')\n    assert calc.double(1) == 2\n"
    project = Judged(home, tmp_path, with_tests(untidy))
    (problem,) = project.verdict({"calc.py": FIXED.replace("a * 2", "8")}).problems
    assert (problem.kind, "test_export" in problem.message) == ("regression", True)


def test_a_bug_that_shows_only_with_an_empty_cache_is_a_target(home, tmp_path):
    cold = "import os\ndef get():\n    if os.path.exists('cache'):\n        return 42\n    open('cache', 'w').close()\n"
    files = {"store.py": cold, "test_store.py": "import store\ndef test_get(): assert store.get() == 42\n"}
    project = Judged(home, tmp_path, files)
    assert project.targets == ["test_store.py::test_get"]
    assert project.verdict({"store.py": f"{cold}    return 42\n"}).passed
    assert project.problems({"store.py": f"{cold}    return None\n"}) == ["target"]


@pytest.mark.parametrize("misses", [2, 3])
def test_a_bug_that_outlasts_several_runs_in_one_sandbox_is_a_target_and_stays_one(home, tmp_path, misses):
    filling = f"import os\ndef test_cache():\n    open('cache', 'a').write('x')\n    assert os.path.getsize('cache') > {misses}\n"
    project = Judged(home, tmp_path, with_tests(filling))
    assert project.targets == [TARGET, "tests/test_more.py::test_cache"]
    assert project.problems({"calc.py": FIXED}) == ["target"]


def test_a_target_that_reads_a_clock_and_leaves_a_file_behind_is_not_taken_for_lucky(home, tmp_path):
    stamping = "import calc, time\ndef test_stamp():\n    open('stamp', 'x').write(str(time.time()))\n    assert calc.add(1, 2) == 3\n"
    project = Judged(home, tmp_path, {"calc.py": BROKEN, "test_stamp.py": stamping})
    verdict = project.verdict({"calc.py": FIXED})
    assert (verdict.passed, verdict.fixed) == (True, ["test_stamp.py::test_stamp"])


def test_ids_that_change_are_judged_by_their_number(home, tmp_path):
    changing = "import calc, pytest, uuid\n@pytest.mark.parametrize('x', [uuid.uuid4().hex])\ndef test_id(x): assert calc.double('a') == 'aa'\n"
    project = Judged(home, tmp_path, with_tests(changing))
    verdict = project.verdict({"calc.py": FIXED})
    assert (verdict.passed, [entry.why for entry in verdict.listed]) == (True, ["changing_id"])
    assert not project.verdict({"calc.py": FIXED.replace("a * 2", "int(a) * 2")}).passed


def test_failures_outside_only_are_listed_and_block_nothing(home, tmp_path):
    project = Judged(home, tmp_path, with_tests("def test_other(): assert False\n"), only=["./tests/test_calc.py"])
    verdict = project.verdict({"calc.py": FIXED})
    assert (project.targets, verdict.passed, [entry.why for entry in verdict.listed]) == (
        [TARGET],
        True,
        ["not_selected"],
    )


@pytest.mark.parametrize("ending", ["import os; os.abort()", "import time; time.sleep(600)"])
def test_a_test_that_ends_the_run_is_a_target_and_the_tests_behind_it_still_count(home, tmp_path, ending):
    project = Judged(home, tmp_path, {**CALC, "calc.py": BROKEN.replace("return a - b", ending)}, command_seconds=8)
    assert (project.targets, project.task.failures[0].kind) == ([TARGET], "hang" if "sleep" in ending else "crash")
    assert project.verdict({"calc.py": FIXED}).held == 1


def test_a_crash_outside_only_is_left_out_of_the_candidates_run(home, tmp_path):
    project = Judged(
        home, tmp_path, {**CALC, "tests/test_abort.py": "import os\ndef test_it(): os.abort()\n"}, only=[TARGET]
    )
    assert [case.id for case in project.task.policy.avoid] == ["tests/test_abort.py::test_it"]
    assert project.verdict({"calc.py": FIXED}).passed


@pytest.mark.parametrize("files", [{}, {"conftest.py": "import calc\n"}])
def test_only_may_name_a_test_in_a_file_that_cannot_be_imported_yet(home, tmp_path, files):
    project = Judged(home, tmp_path, {**CALC, **files, "calc.py": "import operatr\n"}, only=[TARGET])
    assert project.targets == [TARGET]
    assert (project.verdict({"calc.py": FIXED}).fixed, project.problems({"calc.py": BROKEN})) == ([TARGET], ["target"])


@pytest.mark.parametrize("where", ["tests/test_calc.py", "conftest.py"])
@pytest.mark.long
def test_a_missing_dependency_is_named_and_not_installed(home, tmp_path, where):
    reason, message = refusal(home, tmp_path, {**CALC, where: "import six\n" + TESTS})
    assert (reason, "`--with six`" in message) == ("broken_environment", True)
    assert Judged(home, tmp_path, {}, packages=["six"]).targets == [TARGET]


def test_the_package_of_a_well_known_module_is_suggested(home, tmp_path):
    assert "`--with PyYAML`" in refusal(home, tmp_path, {"test_a.py": "import yaml\n"})[1]


@pytest.mark.parametrize("files", [{"README.md": ""}, {"pyproject.toml": "", "a.py": ""}])
@pytest.mark.long
def test_no_tests_at_all(home, tmp_path, files):
    reason, message = refusal(home, tmp_path, files)
    assert (reason, "no tests" in message.lower()) == ("not_reproduced", True)


@pytest.mark.parametrize(
    ("command", "toolchain"),
    [
        ("pytest --no-such-option", None),
        ("no-such-program", None),
        ("python -m no_such_runner", None),
        ("python3 -m no_such_runner", "other"),
    ],
)
def test_a_command_that_cannot_start_is_no_target(home, tmp_path, command, toolchain):
    assert refusal(home, tmp_path, CALC, test=command, toolchain=toolchain)[0] == "broken_environment"


@pytest.mark.docker
def test_a_failure_that_the_sandbox_causes_is_listed(home, tmp_path):
    project = Judged(home, tmp_path, with_tests("def test_etc(): open('/var/tmp/x', 'w')\n"), sandbox="docker")
    assert (project.targets, project.listed) == ([TARGET], {"tests/test_more.py::test_etc": "sandbox"})


@pytest.mark.long
def test_a_suite_that_is_longer_than_one_command_may_be_gets_a_deadline_to_match(home, tmp_path):
    slow = "import pytest, time\n@pytest.mark.parametrize('n', range(12))\ndef test_slow(n): time.sleep(0.5)\n"
    assert Judged(home, tmp_path, with_tests(slow), command_seconds=5).verdict({"calc.py": FIXED}).held == 13


def test_a_test_that_fails_twice_with_the_fix_gets_more_rounds_to_show_that_it_is_flaky(home, tmp_path):
    flaky = f"""import calc, pathlib
def test_flaky():
    file = pathlib.Path({str(tmp_path)!r}, str(calc.add(1, 1)))
    file.write_text(runs := (file.read_text() if file.exists() else "") + "x")
    assert len(runs) not in ((1, 2, 3) if calc.add(1, 1) else (9,))
"""
    verdict = Judged(home, tmp_path / "p", with_tests(flaky)).verdict({"calc.py": FIXED})
    assert (verdict.passed, verdict.flags, [entry.why for entry in verdict.listed]) == (True, [], ["flaky"])
