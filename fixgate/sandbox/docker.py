"""The Docker backend: images, and containers with their walls."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.types import LogConfig

from fixgate.core.activity import check_cancelled, emit
from fixgate.core.errors import NeedsHuman, NoBaseImage, NoEngine, Unavailable
from fixgate.core.task import Limits
from fixgate.core.text import gist, plain
from fixgate.sandbox.channel import SHELL, Channel
from fixgate.sandbox.container import DEPS, SCRATCH, WORK, ContainerSandbox, pack
from fixgate.sandbox.protocol import Builder, Sandbox, base_env
from fixgate.sandbox.reaper import OWNER_LABEL, owner, unremoved
from fixgate.sandbox.slots import take_slot
from fixgate.store.home import Home
from fixgate.workspace.baseline import File

INSTALLATION_LABEL = "fixgate.installation"
ENVIRONMENT_LABEL = "fixgate.environment"
REPOSITORY = "fixgate-env"

# Package managers switch users and own files, so the installer keeps these.
_INSTALL_CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "KILL"]


def _no_engine() -> NoEngine:
    host = urlsplit(os.environ.get("DOCKER_HOST", ""))
    where = (
        f" at {host._replace(netloc=host.netloc.rpartition('@')[2]).geturl()}" if host.netloc else f" at {host.path}"
    )
    return NoEngine(
        f"No Docker engine answers{where if host.scheme else ''}; start one or set DOCKER_HOST, "
        "or use `--sandbox local` for code that you trust."
    )


@contextmanager
def _engine(doing: str) -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise Unavailable(f"The Docker engine could not {doing} ({_said(error)}); see `fixgate doctor`.") from None
    except (DockerException, OSError):
        raise _no_engine() from None


def _said(error: APIError) -> str:
    return gist(error.explanation or error)


class DockerBackend:
    isolated = True

    def __init__(self, home: Home) -> None:
        self._home = home
        with _engine("answer"):
            self.api: Any = docker.from_env(timeout=15).api
        # Committing a large layer is slow. Only the first contact has to be quick.
        self.api.timeout = home.settings.install_seconds

    def version(self) -> str:
        with _engine("tell its version"):
            return str(self.api.version()["Version"])

    def base(self, image: str) -> str:
        with _engine(f"look up the image {image}"):
            with suppress(NotFound):
                return str(self.api.inspect_image(image)["Id"])
            self._pull(image)
            return str(self.api.inspect_image(image)["Id"])

    def base_from(self, dockerfile: str, context: Iterable[File], key: str) -> str:
        if found := self.find(key):
            return found
        emit("step", f"Building {dockerfile}")
        with tempfile.TemporaryFile() as archive, _engine("build the Dockerfile"):
            pack(archive, context, 0)
            archive.seek(0)
            events = self.api.build(
                fileobj=archive,
                custom_context=True,
                dockerfile=dockerfile,
                tag=f"{REPOSITORY}:{self._tag(key)}",
                labels={INSTALLATION_LABEL: self._home.installation, ENVIRONMENT_LABEL: key},
                network_mode=self.build_network(),
                forcerm=True,
                decode=True,
                # Build arguments stay in an image's history.
                use_config_proxy=False,
            )
            for event in events:
                check_cancelled()
                if "error" in event:
                    raise NeedsHuman(
                        "broken_environment", f"{dockerfile} does not build; mend it.", str(event["error"])
                    )
                if said := str(event.get("stream", "")).strip():
                    emit("log", plain(said))
        return self.base(f"{REPOSITORY}:{self._tag(key)}")

    def find(self, key: str) -> str | None:
        """Another installation's image serves too. Each holds it by a tag of its own."""
        with _engine("list images"):
            images = self.api.images(filters={"label": f"{ENVIRONMENT_LABEL}={key}"})
            image = next((image for image in images if any(tag.endswith(key) for tag in image["RepoTags"] or ())), None)
            if image and f"{REPOSITORY}:{self._tag(key)}" not in image["RepoTags"]:
                self.api.tag(image["Id"], REPOSITORY, self._tag(key))
            return str(image["Id"]) if image else None

    @contextmanager
    def build(self, base: str, key: str) -> Iterator[Builder]:
        # The source and the credentials lie on a tmpfs, which a commit leaves out.
        walls = {
            "network_mode": self.build_network(),
            "cap_add": _INSTALL_CAPABILITIES,
            "tmpfs": dict.fromkeys((WORK, SCRATCH), "exec"),
        }
        with closing(self._start(base, "0:0", walls)) as sandbox:
            sandbox.run(["mkdir", "-p", DEPS], 60)
            yield _ImageBuilder(sandbox, self, key)

    def start(self, environment: str, limits: Limits) -> Sandbox:
        uid, _, gid = limits.user.partition(":")
        space = f"exec,nosuid,nodev,size={limits.disk_mb}m"
        owned = f"{space},mode=755,uid={uid},gid={gid or uid}"
        walls = {
            "network_mode": limits.network,
            "read_only": limits.read_only_root,
            "cap_add": limits.capabilities.split(",") if limits.capabilities else [],
            "nano_cpus": int(limits.cpus * 1e9),
            "mem_limit": f"{limits.memory_mb}m",
            "memswap_limit": f"{limits.memory_mb}m",
            "pids_limit": limits.processes,
            "tmpfs": {WORK: owned, SCRATCH: owned, "/tmp": f"{space},mode=1777"},
        }
        return self._start(environment, f"{uid}:{gid or uid}", walls)

    def commit(self, container_id: str, key: str) -> str:
        with _engine("save the image"):
            config = {"Labels": {ENVIRONMENT_LABEL: key, OWNER_LABEL: ""}}
            return str(self.api.commit(container_id, REPOSITORY, self._tag(key), conf=config)["Id"])

    def remove_containers(self) -> int:
        """All of this installation's."""
        with _engine("remove containers"):
            found = self.api.containers(all=True, filters={"label": f"{INSTALLATION_LABEL}={self._home.installation}"})
            # Others may run an image of ours, and so inherit its labels. Ours alone have an owner.
            ours = [each["Id"] for each in found if each["Labels"].get(OWNER_LABEL)]
            for container_id in ours:
                self._remove(container_id, None)
        return len(ours)

    def remove_images(self, needed: Collection[str]) -> int:
        """Only this installation's tags are removed, so an image that another one holds too stays."""
        removed = 0
        with _engine("remove images"):
            for image in sorted(self.api.images(REPOSITORY), key=lambda image: -image["Created"]):
                own = [tag for tag in image["RepoTags"] or () if tag.startswith(f"{REPOSITORY}:{self._tag('')}")]
                for tag in own if not any(self._is_below(image["Id"], each) for each in needed) else ():
                    with suppress(APIError):
                        self.api.remove_image(tag)
                        removed += 1
        return removed

    def _is_below(self, image: str, other: str) -> bool:
        with suppress(NotFound):
            return any(layer["Id"] == image for layer in self.api.history(other))
        return False

    def build_network(self) -> str:
        if chosen := self._home.settings.build_network:
            return chosen
        with _engine("list networks"):
            if any(network["Name"] == "bridge" for network in self.api.networks()):
                return "bridge"
        emit("notice", "The engine has no bridge network, so dependencies are installed over the host's.")
        return "host"

    def _start(self, image: str, user: str, walls: dict[str, Any]) -> ContainerSandbox:
        with ExitStack() as undo, _engine("start a container"):
            undo.callback(take_slot(self._home))
            unremoved.add(claim := object())
            container_id = self._create(image, user, walls)
            undo.callback(self._remove, container_id, claim)
            channel = Channel(self.api.attach_socket(container_id, {"stdin": 1, "stdout": 1, "stream": 1}))
            self.api.start(container_id)
            return ContainerSandbox(container_id, channel, undo.pop_all().close)

    def _create(self, image: str, user: str, walls: dict[str, Any]) -> str:
        host = self.api.create_host_config(
            auto_remove=True,
            init=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            log_config=LogConfig(type="none"),
            **walls,
        )
        created = self.api.create_container(
            image,
            entrypoint=["sh", "-c"],
            command=[SHELL],
            user=user,
            working_dir=WORK,
            stdin_open=True,
            environment=base_env(WORK, SCRATCH, DEPS, "/tmp"),
            labels={INSTALLATION_LABEL: self._home.installation, OWNER_LABEL: owner(os.environ.get("DOCKER_HOST"))},
            healthcheck={"test": ["NONE"]},
            host_config=host,
            # The SDK would copy the user's proxy addresses, passwords included, into the container.
            use_config_proxy=False,
        )
        return str(created["Id"])

    def _remove(self, container_id: str, claim: object) -> None:
        # If this fails, the container still ends when its channel closes.
        with suppress(DockerException, OSError):
            with suppress(NotFound):
                self.api.remove_container(container_id, force=True, v=True)
            unremoved.discard(claim)

    def _pull(self, image: str) -> None:
        emit("step", f"Pulling {image}")
        try:
            for event in self.api.pull(image, stream=True, decode=True):
                check_cancelled()
                if "error" in event:
                    raise _no_base_image(image, event["error"])
                if event.get("status") == "Pull complete":
                    emit("log", f"{event.get('id')}: pulled")
        except APIError as error:
            raise _no_base_image(image, _said(error)) from None

    def _tag(self, key: str) -> str:
        return f"{self._home.installation}-{key}"


def _no_base_image(image: str, said: str) -> NoBaseImage:
    message = f"The Docker engine answers but cannot get the base image {image}; set FIXGATE_BASE_IMAGE to one it has."
    return NoBaseImage(message, said)


@dataclass
class _ImageBuilder:
    sandbox: Sandbox
    backend: DockerBackend
    key: str

    def keep(self) -> str:
        assert isinstance(self.sandbox, ContainerSandbox)
        return self.backend.commit(self.sandbox.container_id, self.key)
