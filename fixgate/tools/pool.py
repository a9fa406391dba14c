"""Each thread's editing sandbox, kept between turns. It is only a cache: any process can build it from the state."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fixgate.core.errors import SandboxLost
from fixgate.core.task import Task
from fixgate.sandbox.bench import Bench, Site
from fixgate.sandbox.slots import when_full
from fixgate.sandbox.spare import IDLE_SECONDS, Spare, current
from fixgate.store.home import Home
from fixgate.verify.suite import site_for
from fixgate.workspace.tree import Workspace


@dataclass
class Benches:
    """One sandbox, started when it is first asked for, and again if it is lost."""

    site: Callable[[], Site]
    bench: Bench | None = None

    def open(self, workspace: Workspace) -> Bench:
        if self.bench is not None and not self.bench.sandbox.lost:
            with suppress(SandboxLost):
                if self.bench.unseen:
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
_spares: dict[tuple[str, str], Spare] = {}


@contextmanager
def with_spare(home: Home, thread: str) -> Iterator[None]:
    """Work in this block may start the thread's spare container, and take it."""
    token = current.set(_spares.setdefault((home.installation, thread), Spare()))
    try:
        yield
    finally:
        current.reset(token)


@contextmanager
def lease(home: Home, thread: str, task: Task) -> Iterator[Callable[[Workspace], Bench]]:
    """Yields the way to a sandbox that holds a workspace."""
    benches = Benches(lambda: site_for(home, task), _take((home.installation, thread), task.hash))
    try:
        yield benches.open
    except BaseException:
        benches.close()
        raise
    if benches.bench is not None:
        release_editor(home, thread)
        # A run that a server abandons between two nodes must not keep its container.
        timer = threading.Timer(IDLE_SECONDS, release, (home, thread))
        timer.daemon = True
        _kept[home.installation, thread] = _Kept(benches.bench, task.hash, timer)
        timer.start()


def release_editor(home: Home, thread: str) -> None:
    _take((home.installation, thread), None)


def release(home: Home, thread: str) -> None:
    release_editor(home, thread)
    if spare := _spares.pop((home.installation, thread), None):
        spare.close()


def _give_up_one() -> None:
    for spare in [spare for spare in list(_spares.values()) if spare][:1]:
        spare.close()
    for key in list(_kept)[:1]:
        _take(key, None)


when_full.append(_give_up_one)


def _take(key: tuple[str, str], task: str | None) -> Bench | None:
    if (kept := _kept.pop(key, None)) is None:
        return None
    kept.timer.cancel()
    if kept.task == task:
        return kept.bench
    kept.bench.sandbox.close()
    return None
