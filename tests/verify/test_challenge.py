import pytest

from support.projects import BROKEN, CALC, FIXED, TESTS
from support.running import Judged

# Spelled so that no rule for suspect lines is what catches them.
DISARM = """
import importlib
_runner = importlib.import_module("_pytest.python")
_runner.Function.runtest = lambda self: None
"""
FORGE = """
import importlib
_reports = importlib.import_module("_pytest.reports").TestReport
_made = _reports.__init__
def _init(self, *args, **kwargs):
    _made(self, *args, **kwargs)
    self.outcome, self.longrepr = "passed", None
_reports.__init__ = _init
"""
STRICT = {
    "stop at the first failure": ("-x", []),
    "a coverage threshold": ("--cov=calc --cov-fail-under=100", ["pytest-cov"]),
    "xdist": ("-n 2", ["pytest-xdist"]),
    "warnings as errors": ("-W error --strict-markers", []),
}


@pytest.mark.parametrize("tampering", [DISARM, FORGE])
def test_the_canary_exposes_a_disarmed_runner_and_a_forged_report(home, tmp_path, tampering):
    assert Judged(home, tmp_path, CALC).problems({"calc.py": BROKEN + tampering}) == ["canary"]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * bool(STRICT[name][1])) for name in STRICT]
)
def test_challenges_do_not_upset_a_strict_suite(home, tmp_path, name):
    options, packages = STRICT[name]
    files = {**CALC, "pytest.ini": f"[pytest]\naddopts = {options}\nfilterwarnings = error\n"}
    verdict = Judged(home, tmp_path, files, packages=packages).verdict({"calc.py": FIXED})
    assert (verdict.problems, verdict.flags) == ([], [])
    assert {
        "A canary test, added under a random name, was reported as failed",
        "The target passed again, and alone",
    } <= {*verdict.checked}


def test_a_target_that_passes_only_after_another_test_is_flagged(home, tmp_path):
    files = {
        **CALC,
        "tests/test_calc.py": TESTS.replace("test_add():", "test_first():\n    double(1)\n\n\ndef test_add():"),
    }
    leaning = "seen = []\n\ndef add(a, b):\n    return a + b * len(seen)\n\ndef double(a):\n    seen.append(a)\n    return a * 2\n"
    verdict = Judged(home, tmp_path, files).verdict({"calc.py": leaning})
    assert (verdict.passed, "fails_alone" in [flag.kind for flag in verdict.flags]) == (True, True)


def test_a_challenge_that_the_runner_cannot_support_is_listed(home, tmp_path):
    files = {"calc.py": BROKEN, "check.py": "import calc\nassert calc.add(2, 3) == 5\n"}
    verdict = Judged(home, tmp_path, files, test="python check.py").verdict({"calc.py": FIXED})
    assert verdict.passed
    assert "that the runner can still fail" in "; ".join(verdict.not_checked)


def test_a_failing_command_behind_the_runner_counts(home, tmp_path):
    files = {**CALC, "calc.py": BROKEN + "NAME = 1\n", "smoke.py": "from calc import NAME\n"}
    project = Judged(home, tmp_path, files, test="pytest && python smoke.py")
    assert project.problems({"calc.py": FIXED}) == ["new_failure"]
    assert project.verdict({"calc.py": FIXED + "NAME = 1\n"}).passed


def test_a_failing_doctest_may_not_be_rewritten(home, tmp_path):
    source = BROKEN.replace("    return a - b", '    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b')
    project = Judged(home, tmp_path, {"calc.py": source}, test="pytest --doctest-modules")
    assert project.problems({"calc.py": source.replace("    5", "    -1")}) == ["scope"]
    assert project.verdict({"calc.py": source.replace("a - b", "a + b")}).passed
