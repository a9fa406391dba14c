"""The Docker backend: containers, and their isolation."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeVar

from fixgate.core.project_plan import PlannedService
from fixgate.core.task import Limits
from fixgate.sandbox.channel import SHELL, Channel
from fixgate.sandbox.container import DEPS, SCRATCH, WORK, ContainerSandbox
from fixgate.sandbox.engine.connection import asking
from fixgate.sandbox.engine.support import limit_support
from fixgate.sandbox.images import Images
from fixgate.sandbox.isolation import build_isolation, sandbox_isolation, unenforced_limits
from fixgate.sandbox.owned import OwnedContainers
from fixgate.sandbox.protocol import Capacity, Sandbox, base_env
from fixgate.sandbox.services.group import HOST_NAME, SandboxWithServices, naming
from fixgate.sandbox.services.image import inspect, pinned
from fixgate.sandbox.services.rules import Services, check_cap, check_network, check_ports

S = TypeVar("S", bound=ContainerSandbox)


class DockerBackend(Images):
    isolated = True

    def version(self) -> str:
        with asking("tell its version"):
            return str(self.api.version()["Version"])

    @contextmanager
    def build(self, base: str, key: str) -> Iterator[Sandbox]:
        with ExitStack() as stack:
            yield stack.enter_context(self.connected(base))
            # The engine takes seconds to delete what was installed, and the tests need not wait for that.
            threading.Thread(target=stack.pop_all().close, daemon=False).start()

    @contextmanager
    def connected(self, environment: str) -> Iterator[Sandbox]:
        isolation = build_isolation(self.api, self.build_network())
        with closing(self._start(ContainerSandbox, environment, "0:0", isolation)) as sandbox:
            sandbox.run(["mkdir", "-p", DEPS], 60)
            yield sandbox

    def prepare_services(self, services: Services, limits: Limits) -> dict[str, PlannedService]:
        check_network(services, limits)
        check_cap(services, self._home.settings.max_sandboxes)
        found = {name: pinned(self, name, service) for name, service in services.items()}
        check_ports(found, {name: inspect(self._containers, each.image_id).ports for name, each in found.items()})
        return found

    def capacity(self) -> Capacity:
        engine = limit_support(self.api)
        return Capacity(engine.cores, engine.memory_mb)

    def unenforced(self, limits: Limits) -> list[str]:
        return unenforced_limits(self.api, limits)

    def start(self, environment: str, limits: Limits, services: Services | None = None) -> Sandbox:
        uid, _, gid = limits.user.partition(":")
        user, isolation = f"{uid}:{gid or uid}", sandbox_isolation(self.api, limits)
        if not services:
            return self._start(ContainerSandbox, environment, user, isolation)
        check_network(services, limits)
        with ExitStack() as undo:
            sandbox = self._start(SandboxWithServices, environment, user, isolation | naming(services), HOST_NAME)
            undo.callback(sandbox.close)
            sandbox.launch(self._containers, environment, limits, services)
            undo.pop_all()
        return sandbox

    @property
    def _containers(self) -> OwnedContainers:
        return OwnedContainers(self.api, self._home.installation)

    def _start(self, kind: type[S], image: str, user: str, isolation: dict[str, Any], host: str | None = None) -> S:
        with ExitStack() as undo, asking("start a container"):
            container_id = self._containers.create(
                undo,
                image,
                isolation,
                entrypoint=["sh", "-c"],
                command=[SHELL],
                user=user,
                hostname=host,
                working_dir=WORK,
                environment=base_env(WORK, SCRATCH, DEPS, "/tmp"),
            )
            channel = Channel(self.api.attach_socket(container_id, {"stdin": 1, "stdout": 1, "stream": 1}))
            self.api.start(container_id)
            return kind(container_id, channel, undo.pop_all().close)
