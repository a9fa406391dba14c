import os
import secrets
import subprocess
import sys
from contextlib import closing

import pytest

from fixgate.core.activity import listening
from fixgate.core.errors import NeedsHuman, SandboxLost
from fixgate.core.project_plan import InstallStep, Recipe
from fixgate.core.task import Limits
from fixgate.sandbox.docker import DockerBackend
from support.projects import changed, workspace
from support.running import builder, containers, eventually

pytestmark = pytest.mark.docker
IMAGE = os.environ.get("FIXGATE_BASE_IMAGE") or "python:3.12-slim"


@pytest.fixture
def backend(home):
    return DockerBackend(home)


def said(sandbox, script):
    return sandbox.run(["sh", "-c", script], 60).output.strip()


def test_the_walls_stand(home, backend, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-must-not-enter")
    with closing(backend.start(IMAGE, Limits())) as sandbox:
        assert said(sandbox, "ls /sys/class/net") == "lo"
        assert said(sandbox, "id -u") == "1000"
        assert said(sandbox, "grep -E 'CapBnd|NoNewPrivs' /proc/self/status").split()[1::2] == ["0" * 16, "1"]
        assert "Read-only file system" in said(sandbox, "touch /var/tmp/x")
        assert "sk-must-not-enter" not in said(sandbox, "cat /proc/*/environ")
        facts = backend.api.inspect_container(sandbox.container_id)
        host = facts["HostConfig"]
        assert (host["NanoCpus"], host["Memory"], host["PidsLimit"], facts["Mounts"]) == (10**9, 2**30, 512, [])
        assert [container["Id"] for container in containers(home)] == [sandbox.container_id]
    eventually(lambda: not containers(home))


def test_the_limits_are_settable_and_enforced(backend):
    with closing(backend.start(IMAGE, Limits(memory_mb=64, processes=32, disk_mb=1, user="1234"))) as sandbox:
        hog = sandbox.run(["python3", "-c", "b'x' * 2**28"], 60)
        assert (hog.exit_code, hog.timed_out) == (137, False)
        assert "fork" in said(sandbox, "for n in $(seq 60); do sleep 60 & done")
        assert "No space left" in said(sandbox, "head -c 2000000 /dev/zero >big")
        assert said(sandbox, "id -u") == "1234"


@pytest.mark.parametrize(
    "work", ["s.run(['sh', '-c', 'echo; sleep 600'], 600, watcher=ready)", "s.listing(); ready(); input()"]
)
def test_a_container_does_not_outlive_its_owner(home, work):
    script = f"""
from fixgate.core.task import Limits
from fixgate.sandbox.docker import DockerBackend
from fixgate.store.home import Home
ready = lambda *_: print(flush=True)
s = DockerBackend(Home()).start({IMAGE!r}, Limits())
{work}
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        assert len(containers(home)) == 1
        owner.kill()
    eventually(lambda: not containers(home))


def test_a_removed_container_is_an_exception_not_a_result(backend):
    with closing(backend.start(IMAGE, Limits())) as sandbox:
        backend.api.remove_container(sandbox.container_id, force=True)
        with pytest.raises(SandboxLost):
            sandbox.run(["true"], 60)


def test_an_image_is_built_again_only_when_a_declaring_file_changes(home, backend):
    recipe = Recipe(
        base_image=IMAGE, steps=[InstallStep(title="install", script=f": {secrets.token_hex()}")], inputs=["deps"]
    )
    base, events = workspace(home, {"deps": "1", "source": "1"}), []
    with listening(events.append):
        images = [
            builder(home, backend).ensure(recipe, changed(base, files))
            for files in ({}, {"source": "2"}, {"deps": "2"})
        ]
    assert images[0] == images[1] != images[2]
    assert [event["text"] for event in events if event["kind"] == "step"] == ["install", "install"]


def test_neither_credentials_nor_source_stay_in_the_image_or_the_log(home, backend, monkeypatch):
    password, source = secrets.token_hex(), secrets.token_hex()
    monkeypatch.setenv("PIP_INDEX_URL", f"http://user:{password}@127.0.0.1:9/simple")
    script = f'echo "$PIP_INDEX_URL"; test -s source; : {secrets.token_hex()}'
    files, events = workspace(home, {"source": source}), []
    with listening(events.append):
        image = builder(home, backend).ensure(
            Recipe(base_image=IMAGE, index="pip", steps=[InstallStep(title="t", script=script)]), files
        )
        with pytest.raises(NeedsHuman) as failure:
            builder(home, backend).ensure(
                Recipe(base_image=IMAGE, index="pip", steps=[InstallStep(title="t", script=script + "; false")]),
                files,
            )
    assert "user:****@" in failure.value.detail
    assert password not in str([events, backend.api.inspect_image(image), backend.api.history(image)])
    with closing(backend.start(image, Limits(user="0"))) as sandbox:
        assert (
            said(sandbox, f"env | grep -c {password}; grep -rlse {password} -e {source} /etc /root /opt/fixgate /home")
            == "0"
        )
