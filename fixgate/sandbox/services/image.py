"""What a service's image says about how it is run."""

import io
import tarfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from docker.errors import APIError, NotFound

from fixgate.core.errors import NoEngine, ServiceFailed, Unavailable
from fixgate.core.project_plan import PlannedService
from fixgate.sandbox.engine.connection import asking
from fixgate.sandbox.images import Images
from fixgate.sandbox.owned import OwnedContainers

SH = "/bin/sh"
_files: dict[str, tuple[bool, tuple[str, str] | None]] = {}
"""By image id: whether it has a shell, and the ids of its user."""


@dataclass(frozen=True)
class ServiceImage:
    id: str
    entrypoint: list[str]
    command: list[str]
    env: dict[str, str]
    ports: set[int]
    volumes: list[str]
    healthcheck: list[str]
    user: str
    has_shell: bool
    ids: tuple[str, str] | None
    """Those of its user and group, unless it starts as root."""


def pinned(images: Images, name: str, service: PlannedService) -> PlannedService:
    with asking(f"look up the image {service.image}"), suppress(NotFound):
        if service.image_id and images.api.inspect_image(service.image_id):
            return service
    try:
        return service.model_copy(update={"image_id": images.base(service.image)})
    except NoEngine:
        raise
    except Unavailable as error:
        message = (
            f"The Docker engine cannot get the image {service.image} for the service {name}; pull it yourself, or "
            f"set another `image` under [services.{name}] in fixgate.toml."
        )
        raise ServiceFailed(name, message, error.detail or str(error)) from None


def inspect(containers: OwnedContainers, image: str) -> ServiceImage:
    with asking(f"look into the image {image}"):
        facts = containers.api.inspect_image(image)
        config = {key: value for key, value in (facts["Config"] or {}).items() if value}
        volumes = list(config.get("Volumes", ()))
        if facts["Id"] not in _files:
            _files[facts["Id"]] = _look_inside(containers, facts["Id"], config.get("User", ""), volumes)
    return ServiceImage(
        facts["Id"],
        config.get("Entrypoint", []),
        config.get("Cmd", []),
        dict(setting.partition("=")[::2] for setting in config.get("Env", ())),
        {int(port.partition("/")[0]) for port in config.get("ExposedPorts", ()) if port.endswith("/tcp")},
        volumes,
        _health_command(config.get("Healthcheck", {}).get("Test") or []),
        config.get("User", ""),
        *_files[facts["Id"]],
    )


def _health_command(test: list[str]) -> list[str]:
    return {"CMD": test[1:], "CMD-SHELL": [SH, "-c", *test[1:]]}.get(test[0], []) if test else []


def _look_inside(
    containers: OwnedContainers, image: str, user: str, volumes: list[str]
) -> tuple[bool, tuple[str, str] | None]:
    """Through a container that is never started."""
    with ExitStack() as undo:
        isolation = {"network_mode": "none", "tmpfs": dict.fromkeys(volumes, "")}
        container_id = containers.create(undo, image, isolation, entrypoint=[SH])
        has_shell = _read(containers, container_id, SH) is not None
        return has_shell, _ids(user, _read(containers, container_id, "/etc/passwd") or "") if user else None


def _read(containers: OwnedContainers, container_id: str, path: str) -> str | None:
    """Empty for a link or a large file."""
    try:
        chunks, facts = containers.api.get_archive(container_id, path)
    except APIError:
        return None
    if facts["size"] > 2**20:
        return ""
    with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
        file = archive.extractfile(member) if (member := archive.next()) and member.isfile() else None
        return file.read().decode(errors="replace") if file else ""


def _ids(user: str, passwd: str) -> tuple[str, str] | None:
    name = user.partition(":")[0]
    rows = [row for line in passwd.splitlines() if len(row := line.split(":")) > 3]
    uid, gid = next(((row[2], row[3]) for row in rows if name in (row[0], row[2])), (name, "0"))
    return (uid, gid) if (uid + gid).isdigit() and int(uid or 0) else None
