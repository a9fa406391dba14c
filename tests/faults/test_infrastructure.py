"""Each fault recovers or stops resumably, and is never a failed attempt or a pass."""

import os
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import docker
import pytest

from evals.loopback import Loopback
from evals.scripted import completion
from fixgate.core.errors import Unavailable
from fixgate.core.record import sha256
from fixgate.sandbox.pool import Sandboxes
from fixgate.verify.checks import suite
from fixgate.workspace.applying import apply_patch
from fixgate.workspace.patch import make_patch
from support.projects import CALC, DIAGNOSE, FIX, FIXED, SUBMIT, call, changed, edit, repository, workspace
from support.running import containers, eventually, exported, finish, fixgate, fixgate_process, start_process
from support.services import engine_over_tcp

TEST = [call("run_tests", tests=["tests/test_calc.py"])]


@pytest.fixture
def fix(tmp_path, model):
    project = repository(tmp_path / "project")
    return lambda *args, run=fixgate: run("fix", project, "--thread", "t", "--json", *args)


def before_reply(model, number, fault):
    reply_to = model.reply_to
    model.reply_to = lambda body: (len(model.bodies) == number and fault(), reply_to(body))[1]


def assert_stopped_then_resumes(ran, repair=lambda: None):
    assert (ran.code, ran["status"], "Traceback" in ran.err, "\n" in ran["message"]) == (3, "error", False, False), (
        ran.err
    )
    repair()
    again = fixgate("resume", "t", "--json")
    assert (again["status"], again["attempts"]) == ("awaiting_approval", []), again.err


def remove_containers(home):
    for each in containers(home):
        subprocess.run(["docker", "rm", "-f", each["Id"]], capture_output=True)


@pytest.mark.docker
def test_the_engine_goes_away_and_comes_back(model, fix, monkeypatch):
    model.say(TEST, [DIAGNOSE, edit(), *TEST, SUBMIT])
    with engine_over_tcp() as engine, monkeypatch.context() as fault:
        fault.setenv("DOCKER_HOST", engine.url)
        before_reply(model, 2, engine.cut)
        ran = fix()
    assert_stopped_then_resumes(ran)
    assert len(model.requests) == 2


@pytest.mark.slow
@pytest.mark.docker
def test_a_real_engine_is_restarted_under_a_running_thread(model, fix, monkeypatch):
    if os.getuid() or not os.environ.get("FIXGATE_BASE_IMAGE"):
        pytest.skip("needs root and FIXGATE_BASE_IMAGE, for an engine of its own")
    folder, script = Path(tempfile.mkdtemp(dir="/var/tmp")), Path(__file__).parents[2] / "scripts/start-engine"

    def start():
        return subprocess.check_output([script, folder], text=True).strip()

    def stop():
        os.kill(int((folder / "pid").read_text()), signal.SIGTERM)
        eventually(lambda: not (folder / "pid").exists())

    host = start()
    try:
        with subprocess.Popen(["docker", "save", os.environ["FIXGATE_BASE_IMAGE"]], stdout=subprocess.PIPE) as saved:
            subprocess.run(["docker", "--host", host, "load", "-q"], stdin=saved.stdout, check=True)
        monkeypatch.setenv("DOCKER_HOST", host)
        model.say(TEST, [DIAGNOSE, edit(), *TEST, SUBMIT])
        before_reply(model, 2, stop)
        assert_stopped_then_resumes(fix(), start)
    finally:
        stop()
        subprocess.run(["rm", "-rf", "--one-file-system", folder])


@pytest.mark.docker
def test_containers_are_removed_under_the_model_and_under_the_verifier(home, model, fix, monkeypatch):
    model.say(TEST, [DIAGNOSE, edit(), call("run_tests")], [SUBMIT])
    before_reply(model, 2, lambda: remove_containers(home))
    green_run, faults = suite.GreenRun, [remove_containers]
    monkeypatch.setattr(suite, "GreenRun", lambda *args: (faults and faults.pop()(home), green_run(*args))[1])
    ran = fix()
    assert (ran["status"], ran["attempts"], "All targets pass" in model.told(), faults) == (
        "awaiting_approval",
        [],
        True,
        [],
    )


@pytest.mark.docker
@pytest.mark.parametrize("lasting", [False, True])
def test_the_verifiers_container_runs_out_of_memory(model, fix, monkeypatch, lasting):
    model.say(FIX)
    open_sandbox, starved = Sandboxes.open, []

    def open_starved(sandboxes, spec, *args):
        sandbox = open_sandbox(sandboxes, spec, *args)
        if model.bodies and (lasting or not starved):
            starved.append(
                spec.backend.api.update_container(sandbox.sandbox.container_id, mem_limit="12m", memswap_limit="12m")
            )
        return sandbox

    with monkeypatch.context() as fault:
        fault.setattr(Sandboxes, "open", open_starved)
        ran = fix()
    assert "was killed" in ran.err
    if lasting:
        assert "run out of memory even without the fix" in ran["message"]
        assert_stopped_then_resumes(ran)
    else:
        assert (ran["status"], ran["attempts"]) == ("awaiting_approval", [])


@pytest.mark.parametrize("lasting", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_machine_that_stalls_under_the_verifier_fails_no_attempt(model, fix, tmp_path, lasting):
    busy = tmp_path / "busy"
    stall = f"import os, time\nif os.path.exists({str(busy)!r}):\n    {lasting} or os.remove({str(busy)!r})\n    time.sleep(600)\n"
    (tmp_path / "project/conftest.py").write_text(stall)
    model.say(FIX)
    before_reply(model, 1, busy.touch)
    ran = fix("--sandbox", "local", "--timeout", 5)
    assert "timed out" in ran.err
    if lasting:
        assert_stopped_then_resumes(ran, busy.unlink)
    else:
        assert (ran["status"], ran["attempts"]) == ("awaiting_approval", [])


@pytest.mark.docker
@pytest.mark.long
def test_gc_spares_a_waiting_thread_and_a_pruned_image_is_built_again(home, model, fix, tmp_path, monkeypatch):
    model.say([DIAGNOSE, edit("a - b", "b + a")], [edit("b + a", "a + b"), SUBMIT])
    (tmp_path / "project/setup.cfg").write_text(f"# {home.installation}\n")
    waiting, api = fix(), docker.from_env().api
    image, litter = waiting["verification"]["image"], home.blobs.put(b"of no thread")
    stranger = api.create_container(image, entrypoint=["true"])["Id"]
    with home.at_work():
        assert ("at work" in fixgate("gc", "--json")["message"], home.blobs.has(litter)) == (True, True)
    collected = fixgate("gc", "--json")
    assert (collected["images"], collected["containers"], home.blobs.has(litter)) == (0, 0, False)
    assert home.blobs.has(sha256(FIXED.replace("a + b", "b + a").encode()))
    api.remove_container(stranger)
    api.remove_image(image, force=True)
    with monkeypatch.context() as offline:
        offline.setenv("FIXGATE_BUILD_NETWORK", "none")
        offline.setenv("FIXGATE_INSTALL_SECONDS", "3")
        stopped = fixgate("approve", "t", "--digest", waiting["digest"], "--json")
    assert (stopped.code, "cannot be built again" in stopped["message"]) == (3, True), stopped.err
    done = fixgate("resume", "t", "--json")
    assert (done["status"], "Installing" in done.err) == ("exported", True)
    fixgate("delete", "t")
    assert fixgate("gc", "--json")["images"] >= 1
    assert (
        list(home.path.glob("blobs/*/*")),
        api.images(f"fixgate-env:{home.installation}-*"),
        len(exported(home)),
    ) == ([], [], 4)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", disk], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_fills(model, fix, small_disk, monkeypatch, local_environments):
    (small_disk / "environments").symlink_to(local_environments)
    monkeypatch.setenv("FIXGATE_HOME", str(small_disk))
    model.say([DIAGNOSE], FIX, FIX)
    ballast = small_disk / "ballast"
    before_reply(model, 2, lambda: subprocess.run(["dd", "if=/dev/zero", f"of={ballast}"], capture_output=True))
    assert_stopped_then_resumes(fix("--sandbox", "local", run=fixgate_process), ballast.unlink)


def test_every_stored_file_is_damaged_and_the_same_fix_is_exported(home, model, fix, tmp_path):
    model.say(FIX)
    digest = fix("--sandbox", "local")["digest"]
    for number, file in enumerate(sorted(home.path.glob(f"blobs/*/{'?' * 62}"))):
        file.unlink() if number % 2 else file.write_text("def test_add(): pass\n")
    stopped = fixgate("approve", "t", "--digest", digest, "--json")
    assert (stopped.code, "damaged" in stopped["message"], exported(home)) == (3, True, [])
    fixgate("diagnose", tmp_path / "project", "--sandbox", "local")
    done = fixgate("resume", "t", "--json")
    assert (done["status"], done["digest"], "a + b" in Path(done["exports"]["patch"]).read_text()) == (
        "exported",
        digest,
        True,
    )


def test_a_verified_fix_outlives_its_checkpoints(home, model, fix):
    model.say(FIX, [edit("a + b", "b + a"), SUBMIT])
    digest = fix("--sandbox", "local")["digest"]
    with closing(sqlite3.connect(home.checkpoints)) as db, db:
        db.execute("UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, 40)")
    stopped = fixgate("approve", "t", "--digest", digest, "--json")
    assert (stopped.code, f"move {home.checkpoints} aside" in stopped["message"]) == (3, True)
    home.checkpoints.unlink()
    resumed = fixgate("resume", "t", "--json")
    assert (resumed["status"], resumed["digest"], len(model.requests)) == ("awaiting_approval", digest, 1)
    assert "+    return b + a" in fixgate("revise", "t", "swap them", "--json")["diff"]
    assert all(part in model.told() for part in ("# Task", "swap them"))


def test_a_damaged_ledger_entry_costs_its_own_thread_and_no_command(home, model, fix):
    model.say(FIX)
    fix("--sandbox", "local")
    home.database.execute("UPDATE entries SET body = substr(body, 2)")
    assert "damaged" in fixgate("list", "--json")["threads"][0]["message"]
    assert [fixgate(*command).code for command in (("show", "t"), ("gc",), ("delete", "t"), ("gc",))] == [3, 3, 0, 0]


def test_a_full_temporary_folder_rejects_no_patch(home, small_disk, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    start = workspace(home, CALC)
    patch, outcomes = make_patch(changed(start, {"calc.py": FIXED})), set()
    for free in range(0, 128, 4):
        (small_disk / "ballast").write_bytes(b"x" * (4096 - free) * 1024)
        try:
            outcomes.add(apply_patch(start, patch).read("calc.py"))
        except Unavailable:
            outcomes.add(None)
    assert outcomes == {None, FIXED.encode()}


@pytest.mark.slow
@pytest.mark.docker
def test_a_signal_ends_the_command_though_the_engine_hangs(model, fix, monkeypatch):
    model.say(TEST, FIX, FIX)
    with engine_over_tcp() as engine, monkeypatch.context() as fault:
        fault.setenv("DOCKER_HOST", engine.url)
        before_reply(model, 2, lambda: (engine.flowing.clear(), process.terminate()))
        process = fix(run=start_process)
        ran = finish(process)
        engine.flowing.set()
    assert (ran.code, "Traceback" in ran.err, "without waiting" in ran.err) == (130, False, True), ran.err
    assert fixgate("resume", "t", "--json")["status"] == "awaiting_approval"


def test_each_failure_of_the_model_stops_with_its_own_advice(model, fix, monkeypatch):
    monkeypatch.setenv("FIXGATE_MODEL_SECONDS", "1")
    failures = {
        "check the key": [(401, {})],
        "add credit": [(402, {})],
        "quota": [(429, {})] * 3,
        "answered 503": [(503, {})] * 3,
        "no usable reply": [(200, {"choices": []})],
        "provider failed": [completion(finish="error")],
        "3 empty replies": [completion(content="", finish="stop")] * 3,
    }
    for number, (said, replies) in enumerate(failures.items()):
        model.say(*replies)
        ran = fixgate("resume", "t", "--json") if number else fix("--sandbox", "local")
        assert (ran.code, said in ran["message"]) == (3, True), ran.out
    with monkeypatch.context() as silent:
        silent.setattr(model, "reply_to", lambda _: time.sleep(30))
        ran = fixgate("resume", "t", "--json")
    assert "gave no answer" in ran["message"]
    monkeypatch.delenv("FIXGATE_MODEL_SECONDS")
    assert_stopped_then_resumes(ran, lambda: model.say(FIX))


def test_a_reply_that_trickles_for_ever_meets_the_time_limit(model, fix, monkeypatch):
    def trickle(request, _):
        request.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 99999\r\n\r\n")
        while True:
            time.sleep(0.1)
            request.wfile.write(b"\n")

    with type("Slow", (Loopback,), {"respond": staticmethod(trickle)})() as slow, monkeypatch.context() as fault:
        fault.setenv("OPENAI_BASE_URL", slow.origin)
        fault.setenv("FIXGATE_MODEL_SECONDS", "1")
        ran = fix("--sandbox", "local")
    assert "gave no answer" in ran["message"]
    assert_stopped_then_resumes(ran, lambda: model.say(FIX))
