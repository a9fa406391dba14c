"""The local backend. It is not a sandbox: the project's code runs as the user, in a temporary folder."""

import os
import secrets
import selectors
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from fixgate.core.activity import check_cancelled
from fixgate.core.errors import UsageError
from fixgate.core.project_plan import PlannedService
from fixgate.core.task import Limits
from fixgate.sandbox.access import HostSettings
from fixgate.sandbox.output import Output
from fixgate.sandbox.protocol import SIGNALLED, Capacity, ExecResult, Sandbox, Stat, Watcher, base_env
from fixgate.sandbox.services.rules import Services
from fixgate.store.home import Home
from fixgate.workspace.baseline import EXECUTABLE, LINK, File

WARNING = "The local backend is not a sandbox: the project's code and the model's commands run as you, on this machine."

# The helper ends the command's process group when the pipe from its owner closes, even after `kill -9`.
_LAUNCH = 'exec 3<&0 </dev/null; ( { read -r _; kill -9 0; } <&3 >/dev/null 2>&1 & ); exec "$@" 3<&-'


def _search_path(host: HostSettings) -> str:
    python = Path(os.path.realpath(sys.executable)).parent
    tools = [os.path.dirname(found) for tool in host.programs if (found := shutil.which(tool))]
    return os.pathsep.join(dict.fromkeys([str(python), *tools, "/usr/local/bin", *os.defpath.split(os.pathsep)]))


class LocalBackend:
    isolated = False

    def __init__(self, home: Home, host: HostSettings) -> None:
        self._folder, self._host = home.path / "environments", host
        self._env = {"PATH": _search_path(host), **host.own_env}

    def base(self, image: str) -> str:
        return f"local {sys.version} {self._env['PATH']}"

    def base_from(self, dockerfile: str, context: Iterable[File], key: str) -> str:
        raise UsageError("A Dockerfile needs the Docker backend; leave out `--sandbox local`.")

    def find(self, key: str) -> str | None:
        return f"local:{key}" if (self._folder / key / ".complete").exists() else None

    @contextmanager
    def build(self, base: str, key: str) -> Iterator[Sandbox]:
        deps = self._folder / key
        shutil.rmtree(deps, ignore_errors=True)
        deps.mkdir(parents=True)
        with closing(LocalSandbox(deps, self._env)) as sandbox:
            yield sandbox

    def connected(self, environment: str) -> closing[Sandbox]:
        return closing(LocalSandbox(self._folder / environment.removeprefix("local:"), self._env))

    def keep(self, sandbox: Sandbox, key: str) -> str:
        (self._folder / key / ".complete").touch()
        return f"local:{key}"

    def prepare_services(self, services: Services, limits: Limits) -> dict[str, PlannedService]:
        if services:
            raise UsageError(f"The service {min(services)} needs the Docker backend; leave out `--sandbox local`.")
        return {}

    def capacity(self) -> Capacity:
        return Capacity(os.cpu_count() or 1, 0)

    def unenforced(self, limits: Limits) -> list[str]:
        return []  # The review says that this backend is no sandbox at all.

    def start(self, environment: str, limits: Limits, services: Services | None = None) -> Sandbox:
        return LocalSandbox(self._folder / environment.removeprefix("local:"), {**self._env, **self._host.offline_env})


class LocalSandbox:
    lost = False

    def __init__(self, deps: Path, env: Mapping[str, str]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="fixgate-", ignore_cleanup_errors=True)
        root = os.path.realpath(self._folder.name)
        self.work, self.scratch, temporary = (f"{root}/{name}" for name in ("work", "scratch", "tmp"))
        self._env = base_env(self.work, self.scratch, str(deps.resolve()), temporary) | dict(env)
        self._mtime = 0
        for folder in (self.work, self._env["HOME"], temporary):
            os.makedirs(folder)

    def run(
        self,
        argv: Sequence[str],
        seconds: float,
        env: Mapping[str, str] | None = None,
        silent_seconds: float | None = None,
        watcher: Watcher | None = None,
    ) -> ExecResult:
        output, mark = Output(seconds, silent_seconds, watcher), secrets.token_hex(16)
        with subprocess.Popen(
            ["/bin/sh", "-c", _LAUNCH, "sh", *argv],
            cwd=self.work,
            env={**self._env, **(env or {}), "FIXGATE_COMMAND": mark},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            assert process.stdout is not None
            pipe = process.stdout.fileno()
            os.set_blocking(pipe, False)
            try:
                stopped = _follow(process, pipe, output)
            finally:
                _kill_tree(process.pid, mark)
            with suppress(BlockingIOError):
                output.add(os.read(pipe, 2**20))
        return output.result(process.returncode if process.returncode >= 0 else SIGNALLED - process.returncode, stopped)

    def write(self, folder: str, files: Iterable[File]) -> None:
        if folder == self.work:
            self._mtime = max(self._mtime + 1, int(time.time()))
        for file in files:
            path = _make_room(Path(folder), file.path)
            if file.mode == LINK:
                path.symlink_to(os.fsdecode(file.data))
            else:
                path.write_bytes(file.data)
                path.chmod(0o755 if file.mode == EXECUTABLE else 0o644)
                os.utime(path, (self._mtime or time.time(),) * 2)

    def remove(self, paths: Sequence[str]) -> None:
        for path in filter(None, map(self._own, paths)):
            _delete(path)

    def read(self, path: str, limit: int) -> bytes | None:
        own = self._own(path)
        with suppress(OSError):
            if own and stat.S_ISREG(own.lstat().st_mode):
                with own.open("rb") as file:
                    return file.read(limit)
        return None

    def listing(self) -> dict[str, Stat]:
        found = {}
        for folder, folders, names in os.walk(self.work):
            for path in (f"{folder}/{name}" for name in folders + names):
                with suppress(OSError):
                    if not stat.S_ISDIR((facts := os.lstat(path)).st_mode):
                        stamp = f"{facts.st_ino} {facts.st_ctime_ns} {facts.st_mtime_ns}"
                        found[path[len(self.work) + 1 :]] = Stat(facts.st_mode, facts.st_size, stamp)
        return found

    def ran_out_of_memory(self) -> bool:
        return False

    def restart_services(self) -> None:
        """It has none."""

    def close(self) -> None:
        self._folder.cleanup()

    def _own(self, path: str) -> Path | None:
        """None where a link leads the path out of the temporary folder."""
        full = Path(self.work, path)
        return full if full.parent.resolve().is_relative_to(Path(self.work).parent) else None


def _follow(process: subprocess.Popen[bytes], pipe: int, output: Output) -> bool:
    """Read until the command ends. True if it has to be stopped."""
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while process.poll() is None:
            check_cancelled()
            if output.overdue:
                return True
            if selector.select(0.05):
                output.add(data := os.read(pipe, 2**18))
                if not data:
                    time.sleep(0.001)
    return False


def _kill_tree(group: int, mark: str) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    # A process that left the group still carries the command's mark. Only Linux lets us look.
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # Any of them may end at any moment.
            if f"FIXGATE_COMMAND={mark}".encode() in (process / "environ").read_bytes():
                os.kill(int(process.name), signal.SIGKILL)


def _make_room(folder: Path, name: str) -> Path:
    """Clear the way, so that a link which the project's code left cannot lead a write elsewhere."""
    *above, last = name.split("/")
    folder.mkdir(parents=True, exist_ok=True)
    for part in above:
        folder /= part
        if folder.is_symlink() or not folder.is_dir():
            _delete(folder)
            folder.mkdir()
    _delete(folder / last)
    return folder / last


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
