"""Which ports a plan's services use, and whether they can run at all."""

from collections.abc import Collection, Mapping

from fixgate.core.errors import ServiceFailed
from fixgate.core.project_plan import PlannedService
from fixgate.core.recipe import Service
from fixgate.core.task import Limits

Services = Mapping[str, PlannedService]
_LAST_PORT = 65535


def mappings(service: Service) -> list[tuple[int, int]]:
    """Each port that the tests use, with the one that the service listens on."""
    return [(int(port.partition(":")[0]), int(port.rpartition(":")[2])) for port in service.ports]


def forwarded(services: Services) -> dict[int, int]:
    return {outer: inner for service in services.values() for outer, inner in mappings(service) if outer != inner}


def own_ports(service: Service, exposed: Collection[int]) -> set[int]:
    return {inner for _, inner in mappings(service)} or set(exposed)


def containers_needed(services: Services) -> int:
    """The sandbox, its services, and one more that forwards ports."""
    return 1 + len(services) + bool(forwarded(services))


def check_network(services: Services, limits: Limits) -> None:
    """A service joins the sandbox's network, so with any other it would reach the outside and be reached from it."""
    if services and limits.network != "none":
        name = _least_needed(services)
        message = f"The service {name} cannot run on the network `{limits.network}`, which is open to others"
        raise ServiceFailed(name, f"{message}; unset FIXGATE_NETWORK, or run the service yourself.")


def check_cap(services: Services, most: int) -> None:
    if (needed := containers_needed(services)) > most // 2:
        message = (
            f"A sandbox with its services ({', '.join(services)}) takes {needed} containers, and a verification needs "
            f"two such sandboxes; raise FIXGATE_MAX_SANDBOXES from {most} to {2 * needed} or more."
        )
        raise ServiceFailed(_least_needed(services), message)


def check_ports(services: Services, exposed: Mapping[str, Collection[int]]) -> None:
    taken: dict[int, tuple[str, int]] = {}
    for name, service in services.items():
        for port, inner in [*((port, port) for port in own_ports(service, exposed[name])), *mappings(service)]:
            if port > _LAST_PORT:
                raise ServiceFailed(name, f"The service {name} names the port {port}; use one up to {_LAST_PORT}.")
            if (first := taken.setdefault(port, (name, inner))) != (name, inner):
                raise _clash({each: services[each] for each in (first[0], name)}, port)


def _clash(services: Services, port: int) -> ServiceFailed:
    name = _least_needed(services)
    if len(services) == 1:
        return ServiceFailed(name, f"The service {name} uses the port {port} for two things; correct its `ports`.")
    message = (
        f"The services {' and '.join(services)} both use the port {port}, and share one address; make one listen on "
        f"another through its `env` or `command`, and list that in its `ports` in fixgate.toml."
    )
    return ServiceFailed(name, message)


def _least_needed(services: Services) -> str:
    """The one to blame for what they cannot do together, as a service that was only detected can be left out."""
    return min(reversed(list(services)), key=lambda name: services[name].required)
