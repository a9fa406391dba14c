"""The prober in a thread: real scripts in real sandboxes, with scripted replies."""

import json
import os
from pathlib import Path
from signal import SIGKILL

import pytest

from evals.killing import Kill, run_victim
from fixgate.store.probing import CLAIMED, ROUND
from support.projects import BROKEN, DIAGNOSE, QUICK_CALC, SUBMIT, call, edit, git, repository, write
from support.running import containers, eventually, exported, fixgate

pytestmark = pytest.mark.docker

NEGATIVE = "from calc import add\nprint('sum:', add(-2, 0))\nassert add(-2, 0) == -2\n"
OVERBROAD = call("report_finding", kind="overbroad", script=NEGATIVE, input="add(-2, 0)", message="The sign is lost.")
HOLDS = call("run_probe", script="from calc import add\nassert add(1, 1) == 2\n", purpose="Small numbers")
FINISH, NO_PROBE = call("finish_probing"), "no probe tried other input"
WRONG, RIGHT = [DIAGNOSE, edit(new="abs(a + b)"), SUBMIT], [edit("abs(a + b)", "a + b"), SUBMIT]


@pytest.fixture
def project(tmp_path):
    return repository(tmp_path / "p", QUICK_CALC)


def fix(project, *options):
    return fixgate("fix", project, "--thread", "t", "--json", *options)


def findings(ran):
    return [(each["kind"], each["status"]) for each in ran["verification"]["probe"]["findings"]]


def test_the_prober_finishes_in_the_turn_whose_scripts_hold_silently(project, model):
    finish, prints = call("finish_probing", if_silent=True), call("run_probe", script=NEGATIVE)
    model.say([DIAGNOSE, edit(), SUBMIT])
    model.prober.say([finish], [HOLDS, prints, finish], [HOLDS, finish])
    probe = fix(project)["verification"]["probe"]
    assert (probe["calls"], probe["stopped"], model.prober.told().count("Not finished")) == (3, "", 2)


def test_a_finding_is_fixed_in_the_next_round_and_its_script_is_exported(project, model, monkeypatch):
    monkeypatch.setenv("FIXGATE_PROBE_MODEL", "second-model")
    model.say(WRONG, RIGHT)
    model.prober.say([OVERBROAD, FINISH], [FINISH])
    ran = fix(project, "--yes")
    assert (ran["status"], ran["flags"], findings(ran)) == ("exported", [], [("overbroad", "fixed")]), ran.err
    assert "sum: -2" in model.told()
    assert "sum: 2" in model.told()
    assert Path(ran["exports"]["probe_1"]).read_text() == NEGATIVE
    assert NO_PROBE not in Path(ran["exports"]["pr_body"]).read_text()
    assert ran["models"]["prober"] == ["second-model"]
    first, second = model.prober.told(0), model.prober.told(1)
    assert ("+2|    return abs(a + b)" in first, "abs(" in second) == (True, False)
    assert not any(words in first + second for words in ("add subtracts", "add instead"))

    receipt = json.loads(Path(ran["exports"]["receipt"]).read_text())
    receipt["verdict"]["probe"]["findings"][0]["script"]["text"] = NEGATIVE.replace("== -2", "== -2 and add(1, 1) == 0")
    (forged := project.parent / "forged.json").write_text(json.dumps(receipt))
    checks = [fixgate("verify", project, "--receipt", path, "--json") for path in (ran["exports"]["receipt"], forged)]
    assert [findings(each) for each in checks] == [[("overbroad", "fixed")], [("overbroad", "open")]]


def test_a_finding_that_the_fixer_calls_intended_stays_and_stops_yes(home, project, model):
    model.say(WRONG, [call("submit_fix", summary="Sums are magnitudes here.")])
    model.prober.say([OVERBROAD, FINISH])
    ran = fix(project, "--yes")
    (finding,) = ran["verification"]["probe"]["findings"]
    assert (ran["status"], exported(home)) == ("awaiting_approval", [])
    assert ([flag["kind"] for flag in ran["flags"]], finding["status"]) == (["changes_behaviour"], "open")
    assert (finding["answer"], ran["submission"]["summary"]) == ("Sums are magnitudes here.", "add instead")
    eventually(lambda: not containers(home))
    body = Path(fixgate("approve", "t", "--digest", ran["digest"], "--json")["exports"]["pr_body"]).read_text()
    assert all(part in body for part in ("**Low**", "`add(-2, 0)`", "sum: -2", "sum: 2", NEGATIVE, "magnitudes"))


def test_there_are_two_rounds_and_a_script_that_still_fails_costs_no_call(home, project, model):
    model.say(WRONG, [edit("a + b", "b + a"), SUBMIT], [edit("b + a", "a + b + 0"), SUBMIT])
    model.prober.say([OVERBROAD, FINISH], [FINISH])
    ran = fix(project)
    assert (findings(ran), len(home.thread("t").all(ROUND))) == ([("overbroad", "open")], 2)
    assert "went back to the fixer in vain" in fixgate("show", "t").out
    assert ("abs(a + b + 0)" in ran["diff"], len(model.requests), len(model.prober.requests)) == (True, 3, 2)


@pytest.mark.parametrize(
    ("turns", "options", "why"),
    [
        ([[edit("abs(a + b)", "a * b"), SUBMIT]], ["--max-attempts", 1], "1 attempt failed verification"),
        ([[edit("abs(a + b)", "a * b"), SUBMIT], [edit("abs(a + b)", "0"), SUBMIT]], [], "failed verification"),
        ([[edit("abs(a + b)", "0")], (401, {"error": {"message": "invalid api key"}})], [], "key"),
        ([[edit("abs(a + b)", "0")]], ["--max-steps", 3], "limit of 3 model calls"),
    ],
)
def test_a_round_that_fails_returns_to_the_verified_candidate(project, model, turns, options, why):
    model.say(WRONG, *turns)
    model.prober.say([OVERBROAD, FINISH])
    ran = fix(project, *options)
    assert (ran["status"], findings(ran)) == ("awaiting_approval", [("overbroad", "open")]), ran.err
    assert "+    return abs(a + b)" in ran["diff"]
    assert why in ran["verification"]["probe"]["unresolved"]


def test_false_claims_are_dropped_and_the_prober_has_six_calls(project, model):
    claims = {
        "from calc import add\nassert add(1, 2) == 3\n": "passes with the fix",
        "from calc import add\nassert ad(1, 2) == 3\n": "a mistake of its own",
    }
    reports = [[call("report_finding", kind="incomplete", script=script, message="Wrong.")] for script in claims]
    model.say([DIAGNOSE, edit(), SUBMIT])
    model.prober.say(*reports, *([call("run_probe", script=f"print({number})")] for number in range(9)))
    ran = fix(project, "--yes")
    probe = ran["verification"]["probe"]
    assert (ran["status"], probe["findings"], probe["calls"], len(model.prober.requests)) == ("exported", [], 6, 6)
    assert [why in each["reason"] for why, each in zip(claims.values(), probe["dropped"], strict=True)] == [True] * 2
    assert NO_PROBE in Path(ran["exports"]["pr_body"]).read_text()


@pytest.mark.parametrize(
    ("options", "why"), [(["--no-probe"], "`--no-probe`"), (["--max-steps", 1], "limit of 1"), ([], "no reply")]
)
def test_a_probe_that_cannot_run_is_said_to_be_skipped(project, model, options, why):
    model.say([DIAGNOSE, edit(), SUBMIT])
    ran = fix(project, *options)
    (gap,) = [gap for gap in ran["verification"]["not_checked"] if "the probe was skipped" in gap]
    assert (ran["status"], why in gap, len(model.prober.requests)) == ("awaiting_approval", True, int(not options))


@pytest.mark.long
def test_a_kill_inside_the_probe_repeats_no_call_and_loses_no_finding(home, project, model):
    model.say(WRONG, RIGHT)
    slow = f"import time\ntime.sleep(1)\n{NEGATIVE}"
    finding = call("report_finding", kind="overbroad", script=slow, message="The sign is lost.")
    model.prober.say([finding], [FINISH], [HOLDS, FINISH])
    start, resume = ["fix", str(project), "--thread", "t"], ["resume", "t"]
    for command, place in [(start, "node:probe"), (resume, "command"), (resume, "node:probe"), (resume, "node:edit")]:
        assert run_victim(Kill(SIGKILL, place), command, os.environ).returncode == -SIGKILL
    ran = fixgate("resume", "t", "--json")
    assert (ran["status"], findings(ran), ran["usage"]["calls"]) == ("awaiting_approval", [("overbroad", "fixed")], 5)
    assert (len(model.prober.requests), len(home.thread("t").all(CLAIMED))) == (3, 2)


def test_verify_probes_anyones_patch_only_when_asked_and_can_replay_that(home, project, model, tmp_path):
    write(project, {"calc.py": BROKEN.replace("a - b", "abs(a + b)")})
    (patch := tmp_path / "fix.patch").write_bytes(git(project, "diff"))
    git(project, "checkout", ".")
    verify = ("verify", project, "--patch", patch, "--json")
    assert (fixgate(*verify)["verification"]["probe"], model.prober.requests) == (None, [])
    assert fixgate(*verify, "--model", "any").code == 2
    model.prober.say([HOLDS], [OVERBROAD, FINISH])
    live = fixgate(*verify, "--probe", "--save", tmp_path / "saved.json")
    replayed = fixgate(*verify, "--probe", "--replay", tmp_path / "saved.json")
    for ran in (live, replayed):
        assert (ran["status"], findings(ran), ran["usage"]["calls"]) == ("verified", [("overbroad", "open")], 2)
    assert (len(model.prober.requests), home.ledger.threads()) == (2, [])
