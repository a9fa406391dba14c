from dataclasses import replace

import pytest

from fixgate.core.review import Diagnosis
from fixgate.recipe.sandboxes import sandboxes_of
from fixgate.tools.base import Turn
from fixgate.tools.toolbox import FIXING
from support.projects import BROKEN, CALC, FIXED, TARGET
from support.running import Judged, containers

FILES = {**CALC, ".gitignore": "*.log\n", "long.txt": "".join(f"row {n}\n" for n in range(1, 1001))}


@pytest.fixture
def turn(request, home, tmp_path):
    project = Judged(home, tmp_path, FILES, sandbox=getattr(request, "param", "local"))
    with sandboxes_of(home, "t").editor(project.task) as open_sandbox:
        yield Turn(project.task.scope, project.workspace, open_sandbox, project.task, Diagnosis(cause="known"))
    sandboxes_of(home, "t").release()


in_docker = pytest.mark.parametrize("turn", [pytest.param("docker", marks=pytest.mark.docker)], indirect=True)


def use(turn, name, **args):
    return FIXING.call(turn, name, args).text


def python(turn, code):
    return use(turn, "run_command", command=f'python -c "{code}"')


def test_reading_sees_the_edits(turn):
    use(turn, "edit_file", path="/work/calc.py", old="a - b", new="a + b")
    assert use(turn, "read_file", path="./calc.py", start=2, end=2) == "2|    return a + b"
    assert use(turn, "search", pattern=r"a \+ b", glob="*.{js,py}").startswith(
        "calc.py\n1|def add(a, b):\n2|    return a + b"
    )
    assert use(turn, "search", pattern="def add(").startswith("calc.py\n1|def add(a, b):")
    assert use(turn, "search", pattern=r"^row 99\d$").split("\n")[1] == "long.txt:991|row 991"
    assert use(turn, "list_files", path="tests") == "tests/test_calc.py"
    assert use(turn, "read_file", path="long.txt").endswith(
        "300|row 300\n[long.txt has 1000 lines; go on with start=301]"
    )


def test_each_mistake_gets_an_error_that_says_what_to_do_and_changes_nothing(turn):
    mistakes = [
        ("read_file", {"path": "../../etc/passwd"}, "outside the project"),
        ("read_file", {"path": "/etc/passwd"}, "outside the project"),
        ("read_file", {"file": "calc.py"}, 'A right call: read_file {"path"'),
        ("open", {}, "The tools are list_files"),
        ("write_file", {"path": "tests/test_calc.py", "content": ""}, "protected"),
        ("write_file", {"path": "conftest.py", "content": ""}, "protected"),
        ("run_command", {"command": "rm calc.py"}, "must start with one of: python"),
        ("run_command", {"command": "cat calc.py | wc"}, "no shell"),
        ("run_tests", {"tests": ["test_nothing"]}, TARGET),
        ("submit_fix", {"summary": "done"}, "an edit in this turn failed"),
    ]
    for name, args, said in mistakes:
        answer = FIXING.call(turn, name, args)
        assert (answer.ok, said in answer.text) == (False, True), answer.text
    assert (turn.workspace.changes, turn.submission) == ({}, None)


def test_nothing_changes_before_a_diagnosis(turn):
    turn.diagnosis = None
    assert "report_diagnosis first" in use(turn, "edit_file", path="calc.py", old="a - b", new="a + b")
    assert "report_diagnosis first" in python(turn, "open('calc.py', 'w').write('x')")
    assert (turn.workspace.changes, use(turn, "run_command", command="cat calc.py")) == (
        {},
        f"Exit code 0.\n{BROKEN.rstrip()}",
    )


def test_tests_run_on_the_latest_edit_even_of_equal_size(turn):
    for old, new, said in [("a - b", "a * b", f"FAILED {TARGET}"), ("a * b", "a + b", "All targets pass")]:
        use(turn, "edit_file", path="calc.py", old=old, new=new)
        assert said in use(turn, "run_tests")
    assert use(turn, "run_tests", tests=[TARGET]) == "1 passed, 0 failed, 0 skipped."


def test_the_suite_is_not_run_again_on_the_baseline(turn):
    def never(_):
        pytest.fail("a sandbox was opened")

    notice, recalled = use(replace(turn, open_sandbox=never), "run_tests").split("\n", 1)
    use(turn, "edit_file", path="long.txt", old="row 1000", new="the last row")
    assert "baseline's run" in notice
    assert recalled == use(turn, "run_tests")
    assert f"FAILED {TARGET}" in recalled


def test_what_a_test_run_writes_is_never_read_back(turn):
    use(turn, "write_file", path="calc.py", content=FIXED + "open('long.txt', 'w')\nopen('made.py', 'w')\n")
    use(turn, "run_tests")
    assert use(turn, "run_command", command="wc -l long.txt").split()[3] == "1000"
    assert list(turn.workspace.changes) == ["calc.py"]


@in_docker
def test_a_commands_changes_are_kept_in_scope_and_undone_outside_it(turn):
    deeds = [f"open('{name}', 'w').write('x')" for name in ("new.py", "run.log", "tests/test_calc.py")]
    deeds += ["import os", "os.remove('long.txt')", "os.symlink('/etc/passwd', 'link.py')", "os.mkfifo('pipe.py')"]
    said = python(turn, "; ".join(deeds))
    assert "Kept its changes to long.txt, new.py." in said
    assert "Undid its changes to link.py, pipe.py, tests/test_calc.py" in said
    assert sorted(turn.workspace.changes) == ["long.txt", "new.py"]
    assert "1 passed, 1 failed" in use(turn, "run_tests")


@in_docker
def test_a_lost_sandbox_is_rebuilt_with_the_edits(home, turn):
    use(turn, "edit_file", path="calc.py", old="a - b", new="a + b")
    use(turn, "run_command", command="ls")
    (container,) = containers(home)
    turn.open_sandbox(turn.workspace).sandbox.close()
    assert "All targets pass" in use(turn, "run_tests")
    assert [other["Id"] != container["Id"] for other in containers(home) if other["State"] == "running"] == [True]


def test_a_plan_says_when_its_edits_were_not_written_and_a_large_result_can_be_read_later(turn):
    steps = [{"type": "edit", "path": "calc.py", "old": "a - b", "new": "a + b", "fix": None}]
    assert "Not written" in use(turn, "dev_plan", paths=["calc.py"], steps=steps)
    assert "Not submitted" in use(turn, "submit_fix", summary="done")
    assert "`steps.0.edit.old`" in use(turn, "dev_plan", paths=[], steps=[{"op": "edit", "path": "calc.py"}])
    said = use(turn, "dev_plan", paths="long.txt", steps=[{"op": "read_lines", "path": "long.txt"}])
    assert "row 1000" not in said
    assert use(turn, "read_file", path=said.split()[-1].rstrip("]"), start=1001) == "1001|1000|row 1000"
    assert "no file" in use(turn, "read_file", path=f"result:{turn.workspace.entry('calc.py').sha}")


def test_a_submit_can_depend_on_the_tests_of_its_turn(turn):
    def submit():
        return use(turn, "submit_fix", summary="done", if_tests_pass=True)

    use(turn, "edit_file", path="calc.py", old="a - b", new="a * b")
    assert "Not submitted" in submit()
    use(turn, "run_tests")
    use(turn, "run_tests", tests=["test_double"])
    assert "Not submitted" in submit()
    use(turn, "edit_file", path="calc.py", old="a * b", new="b + a")
    use(turn, "run_tests")
    use(turn, "edit_file", path="calc.py", old="b + a", new="a + b")
    assert "Not submitted" in submit()
    use(turn, "run_tests", tests=[TARGET])
    assert submit().startswith("Submitted")
