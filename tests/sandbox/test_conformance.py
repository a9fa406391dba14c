"""What every backend must do."""

import os
import stat
import sys
import threading
from contextlib import closing
from contextvars import copy_context

import pytest

from fixgate.core.activity import Cancelled, cancellable
from fixgate.core.project_plan import InstallStep, Recipe
from fixgate.core.task import Limits
from fixgate.sandbox.environment import open_backend
from fixgate.sandbox.output import KEPT_BYTES
from fixgate.toolchains.registry import host_settings
from fixgate.workspace.baseline import EXECUTABLE, FILE, LINK, File
from support.projects import workspace
from support.running import builder

IMAGE = os.environ.get("FIXGATE_BASE_IMAGE") or "python:3.12-slim"
BEATING = "while :; do echo x >>beat; sleep 0.02; done"


@pytest.fixture(params=["local", pytest.param("docker", marks=pytest.mark.docker)])
def backend(request, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-must-not-enter")
    return open_backend(home, request.param, host_settings())


@pytest.fixture
def start(home, backend):
    recipe = Recipe(base_image=IMAGE, steps=[InstallStep(title="mark", script='echo installed >"$FIXGATE_DEPS/mark"')])
    environment = builder(home, backend).ensure(recipe, workspace(home, {}))
    return lambda: closing(backend.start(environment, Limits()))


@pytest.fixture
def sandbox(start):
    with start() as started:
        yield started


def sh(sandbox, script, seconds=30, **options):
    return sandbox.run(["sh", "-c", script], seconds, **options)


def is_still(sandbox):
    return (
        sh(sandbox, "wc -c <beat; sleep 0.3; wc -c <beat").output.split() == [str(len(sandbox.read("beat", 10**6)))] * 2
    )


def test_a_failed_command_is_a_result_with_both_streams(sandbox):
    result = sh(sandbox, "echo out; echo err >&2; printf end; exit 3")
    assert (result.exit_code, result.output, result.timed_out) == (3, "out\nerr\nend", False)
    assert sandbox.run(["no-such-program"], 30).exit_code == 127


def test_arguments_and_variables_stay_text(sandbox):
    text = "a b 'c' \"d\" $(touch x) `id` \\n\nline; é"
    assert sandbox.run(["printf", "%s", text], 30).output == text
    assert sh(sandbox, 'printf %s "$GIVEN"', env={"GIVEN": text}).output == text


def test_nothing_of_the_hosts_environment_enters(sandbox):
    said = sh(sandbox, "env").output
    assert "sk-must-not-enter" not in said
    assert f"HOME={sandbox.scratch}/home" in said


def test_a_command_has_no_input_and_can_be_interrupted_as_usual(sandbox):
    assert sh(sandbox, "cat; echo done").output == "done\n"
    assert sh(sandbox, "kill -INT $$; echo survived").output == ""


def test_files_arrive_byte_for_byte(sandbox):
    data = bytes(range(256)) * 5000
    odd = "dir é/-odd\nname|" + "x" * 120
    sandbox.write(
        sandbox.work, [File(odd, FILE, data), File("run", EXECUTABLE, b"echo ran"), File("link", LINK, b"run")]
    )
    listing = sandbox.listing()
    assert sorted(listing) == [odd, "link", "run"]
    assert (listing[odd].size, stat.S_ISLNK(listing["link"].mode)) == (len(data), True)
    assert (sandbox.read(odd, 10**7), sandbox.read(odd, 3)) == (data, data[:3])
    assert sh(sandbox, "./link").output == "ran\n"
    sandbox.remove([odd])
    assert odd not in sandbox.listing()


def test_commands_and_uploads_in_quick_turns_never_mix(sandbox):
    for size in range(40):
        sandbox.run(["true"], 30)
        sandbox.write(sandbox.work, [File("a", FILE, b"x" * size)])
        assert sandbox.read("a", 100) == b"x" * size


def test_only_regular_files_are_read(sandbox):
    sh(sandbox, "mkfifo pipe; ln -s /etc/passwd link; mkdir folder")
    assert [sandbox.read(name, 10) for name in ("pipe", "link", "folder", "missing")] == [None] * 4


def test_a_file_that_was_rewritten_and_restored_is_seen_to_have_changed(sandbox):
    sandbox.write(sandbox.work, [File("a", FILE, b"1"), File("b", FILE, b"1")])
    before = sandbox.listing()
    sh(sandbox, "sleep 0.05; cp -p a saved; printf 2 >a; printf 1 >a; touch -r saved a")
    after = sandbox.listing()
    assert (after["a"] != before["a"], after["b"] == before["b"]) == (True, True)


def test_a_deadline_ends_the_whole_tree_and_keeps_the_output(sandbox):
    apart = "setsid" if sys.platform == "linux" else ""
    result = sh(sandbox, f"echo begun; trap '' TERM; {apart} sh -c '{BEATING}' & sleep 600", seconds=1)
    assert (result.timed_out, result.output) == (True, "begun\n")
    assert is_still(sandbox)


def test_no_process_outlives_its_command(sandbox):
    assert sh(sandbox, f"sh -c '{BEATING}' & until [ -s beat ]; do :; done").exit_code == 0
    assert is_still(sandbox)


def test_silence_is_a_deadline_too(sandbox):
    assert sh(sandbox, "sleep 600", seconds=600, silent_seconds=0.3).timed_out


def test_output_is_capped_to_its_head_and_tail(sandbox):
    result = sh(sandbox, "printf head; head -c 20000000 /dev/zero; printf tail")
    assert (result.output[:4], result.output[-4:]) == ("head", "tail")
    assert result.dropped == 20_000_008 - 2 * KEPT_BYTES
    assert f"{result.dropped} bytes dropped" in result.output


def test_cancelling_stops_the_wait(sandbox):
    raised, begun = [], threading.Event()

    def wait():
        try:
            sh(sandbox, "echo begun; sleep 600", seconds=600, watcher=lambda _: begun.set())
        except Cancelled as error:
            raised.append(error)

    with cancellable():
        worker = threading.Thread(target=copy_context().run, args=(wait,))
        worker.start()
        begun.wait(60)
    worker.join(60)
    assert raised


def test_each_sandbox_is_fresh_and_has_the_installed_environment(start):
    with start() as first:
        sh(first, 'touch a "$TMPDIR/a" "$HOME/a"')
    with start() as second:
        assert sh(second, 'cat "$FIXGATE_DEPS/mark"; ls -A . "$TMPDIR" "$HOME" | grep -cx a').output == "installed\n0\n"
