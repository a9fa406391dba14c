"""A language is a toolchain, and a way to run tests is a runner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from fixgate.core.request import ProjectSettings
from fixgate.core.results import Case, Report
from fixgate.core.task import Plan, Source
from fixgate.sandbox.bench import Bench
from fixgate.workspace.tree import Workspace


@dataclass(frozen=True)
class Project:
    workspace: Workspace
    source: Source
    settings: ProjectSettings


@dataclass(frozen=True)
class Canary:
    """A test with a random name that must fail. It stands beside a target, so it loads the code that the target does.

    It passes if an assertion no longer raises, and is missing from a report that was made up.
    """

    name: str
    id: str
    group: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    """What puts it into the project. Where there is nothing, the reporter makes it."""
    counts: bool = True
    """Whether its failure shows in the exit code. In a chain of commands it must not."""


@dataclass(frozen=True)
class Run:
    """What to run. With no `groups` and no `names` it is the whole suite."""

    seconds: float
    silent_seconds: float | None = None
    groups: Sequence[str] = ()
    """Files or packages."""
    names: Sequence[str] = ()
    """Test ids. A runner that cannot pick single tests runs the groups whole."""
    avoid: Sequence[Case] = ()
    canary: Canary | None = None


class Runner(Protocol):
    can_avoid: bool
    """Whether it honours `Run.avoid`."""
    can_pick: bool
    """Whether it honours `Run.names`."""

    def run(self, bench: Bench, run: Run) -> Report: ...

    def canary(self, workspace: Workspace, plan: Plan, group: str, name: str) -> Canary | None:
        """None where no test can be added to `group`. `name` is a random word."""


Coverage = dict[str, dict[str, set[int]]]
"""For each test's key, the lines that it ran in each file."""
Tracer = Callable[[Bench, Sequence[Case], float], Coverage]
"""Traces the tests in their order, for as many seconds as it is given."""


class Toolchain(Protocol):
    @property
    def programs(self) -> Sequence[str]:
        """Programs that give this toolchain away in a test command."""

    def detect(self, project: Project) -> int:
        """How strongly the project looks like this toolchain's. 0 if it does not."""

    def plan(self, project: Project) -> Plan: ...

    def test_groups(self, workspace: Workspace, paths: Sequence[str]) -> list[str]:
        """The groups that hold the test files among `paths`."""

    def runs(self, workspace: Workspace, suite: Plan, group: str) -> bool:
        """Whether `group` belongs to this one of a plan's suites."""

    def missing_dependency(self, workspace: Workspace, message: str) -> str | None:
        """What a failure could not import, unless that is the project's own code."""
