"""Each thread's editing sandbox, kept between turns. It is only a cache: any process can build it from the state."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fixgate.core.errors import SandboxLost
from fixgate.core.task import Task
from fixgate.sandbox.bench import Bench, Site
from fixgate.sandbox.slots import when_full
from fixgate.store.home import Home
from fixgate.verify.suite import site_for
from fixgate.workspace.tree import Workspace

IDLE_SECONDS = 300


@dataclass
class Benches:
    """One sandbox, started when it is first asked for, and again if it is lost."""

    site: Callable[[], Site]
    bench: Bench | None = None

    def open(self, workspace: Workspace) -> Bench:
        if self.bench is not None:
            with suppress(SandboxLost):
                self.bench.look()
                self.bench.hold(workspace)
                return self.bench
            self.close()
        self.bench = self.site().open(workspace)
        return self.bench

    def close(self) -> None:
        if self.bench is not None:
            self.bench.sandbox.close()
        self.bench = None


@dataclass(frozen=True)
class _Kept:
    bench: Bench
    task: str
    timer: threading.Timer


_kept: dict[tuple[str, str], _Kept] = {}


@contextmanager
def lease(home: Home, thread: str, task: Task) -> Iterator[Callable[[Workspace], Bench]]:
    """Yields the way to a sandbox that holds a workspace."""
    benches = Benches(lambda: site_for(home, task), _take(home, thread, task.hash))
    try:
        yield benches.open
    except BaseException:
        benches.close()
        raise
    if benches.bench is not None:
        release(home, thread)
        # A run that a server abandons between two nodes must not keep its container.
        timer = threading.Timer(IDLE_SECONDS, release, (home, thread))
        timer.daemon = True
        _kept[home.installation, thread] = _Kept(benches.bench, task.hash, timer)
        timer.start()


def release(home: Home, thread: str) -> None:
    _take(home, thread, None)


def _give_up_one() -> None:
    for key in list(_kept)[:1]:
        if kept := _kept.pop(key, None):
            kept.timer.cancel()
            kept.bench.sandbox.close()


when_full.append(_give_up_one)


def _take(home: Home, thread: str, task: str | None) -> Bench | None:
    if (kept := _kept.pop((home.installation, thread), None)) is None:
        return None
    kept.timer.cancel()
    if kept.task == task:
        return kept.bench
    kept.bench.sandbox.close()
    return None
