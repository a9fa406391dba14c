"""Where sandboxes come from: it limits how many run, keeps a thread's between turns, and starts a spare in advance."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, Protocol, TypeVar

from fixgate.core.activity import check_cancelled, emit
from fixgate.core.background import Background
from fixgate.core.errors import FixgateError, NeedsHuman, SandboxLost, Unavailable
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.request import Backend as BackendName
from fixgate.core.review import Verdict
from fixgate.core.task import Limits, Task
from fixgate.sandbox.access import HostSettings
from fixgate.sandbox.environment import EnvironmentBuilder, WouldWait, open_backend
from fixgate.sandbox.project import EditingSandbox, ProjectSandbox, SandboxSpec, Started
from fixgate.sandbox.protocol import Backend
from fixgate.sandbox.services.rules import check_cap, containers_needed
from fixgate.store.database import Release
from fixgate.store.home import POLL_SECONDS, Home
from fixgate.workspace.tree import Workspace

IDLE_SECONDS = 300
T = TypeVar("T")


class Idle(Generic[T]):
    """Sandboxes that are kept in case their thread needs one again. Any of them can be closed at any time."""

    def __init__(self, close: Callable[[T], None]) -> None:
        self._close = close
        self._kept: dict[str, tuple[T, threading.Timer]] = {}

    def __contains__(self, thread: str) -> bool:
        return thread in self._kept

    def put(self, thread: str, item: T) -> None:
        self.close(thread)
        # A run that a server abandons between two nodes must not keep its container.
        timer = threading.Timer(IDLE_SECONDS, self.close, [thread])
        timer.daemon = True
        self._kept[thread] = item, timer
        timer.start()

    def take(self, thread: str) -> T | None:
        if (kept := self._kept.pop(thread, None)) is None:
            return None
        kept[1].cancel()
        return kept[0]

    def close(self, thread: str) -> None:
        if (item := self.take(thread)) is not None:
            self._close(item)

    def close_oldest(self) -> None:
        for thread in list(self._kept)[:1]:
            self.close(thread)


class Dependencies(Protocol):
    """For a task with `--update-dependencies`. Both raise Refused for a change that cannot be installed."""

    def lock(self, sandboxes: "Sandboxes", task: Task, workspace: Workspace) -> Workspace: ...

    def environment(self, sandboxes: "Sandboxes", task: Task, baseline: SandboxSpec, workspace: Workspace) -> str: ...


class SandboxPool:
    def __init__(self, host: HostSettings, dependencies: Dependencies | None = None) -> None:
        self.host, self.dependencies = host, dependencies
        self.spares: Idle[Future[Started | None]] = Idle(_close_spare)
        """Empty containers. Nothing has run in one, so it is as fresh as one started later."""
        self.editors: Idle[tuple[str, ProjectSandbox]] = Idle(lambda kept: kept[1].close())
        """With the hash of their task. Only a cache: any process can build one from the thread's state."""
        self.verifications: dict[str, Background[Verdict]] = {}
        """Those that go on while the prober works."""

    def take_slot(self, home: Home, second: bool = False, wait: bool = True, count: int = 1) -> Release:
        """Work that holds a sandbox may need a second, and never a third.

        If both came from one set of slots, every holder could be left waiting for its second. So each kind has half.
        For the same reason a sandbox and its services get all their slots at once, or none.
        """
        most, rounds = home.settings.max_sandboxes, 0
        slots = range(most - most // 2, most) if second else range(most - most // 2)
        while True:
            if release := _try_slots(home, slots, count):
                return release
            if not wait:
                raise WouldWait
            if not second:
                self.spares.close_oldest()
                self.editors.close_oldest()
            if (rounds := rounds + 1) == 5:
                emit("step", "Waiting for a free sandbox")
            # Two that each took a part, and gave it back, must not meet again.
            time.sleep(random.uniform(2, 6) * POLL_SECONDS)
            check_cancelled()

    def start(self, home: Home, spec: SandboxSpec, second: bool = False, wait: bool = True) -> Started:
        services = spec.plan.services
        with ExitStack() as undo:
            if spec.backend.isolated:
                check_cap(services, home.settings.max_sandboxes)
                undo.callback(self.take_slot(home, second, wait, containers_needed(services)))
            sandbox = spec.backend.start(spec.environment, spec.limits, services)
            undo.callback(sandbox.close)
            return Started(spec, sandbox, undo.pop_all().close, sandbox.restart_services)


@dataclass(frozen=True)
class Sandboxes:
    """The pool, as one thread uses it. For work outside any thread nothing is kept or started in advance."""

    pool: SandboxPool
    home: Home
    thread: str = ""

    def prepare(
        self, name: BackendName, plan: ProjectPlan, limits: Limits, source: Workspace, wait: bool = True
    ) -> SandboxSpec:
        """Installs the project's dependencies and pulls its services' images, unless that was done before."""
        backend = open_backend(self.home, name, self.pool.host)
        if plan.services:
            plan = plan.model_copy(update={"services": backend.prepare_services(plan.services, limits)})
        return SandboxSpec(backend, self.builder(backend, wait).ensure(plan.recipe, source), plan, limits)

    def builder(self, backend: Backend, wait: bool = True, second: bool = False) -> EnvironmentBuilder:
        take_slot = partial(self.pool.take_slot, self.home, second) if wait else None
        return EnvironmentBuilder(self.home, backend, self.pool.host, take_slot)

    def spec_for(self, task: Task, wait: bool = True) -> SandboxSpec:
        """The baseline's, which is built again if it was pruned while the thread waited.

        `open` gives a workspace with other dependencies its own environment.
        """
        try:
            source = Workspace.open(self.home.blobs, task.source.baseline)
            spec = self.prepare(task.backend, task.plan, task.limits, source, wait)
        except NeedsHuman as error:
            # It has been built once, so this is an outage and no reason to end the thread.
            raise Unavailable(f"The thread's image is gone, and cannot be built again: {error}", error.detail) from None
        if not (task.scope.manifests_open and self.pool.dependencies):
            return spec
        own = partial(self.pool.dependencies.environment, self, task, spec)
        return replace(spec, dependency_files=task.scope.open_dependency_files, environment_for=own)

    def open(self, spec: SandboxSpec, workspace: Workspace, second: bool = False) -> ProjectSandbox:
        spec = spec.suited_to(workspace)
        started = self._spare(spec) or self.pool.start(self.home, spec, second)
        try:
            return ProjectSandbox(started._replace(spec=spec), workspace)
        except BaseException:
            started.close()
            raise

    @contextmanager
    def editor(self, task: Task) -> Iterator[Callable[[Workspace], ProjectSandbox]]:
        """Yields the way to a sandbox that holds a workspace."""

        def start(workspace: Workspace) -> ProjectSandbox:
            had_spare = self.thread in self.pool.spares
            sandbox = self.open(self.spec_for(task), workspace)
            if had_spare:
                self.warm(task)  # The verifier may need one before the model is asked again.
            return sandbox

        editing = EditingSandbox(start)
        if kept := self.pool.editors.take(self.thread):
            editing.sandbox = kept[1]
            if kept[0] != task.hash:
                editing.close()

        def open_locked(workspace: Workspace) -> ProjectSandbox:
            dependencies = self.pool.dependencies
            return editing.open(dependencies.lock(self, task, workspace) if dependencies else workspace)

        try:
            yield open_locked
        except BaseException:
            editing.close()
            raise
        if editing.sandbox:
            self.pool.editors.put(self.thread, (task.hash, editing.sandbox))

    def warm(self, task: Task) -> None:
        if self.thread and task.backend == "docker" and self.thread not in self.pool.spares:
            self.pool.spares.put(self.thread, spare := Future[Started | None]())
            threading.Thread(target=self._start_spare, args=(task, spare), daemon=True).start()

    def release_editor(self) -> None:
        self.pool.editors.close(self.thread)

    def end_verification(self) -> None:
        if running := self.pool.verifications.pop(self.thread, None):
            running.cancel()

    def release(self) -> None:
        self.end_verification()
        self.release_editor()
        self.pool.spares.close(self.thread)

    def _start_spare(self, task: Task, spare: Future[Started | None]) -> None:
        """Whatever fails here fails again, and is reported, when a sandbox is really needed."""
        started = None
        try:
            with suppress(FixgateError, WouldWait):
                started = self.pool.start(self.home, self.spec_for(task, wait=False), wait=False)
        finally:
            spare.set_result(started)

    def _spare(self, spec: SandboxSpec) -> Started | None:
        spare = self.pool.spares.take(self.thread)
        if spare is None or (started := spare.result()) is None:
            return None
        with suppress(SandboxLost):
            if _made_from(started.spec) == _made_from(spec):
                started.sandbox.run(["true"], 30)
                return started
        started.close()
        return None


def _try_slots(home: Home, slots: range, count: int) -> Release | None:
    with ExitStack() as held:
        for slot in slots:
            if release := home.database.try_lock(f"sandbox {slot}"):
                held.callback(release)
                if not (count := count - 1):
                    return held.pop_all().close
    return None


def _made_from(spec: SandboxSpec) -> object:
    return spec.environment, spec.limits, spec.plan.services


def _close_spare(spare: Future[Started | None]) -> None:
    if started := spare.result():
        started.close()
