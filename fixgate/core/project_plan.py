"""How a project is installed, set up and tested."""

import posixpath
import shlex
from typing import Literal

from pydantic import NonNegativeInt

from fixgate.core.recipe import Origin, Service
from fixgate.core.record import Record
from fixgate.core.static import StaticCheck


class InstallStep(Record):
    title: str
    script: str
    """Each line that it appends to the file `$FIXGATE_NOTES` is shown in the review."""
    common: bool = False
    """It sees nothing of the project but the recipe's `common_files`, so projects share the image that it makes."""
    basic: bool = False
    """A common step that needs not even those files, so every toolchain shares its image."""


class RuntimeLayer(Record):
    """A further language, copied from its own image."""

    image: str
    folder: str
    """Where it lies there. Its programs are in `bin`."""


class Recipe(Record):
    """How to install a project's dependencies."""

    base_image: str
    dockerfile: str | None = None
    """A file of the project's that makes the base, in place of `base_image`."""
    index: str | None = None
    """The package index for which the steps get the host's settings."""
    steps: list[InstallStep] = []
    inputs: list[str] = []
    """The files that declare the dependencies. A change in any other file builds nothing."""
    files: dict[str, str] = {}
    """Written to the scratch folder before the steps run."""
    common_files: dict[str, str] = {}
    volatile_env: dict[str, str] = {}
    """Needed by the steps, and of no effect on what they install."""
    place: str = ""
    """The start of each step, which takes it to the folders of its own project."""
    scratch: str = "."
    """Where `files` go within the scratch folder."""
    others: list["Recipe"] = []
    """Those of the repository's other projects, which are installed into the same image."""
    runtimes: list[RuntimeLayer] = []


class SetupStep(Record):
    command: str
    required: bool = True
    """False for one that was only detected, until it is seen to work."""


class PlannedService(Service):
    required: bool = True
    """False for one that was only detected."""
    image_id: str = ""
    """What `image` stood for on the baseline."""


class Suite(Record):
    runner: str
    command: str
    arguments: list[str] = []
    """The files or packages that make up the whole suite, where the command needs to be told."""
    folder: str = "."
    """Where the command is run."""
    workers: NonNegativeInt = 1
    """How many tests the project runs at once. 0 means one for each CPU."""


class ProjectPlan(Suite):
    """How a project is installed and tested. Scripts and `env` values are expanded by a shell in the sandbox."""

    toolchain: str
    more: list[Suite] = []
    """Further suites, where the test script starts several."""
    left_out: list[str] = []
    """Commands of the test script that are not run."""
    report: str | None = None
    recipe: Recipe
    env: dict[str, str] = {}
    setup: str = ""
    """The offline step that installs or builds the project itself, in each sandbox."""
    setup_counts: bool = False
    """Whether a failure of `setup` is a failure of the suite."""
    setup_ignores: list[str] = []
    """Files whose edits take effect without running `setup` again."""
    protected: list[str] = []
    reserved: list[str] = []
    """Names of modules that a new file at the top of the project would stand in for."""
    outputs: list[str] = []
    """Build outputs and caches, which are never read back."""
    commands: list[str] = []
    notes: list[str] = []
    """Sentences for the review and the model, on where the sandbox differs from what the project asks for."""
    steps: list[SetupStep] = []
    """Run after `setup`, and again whenever the files or the services have changed."""
    services: dict[str, PlannedService] = {}
    origins: list[Origin] = []
    uncaptured: dict[str, Literal["secret_file", "masked_file", "sparse_file"]] = {}
    """Files, and folders with a final slash, that the capture lacks or has masked. Needing one is no bug."""
    static_checks: list[StaticCheck] = []
    update_dependencies: bool = False
    """Whether a fix may declare packages, so that a missing one is a bug."""
    above: str | None = None
    """For reading the recipe again with other dependencies: the digest of the files above the project's folder."""
    root: str = "."
    """The project's folder. All other paths of a plan start at the workspace's top."""
    others: list["ProjectPlan"] = []
    """The repository's other projects. Of these, only the fields about their own suites and set-up count."""

    @property
    def whole_command(self) -> str:
        commands, here = [], "."
        for suite in self.suites():
            commands += [f"cd {shlex.quote(posixpath.relpath(suite.folder, here))}"] if suite.folder != here else []
            commands.append(f"{suite.command} {shlex.join(suite.arguments)}".strip())
            here = suite.folder
        return " && ".join(commands)

    @property
    def has_independent_projects(self) -> bool:
        """Every project can reach every service, so with one of those, none counts as independent."""
        return bool(self.others) and not self.services

    def suites(self) -> list["ProjectPlan"]:
        """Each project's plan, once for each of its suites."""
        own = [self, *(self.model_copy(update=suite.model_dump()) for suite in self.more)]
        return own + [suite for other in self.others for suite in other.suites()]

    def projects(self) -> list["ProjectPlan"]:
        return [self, *self.others]

    def all_origins(self) -> list[Origin]:
        return [
            origin.model_copy(update={"folder": project.root})
            for project in self.projects()
            for origin in project.origins
        ]

    def noting(self, *notes: str) -> "ProjectPlan":
        return self.model_copy(update={"notes": list(dict.fromkeys([*self.notes, *notes]))})
