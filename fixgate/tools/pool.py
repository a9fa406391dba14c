"""Each thread's editing sandbox, kept between turns. It is only a cache: any process can build it from the state."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fixgate.core.errors import SandboxLost
from fixgate.core.task import Task
from fixgate.sandbox.bench import Bench
from fixgate.store.home import Home
from fixgate.verify.suite import site_for
from fixgate.workspace.tree import Workspace

IDLE_SECONDS = 300


@dataclass(frozen=True)
class _Kept:
    bench: Bench
    task: str
    timer: threading.Timer


_kept: dict[tuple[str, str], _Kept] = {}


@contextmanager
def lease(home: Home, thread: str, task: Task) -> Iterator[Callable[[Workspace], Bench]]:
    """Yields the way to a sandbox that holds a workspace. None is started unless it is asked for."""
    bench = _take(home, thread, task.hash)

    def open_bench(workspace: Workspace) -> Bench:
        nonlocal bench
        if bench is not None:
            with suppress(SandboxLost):
                bench.look()
                bench.hold(workspace)
                return bench
            bench.sandbox.close()
        bench = site_for(home, task).open(workspace)
        return bench

    try:
        yield open_bench
    except BaseException:
        if bench is not None:
            bench.sandbox.close()
        raise
    if bench is not None:
        release(home, thread)
        # A run that a server abandons between two nodes must not keep its container.
        timer = threading.Timer(IDLE_SECONDS, release, (home, thread))
        timer.daemon = True
        _kept[home.installation, thread] = _Kept(bench, task.hash, timer)
        timer.start()


def release(home: Home, thread: str) -> None:
    _take(home, thread, None)


def _take(home: Home, thread: str, task: str | None) -> Bench | None:
    if (kept := _kept.pop((home.installation, thread), None)) is None:
        return None
    kept.timer.cancel()
    if kept.task == task:
        return kept.bench
    kept.bench.sandbox.close()
    return None
