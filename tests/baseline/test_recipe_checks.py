"""What the host finds out about a proposed recipe by running it."""

from dataclasses import replace

import pytest

from fixgate.baseline.intake import capture_project
from fixgate.baseline.proposals.narrowing import check_run
from fixgate.baseline.proposals.steps import check_steps
from fixgate.core.errors import Refused
from fixgate.core.project_plan import SetupStep
from fixgate.core.request import Request
from fixgate.core.results import WHOLE_SUITE, Case, Report, tally
from fixgate.recipe.sandboxes import project_spec, sandboxes_of
from fixgate.store.recipes import Proposal
from fixgate.store.thread import SuiteRun
from support.projects import QUICK_CALC, write

ENV, TEST, PACKAGE = Proposal(env={"A": "1"}), Proposal(test="pytest"), Proposal(packages=["six"])
UNLOADED = Case(id="b.py", group="b.py", outcome="failed", kind="load")


def case(name, outcome="passed"):
    return Case(id=f"{name[0]}.py::{name}", group=f"{name[0]}.py", outcome=outcome)


def run(*cases, strength="structured"):
    return SuiteRun(tests=tally(Report(cases=list(cases))), strength=strength)


A1, B1 = case("a1"), case("b1", "failed")
WORSE = {
    "fewer": (ENV, run(A1, case("a2")), run(A1, B1), "Fewer tests ran than before, or more were skipped, in a.py"),
    "skipped": (PACKAGE, run(A1, B1), run(A1, case("b1", "skipped")), "in b.py"),
    "unloaded, then skipped": (ENV, run(UNLOADED), run(A1, case("b1", "skipped")), "in b.py"),
    "unloaded, then left out": (TEST, run(UNLOADED), run(A1), "in b.py"),
    "weaker": (ENV, run(A1), run(A1, strength="tap"), "no structured report"),
    "exit code": (TEST, run(), run(strength="exit_code"), "no structured report"),
    "nothing": (ENV, run(), run(Case(id=WHOLE_SUITE, outcome="failed", kind="load")), "No test ran"),
    "broken by it": (ENV, run(case("b1")), run(B1), "which passed before"),
}


@pytest.mark.fast
@pytest.mark.parametrize(("recipe", "before", "after", "words"), WORSE.values(), ids=WORSE)
def test_a_run_that_shows_less_than_an_earlier_one_is_refused(recipe, before, after, words):
    with pytest.raises(Refused, match=words):
        check_run(recipe, after, [SuiteRun(), before], [B1.key])


@pytest.mark.fast
def test_skips_in_a_file_that_now_loads_and_changing_ids_are_no_loss():
    assert check_run(ENV, run(case("a9"), B1, case("b2", "skipped")), [run(A1, UNLOADED)], [B1.key]) is None


FILES = QUICK_CALC | {
    ".gitignore": "local_settings.py\nconftest.py\ngenerated.py\n",
    "local_settings.py.example": "DEBUG = True\n",
    "generate.py": "open('generated.py', 'w').write('X = 1')\n",
}
BAD_STEPS = {
    "sed -i s/-/+/ calc.py": "changes or deletes calc.py",
    "rm tests/check.py": "changes or deletes tests/check.py",
    "cp local_settings.py.example conftest.py": "adds conftest.py",
    "echo 'X = 2' >generated.py": "adds generated.py",
    "python3 -c \"open('generated.py', 'w').write('X = 2')\"": "adds generated.py",
    "echo '[pytest]' >pytest.ini": "adds pytest.ini",
    'echo import os >"$FIXGATE_SCRATCH/a.pth"': "a.pth",
    "mkdir /tmp/redis && touch /tmp/redis/__init__.py": "/tmp/redis/__init__.py",
    'ln -s /bin/true "$FIXGATE_SCRATCH/pg_dump"': "pg_dump",
    "exit 3": "failed",
}


@pytest.fixture
def steps(home, tmp_path):
    request, sandboxes = Request(repo=str(write(tmp_path, FILES))), sandboxes_of(home)
    project = capture_project(home, request).project
    spec = project_spec(sandboxes, request, project)

    def check(*commands, detected=False):
        plan = spec.plan.model_copy(update={"steps": [SetupStep(command=command) for command in commands]})
        return check_steps(sandboxes, replace(spec, plan=plan), project.workspace, plan if detected else spec.plan)

    return check


@pytest.mark.docker
@pytest.mark.parametrize(("command", "words"), BAD_STEPS.items())
def test_a_step_that_changes_a_file_or_adds_code_is_refused(steps, command, words):
    with pytest.raises(Refused, match=words):
        steps(command)


@pytest.mark.docker
def test_steps_may_write_data_copy_a_template_and_run_the_projects_generator(steps):
    data = "mkdir -p var && echo A=1 >.env && touch /tmp/db.sqlite calc.py && python3 -c 'import calc'"
    assert steps(data, "cp local_settings.py.example local_settings.py", "python3 generate.py") is None
    assert steps("echo 'X = 2' >generated.py", detected=True) is None
