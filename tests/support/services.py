"""A private PostgreSQL, and the test's own engine behind a TCP port."""

import os
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from evals.servers import free_port


@contextmanager
def postgres():
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if not found:
        pytest.skip("needs PostgreSQL")
    user, port = "nobody" if os.getuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*args):
            subprocess.run([found, "-s", "-D", f"{folder}/data", *args], user=user, cwd=folder, check=True)

        control("init", "-o", "--auth=trust --username=postgres --no-sync --encoding=UTF8")
        control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "-m", "immediate")


@contextmanager
def engine_over_tcp():
    path = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                flowing.wait()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    connections, flowing = [], threading.Event()
    flowing.set()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.socket(socket.AF_UNIX) as engine:
                engine.connect(path)
                connections.extend([engine, self.request])
                threading.Thread(target=pump, args=(self.request, engine), daemon=True).start()
                pump(engine, self.request)

    def cut():
        """To its clients, this is an engine that has stopped."""
        server.shutdown()
        server.socket.close()
        for connection in connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"tcp://127.0.0.1:{server.server_address[1]}", cut=cut, flowing=flowing)
        server.shutdown()
