import shutil
import tempfile
from pathlib import Path

import httpx
import pytest

from evals.servers import serving
from support.environment import NOWHERE, developers_settings
from support.projects import FIX, replay, repository

TOKEN = "token-for-the-tests"


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Starting one takes seconds, so the tests of one worker share it."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "roots").mkdir()
    env = dict.fromkeys(developers_settings(), "") | NOWHERE | {"OPENAI_BASE_URL": NOWHERE["OPENAI_API_BASE"]}
    env |= {
        "FIXGATE_HOME": str(folder / "home"),
        "FIXGATE_ALLOWED_ROOTS": str(folder / "roots"),
        "FIXGATE_API_TOKEN": TOKEN,
    }
    with serving(folder, env) as server:
        yield server, folder


@pytest.fixture
def server(shared_server, home, monkeypatch):
    server, folder = shared_server
    monkeypatch.setenv("FIXGATE_HOME", str(folder / "home"))
    monkeypatch.setenv("FIXGATE_API_TOKEN", TOKEN)
    return server


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, headers=server.headers, timeout=300) as client:
        yield client


@pytest.fixture
def root(shared_server):
    return Path(tempfile.mkdtemp(dir=shared_server[1] / "roots"))


@pytest.fixture
def job(root):
    """The graph's input for a small project, with the given turns of the model."""
    project = repository(root / "project")
    return lambda *turns: {"repo": str(project), "replay": replay(root, *turns or [FIX])}


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)
