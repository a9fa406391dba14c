"""Having the package manager rewrite the lock files, and distrusting those that a patch brings."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from fixgate.core.activity import emit
from fixgate.core.errors import InstallFailed, Refused
from fixgate.core.project_plan import InstallStep
from fixgate.core.task import Task
from fixgate.core.text import gist, some
from fixgate.recipe.dependencies.files import DependencyFiles, changed_paths, changed_projects
from fixgate.recipe.dependencies.installer import NotInstallable, not_installable, project_of, running, to_install
from fixgate.recipe.dependencies.recent import Recent
from fixgate.recipe.dependencies.rules import check_manifests
from fixgate.recipe.lookup import find_recipe
from fixgate.recipe.projects import find_projects
from fixgate.sandbox.access import IndexAccess
from fixgate.sandbox.pool import Sandboxes
from fixgate.toolchains.packages import Locked, Locker
from fixgate.workspace.paths import matcher
from fixgate.workspace.scope import check_changes
from fixgate.workspace.tree import Workspace

MAX_LOCK_BYTES = 2**26


class _Written(NamedTuple):
    files: dict[str, bytes]
    default_indexes: list[str]


# So that a model's own test runs and its submission get the same lock file.
_WRITTEN = Recent[_Written]()


def lock_dependencies(sandboxes: Sandboxes, task: Task, workspace: Workspace) -> Workspace:
    """The workspace with lock files that fit its manifests. Raises Refused, with the installer's words as `detail`.

    Without `--update-dependencies`, or if no dependency file has changed, it is returned as it is.
    """
    if not (paths := changed_paths(task, workspace)):
        return workspace
    check_changes(task.scope, workspace, paths)
    check_dependencies(sandboxes, task, workspace)
    for files in changed_projects(task, workspace):
        workspace = _rewritten(sandboxes, task, files, workspace)[0]
    return workspace


def check_dependencies(sandboxes: Sandboxes, task: Task, workspace: Workspace) -> None:
    """Raises Refused. No package manager is given a lock file that has not passed here."""
    check_manifests(task, workspace)
    for files in changed_projects(task, workspace):
        if not (foreign := list(_new_sources(files, workspace))):
            continue
        # The baseline's lock file may name no index yet. Which one it would name is the package manager's to say.
        if all(entry.index_url for _, entry in foreign):
            own, indexes = _rewritten(sandboxes, task, files, workspace.taking(workspace.original, files.locks))
            indexes += [entry.index_url or "" for path in files.locks for entry in files.locked(own, path)]
            foreign = [(path, entry) for path, entry in foreign if entry.index_url not in indexes]
        for path, entry in foreign[:1]:
            raise Refused(
                f"{path} would fetch {gist(entry.name)} from somewhere other than its place in the project's index; "
                "leave the lock file out of the patch, and the package manager rewrites it."
            )


def _new_sources(files: DependencyFiles, workspace: Workspace) -> Iterator[tuple[str, Locked]]:
    for path in (path for path in files.locks if path in workspace.changes):
        before = files.locked(workspace.original, path)
        known, indexes = {(each.name, each.address) for each in before}, {each.index_url for each in before} - {None}
        for entry in files.locked(workspace, path):
            if entry.address and entry.index_url not in indexes and (entry.name, entry.address) not in known:
                yield path, entry


def _rewritten(
    sandboxes: Sandboxes, task: Task, files: DependencyFiles, workspace: Workspace
) -> tuple[Workspace, list[str]]:
    """With the package managers' default indexes."""
    whole, place = project_of(task, to_install(task, workspace)), (files.plan.root, files.plan.toolchain)
    located = [each for each in find_projects(whole) if (each.folder, each.toolchain) == place]
    installs = [command for each in located for command in find_recipe(whole, each).installs]
    locks, changed = ([*map(files.from_root, paths)] for paths in (files.locks, files.changed(workspace)))
    indexes: list[str] = []
    for locker in files.packages.lockers(whole.workspace.within(files.plan.root), installs, locks, changed):
        try:
            workspace, defaults = _locked(sandboxes, task, files, workspace, locker)
        except InstallFailed as error:
            raise not_installable(sandboxes, task, workspace, error) from None
        indexes += defaults
    for path, entry in (pair for pair in _new_sources(files, workspace) if not pair[1].index_url):
        raise NotInstallable(f"{path} would fetch {gist(entry.name)} from outside the index; choose another version.")
    return workspace, indexes


def _locked(
    sandboxes: Sandboxes, task: Task, files: DependencyFiles, workspace: Workspace, locker: Locker
) -> tuple[Workspace, list[str]]:
    given = to_install(task, workspace).taking(workspace, filter(matcher(locker.reads), workspace.changes))
    place = (sandboxes.home.installation, task.hash, *map(files.from_top, locker.writes))
    written = _WRITTEN.get((*place, given.digest)) or _run(sandboxes, task, files, given, locker)
    _WRITTEN.put((*place, given.digest), written)
    for path, data in written.files.items():
        workspace, given = workspace.write(path, data), given.write(path, data)
    _WRITTEN.put((*place, given.digest), written)
    return workspace, written.default_indexes


def _run(sandboxes: Sandboxes, task: Task, files: DependencyFiles, given: Workspace, locker: Locker) -> _Written:
    paths = [files.from_top(path) for path in locker.writes]
    step = InstallStep(title=f"Locking {some(paths)}", script=f"cd ./{shlex.quote(locker.folder)}\n{locker.script}")
    with running(sandboxes, task, files, given, step) as sandbox:
        access = sandboxes.pool.host.access(files.recipe.index, sandbox.scratch, task.backend == "docker")
        noted = sandbox.read(f"{sandbox.scratch}/{files.recipe.scratch}/default-index", 1000) or b""
        found = {path: sandbox.read(f"./{path}", MAX_LOCK_BYTES) for path in paths}
    written = _Written({}, [word.rstrip("/") for word in noted.decode(errors="replace").split()])
    for path, data in found.items():
        if data is not None and data != given.read(path):
            text = data.decode(errors="replace").replace("\r\n", "\n")
            text = locker.restore(text, [*access.indexes(), *written.default_indexes])
            _require_no_mirror(path, text, " ".join([given.content(path), *written.default_indexes]), access)
            written.files[path] = (
                text.replace("\n", "\r\n") if b"\r\n" in (given.read(path) or b"") else text
            ).encode()
    if new := [path for path, data in written.files.items() if data != given.read(path)]:
        emit("notice", f"The package manager rewrote {some(new)}, as part of the change.")
    return written


def _require_no_mirror(path: str, text: str, public: str, access: IndexAccess) -> None:
    """A lock file is committed, so it must not tell of this machine's index or login."""
    if any(word in text and word not in public for word in access.hiding_indexes().secrets):
        raise NotInstallable(
            f"{path} would name this machine's package index, as the project's own addresses are not known; "
            "update it where the project's own index is in reach, and give that as a patch."
        )
