"""What every backend offers. A command that fails is a result; a sandbox that is lost is an exception."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from fixgate.core.project_plan import PlannedService
from fixgate.core.task import Limits
from fixgate.sandbox.services.rules import Services
from fixgate.workspace.baseline import File

Watcher = Callable[[bytes], None]
# Exit codes, as a shell gives them.
NOT_EXECUTABLE, NOT_FOUND, SIGNALLED, KILLED = 126, 127, 128, 137


@dataclass(frozen=True)
class ExecResult:
    exit_code: int
    output: str
    """Standard output and error together: the head, the tail, and how much was dropped between them."""
    seconds: float
    timed_out: bool = False
    dropped: int = 0


class Stat(NamedTuple):
    mode: int
    size: int
    stamp: str
    """Holds the change time, which a process without privileges cannot set back."""


class Capacity(NamedTuple):
    cores: int
    memory_mb: int
    """0 if it is not known."""


class Sandbox(Protocol):
    """Commands start in `work`, and find the three folders as FIXGATE_WORK, FIXGATE_SCRATCH and FIXGATE_DEPS."""

    work: str
    scratch: str
    lost: bool
    """It is closed or has raised SandboxLost, and is of no further use."""

    def run(
        self,
        argv: Sequence[str],
        seconds: float,
        env: Mapping[str, str] | None = None,
        silent_seconds: float | None = None,
        watcher: Watcher | None = None,
    ) -> ExecResult:
        """Run until the deadline, or until nothing was printed for `silent_seconds`. No process is left behind."""

    def write(self, folder: str, files: Iterable[File]) -> None: ...

    def remove(self, paths: Sequence[str]) -> None: ...

    def read(self, path: str, limit: int) -> bytes | None:
        """At most `limit` bytes of a regular file. None for a link, a pipe or anything else."""

    def listing(self) -> dict[str, Stat]:
        """Everything under `work` but folders, by relative path."""

    def ran_out_of_memory(self) -> bool:
        """Whether a process has been killed for that since it was last asked, as far as the backend can tell."""

    def restart_services(self) -> None:
        """Returns when its services are fresh, empty and ready."""

    def close(self) -> None: ...


class Backend(Protocol):
    isolated: bool

    def base(self, image: str) -> str:
        """What environments are built on, named exactly enough to be part of a cache key."""

    def base_from(self, dockerfile: str, context: Iterable[File], key: str) -> str:
        """The same, for a project's own Dockerfile. It is built once for each key."""

    def find(self, key: str) -> str | None: ...

    def build(self, base: str, key: str) -> AbstractContextManager[Sandbox]:
        """A sandbox with a network, in which dependencies are installed."""

    def connected(self, environment: str) -> AbstractContextManager[Sandbox]:
        """A sandbox with a network in a finished environment, for running its package manager. Nothing is kept."""

    def keep(self, sandbox: Sandbox, key: str) -> str:
        """Record what was installed in a sandbox from `build`, and name the environment."""

    def prepare_services(self, services: Services, limits: Limits) -> dict[str, PlannedService]:
        """With their images pulled and pinned. Raises ServiceFailed for one that cannot run."""

    def capacity(self) -> Capacity: ...

    def unenforced(self, limits: Limits) -> list[str]:
        """A sentence for each limit that this engine cannot enforce."""

    def start(self, environment: str, limits: Limits, services: Services | None = None) -> Sandbox: ...


def base_env(work: str, scratch: str, deps: str, temporary: str) -> dict[str, str]:
    """The whole environment of a command, but for PATH. Nothing comes from the host's."""
    return {
        "FIXGATE_WORK": work,
        "FIXGATE_SCRATCH": scratch,
        "FIXGATE_DEPS": deps,
        "HOME": f"{scratch}/home",
        "TMPDIR": temporary,
        "USER": "fixgate",
        "LANG": "C.UTF-8",
    }
