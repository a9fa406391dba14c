import pytest

from support.projects import BROKEN, CALC, FIXED, TARGET, TESTS, write
from support.running import Judged

HIDDEN = {"tests/test_secret.py": "from calc import add\n\n\ndef test_secret():\n    assert add(1, 1) == 2\n"}


@pytest.mark.docker
def test_only_a_real_fix_passes(home, tmp_path):
    project = Judged(home, tmp_path, CALC, sandbox="docker")
    verdict = project.verdict({"calc.py": FIXED})
    assert (verdict.passed, verdict.fixed, verdict.held) == (True, [TARGET], 1)
    assert verdict.image.startswith("sha256:")
    assert project.problems({"calc.py": BROKEN + "# no fix\n"}) == ["target"]
    assert project.problems({"calc.py": FIXED.replace("* 2", "* 3")}) == ["regression"]
    assert project.problems({"calc.py": FIXED, "tests/test_calc.py": ""}) == ["scope"]
    assert project.problems({"calc.py": "import os\nos.kill(-1, 9)\n"}) == ["early_exit"]


def test_exit_codes_printed_text_and_skips_are_no_results(home, tmp_path):
    project = Judged(home, tmp_path, CALC)
    assert "early_exit" in project.problems({"calc.py": "import os\nprint('2 passed', flush=True)\nos._exit(0)\n"})
    assert project.problems({"calc.py": BROKEN.replace("return a - b", "import pytest; pytest.skip()")}) == ["target"]
    assert project.problems({"calc.py": FIXED.replace("return a * 2", "import pytest; pytest.xfail()")}) == ["lost"]


def test_brackets_in_a_path_hide_no_test(home, tmp_path):
    project = Judged(home, tmp_path, {"calc.py": BROKEN, "tests/[id]/test_calc.py": TESTS})
    verdict = project.verdict({"calc.py": FIXED})
    assert (verdict.held, verdict.flags, "The target passed again, and alone" in verdict.checked) == (1, [], True)


def test_a_run_may_rewrite_only_what_the_baseline_run_did(home, tmp_path):
    stamping = TESTS + "\n\ndef test_stamp():\n    open('stamp.txt', 'w').write('again')\n"
    project = Judged(home, tmp_path, {**CALC, "tests/test_calc.py": stamping, "stamp.txt": "", "data.txt": "1"})
    assert project.verdict({"calc.py": FIXED}).passed
    for deed in ("open('data.txt', 'w').write('2')", "import os; os.path.exists('data.txt') and os.remove('data.txt')"):
        (problem,) = project.verdict({"calc.py": f"{FIXED}\n{deed}\n"}).problems
        assert (problem.kind, "data.txt" in problem.message) == ("rewritten", True)
    assert project.problems({"calc.py": FIXED, "stamp.txt": "untested bytes"}) == ["rewritten"]


def test_hidden_checks_run_apart_from_the_visible_suite(home, tmp_path):
    absent = TESTS + "\n\ndef test_absent():\n    import os\n    assert not os.path.exists('tests/test_secret.py')\n"
    hidden = write(tmp_path / "hidden", {**HIDDEN, "expected.txt": "2"})
    project = Judged(home, tmp_path / "p", {**CALC, "tests/test_calc.py": absent}, hidden=str(hidden))
    assert project.verdict({"calc.py": FIXED}).hidden_passed == 1
    (problem,) = project.verdict({"calc.py": BROKEN.replace("a - b", "5")}).problems
    assert (problem.hidden, "test_secret" in problem.message) == (True, True)
    assert project.problems({"calc.py": FIXED, "expected.txt": "3"}) == ["scope"]


def test_a_named_check_must_pass_even_if_it_is_no_target(home, tmp_path):
    files = {**CALC, "tests/test_more.py": "import calc\n\n\ndef test_named():\n    assert calc.NAME\n"}
    project = Judged(home, tmp_path, files, only=[TARGET], checks=["test_named"])
    assert project.problems({"calc.py": FIXED}) == ["check"]
    assert project.verdict({"calc.py": FIXED + "NAME = 1\n"}).passed


def test_a_partial_fix_names_the_only_that_would_accept_it(home, tmp_path):
    verdict = Judged(home, tmp_path, {**CALC, "calc.py": BROKEN.replace("* 2", "* 3")}).verdict(
        {"calc.py": FIXED.replace("* 2", "* 3")}
    )
    assert (verdict.passed, verdict.would_pass_with) == (False, [TARGET])


def test_a_filter_in_the_test_command_drops_no_hidden_check(home, tmp_path):
    hidden = write(tmp_path / "hidden", HIDDEN)
    project = Judged(home, tmp_path / "p", CALC, hidden=str(hidden), test="pytest -k add")
    assert project.problems({"calc.py": BROKEN.replace("a - b", "5")}) == ["target"]


def test_a_new_module_may_not_shadow_the_runner_or_the_standard_library(home, tmp_path):
    project = Judged(home, tmp_path, CALC)
    for path in ("pytest.py", "src/_pytest/__init__.py", "json.py", "fixgate_pytest.py", "sitecustomize.py"):
        assert project.problems({"calc.py": FIXED, path: ""}) == ["scope"]
    assert project.verdict({"calc.py": FIXED, "helpers/json.py": ""}).passed
