"""The one way in which triage, trials and checks run tests."""

from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from typing import Protocol

from fixgate.core.results import Report
from fixgate.sandbox.pool import Sandboxes
from fixgate.sandbox.project import ProjectSandbox, SandboxSpec
from fixgate.testing.suite import run_tests
from fixgate.toolchains.protocol import Selection
from fixgate.workspace.tree import Workspace


class Tester(Protocol):
    sandbox: ProjectSandbox | None
    """That of its runs so far, for measuring coverage. Nothing that decides a verdict looks into it."""

    def run(self, workspace: Workspace, selection: Selection) -> Report:
        """A tester's runs share one sandbox, so their workspaces must have one baseline.

        A workspace with other dependencies gets a new sandbox in place of that one.
        """

    def fresh(self) -> AbstractContextManager["Tester"]:
        """Another tester, whose sandbox nothing has run in."""


def run_afresh(tester: Tester, workspace: Workspace, selection: Selection) -> Report:
    """In a sandbox that holds nothing from an earlier run."""
    with tester.fresh() as fresh:
        return fresh.run(workspace, selection)


@dataclass
class SandboxTester:
    sandboxes: Sandboxes
    spec: SandboxSpec
    second: bool = False
    """Whether the work that it is for already holds a sandbox."""
    sandbox: ProjectSandbox | None = None

    def run(self, workspace: Workspace, selection: Selection) -> Report:
        if self.sandbox and not self.sandbox.suits(workspace):
            self.close()
            self.sandbox = None
        if self.sandbox is None:
            self.sandbox = self.sandboxes.open(self.spec, workspace, self.second)
        elif workspace.differences(self.sandbox.workspace):
            self.sandbox.hold(workspace)
        return run_tests(self.sandbox, selection)

    def fresh(self) -> AbstractContextManager["SandboxTester"]:
        return closing(replace(self, second=self.second or self.sandbox is not None, sandbox=None))

    def close(self) -> None:
        if self.sandbox:
            self.sandbox.close()
