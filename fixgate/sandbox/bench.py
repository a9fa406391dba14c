"""A sandbox that holds a workspace, with the project installed in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from fixgate.core.task import Limits, Plan
from fixgate.sandbox import spare
from fixgate.sandbox.protocol import KILLED, Backend, Result, Sandbox, Stat, Watcher
from fixgate.sandbox.slots import holding
from fixgate.workspace.paths import matcher
from fixgate.workspace.tree import Workspace

Cut = Literal["killed", "timed_out"]


@dataclass(frozen=True)
class Site:
    """All that a fresh sandbox is made from, but for the files."""

    backend: Backend
    environment: str
    plan: Plan
    limits: Limits
    on_cut: Callable[[Cut], None] | None = None
    """Told of each script that was cut short from outside."""

    def open(self, workspace: Workspace) -> "Bench":
        ready = spare.current.get()
        sandbox = (ready and ready.take(self)) or self.backend.start(self.environment, self.limits)
        try:
            return Bench(sandbox, self, workspace)
        except BaseException:
            sandbox.close()
            raise


def exports(env: Mapping[str, str]) -> str:
    """The start of a script. The shell expands the values."""
    return "".join(f'export {name}="{value}"\n' for name, value in env.items())


class Bench:
    def __init__(self, sandbox: Sandbox, site: Site, workspace: Workspace) -> None:
        self.sandbox = sandbox
        self.plan = site.plan
        self.limits = site.limits
        self.workspace = workspace
        self.setup: Result | None = None
        self.touched: set[str] = set()
        """Every file of the workspace that something in the sandbox has changed or deleted."""
        self.unseen = False
        """Whether anything has run since the last look."""
        self._on_cut = site.on_cut
        self._stale: set[str] = set()
        sandbox.write(sandbox.work, workspace.files())
        self._seen = sandbox.listing()
        self._set_up()

    def __enter__(self) -> "Bench":
        self._held = holding.set(True)
        return self

    def __exit__(self, *_: object) -> None:
        holding.reset(self._held)
        self.sandbox.close()

    def shell(
        self,
        script: str,
        args: Sequence[str] = (),
        seconds: float | None = None,
        env: Mapping[str, str] | None = None,
        silent_seconds: float | None = None,
        watcher: Watcher | None = None,
    ) -> Result:
        """Run a script in the project's environment. `args` reach it as "$@", so they are never parsed."""
        argv = ["sh", "-c", exports(self.plan.env) + script, "sh", *args]
        self.unseen = True
        result = self.sandbox.run(argv, seconds or self.limits.command_seconds, env, silent_seconds, watcher)
        if self._on_cut and result.exit_code and (result.exit_code == KILLED or self.sandbox.ran_out_of_memory()):
            self._on_cut("timed_out" if result.timed_out else "killed")
        return result

    def look(self) -> dict[str, Stat | None]:
        """What has changed in the sandbox since the last look. None marks a deleted path."""
        before, self._seen = self._seen, self.sandbox.listing()
        self.unseen = False
        changed = (
            {path: self._seen.get(path) for path, _ in before.items() ^ self._seen.items()}
            if before != self._seen
            else {}
        )
        captured = {path for path in changed if path in self.workspace}
        self.touched |= captured
        self._stale |= captured
        return changed

    def hold(self, workspace: Workspace, discard: Sequence[str] = ()) -> None:
        """Make the sandbox hold `workspace`, undoing what was seen to change. `discard` names litter to remove."""
        edited = workspace.differences(self.workspace)
        paths = sorted({*edited, *self._stale, *discard})
        if not paths:
            return
        rebuild = not all(map(matcher(self.plan.setup_ignores), edited)) or any(
            path not in self.workspace for path in edited
        )
        self.workspace = workspace
        self.sandbox.remove(paths)
        self.sandbox.write(self.sandbox.work, workspace.files(paths))
        self._seen = self.sandbox.listing()
        self._stale.clear()
        if rebuild:
            self._set_up()

    def _set_up(self) -> None:
        if self.plan.setup:
            self.setup = self.shell(self.plan.setup, seconds=self.limits.suite_seconds)
            self.look()
            # What the build regenerates is meant to differ from the captured bytes.
            self._stale.clear()
