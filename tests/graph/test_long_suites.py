"""How often a long suite runs. Its slow test has nothing to do with the bug, and notes each of its runs."""

import json
from pathlib import Path

import pytest

from fixgate.verify import again
from fixgate.verify.checks import evidence
from support.projects import BROKEN, CALC, DIAGNOSE, FIX, FIXED, SUBMIT, call, edit, patch_file, repository, write
from support.running import fixgate

SLOW = """import pathlib
import time


def test_slow():
    with open({runs!r}, "a") as runs:
        runs.write("x")
    time.sleep(2.1)
    while pathlib.Path({hold!r}).exists() and len(pathlib.Path({runs!r}).read_text()) > 1:
        time.sleep(0.05)
"""
SHOP = {
    "shop.py": "from calc import double\n\n\ndef pair(price):\n    return double(price)\n",
    "tests/test_shop.py": "from shop import pair\n\n\ndef test_pair():\n    assert pair(3) == 6\n",
}


class Project:
    def __init__(self, folder, files):
        self.hold, self._runs = folder / "hold", folder / "runs"
        slow = SLOW.format(runs=str(self._runs), hold=str(self.hold))
        self.path = repository(folder / "project", CALC | SHOP | {"tests/test_slow.py": slow} | files)

    @property
    def runs(self):
        return len(self._runs.read_text())

    def run(self, command, *args):
        return fixgate(command, self.path, "--sandbox", "local", "--json", *args)

    def verify(self, files):
        return self.run("verify", "--patch", patch_file(self.path, files))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(again, "WHOLE_SUITE_SECONDS", 2)
    return lambda files=(): Project(tmp_path, dict(files))


def recheck_of(ran):
    return json.loads(Path(ran["exports"]["receipt"]).read_text())["reverification"]["extent"]


def test_bad_attempts_cost_no_run_and_a_second_thread_no_baseline(project, model):
    own = project()
    breaks_the_shop = [edit(), edit("return a * 2", "return 8"), SUBMIT]
    model.say([DIAGNOSE, edit(new="a * b"), call("run_tests"), SUBMIT], breaks_the_shop, FIX, FIX)
    ran = own.run("fix", "--no-probe", "--yes")
    assert [each["verdict"]["problems"][0]["kind"] for each in ran["attempts"]] == ["target", "regression"], ran.err
    assert (ran["status"], own.runs, recheck_of(ran), ran["verification"]["held"]) == ("exported", 2, "affected", 3)
    assert "kept from" not in ran.err + ran.out

    waiting = own.run("fix", "--no-probe")
    assert (own.runs, any("kept from" in line for line in waiting["verification"]["checked"])) == (3, True)
    done = fixgate("approve", waiting["thread_id"], "--digest", waiting["digest"], "--recheck", "full", "--json")
    assert (own.runs, recheck_of(done)) == (4, "whole_suite")


def test_kept_results_serve_one_source_and_only_while_the_targets_still_fail(project, tmp_path, home):
    cured = tmp_path / "cured"
    own = project({"tests/test_odd.py": f"import os\n\n\ndef test_odd():\n    assert os.path.exists({str(cured)!r})\n"})
    assert ("kept from" in own.run("diagnose")["message"], "kept from" in own.run("diagnose")["message"]) == (
        False,
        True,
    )
    assert own.runs == 1
    cured.touch()
    assert (own.run("diagnose", "--only", "test_add")["listed"], own.runs) == ([], 2)
    for change in (["--no-cache"], ["--env", "A=1"]):
        assert "kept from" not in own.run("diagnose", *change)["message"]
    write(own.path, {"calc.py": BROKEN + "# mine\n"})
    assert "kept from" not in own.run("diagnose")["message"]
    for file in home.baselines.iterdir():
        file.write_text("{")
    assert (own.run("diagnose").code, own.runs) == (0, 6)
    cured.unlink()
    assert own.run("diagnose", "--only", "test_odd")["targets"] == ["tests/test_odd.py::test_odd"]


def test_a_pass_still_needs_the_whole_suite(project):
    far = "def test_far():\n    assert __import__('cal' + 'c').double(1) == 2\n"
    own = project({"tests/test_far.py": far})
    ran = own.verify({"calc.py": FIXED.replace("a * 2", "max(a, 3) * 2")})
    assert (ran["status"], "test_far" in ran["message"], own.runs) == ("rejected", True, 2)


@pytest.mark.long
def test_each_hunk_is_examined_although_the_targets_outlast_the_basic_budget(project, monkeypatch):
    monkeypatch.setitem(evidence.SECONDS, "quick", 1)
    slow_target = (
        "import time\nfrom calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n    time.sleep(2)\n"
    )
    own = project({"tests/test_calc.py": slow_target})
    change = {"calc.py": FIXED, "shop.py": SHOP["shop.py"].replace("double(price)", "double(price) + 0")}
    hunks = own.verify(change)["verification"]["evidence"]["hunks"]
    assert [("fail without it" in each["message"], "targets pass without it" in each["message"]) for each in hunks] == [
        (True, False),
        (False, True),
    ]


NEED_THE_REST = {
    "a target needs another file": {
        "tests/test_a.py": "import builtins\n\nbuiltins.FIVE = 5\n\n\ndef test_nothing():\n    pass\n",
        "tests/test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) > 0 and FIVE\n",
    },
    "a target needs a slow test": {
        "tests/test_calc.py": (
            "import time\nfrom calc import add\n\nROWS = []\n\n\ndef test_load():\n    time.sleep(1.1)\n"
            "    ROWS.append(5)\n\n\ndef test_add():\n    assert add(sum(ROWS), 1) == 6\n"
        )
    },
}


@pytest.mark.long
@pytest.mark.parametrize("files", NEED_THE_REST.values(), ids=NEED_THE_REST)
def test_a_right_fix_whose_tests_need_the_rest_of_the_suite_is_not_rejected(project, files):
    ran = project(files).verify({"calc.py": FIXED})
    assert (ran["status"], [flag["kind"] for flag in ran["flags"]]) == ("verified", ["fails_alone"])


@pytest.mark.long
def test_a_change_that_is_handed_in_again_gets_the_whole_suite(project, model):
    own = project()
    model.say(*[[DIAGNOSE, edit(new="a * b"), SUBMIT]] * 3)
    ran = own.run("fix", "--no-probe", "--max-attempts", 3)
    assert [each["verdict"]["extent"] for each in ran["attempts"]] == ["affected", "whole_suite", "whole_suite"]
    assert (own.runs, "Only a part of the suite ran" in model.told(1)) == (2, True)
    assert ["Do not submit the same" in model.told(at) for at in (1, 2)] == [False, True]


@pytest.mark.parametrize("is_wrong", [False, True])
def test_the_prober_works_while_the_whole_suite_runs(project, model, is_wrong):
    """The suite cannot end before the prober has been asked."""
    far = (
        "def test_far():\n    assert __import__('cal' + 'c').add(0, 7) == 7 or __import__('cal' + 'c').add(1, 1) == 0\n"
    )
    own, reply_to = project({"tests/test_far.py": far}), model.prober.reply_to
    own.hold.touch()

    def release(body):
        own.hold.unlink(missing_ok=True)
        return reply_to(body)

    model.prober.reply_to = release
    model.prober.say(*[[call("finish_probing")]] * 2)
    model.say(*[[DIAGNOSE, edit(new="a and a + b"), SUBMIT]] * is_wrong, FIX)
    ran = own.run("fix")
    assert (ran["status"], len(ran["attempts"]), "a and" in ran["diff"]) == ("awaiting_approval", is_wrong, False)
    assert (own.runs, ran["verification"]["probe"]["calls"]) == (2 + is_wrong, 1)
