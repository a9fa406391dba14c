"""Telling what the sandbox lacks from a bug. The messages are those of the real libraries, with shorter stacks."""

import pytest

from fixgate.api.wording import not_counted
from fixgate.baseline.causes import find_causes
from fixgate.baseline.reasons import GREEN, BaselineStop
from fixgate.baseline.triage import first_report, triage
from fixgate.core.project_plan import PlannedService
from fixgate.core.request import ProjectSettings
from fixgate.core.results import WHOLE_SUITE, Case
from support.projects import CALC, plan_of, workspace
from support.scripted_tester import FILE, failed, full, passed, report, unloadable
from support.seeded import baseline_runs, make_task

pytestmark = pytest.mark.fast


def raised(error, source="run()", frame="app.py:3: in run"):
    words = "\n".join(f"E   {line}" for line in error.split("\n"))
    return f"{FILE}:2: in test_it\n    run()\n{frame}\n    {source}\n{words}"


def body(*lines):
    return {FILE: "def test_it():\n" + "".join(f"    {line}\n" for line in lines)}


def unset(name):
    return raised(f"KeyError: '{name}'", "???", "<frozen os>:679: in __getitem__")


def no_file(path, frame="app.py:3: in run"):
    return raised(f"FileNotFoundError: [Errno 2] No such file or directory: '{path}'", frame=frame)


def no_program(name):
    return no_file(name, "/usr/lib/python3.11/subprocess.py:1901: in _execute_child")


def in_node(error, source, **files):
    stack = "    at run (/work/app.js:2:9)\n    at TestContext.<anonymous> (/work/a.test.js:1:1)"
    return f"{error}\n{stack}", {"app.js": f"// The app.\n{source}\n", "a.test.js": "run()", **files}


NO_TRIM = "TypeError: Cannot read properties of undefined (reading 'trim')"
FALSY = "AssertionError [ERR_ASSERTION]: The expression evaluated to a falsy value:"
NO_REPORT = "Error: ENOENT: no such file or directory, open '/work/dist/r.txt'"
NO_POSTGRES = raised(
    'psycopg2.OperationalError: connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused'
)
NO_IPV6 = "OSError: [Errno 99] Cannot assign requested address"
NO_BATCHED = raised("ImportError: cannot import name 'batched' from 'itertools' (unknown location)")
NO_TABULATE = raised("ModuleNotFoundError: No module named 'tabulate'")
DURING = "\n\nDuring handling of the above exception, another exception occurred:\n"
FIELDS = "pydantic_core.ValidationError: 1 validation error for Settings\nsecret_key\n  Field required [type=missing]"
IGNORES = {".gitignore": "config.yml\nlocal_settings.py\n*.csv\ndist/\n"}
BANNER = "=" * 32

LACKS = {
    "psycopg": (NO_POSTGRES, {}, "PostgreSQL, which is not running; declare it under `[services.postgres]`"),
    "psycopg by host": (
        raised(
            "psycopg.OperationalError: failed to resolve host 'db': [Errno -3] Temporary failure in name resolution"
        ),
        {},
        "PostgreSQL, which is not running; declare it under `[services.db]`",
    ),
    "socket": (raised(NO_IPV6), body("socket.create_connection(('localhost', 5432))"), "PostgreSQL"),
    "redis": (raised("redis.exceptions.ConnectionError: Error 111 connecting to localhost:6379."), {}, "Redis"),
    "mysql": (raised("OperationalError: (2003, \"Can't connect to MySQL server on 'localhost'\")"), {}, "MySQL"),
    "pika": (raised("pika.exceptions.AMQPConnectionError"), {}, "an AMQP broker"),
    "chained": (NO_POSTGRES + DURING + raised("RuntimeError: could not start"), {}, "PostgreSQL"),
    "node's mongodb": ("MongoServerSelectionError: connect ECONNREFUSED 127.0.0.1:27017", {}, "MongoDB"),
    "node's pg": ("AggregateError [ECONNREFUSED]: ", {"package.json": '{"dependencies": {"pg": "8"}}'}, "PostgreSQL"),
    "ioredis": ("MaxRetriesPerRequestError: Reached the max retries per request limit (which is 1).", {}, "Redis"),
    "go's net": ("db_test.go:9: dial tcp 127.0.0.1:5433: connect: connection refused", {}, "PostgreSQL on port 5433"),
    "a port of compose": ("connect ECONNREFUSED 127.0.0.1:4566", {"compose.yml": "- 4566:4566"}, "on port 4566"),
    "docker": (
        raised("DockerException: Error while fetching server API version: ('Connection aborted.')"),
        {},
        "Docker",
    ),
    "playwright": ("browserType.launch: Executable doesn't exist at /h/.cache/ms-playwright/chrome", {}, "a browser"),
    "os.environ": (unset("API_KEY"), {}, "`--env API_KEY=VALUE`"),
    "os.environ in conftest": ("    KEY = os.environ[\"API_KEY\"]\n          ~~^^\nKeyError: 'API_KEY'", {}, "API_KEY"),
    "pydantic-settings": (
        raised(FIELDS, frame="site-packages/pydantic_settings/main.py:292: in __init__"),
        {"app.py": "model_config = SettingsConfigDict(env_prefix='shop_')"},
        "`--env SHOP_SECRET_KEY=VALUE`",
    ),
    "django-environ": (raised("ImproperlyConfigured: Set the SECRET_KEY environment variable"), {}, "SECRET_KEY"),
    "decouple": (raised("UndefinedValueError: SECRET_KEY not found. Declare it as envvar or define"), {}, "SECRET_KEY"),
    "environs": (raised('EnvNotSetError: Environment variable "SECRET_KEY" not set'), {}, "SECRET_KEY"),
    "envalid": (
        f"{BANNER}\n Missing environment variables:\n    API_KEY: undefined\n    DB: undefined\n{BANNER}",
        {},
        "the variables API_KEY, DB",
    ),
    "zod": (
        'ZodError: [{\n"path": [\n  "DB_URL"\n],\n"message": "Invalid input: expected string, received undefined"',
        {},
        "DB_URL",
    ),
    "own words": ("main_test.go:9: API_KEY is required", {"main.go": 'k := os.Getenv("API_KEY")'}, "API_KEY"),
    "ruby": ('KeyError: key not found: "STRIPE_KEY"', {"app.rb": 'ENV.fetch("STRIPE_KEY")'}, "STRIPE_KEY"),
    "a client's advice": (raised("ClientError: do so by setting the API_KEY environment variable"), {}, "API_KEY"),
    "ignored file": (no_file("/work/config.yml"), {**IGNORES, "config.example.yml": ""}, "`cp config.example.yml conf"),
    "secret file": ("main_test.go:9: open .env: no such file or directory", {}, ".env, which is not captured"),
    "ignored module": (
        raised("ModuleNotFoundError: No module named 'shop.local_settings'"),
        {**IGNORES, "src/shop/__init__.py": ""},
        "src/shop/local_settings.py, which git ignores",
    ),
    "build output": ("Cannot find module '../dist/a'\nRequire stack:\n- /work/test/a.js", IGNORES, "dist/a, which git"),
    "a required file": (
        "Error: Cannot find module '../config/config.yml'\n\nRequire stack:\n\n- /work/test/a.js\n",
        IGNORES,
        "config/config.yml, which git ignores",
    ),
    "an imported file": ("Cannot find module '/work/dist/a.js' imported from /work/a.mjs", IGNORES, "dist/a.js, which"),
    "a file that is read": (*in_node(NO_REPORT, "out.write(readFileSync(path))", **IGNORES), "dist/r.txt, which git"),
    "a variable's method": (*in_node(NO_TRIM, "f(process.env.MODE, process.env.KEY.trim())"), "the variable KEY,"),
    "a variable in brackets": (*in_node(NO_TRIM, "process.env['KEY']!.trim()"), "the variable KEY,"),
    "a variable as a URL": (*in_node("TypeError: Invalid URL", "new URL(process.env.API_URL)"), "API_URL"),
    "an asserted variable": (*in_node(FALSY, "assert.ok(process.env.API_KEY)"), "API_KEY"),
    "an expected variable": (*in_node("Received: undefined", "expect(process.env.KEY).toBeDefined()"), "KEY"),
    "a variable as an argument": (*in_node("TypeError: Received undefined", "Buffer.from(process.env.KEY)"), "KEY"),
    "a wrapper's words": (
        raised("RuntimeError: ffmpeg is not installed or not on PATH"),
        body("need('ffmpeg', 'is not on PATH')"),
        "add `ffmpeg` to",
    ),
    "pdfkit": (raised("OSError: No wkhtmltopdf executable found: b''"), {}, "add `wkhtmltopdf` to"),
    "subprocess": (no_program("dot"), {}, "add `graphviz` to `system_packages`"),
    "shell": ("Error: Command failed: ffmpeg -v\n/bin/sh: 1: ffmpeg: not found", {}, "the program ffmpeg"),
    "go's exec": ('exec: "qpdf": executable file not found in $PATH', {}, "the program qpdf"),
    "library": (raised("OSError: libzbar.so.0: cannot open shared object file: No such file"), {}, "`libzbar0`"),
    "locale": (raised("locale.Error: unsupported locale setting", "setlocale(0, 'de_DE.UTF-8')"), {}, "`locales-all`"),
    "time zone": ("a_test.go:3: unknown time zone Europe/Berlin", {}, "`tzdata`"),
    "new name": (NO_BATCHED, {}, "a newer version"),
    "removed module": (raised("ModuleNotFoundError: No module named 'imp'"), {}, "an older version"),
    "new syntax": (
        raised('  File "a.py", line 1\n    type Id = int\n         ^^\nSyntaxError: invalid syntax'),
        {},
        "newer",
    ),
    "go version": (
        "go: go.mod requires go >= 1.99 (running go 1.26.3; GOTOOLCHAIN=local)",
        {},
        "go >= 1.99); set `run",
    ),
    "node option": ("node: bad option: --experimental-strip-types", {}, "a newer version"),
    "package": (NO_TABULATE, {}, "`--with tabulate`"),
}
BUGS = {
    "an ordinary dict": (raised("KeyError: 'API_KEY'", "config['API_KEY']"), {"app.py": "os.environ['API_KEY']"}),
    "a misspelt variable": (unset("DATABSE_URL"), {".env.example": "DATABASE_URL=x"}),
    "a variable that the test removes": (unset("API_KEY"), body("monkeypatch.delenv('API_KEY')", "run()")),
    "a caught lookup": (unset("PORT") + DURING + raised("ValueError: invalid literal for int()"), {}),
    "an ordinary model": (raised(FIELDS, frame="site-packages/pydantic/main.py:250: in __init__"), {}),
    "a required argument": (raised("ValueError: ISBN is required"), {"app.py": "raise ValueError('ISBN is required')"}),
    "a file that is not ignored": (no_file("data/rates.json"), IGNORES),
    "a tracked file": (no_file("config.yml"), {**IGNORES, "config.yml": ""}),
    "a file in another folder": (no_file("rates.csv"), {**IGNORES, "data/rates.csv": ""}),
    "a misspelt file": (no_file("ratse.csv"), {**IGNORES, "rates.csv": ""}),
    "a file that the code should write": (no_file("out.csv"), {**IGNORES, "app.py": "open('out.csv', 'w')"}),
    "a folder that the code should create": (no_file("dist/r.txt"), {**IGNORES, "app.py": "\n\nopen(path, 'w')"}),
    "a folder that node should create": in_node(NO_REPORT, "writeFileSync(path, text)", **IGNORES),
    "another value beside a variable": in_node(NO_TRIM, "process.env.KEY.length + user.name.trim()"),
    "a variable with a default": in_node("TypeError: Invalid URL", "new URL(process.env.API_URL || 'nowhere')"),
    "a variable that the code sets": in_node(FALSY, "ok(process.env.KEY)", **{"load.js": "process.env.KEY = key"}),
    "a variable that the code loads": in_node(FALSY, "ok(process.env.KEY)", **{"fixtures/a.env": "KEY=1"}),
    "an option in the wrong place": ("node: --test-name-pattern= is not allowed in NODE_OPTIONS", {}),
    "a temporary file": (no_file("/tmp/pytest-0/work/out.csv"), IGNORES),
    "a free port": ("Error: connect ECONNREFUSED 127.0.0.1:41233", {"package.json": '"redis"'}),
    "the test's port": (raised("redis.ConnectionError: Error 111 connecting to localhost:7001."), body("Redis(7001)")),
    "the test's server": (raised(NO_IPV6), {**body("server.bind(address)"), "app.py": "import redis"}),
    "quoted source": (raised("ValueError: 3", "log('Connection refused at localhost:5432')"), {}),
    "a code frame": ("Error: no\n> 3 |   log('connect ECONNREFUSED 127.0.0.1:5432')\n    |   ^", {}),
    "a mock": (raised("OSError: redis: Connection refused", "raise effect", "unittest/mock.py:1: in _execute"), {}),
    "a faked error": (raised("OSError: redis: Connection refused"), body("fail_with('Connection refused')")),
    "an error that the file fakes": ("Error: ECONNREFUSED redis", {FILE: "reject(new Error('ECONNREFUSED redis'))"}),
    "a wrong message": (raised("assert 'Missing env var: HOST' == 'x'"), body("assert message('HOST') == 'x'")),
    "an expected error": ('a_test.go:9: got nil, want "dial tcp 127.0.0.1:5432: connect: connection refused"', {}),
    "an outage that is let through": (NO_POSTGRES, body("with pytest.raises(StoreUnavailable):", "    run()")),
    "a broken handler": (NO_POSTGRES + DURING + raised("NameError: name 'loger' is not defined"), {}),
    "a misspelt host": ("Error: getaddrinfo ENOTFOUND locahost", {}),
    "something else that is not installed": (raised("PluginError: exporter is not installed"), {}),
    "a misspelt program": (no_program("gti"), {}),
    "the project's own script": ("sh: 1: build.sh: not found", {"scripts/build.sh": ""}),
    "a misspelt zone": ("unknown time zone Europe/Berlinn", {}),
    "a misspelt locale": (raised("locale.Error: unsupported locale setting", "setlocale(0, 'de_DE.UFT-8')"), {}),
    "a syntax error": (raised('  File "a.py", line 1\n    def f(:\n          ^\nSyntaxError: invalid syntax'), {}),
    "a supported version": (f"/usr/lib/python3.11/a.py:1: in b\n{NO_BATCHED}", {".python-version": "3.11"}),
}


def cause_of(home, message, files, **services):
    plan = plan_of(home, CALC).model_copy(update={"services": services})
    return find_causes(plan, workspace(home, {**CALC, **files}), [failed("it", message)]).get(full("it"))


@pytest.mark.parametrize(("message", "files", "words"), LACKS.values(), ids=LACKS)
def test_what_the_sandbox_lacks_is_named_with_its_setting(home, message, files, words):
    assert words in cause_of(home, message, files).sentence


@pytest.mark.parametrize(("message", "files"), BUGS.values(), ids=BUGS)
def test_a_bug_that_looks_like_the_sandbox_has_no_cause(home, message, files):
    assert cause_of(home, message, files) is None


def test_a_service_that_is_planned_is_not_missing(home):
    assert cause_of(home, NO_POSTGRES, {}, db=PlannedService(image="postgres:16")) is None
    assert cause_of(home, NO_POSTGRES, {}, cache=PlannedService(image="redis:7")).name == "PostgreSQL"


def test_a_variable_that_the_plan_sets_is_not_missing(home):
    message, files = in_node("TypeError: Invalid URL", "new URL(process.env.API_URL)")
    plan = plan_of(home, CALC).model_copy(update={"env": {"API_URL": "x"}})
    assert find_causes(plan, workspace(home, {**CALC, **files}), [failed("it", message)]) == {}


def test_the_output_of_a_broken_build_is_not_the_sandboxs_fault(home):
    build = Case(id=WHOLE_SUITE, outcome="failed", kind="load", message="The build failed.")
    task = make_task(home, report(build, failed("it", no_file("dist/a.js"))), {**CALC, **IGNORES})
    assert task.policy.listed == []


def test_tests_that_are_not_counted_are_grouped_by_cause(home):
    suite = report(failed("add"), failed("a", NO_POSTGRES), failed("b", unset("TOKEN")), failed("c", NO_POSTGRES))
    first, second = not_counted(make_task(home, suite).policy.listed)
    assert f"(2): {full('a')}, {full('c')}. Needs PostgreSQL" in first
    assert f"(1): {full('b')}. Needs the variable TOKEN" in second


@pytest.mark.parametrize(
    ("suite", "is_green"),
    [
        (report(failed("it", NO_POSTGRES), passed("double")), True),
        (report(unloadable(message=NO_POSTGRES)), False),
        (report(started=False, output=NO_POSTGRES), False),
    ],
)
def test_a_suite_with_only_such_failures_stops_and_is_green_if_something_passed(home, suite, is_green):
    with pytest.raises(BaselineStop, match=r"need PostgreSQL.*services\.postgres.*--only") as stopped:
        make_task(home, suite)
    assert (stopped.value.reason, stopped.value.kind in GREEN) == ("broken_environment", is_green)
    assert "port 5432 failed" in stopped.value.detail


def test_a_suite_that_cannot_be_loaded_stops_before_a_reproduction_test_is_asked_for(home):
    runs = baseline_runs(home, report(Case(id=WHOLE_SUITE, outcome="failed", kind="load", message=unset("TOKEN"))))
    with pytest.raises(BaselineStop, match="--env TOKEN=VALUE"):
        first_report(runs, ProjectSettings())


@pytest.mark.parametrize(
    ("suite", "target"),
    [
        (report(failed("add", NO_TABULATE)), full("add")),
        (report(unloadable(message=unset("TOKEN"))), full("add")),
        (report(started=False, output=NO_TABULATE), full("add")),
        (report(Case(id=WHOLE_SUITE, outcome="failed", message=NO_POSTGRES), strength="exit_code"), WHOLE_SUITE),
    ],
)
def test_only_overrules_every_cause(home, suite, target):
    runs, settings = baseline_runs(home, suite), ProjectSettings(only=[full("add")])
    policy = triage(runs, settings, first_report(runs, settings)).policy
    assert ([each.id for each in policy.targets], len(policy.overruled)) == ([target], 1)
    assert not any(entry.cause for entry in policy.listed)


@pytest.mark.parametrize(
    ("said", "need"),
    [
        (
            'connection to server on socket "/var/run/postgresql/.s.PGSQL.5432" failed: No such file or directory',
            "on a socket file",
        ),
        (
            'connection to server at "127.0.0.1", port 5432 failed: FATAL:  role "runner" does not exist',
            "a user or a database",
        ),
    ],
)
def test_a_planned_database_that_turns_the_tests_away_is_the_environment(home, said, need):
    plan = plan_of(home, CALC).model_copy(update={"services": {"db": PlannedService(image="postgres:16")}})
    case, table = (
        failed(name, raised(f"psycopg.OperationalError: {text}"))
        for name, text in [("it", said), ("b", 'relation "a" does not exist')]
    )
    causes = find_causes(plan, workspace(home, CALC), [case, table])
    assert list(causes) == [case.key] and need in causes[case.key].sentence


def test_a_loopback_without_ipv6_is_the_environment_unless_ipv4_was_refused_too(home):
    said = "Error: connect EADDRNOTAVAIL ::1:40459 - Local (:::0)"
    alone, both = failed("alone", said), failed("both", f"{said}\nError: connect ECONNREFUSED 127.0.0.1:40459")
    causes = find_causes(plan_of(home, CALC), workspace(home, CALC), [alone, both])
    assert {key: cause.kind for key, cause in causes.items()} == {alone.key: "ipv6"}
