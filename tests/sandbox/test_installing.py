"""What an install step reaches, and what it shows."""

import hashlib
import os
import secrets
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fixgate.core.activity import listening
from fixgate.core.errors import InstallFailed
from fixgate.core.project_plan import InstallStep, Recipe
from fixgate.core.settings import Settings
from fixgate.core.task import Limits
from fixgate.sandbox.access import IndexAccess
from fixgate.sandbox.docker import DockerBackend
from fixgate.sandbox.progress import Progress
from fixgate.store.home import Home
from fixgate.workspace.baseline import FILE, File
from support.projects import workspace
from support.running import builder

IMAGE = os.environ.get("FIXGATE_BASE_IMAGE") or "python:3.12-slim"
PACKAGE = secrets.token_bytes(3 * 2**20)
FETCH = """
import concurrent.futures, hashlib, sys, urllib.request
def fetch(url):
    try:
        return hashlib.md5(urllib.request.urlopen(url, timeout=30).read()).hexdigest()
    except OSError:
        return "unreachable"
print(*concurrent.futures.ThreadPoolExecutor(8).map(fetch, sys.argv[1:]))
"""


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(PACKAGE)

    def log_message(self, *_):
        pass


@pytest.fixture
def ports():
    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as index, ThreadingHTTPServer(("127.0.0.1", 0), Index) as other:
        for server in (index, other):
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield index.server_port, other.server_port
        index.shutdown()
        other.shutdown()


def install(home, *scripts):
    steps = [InstallStep(title="Installing", script=f": {secrets.token_hex()}\n{script}") for script in scripts]
    recipe = Recipe(base_image=IMAGE, index="pip", steps=steps, files={"fetch.py": FETCH})
    return builder(home, DockerBackend(home)).ensure(recipe, workspace(home, {"a": ""}))


@pytest.mark.docker
@pytest.mark.long
@pytest.mark.parametrize("shared", [False, True])
def test_an_index_on_the_hosts_loopback_is_reached_while_installing_only(home, ports, monkeypatch, shared):
    index, other = (f"http://localhost:{port}/" for port in ports)
    monkeypatch.setenv("PIP_INDEX_URL", index)
    fetch = f'python3 "$FIXGATE_SCRATCH/fetch.py" {other} {" ".join([index] * 4)} >>"$FIXGATE_DEPS/fetched"'
    backend, digest = DockerBackend(home), hashlib.md5(PACKAGE).hexdigest()
    # Like a bridge, another container's network has a loopback of its own, and this engine may have no bridge.
    with closing(backend.start(IMAGE, Limits())) as apart:
        network = "host" if shared else f"container:{apart.container_id}"
        image = install(Home(Settings(build_network=network)), fetch, fetch)
    with closing(backend.start(image, Limits())) as sandbox:
        fetched = sandbox.run(["cat", "/opt/fixgate/fetched"], 60).output.split()
        assert fetched == [digest if shared else "unreachable", *[digest] * 4] * 2
        assert sandbox.run(["python3", "-c", FETCH, index], 60).output.split() == ["unreachable"]


@pytest.mark.docker
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('python3 -c \'open("/dev/full", "wb", 0).write(b"x")\'', "Installing failed: the disk is full"),
        ("pg_config", r'pg_config is missing; add `system_packages = \["libpq-dev"\]`'),
        ("echo ERROR: ResolutionImpossible; false", "versions that conflict"),
        ("false", r"^Installing failed; fix what the installer reports\.$"),
    ],
)
def test_a_failed_step_names_its_cause(home, script, cause):
    with pytest.raises(InstallFailed, match=cause):
        install(home, script)


@pytest.mark.fast
def test_only_the_loopback_addresses_of_the_users_settings_are_forwarded():
    env = {
        "PIP_EXTRA_INDEX_URL": "https://me:pw@localhost/a http://127.0.0.2:81 http://localhost.test http://127.0.0.1.test",
        "GOPROXY": "http://[::1]:3000,direct",
        "https_proxy": "127.0.0.1:3128",
        "NO_PROXY": "localhost:99",
    }
    access = IndexAccess(env, [File("home/.npmrc", FILE, b"registry=http://localhost:4873/\n")])
    expected = [("127.0.0.1", 3128), ("127.0.0.2", 81), ("::1", 3000), ("localhost", 443), ("localhost", 4873)]
    assert access.loopback_endpoints() == expected


def shown(seconds, output):
    now, events = [0.0], []
    progress = Progress(lambda text: text.replace("hunter2", "****"), lambda: now[0])
    with listening(events.append):
        while now[0] < seconds:
            progress.watch(output(now[0]))
            now[0] += 0.5
            progress.tick()
    return [event["text"] for event in events]


@pytest.mark.fast
def test_a_talkative_step_shows_its_latest_line_ever_less_often():
    lines = shown(600, lambda now: b"hunter2 at %d\r" % now * 20)
    assert (lines[0], len(lines) < 50) == ("[0:00] **** at 0", True)
    assert lines[-1].startswith("[9:")


@pytest.mark.fast
def test_a_silent_step_shows_that_time_passes():
    assert shown(25, lambda _: b"") == ["[0:10] Still running", "[0:20] Still running"]
