"""An empty container, started while the model works. Nothing has run in it, so it is as fresh as one started later."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fixgate.core.errors import FixgateError, SandboxLost
from fixgate.sandbox.protocol import Sandbox
from fixgate.sandbox.slots import NoSlot, may_wait

if TYPE_CHECKING:
    from fixgate.sandbox.bench import Site

IDLE_SECONDS = 300


@dataclass(frozen=True)
class _Started:
    site: "Site"
    sandbox: Sandbox


class Spare:
    def __init__(self) -> None:
        self._slot: list[tuple[Future[_Started | None], threading.Timer]] = []

    def __bool__(self) -> bool:
        return bool(self._slot)

    def start(self, find_site: Callable[[], "Site"]) -> None:
        if not self._slot:
            future, timer = Future[_Started | None](), threading.Timer(IDLE_SECONDS, self.close)
            self._slot.append((future, timer))
            for thread in (timer, threading.Thread(target=_start, args=(find_site, future))):
                thread.daemon = True
                thread.start()

    def take(self, site: "Site") -> Sandbox | None:
        if (started := self._pop()) is None:
            return None
        with suppress(SandboxLost):
            if (started.site.environment, started.site.limits) == (site.environment, site.limits):
                started.sandbox.run(["true"], 30)
                return started.sandbox
        started.sandbox.close()
        return None

    def close(self) -> None:
        if started := self._pop():
            started.sandbox.close()

    def _pop(self) -> _Started | None:
        try:
            future, timer = self._slot.pop()
        except IndexError:
            return None
        timer.cancel()
        return future.result()


current: ContextVar[Spare | None] = ContextVar("spare", default=None)


def warm(find_site: Callable[[], "Site"]) -> None:
    if (spare := current.get()) is not None:
        spare.start(find_site)


def _start(find_site: Callable[[], "Site"], future: Future[_Started | None]) -> None:
    """Whatever fails here fails again, and is reported, when a sandbox is really needed."""
    started = None
    may_wait.set(False)
    try:
        with suppress(FixgateError, NoSlot):
            if (site := find_site()).backend.isolated:
                started = _Started(site, site.backend.start(site.environment, site.limits))
    finally:
        future.set_result(started)
