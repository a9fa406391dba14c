"""A server in a process of its own, for benchmarks and tests."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from langgraph_sdk import get_sync_client
from langgraph_sdk.client import SyncLangGraphClient

from fixgate.server.serve import QUIET

SERVE = (sys.executable, "-m", "fixgate", "serve")


@dataclass(frozen=True)
class Server:
    url: str
    process: "subprocess.Popen[bytes]"
    log: Path
    token: str | None

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    @property
    def client(self) -> SyncLangGraphClient:
        return get_sync_client(url=self.url, api_key=None, headers=self.headers)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def free_port() -> int:
    """Below those that the system hands out, or another socket could be given it while the server starts."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := 10_000 + secrets.randbelow(22_000))):
            return port


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(folder: Path, env: Mapping[str, str], command: Sequence[str] = SERVE, port: int = 0) -> Iterator[Server]:
    port, whole = port or free_port(), {**os.environ, **QUIET, **env}
    folder.mkdir(parents=True, exist_ok=True)
    with (log := folder / f"server-{port}.log").open("w") as output:
        process = subprocess.Popen(
            [*command, "--port", str(port)], cwd=folder, env=whole, stdout=output, stderr=output, start_new_session=True
        )
    server = Server(f"http://127.0.0.1:{port}", process, log, whole.get("FIXGATE_API_TOKEN"))
    try:
        deadline = time.monotonic() + 180
        while not listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.1)
        yield server
    finally:
        server.kill()
