"""Variables, set-up steps, services and system packages: what is detected, what overrides it, and what is shown."""

import tomllib

import pytest

from fixgate.baseline.intake import capture_project
from fixgate.core.errors import UsageError
from fixgate.core.request import Request
from fixgate.recipe.config import parse_config
from fixgate.recipe.describe import recipe_rows
from fixgate.recipe.plan import make_plan
from support.projects import CALC, QUICK_CALC, plan_of, repository, write
from support.running import fixgate

pytestmark = pytest.mark.fast

WORKFLOW = """on: push
jobs:
  test:
    runs-on: ubuntu-latest
    env: {MODE: test}
    services:
      db: {image: "postgres:16", ports: ["5433:5432"], env: {POSTGRES_PASSWORD: pw}}
    steps:
      - run: sudo apt-get install -y libzbar0
      - run: python manage.py migrate
      - run: pytest
"""
CI = ".github/workflows/ci.yml"
APP = CALC | {CI: WORKFLOW, "requirements.txt": ""}
CHECK_MODE = "import os\nprint('1..1')\nprint('not ok 1 -', os.environ.get('MODE'), os.path.exists('made'))\n"


def rows(plan):
    return [row for row in recipe_rows(plan.all_origins()) if not row.startswith("test")]


def test_each_detected_part_names_its_source_and_none_is_required(home):
    plan = plan_of(home, APP)
    assert rows(plan) == [
        f"env: MODE=test (from {CI})",
        f"setup: python manage.py migrate (from {CI})",
        f"system_packages: libzbar0 (from {CI})",
        f"services: db (postgres:16) (from {CI})",
    ]
    assert (plan.steps[0].required, plan.services["db"].required, plan.services["db"].ports) == (
        False,
        False,
        ["5433:5432"],
    )


def test_settings_replace_each_part_and_variables_are_laid_over(home):
    plan = plan_of(
        home, APP, env={"PORT": 80}, setup="make db", system_packages=[], services={"cache": {"image": "redis:7"}}
    )
    assert rows(plan) == [
        f"env: MODE=test (from {CI})",
        "env: PORT=80 (from your settings)",
        "setup: make db (from your settings)",
        "services: cache (redis:7) (from your settings)",
    ]
    assert plan.steps[0].required and plan.services["cache"].required
    assert not any("libzbar0" in step.script for step in plan.recipe.steps)


def test_the_local_backend_runs_nothing_detected_and_says_what_is_missing(home, tmp_path):
    project = capture_project(home, Request(repo=str(write(tmp_path, APP)))).project
    plan = make_plan(project, None, isolated=False)
    assert (plan.steps, plan.services) == ([], {})
    assert not any("apt-get" in step.script for step in plan.recipe.steps)
    assert [note.partition("may lack ")[2] for note in plan.notes] == [
        "db.",
        "libzbar0.",
        "`python manage.py migrate`.",
    ]


def test_a_sub_folder_gets_the_recipe_from_above_unless_that_is_outside_the_allowed_roots(home, tmp_path, monkeypatch):
    workflow = WORKFLOW.replace("    env:", "    defaults: {run: {working-directory: api}}\n    env:", 1)
    repository(tmp_path, {f"api/{name}": text for name, text in APP.items() if name != CI} | {CI: workflow})

    def services(home):
        return list(make_plan(capture_project(home, Request(repo=str(tmp_path / "api"))).project, None).services)

    assert services(home) == ["db"]
    monkeypatch.setenv("FIXGATE_ALLOWED_ROOTS", str(tmp_path / "api"))
    assert services(type(home)()) == []


def test_a_variables_value_stays_text_and_a_set_up_step_runs_first(tmp_path):
    write(tmp_path, QUICK_CALC | {"tests/check.py": CHECK_MODE})
    value = """a"b'$(touch made)`touch made`$HOME\\x"""
    options = ("diagnose", tmp_path, "--sandbox", "local", "--json", "--env", f"MODE={value}")
    assert fixgate(*options)["targets"] == [f"{value} False"]
    assert fixgate(*options, "--setup", "touch made")["targets"] == [f"{value} True"]


def test_the_progress_names_the_set_up_steps_since_one_may_wait_in_silence(tmp_path):
    ran = fixgate("diagnose", write(tmp_path, QUICK_CALC), "--sandbox", "local", "--json", "--setup", "touch made")
    assert "Setting the project up with `touch made`" in ran.err


def test_a_given_step_that_fails_is_the_environment_and_no_target(tmp_path):
    ran = fixgate(
        "diagnose", write(tmp_path, QUICK_CALC), "--sandbox", "local", "--json", "--setup", "echo no db; false"
    )
    assert (ran["reason"], ran["targets"], ran["detail"].strip()) == ("broken_environment", [], "no db")


def test_a_fix_that_breaks_a_set_up_step_is_rejected(tmp_path):
    patch = "--- a/calc.py\n+++ b/calc.py\n@@ -1,3 +1,3 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n \n"
    write(tmp_path, {"fix.patch": patch})
    command = (
        "verify",
        write(tmp_path / "p", QUICK_CALC),
        "--patch",
        tmp_path / "fix.patch",
        "--sandbox",
        "local",
        "--json",
    )
    assert fixgate(*command, "--setup", "grep -q add calc.py")["status"] == "verified"
    assert fixgate(*command, "--setup", "grep -q 'a - b' calc.py")["status"] == "rejected"


def test_init_writes_the_recipe_with_its_sources_and_the_file_gives_the_same_plan(home, tmp_path):
    files = APP | {"web/package.json": '{"scripts": {"test": "node --test"}}', "web/a.test.js": 'require("node:test")'}
    assert fixgate("init", write(tmp_path, files)).code == 0
    written = (tmp_path / "fixgate.toml").read_text()
    values = tomllib.loads(written)
    assert values["services"] == {
        "db": {"image": "postgres:16", "env": {"POSTGRES_PASSWORD": "pw"}, "ports": ["5433:5432"]}
    }
    assert [(each["folder"], each.get("env")) for each in values["suites"]] == [(".", {"MODE": "test"}), ("web", None)]
    assert f'system_packages = ["libzbar0"] # from {CI}' in written and f"[services.db] # from {CI}" in written
    again, before = make_plan(capture_project(home, Request(repo=str(tmp_path))).project, None), plan_of(home, files)
    assert (again.whole_command, again.env) == (before.whole_command, before.env)
    assert fixgate("init", tmp_path, "--force").code == 0
    assert tomllib.loads((tmp_path / "fixgate.toml").read_text()) == values


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("runtime = 3.10", "`runtime`"),
        ('runtime = "newest"', 'as in "3.12"'),
        ('env = {FIXGATE_ORDERS = "x"}', "none that Fixgate sets"),
        ('env = {"A B" = "x"}', "must name a variable"),
        ('system_packages = ["-o x"]', "one Debian package"),
        ('[services.db]\nimage = "x"\nprivileged = true', "`services.db.privileged`: it is not a known key"),
        ('[services.db]\nimage = "x"\nports = ["0.0.0.0:1:1"]', "`services.db.ports`"),
        ('[[suites]]\nfolder = "../x"', "inside the project"),
    ],
)
def test_a_bad_recipe_key_is_named(text, said):
    with pytest.raises(UsageError) as error:
        parse_config(text.encode())
    assert said in str(error.value)


def test_numbers_and_single_commands_are_taken_as_people_write_them():
    settings = parse_config(
        b'runtime = 22\nsetup = "make db"\nenv = {A = 1, B = true}\n[services.c]\nimage = "x"\nports = [6379]'
    )
    assert (settings.runtime, settings.setup, settings.env) == ("22", ["make db"], {"A": "1", "B": "true"})
    assert settings.services["c"].ports == ["6379"]


def test_a_database_on_cis_own_machine_becomes_a_service_with_its_role(home):
    steps = "sudo systemctl start postgresql.service", "sudo -u postgres createuser -s shop", "pytest"
    workflow = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n" + "".join(
        f"      - run: {each}\n" for each in steps
    )
    plan = plan_of(home, CALC | {CI: workflow, "compose.yaml": "services: {db: {image: postgres:17}}"})
    assert {name: each.env for name, each in plan.services.items()} == {
        "postgres": {"POSTGRES_USER": "shop", "POSTGRES_HOST_AUTH_METHOD": "trust"}
    }
    assert (plan.env["PGHOST"], plan.env["PGUSER"], plan.notes) == ("localhost", "shop", [])


def test_a_job_that_runs_the_tests_as_a_module_shows_that_they_need_nothing_of_compose(home):
    compose = (
        "services:\n  cache: {image: 'redis:7'}\n  app:\n    build: .\n    environment: {BROKER: 'redis://cache'}\n"
    )
    workflow = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: python -m tests.unit\n"
    assert list(plan_of(home, CALC | {"compose.yaml": compose}).services) == ["cache"]
    plan = plan_of(home, CALC | {"compose.yaml": compose, CI: workflow})
    assert (plan.services, "BROKER" in plan.env) == ({}, False)
