"""`langgraph dev`, loading the graph from langgraph.json."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from langgraph_sdk import get_sync_client

from support.projects import FIX, repository
from support.running import eventually, fixgate

QUIET = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "OTEL_ENABLED": "false"}


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def client(tmp_path, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shutil.copy(Path(__file__).parents[2] / "langgraph.json", tmp_path)
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload", "--host", "127.0.0.1"]
    with (tmp_path / "server.log").open("w") as log:
        options = {"cwd": tmp_path, "env": os.environ | QUIET, "stdout": log, "stderr": log, "start_new_session": True}
        server = subprocess.Popen([*command, "--port", str(port)], **options)
    try:
        eventually(lambda: listens(port) or server.poll() is not None, 120)
        yield get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None)
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.mark.docker
def test_the_server_pauses_at_the_gate_and_takes_an_answer_from_the_terminal(client, model, tmp_path):
    model.say(FIX)
    thread = client.threads.create()["thread_id"]
    paused = client.runs.wait(thread, "fix", input={"repo": str(repository(tmp_path / "project"))})
    digest = paused["__interrupt__"][0]["value"]["digest"]
    assert fixgate("show", thread, "--json")["digest"] == digest
    approved = fixgate("approve", thread, "--digest", digest, "--json")
    assert (approved.code, approved["status"]) == (0, "exported")
    assert client.threads.get_state(thread)["values"]["exports"] == approved["exports"]
