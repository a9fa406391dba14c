"""What `--update-dependencies` needs to know of a language's manifests, lock files and package managers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fixgate.core.project_plan import Recipe
from fixgate.core.recipe import Stated
from fixgate.workspace.tree import Workspace


class Declared(NamedTuple):
    section: str
    name: str
    wanted: str
    """The versions, as they are written."""
    by_name: bool = True
    """False for anything but a package from the index."""
    follows: bool = False
    """It is no package, and may change only because one does."""


@dataclass(frozen=True)
class Manifest:
    declared: list[Declared]
    settings: Mapping[str, object]
    """All else in the file, by a name that a message can give."""


class Locked(NamedTuple):
    name: str
    version: str
    address: str = ""
    """Where it is fetched from, if the lock file says."""
    index_url: str | None = None
    """The start of `address`, if the rest is how an index names this very package."""


@dataclass(frozen=True)
class Locker:
    """One run of a package manager. Its paths start at the project's folder."""

    folder: str
    script: str
    """It may write the addresses of the manager's own default index to `$FIXGATE_SCRATCH/default-index`."""
    writes: Sequence[str]
    reads: Sequence[str] = ()
    """Patterns for the source files that decide what is locked. The script must run none of them."""
    restore: Callable[[str, Sequence[str]], str] = field(default=lambda text, _: text)
    """Given a written file and this machine's indexes, puts the project's own addresses back."""


class Packages:
    """Paths start at the project's folder."""

    example = ""
    """A declaration that is accepted."""
    installed = ""
    """Prints each installed package's name and version, and a third word if the test runner loads it unasked."""
    versions = ""
    """Prints the versions that the index has of the package "$1"."""

    def manifests(self, workspace: Workspace, recipe: Recipe) -> list[str]:
        """Those that the install reads, or would read if they existed."""
        raise NotImplementedError

    def locks(self, workspace: Workspace, recipe: Recipe) -> list[str]:
        raise NotImplementedError

    def read_manifest(self, path: str, content: str) -> Manifest:
        """Raises ValueError."""
        raise NotImplementedError

    def read_lock(self, path: str, content: str) -> list[Locked]:
        """Raises ValueError."""
        raise NotImplementedError

    def lockers(
        self, workspace: Workspace, installs: Sequence[Stated], locks: Sequence[str], changed: Sequence[str]
    ) -> list[Locker]:
        """`installs` are the CI's commands. Raises Refused for a lock file that cannot be rewritten."""
        raise NotImplementedError


def flattened(data: Mapping[str, object], above: str = "") -> dict[str, object]:
    """By dotted keys. A table that has been emptied leaves nothing."""
    found: dict[str, object] = {}
    for key, value in data.items():
        name = above + (f'"{key}"' if "." in key else key)
        found |= flattened(value, f"{name}.") if isinstance(value, dict) else {name: repr(value)}
    return found
