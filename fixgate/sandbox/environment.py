"""Installing a project's dependencies, once."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass

from fixgate.core.activity import emit
from fixgate.core.errors import InstallFailed
from fixgate.core.project_plan import InstallStep, Recipe, RuntimeLayer
from fixgate.core.record import canonical, sha256
from fixgate.core.request import Backend as BackendName
from fixgate.core.text import plain
from fixgate.sandbox.access import HostSettings, IndexAccess
from fixgate.sandbox.container import ContainerSandbox
from fixgate.sandbox.install_failures import SENTENCES, Sign, explain
from fixgate.sandbox.progress import showing_progress
from fixgate.sandbox.protocol import KILLED, Backend, ExecResult, Sandbox
from fixgate.store.database import Release
from fixgate.store.home import Home
from fixgate.workspace.baseline import FILE, Baseline, File
from fixgate.workspace.tree import Workspace

# A step that ends with this code has said, in its last line, what the user should do.
EXPLAINED = 64
NOTES = "$FIXGATE_DEPS/notes"


def open_backend(home: Home, name: BackendName, host: HostSettings) -> Backend:
    """Imported late, because the Docker SDK is slow to load."""
    if name == "local":
        from fixgate.sandbox.local import LocalBackend

        return LocalBackend(home, host)
    from fixgate.sandbox.docker import DockerBackend

    return DockerBackend(home)


class WouldWait(Exception):
    """For work in advance, which gives up where it would have to wait or to build."""


@dataclass(frozen=True)
class EnvironmentBuilder:
    home: Home
    backend: Backend
    host: HostSettings
    take_slot: Callable[[], Release] | None
    """None if nothing may be built."""
    hides_index: bool = False
    """Whether the index's address is redacted too, as its login always is."""

    @contextmanager
    def running(self, environment: str, recipe: Recipe, workspace: Workspace) -> Iterator[Sandbox]:
        """Yields a sandbox of that environment in which the recipe's steps have run. No image is made."""
        with ExitStack() as stack:
            if self.backend.isolated and self.take_slot:
                stack.callback(self.take_slot())
            sandbox = stack.enter_context(self.backend.connected(environment))
            sandbox.write(sandbox.work, workspace.files())
            self._install(sandbox, recipe)
            yield sandbox

    def ensure(self, recipe: Recipe, workspace: Workspace) -> str:
        backend = self.backend
        if recipe.dockerfile:
            ignoring = filter(None, map(workspace.entry, (".dockerignore", f"{recipe.dockerfile}.dockerignore")))
            key = _key(recipe, workspace, recipe.dockerfile, *ignoring)
            base = backend.base_from(recipe.dockerfile, workspace.files(), key)
        else:
            base = backend.base(recipe.base_image)
        if recipe.runtimes and backend.isolated:
            base = self._with_runtimes(base, recipe.runtimes)
        if not recipe.steps and not recipe.others:
            return base if backend.isolated else "local:none"
        if backend.isolated:
            base = self._shared_layers(base, recipe, Workspace(workspace.blobs, Baseline("", {})))
            recipe = recipe.model_copy(update={"steps": [step for step in recipe.steps if not step.common]})
        return self._built(base, recipe, workspace) if recipe.steps or recipe.others else base

    def _shared_layers(self, base: str, recipe: Recipe, nothing: Workspace) -> str:
        basic = Recipe(base_image=base, steps=[step for step in recipe.steps if step.basic])
        steps = [step for step in recipe.steps if step.common and not step.basic]
        common = recipe.model_copy(update={"steps": steps, "files": {}, "inputs": [], "others": []})
        for layer in (basic, common):
            base = self._built(base, layer, nothing) if layer.steps else base
        return base

    def _with_runtimes(self, base: str, runtimes: list[RuntimeLayer]) -> str:
        rows = [f"FROM {base}"]
        for number, runtime in enumerate(runtimes):
            copy = f"/opt/fixgate-runtimes/{number}"
            rows += [
                f"COPY --from={self.backend.base(runtime.image)} {runtime.folder} {copy}",
                f"ENV PATH=$PATH:{copy}/bin",
            ]
        dockerfile = File("Dockerfile", FILE, "\n".join(rows).encode())
        return self.backend.base_from(dockerfile.path, [dockerfile], sha256(dockerfile.data)[:32])

    def _built(self, base: str, recipe: Recipe, workspace: Workspace) -> str:
        key = base
        for each in (recipe, *recipe.others):
            scripts = [each.place + step.script for step in each.steps]
            key = _key(each, workspace, key, scripts, each.common_files | each.files)
        if found := self.backend.find(key):
            return found
        if self.take_slot is None:
            raise WouldWait
        waiting = "Waiting for another run to install the same dependencies"
        with self.home.lock(f"environment {key}", waiting), ExitStack() as stack:
            if found := self.backend.find(key):
                return found
            if self.backend.isolated:
                stack.callback(self.take_slot())
            sandbox = stack.enter_context(self.backend.build(base, key))
            sandbox.write(sandbox.work, workspace.files())
            for position, each in enumerate((recipe, *recipe.others)):
                try:
                    self._install(sandbox, each)
                except InstallFailed as error:
                    error.project = position
                    raise
            return self.backend.keep(sandbox, key)

    def _install(self, sandbox: Sandbox, recipe: Recipe) -> None:
        isolated, seconds = self.backend.isolated, self.home.settings.install_seconds
        access = self.host.access(recipe.index, sandbox.scratch, isolated)
        access = access.hiding_indexes() if self.hides_index else access
        own = [File(name, FILE, text.encode()) for name, text in (recipe.common_files | recipe.files).items()]
        sandbox.write(posixpath.normpath(f"{sandbox.scratch}/{recipe.scratch}"), own)
        sandbox.write(sandbox.scratch, access.files)
        env = {**access.env, **recipe.volatile_env, "FIXGATE_IN_IMAGE": "1" if isolated else ""}
        env["FIXGATE_NOTES"] = f"{sandbox.scratch}/notes"
        for step in recipe.steps:
            emit("step", step.title)
            script = step.script if step.common else recipe.place + step.script
            with self._reaching_loopback(sandbox, access), showing_progress(access.redact) as progress:
                result = sandbox.run(["sh", "-ec", script], seconds, env, watcher=progress.watch)
            if result.exit_code:
                raise _failure(step, result, access.redact(plain(result.output)).strip(), self.host.install_failures)
        # A note may quote an installer, so it is redacted on its way into the image.
        if notes := access.redact((sandbox.read(env["FIXGATE_NOTES"], 2**16) or b"").decode(errors="replace")):
            sandbox.run(["sh", "-c", f'printf %s "$1" >>"{NOTES}"', "sh", notes.replace("\0", "")], 60)
        # Another project's installer must not see this one's credentials.
        sandbox.remove([env["FIXGATE_NOTES"], *(f"{sandbox.scratch}/{file.path}" for file in access.files)])

    def _reaching_loopback(self, sandbox: Sandbox, access: IndexAccess) -> AbstractContextManager[None]:
        endpoints = access.loopback_endpoints()
        if not endpoints or not isinstance(sandbox, ContainerSandbox) or self.home.settings.build_network == "none":
            return nullcontext()
        from fixgate.sandbox.loopback import forwarding

        return forwarding(sandbox.container_id, endpoints)


def _key(recipe: Recipe, workspace: Workspace, *more: object) -> str:
    return sha256(canonical([*more, {path: workspace.entry(path) for path in recipe.inputs}]))[:32]


def _failure(step: InstallStep, result: ExecResult, output: str, signs: Sequence[Sign]) -> InstallFailed:
    last = "\n".join(output.splitlines()[-30:])
    if result.exit_code == EXPLAINED and output:
        return InstallFailed(output.splitlines()[-1])
    if result.timed_out:
        return InstallFailed(f"{step.title} took too long; raise FIXGATE_INSTALL_SECONDS.", last)
    cause = SENTENCES["memory"] if result.exit_code == KILLED else explain(output, signs)
    if cause is None:
        return InstallFailed(f"{step.title} failed; fix what the installer reports.", last)
    return InstallFailed(f"{step.title} failed: {cause}.", last)
