import pytest

from support.projects import CALC, FIXED, replay, repository, write
from support.running import fixgate, fixgate_process


def complaint(ran):
    assert "Traceback" not in ran.err
    (line,) = [line for line in ran.err.splitlines() if line.startswith("fixgate: ")]
    assert line == f"fixgate: {ran['message']}"
    return ran.code, line


@pytest.mark.parametrize(
    ("args", "env", "said"),
    [
        (["missing"], {}, "missing does not exist"),
        (["."], {}, "set OPENAI_API_KEY"),
        (["."], {"FIXGATE_MEMORY_MB": "lots"}, "FIXGATE_MEMORY_MB is not valid"),
        (["."], {"OPENAI_BASE_URL": "secret.example"}, "OPENAI_BASE_URL is not valid"),
        (["."], {"OPENAI_BASE_URL": "http://127.0.0.1:secret"}, "OPENAI_BASE_URL is not valid"),
        (["."], {"FIXGATE_HOME": "/dev/null/x"}, "set FIXGATE_HOME"),
        (["--replay", "calc.py"], {}, "cannot be read as JSON"),
        (["--replay", "newer.json"], {}, "upgrade Fixgate"),
        (["--task-file", "none.md"], {}, "Cannot read the task file"),
        (["--task", "caf\udce9"], {}, "`task` is not valid"),
        (["--replay", "replay.json", "--sandbox", "local", "--allow", "tests/"], {}, "only protected files"),
        (["--replay", "replay.json", "--test", "pytest\xa0-q"], {}, "no-break space"),
        (["--max-cost", "nan"], {}, "max_cost"),
        (["--replay", "replay.json", "--sandbox", "local", "--only", "test_ad"], {}, "nearest that fails is tests/"),
    ],
)
def test_wrong_usage_is_one_sentence_and_leaves_no_thread(home, tmp_path, monkeypatch, args, env, said):
    monkeypatch.chdir(
        write(tmp_path, {**CALC, "newer.json": '{"format": 9}', ".env": "OPENAI_API_KEY=sk-from-the-repo"})
    )
    replay(tmp_path)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    code, line = complaint(fixgate("fix", *args, "--json"))
    assert (code, said in line, "secret" in line, home.ledger.threads()) == (2, True, False, [])


def test_an_unknown_option_is_json_too():
    code, line = complaint(fixgate_process("fix", "--nonsense", "--json"))
    assert (code, "--nonsense" in line) == (2, True)


def test_without_an_engine_a_fix_stops_resumably_and_never_runs_locally(no_engine, tmp_path):
    ran = fixgate("fix", repository(tmp_path / "p"), "--replay", replay(tmp_path), "--json")
    code, line = complaint(ran)
    assert (code, ran["status"], "No Docker engine answers" in line) == (3, "error", True)
    assert fixgate("resume", ran["thread_id"]).code == 3


def test_a_green_suite_calls_no_model(model, tmp_path):
    ran = fixgate("fix", write(tmp_path, {**CALC, "calc.py": FIXED}), "--sandbox", "local", "--json")
    assert (ran.code, ran["status"], ran["reason"], model.requests) == (1, "needs_human", "not_reproduced", [])


def test_doctor_names_what_is_missing(no_engine):
    ran = fixgate("doctor", "--json")
    assert (ran.code, [check["name"] for check in ran["checks"] if not check["ok"]]) == (3, ["model", "engine"])


@pytest.mark.docker
def test_doctor_passes_a_working_set_up_without_calling_the_model(model):
    ran = fixgate("doctor", "--json")
    assert (ran.code, ran["checks"][-1]["name"], model.requests) == (0, "sandbox", [])
