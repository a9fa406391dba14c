"""What a language must know to run a probe's script, and to read how it failed."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from fixgate.core.probe import Script
from fixgate.core.project_plan import ProjectPlan
from fixgate.sandbox.project import ProjectSandbox
from fixgate.sandbox.protocol import ExecResult
from fixgate.workspace.tree import Workspace


@dataclass(frozen=True)
class Subject:
    """The part of a candidate that is in one language and one project."""

    workspace: Workspace
    plan: ProjectPlan
    changed: Sequence[str]
    """Never empty."""
    test_file: str | None
    """One that holds a target."""

    def at_root(self, name: str) -> str:
        return posixpath.normpath(f"{self.plan.root}/{name}")


class Scripts:
    def guide(self, subject: Subject) -> str:
        """How to write one, for the prober."""
        raise NotImplementedError

    def path(self, subject: Subject, text: str) -> str:
        """Where it goes. Raises Refused for one that cannot be run."""
        raise NotImplementedError

    def needs_runner(self, text: str) -> bool:
        """Whether it is a test file that only the project's runner can start."""
        return False

    def run(self, sandbox: ProjectSandbox, script: Script) -> ExecResult:
        raise NotImplementedError

    def ignores_project(self, workspace: Workspace, script: Script) -> bool:
        """Whether it plainly reaches none of the project's code, or fails whatever that does."""
        raise NotImplementedError

    def mistake(self, script: Script, output: str) -> str | None:
        """A line of the output that shows the script itself to be broken."""
        raise NotImplementedError

    def crash(self, script: Script, output: str) -> tuple[str, str] | None:
        """An error that the script neither asserted nor raised on purpose: its line, and its stack."""
        raise NotImplementedError


def in_folder(folder: str, command: str) -> str:
    return f"cd ./{shlex.quote(folder)} || exit 127\n{command}"


def line_of(script: Script, number: str) -> str:
    return "".join(script.text.split("\n")[int(number) - 1 : int(number)])
