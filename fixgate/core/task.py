"""The task: everything that is frozen before a model is called."""

from functools import cached_property
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.record import Record, canonical, sha256
from fixgate.core.request import Backend, Depth, Destination, ProjectSettings
from fixgate.core.results import Case, Policy
from fixgate.core.static import StaticTargets

Why = Literal["stack", "coverage", "names", "used"]


class Limits(Record):
    """The container's isolation and limits. Each field is also a setting: `FIXGATE_` and its name in capitals."""

    network: str = "none"
    user: str = Field(default="1000:1000", pattern=r"^\d+(:\d+)?$")
    capabilities: str = Field(default="", pattern=r"^([A-Z_]+(,[A-Z_]+)*)?$")
    read_only_root: bool = True
    cpus: PositiveFloat = Field(default=1, allow_inf_nan=False)
    memory_mb: int = Field(default=1024, ge=16)
    disk_mb: PositiveInt = 1024
    processes: int = Field(default=512, ge=16)
    command_seconds: PositiveInt = 120
    suite_seconds: PositiveInt = 1800
    diagnosis_seconds: NonNegativeInt = 15
    evidence_seconds: PositiveInt | None = None


class Withheld(Record):
    """An uncommitted file that seems to hold a secret."""

    path: str
    action: Literal["left_out", "committed", "masked", "included"]
    """`committed` means that the commit's version was captured; `included`, that the user asked for the file."""
    why: str
    lines: list[int] = []


class Source(Record):
    path: str
    """A folder or a URL."""
    baseline: str
    """The digest of the captured files."""
    prefix: str = ""
    """The project's folder within its git repository, ending in a slash."""
    commit: str | None = None
    branch: str | None = None
    uncommitted: list[str] = []
    """Paths whose captured bytes are not the commit's."""
    conversions: dict[str, str] = {}
    """The attributes of the files that the checkout has in another encoding, or with `$Id$` filled in."""
    tag: str | None = None
    """The nearest tag, for projects that take their version from git."""
    sample: str | None = None
    withheld: list[Withheld] = []
    sparse: list[str] = []
    """Committed files, and folders with a final slash, that a sparse checkout does not have."""
    sizes: dict[str, int] | None = None
    """Of the uncommitted files, in bytes. They decide what fits into a receipt."""
    history: str | None = None
    """The digest of the recent changes, where there are any."""


class Scope(Record):
    protected: list[str] = []
    """Patterns, as in a .gitignore file."""
    protected_files: list[str] = []
    reserved: list[str] = []
    suite_folders: list[str] = []
    """Where tests are run from, beside the top. A new file there could stand in for a reserved module too."""
    allow: list[str] = []
    opened: list[str] = []
    existing_files_only: bool = False
    one_new_test: bool = False
    """While a reproduction test is written, nothing else may change."""
    whole_branch: bool = False
    """The change is a branch, which may hold any kind of file and change any test."""
    manifests: list[str] = []
    locks: list[str] = []
    manifests_open: bool = False

    @property
    def open_dependency_files(self) -> list[str]:
        return [*self.manifests, *self.locks] if self.manifests_open else []


class Suspect(Record):
    path: str
    line: int
    symbol: str | None = None
    start: int | None = None
    end: int | None = None
    """The first and last line of the function or declaration."""
    why: list[Why] = []


class FailureGroup(Record):
    """Failures that seem to have one cause."""

    tests: list[str]
    """Their keys, the most telling first."""
    suspects: list[Suspect]

    def failure(self, failures: list[Case]) -> Case:
        return next(case for case in failures if case.key == self.tests[0])


class Hidden(Record):
    digest: str
    policy: Policy


class Incident(Record):
    """Somebody's words. They reach the model and the pull request, and decide nothing but the branch's name."""

    id: str | None = None
    service: str | None = None
    issue: str | None = None
    suspected_cause: str | None = None
    suspected_files: list[str] = []


class Repro(Record):
    """A reproduction test."""

    path: str
    by: Literal["user", "model"]
    baseline: str
    """The digest of the captured files with this one among them."""


class PullRequestPlace(Record):
    url: str
    """The git remote."""
    api_url: str
    repository: str
    base: str
    warning: str | None = None
    """Why the credentials that started the thread could not export it."""


class Task(Record):
    source: Source
    text: str
    incident: Incident = Incident()
    repro: Repro | None = None
    settings: ProjectSettings
    plan: ProjectPlan
    backend: Backend
    environment: str = ""
    """The image in which the baseline ran."""
    limits: Limits
    scope: Scope
    commands: list[str]
    policy: Policy
    failures: list[Case]
    """The first targets, as the baseline reported them."""
    suspects: list[Suspect] = []
    definitions: list[Suspect] = []
    """What the first suspects use."""
    causes: list[FailureGroup] = []
    """Empty unless the failures seem to have several."""
    hidden: Hidden | None = None
    static: StaticTargets | None = None
    """Where the targets are errors of static checks, and no tests."""
    update_tests: bool = False
    update_dependencies: bool = False
    evidence: Depth = "quick"
    no_cache: bool = False
    export: list[Destination] = []
    pull_request: PullRequestPlace | None = None

    @cached_property
    def hash(self) -> str:
        # Only what was stored counts, so a field added in a later release leaves old hashes as they are.
        return sha256(canonical(self.model_dump(mode="json", exclude_unset=True, by_alias=True)))


class Draft(Record):
    """A task that still lacks its reproduction test, and so has no target."""

    task: Task
    hidden: str | None = None
    """The digest of the hidden checks, which are judged once there is a target."""
