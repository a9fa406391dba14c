"""A sandbox that holds a workspace, with the project installed in it."""

import copy
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fixgate.core.errors import SandboxLost
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Cut
from fixgate.core.task import Limits
from fixgate.sandbox.protocol import KILLED, Backend, ExecResult, Sandbox, Stat, Watcher
from fixgate.workspace.paths import matcher
from fixgate.workspace.tree import Workspace


@dataclass(frozen=True)
class SandboxSpec:
    """All that a fresh sandbox is made from, but for the files."""

    backend: Backend
    environment: str
    plan: ProjectPlan
    limits: Limits
    dependency_files: Sequence[str] = ()
    """Those that a candidate may change, which then needs an environment of its own."""
    environment_for: Callable[[Workspace], str] | None = None
    """Installs it if need be. Raises Refused."""
    known: dict[object, str] = field(default_factory=dict, compare=False)

    def suited_to(self, workspace: Workspace) -> "SandboxSpec":
        if self.environment_for is None:
            return self
        if (declared := tuple(map(workspace.entry, self.dependency_files))) not in self.known:
            self.known[declared] = self.environment_for(workspace)
        return replace(self, environment=self.known[declared])


class Started(NamedTuple):
    spec: SandboxSpec
    sandbox: Sandbox
    close: Callable[[], None]
    """Frees its slot too."""
    restart_services: Callable[[], None] = lambda: None
    """Starts the plan's services afresh, and waits until they are ready."""


def exports(env: Mapping[str, str]) -> str:
    """The start of a script. The shell expands the values."""
    return "".join(f'export {name}="{value}"\n' for name, value in env.items())


def literal(text: str) -> str:
    """A value for `exports` that the shell leaves as it is."""
    return re.sub(r'[\\"$`]', r"\\\g<0>", text)


class ProjectSandbox:
    def __init__(self, started: Started, workspace: Workspace) -> None:
        spec, self.sandbox, self.close, self._restart_services = started
        self.plan, self.limits = spec.plan, spec.limits
        self.work, self.scratch = self.sandbox.work, self.sandbox.scratch
        self.read, self.write = self.sandbox.read, self.sandbox.write
        self.workspace = workspace
        self._installed = {path: workspace.entry(path) for path in spec.dependency_files}
        self.builds: list[ExecResult | None] = []
        """How each project's own build ended."""
        self.failed_steps: dict[str, ExecResult] = {}
        """By command. Only the first time counts, as a step need not be one that can be repeated."""
        self.not_started: list[tuple[str, str]] = []
        """The folder and the toolchain of each project whose test command did not start the tests."""
        self.touched: set[str] = set()
        """Every file of the workspace that something in the sandbox has changed or deleted."""
        self.unseen = False
        """Whether anything has run since the last look."""
        self.cuts: set[Cut] = set()
        self._stale: set[str] = set()
        self._projects, self._services = spec.plan.projects(), spec.plan.services
        self._used = False
        self.write(self.work, workspace.files())
        self._seen = self.sandbox.listing()
        self._build()
        self.failed_steps = self._set_up()

    def shell(
        self,
        script: str,
        args: Sequence[str] = (),
        seconds: float | None = None,
        env: Mapping[str, str] | None = None,
        silent_seconds: float | None = None,
        watcher: Watcher | None = None,
    ) -> ExecResult:
        """Run a script in the project's environment. `args` reach it as "$@", so they are never parsed."""
        argv = ["sh", "-c", exports(self.plan.env) + script, "sh", *args]
        self.unseen = True
        self._used |= bool(self._services)
        result = self.sandbox.run(argv, seconds or self.limits.command_seconds, env, silent_seconds, watcher)
        if result.exit_code and (result.exit_code == KILLED or self.sandbox.ran_out_of_memory()):
            self.cuts.add("timed_out" if result.timed_out else "killed")
        return result

    def look(self) -> dict[str, Stat | None]:
        """What has changed in the sandbox since the last look. None marks a deleted path."""
        before, self._seen = self._seen, self.sandbox.listing()
        self.unseen = False
        if before == self._seen:
            return {}
        changed = {path: self._seen.get(path) for path, _ in before.items() ^ self._seen.items()}
        captured = {path for path in changed if path in self.workspace}
        self.touched |= captured
        self._stale |= captured
        return changed

    def suits(self, workspace: Workspace) -> bool:
        """Whether it has the dependencies that `workspace` declares. If not, that needs another sandbox."""
        return all(workspace.entry(path) == entry for path, entry in self._installed.items())

    def hold(self, workspace: Workspace, discard: Sequence[str] = ()) -> None:
        """Make the sandbox hold `workspace`, undoing what was seen to change. `discard` names litter to remove."""
        edited = workspace.differences(self.workspace)
        paths = sorted({*edited, *self._stale, *discard})
        if not paths:
            return
        ignores = [matcher(project.setup_ignores) for project in self._projects]
        rebuild = any(not ignored(path) or path not in self.workspace for path in edited for ignored in ignores)
        self.workspace = workspace
        self.sandbox.remove(paths)
        self.write(self.work, workspace.files(paths))
        self._seen = self.sandbox.listing()
        self._stale.clear()
        self._used = True
        if rebuild:
            self._build()

    def refresh(self) -> None:
        """Before a run of the tests, which must not meet what an earlier one left in a service."""
        if self._used:
            self._set_up()

    @contextmanager
    def following(self, plan: ProjectPlan) -> Iterator[None]:
        """For one of the plan's suites or projects."""
        whole, self.plan = self.plan, plan
        try:
            yield
        finally:
            self.plan = whole

    def forget_cuts(self, earlier: set[Cut]) -> None:
        """Those of a run that is repeated with fewer processes, which must not count against the repetition."""
        self.sandbox.ran_out_of_memory()
        self.cuts.intersection_update(earlier)

    def through(self, lane: Sandbox) -> "ProjectSandbox":
        """For a thread that runs tests beside others. What it adds to `touched` and `cuts` is added here too."""
        view = copy.copy(self)
        view.sandbox, view.read, view.write = lane, lane.read, lane.write
        return view

    def _build(self) -> None:
        self.builds = [self._run_for(project, project.setup) if project.setup else None for project in self._projects]

    def _set_up(self) -> dict[str, ExecResult]:
        self._restart_services()
        steps = [(project, step.command) for project in self._projects for step in project.steps]
        results = {command: self._run_for(project, command, self.limits.command_seconds) for project, command in steps}
        self._used = False
        return {command: result for command, result in results.items() if result.exit_code}

    def _run_for(self, project: ProjectPlan, script: str, silent_seconds: float | None = None) -> ExecResult:
        start = f"cd ./{shlex.quote(project.root)} || exit\n"
        with self.following(project):
            result = self.shell(start + script, seconds=self.limits.suite_seconds, silent_seconds=silent_seconds)
        self.look()
        # What it regenerates is meant to differ from the captured bytes.
        self._stale.clear()
        return result


@dataclass
class EditingSandbox:
    """Started when it is first asked for, and again if it is lost."""

    start: Callable[[Workspace], ProjectSandbox]
    sandbox: ProjectSandbox | None = None

    def open(self, workspace: Workspace) -> ProjectSandbox:
        if (kept := self.sandbox) and not kept.sandbox.lost and kept.suits(workspace):
            with suppress(SandboxLost):
                if kept.unseen:
                    kept.look()
                kept.hold(workspace)
                return kept
        self.close()
        self.sandbox = self.start(workspace)
        return self.sandbox

    def close(self) -> None:
        if self.sandbox:
            self.sandbox.close()
        self.sandbox = None
