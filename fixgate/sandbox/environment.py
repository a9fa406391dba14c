"""Installing a project's dependencies, once."""

from fixgate.core.activity import emit
from fixgate.core.errors import NeedsHuman
from fixgate.core.record import canonical, sha256
from fixgate.core.request import Backend as BackendName
from fixgate.core.task import Recipe, Step
from fixgate.core.text import plain
from fixgate.sandbox.access import Access, host_access
from fixgate.sandbox.protocol import Backend, Sandbox, Watcher
from fixgate.sandbox.slots import NoSlot, may_wait
from fixgate.store.home import Home
from fixgate.workspace.baseline import FILE, Baseline, File
from fixgate.workspace.tree import Workspace

# A step that ends with this code has said, in its last line, what the user should do.
EXPLAINED = 64


def open_backend(home: Home, name: BackendName) -> Backend:
    """Imported late, because the Docker SDK is slow to load."""
    if name == "local":
        from fixgate.sandbox.local import LocalBackend

        return LocalBackend(home)
    from fixgate.sandbox.docker import DockerBackend

    return DockerBackend(home)


def ensure_environment(home: Home, backend: Backend, recipe: Recipe, workspace: Workspace) -> str:
    if recipe.dockerfile:
        base = backend.base_from(recipe.dockerfile, workspace.files(), _key(recipe, workspace, recipe.dockerfile))
    else:
        base = backend.base(recipe.base_image)
    if not recipe.steps:
        return base if backend.isolated else "local:none"
    common = [step for step in recipe.steps if step.common]
    if common and backend.isolated:
        nothing = Workspace(workspace.blobs, Baseline("", {}))
        base = _built(
            home, backend, base, recipe.model_copy(update={"steps": common, "files": {}, "inputs": []}), nothing
        )
        recipe = recipe.model_copy(update={"steps": recipe.steps[len(common) :]})
    return _built(home, backend, base, recipe, workspace)


def _key(recipe: Recipe, workspace: Workspace, *more: object) -> str:
    return sha256(canonical([*more, {path: workspace.entry(path) for path in recipe.inputs}]))[:32]


def _built(home: Home, backend: Backend, base: str, recipe: Recipe, workspace: Workspace) -> str:
    key = _key(recipe, workspace, base, [step.script for step in recipe.steps], recipe.common_files | recipe.files)
    if found := backend.find(key):
        return found
    if not may_wait.get():
        raise NoSlot
    with home.lock(f"environment {key}", waiting="Waiting for another run to install the same dependencies"):
        if found := backend.find(key):
            return found
        with backend.build(base, key) as builder:
            _install(builder.sandbox, recipe, workspace, backend.isolated, home.settings.install_seconds)
            return builder.keep()


def _install(sandbox: Sandbox, recipe: Recipe, workspace: Workspace, isolated: bool, seconds: int) -> None:
    access = host_access(recipe.index, sandbox.scratch, isolated)
    sandbox.write(sandbox.work, workspace.files())
    own = [File(name, FILE, text.encode()) for name, text in (recipe.common_files | recipe.files).items()]
    sandbox.write(sandbox.scratch, own + access.files)
    env = {**access.env, **recipe.volatile_env, "FIXGATE_IN_IMAGE": "1" if isolated else ""}
    for step in recipe.steps:
        emit("step", step.title)
        result = sandbox.run(["sh", "-ec", step.script], seconds, env, watcher=_progress(access))
        if result.exit_code:
            raise _failure(step, access.redact(plain(result.output)).strip(), result.exit_code, result.timed_out)


def _failure(step: Step, output: str, exit_code: int, timed_out: bool) -> NeedsHuman:
    if exit_code == EXPLAINED and output:
        return NeedsHuman("broken_environment", output.splitlines()[-1])
    if timed_out:
        return NeedsHuman("broken_environment", f"{step.title} took too long; raise FIXGATE_INSTALL_SECONDS.")
    message = f"{step.title} failed; mend what the installer reports (FIXGATE_BUILD_NETWORK sets its network)."
    return NeedsHuman("broken_environment", message, "\n".join(output.splitlines()[-30:]))


def _progress(access: Access) -> Watcher:
    pending = bytearray()

    def watch(data: bytes) -> None:
        pending.extend(data)
        *complete, rest = pending.split(b"\n")
        pending[:] = rest[-4096:]
        for line in filter(bytearray.strip, complete):
            emit("log", access.redact(plain(line.decode(errors="replace"))).strip()[:200])

    return watch
