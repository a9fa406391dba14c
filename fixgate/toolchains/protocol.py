"""A language is a toolchain, and a way to run tests is a runner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.recipe import Stated
from fixgate.core.request import ProjectSettings
from fixgate.core.results import Case, Report
from fixgate.core.task import Source
from fixgate.sandbox.access import HostSettings
from fixgate.sandbox.project import ProjectSandbox
from fixgate.toolchains.devtools.checker import Checker
from fixgate.toolchains.devtools.protocol import DevTool
from fixgate.toolchains.packages import Packages
from fixgate.toolchains.scripts import Scripts
from fixgate.toolchains.syntax.language import Language
from fixgate.workspace.tree import Workspace


@dataclass(frozen=True)
class Hints:
    """What the repository's CI and like files say, the best first. Commands run from the project's folder."""

    runtimes: Sequence[Stated] = ()
    """Versions of the language, such as `3.12`, `22` or `lts/iron`."""
    installs: Sequence[Stated] = ()
    """The package manager's commands. They are never run: a toolchain reads what they would install."""
    tests: Sequence[Stated] = ()
    """Commands that start the tests. A toolchain takes one that it can read, unless `settings.test` is given."""
    tools: Sequence[str] = ()
    """Packages that the static checks need."""


@dataclass(frozen=True)
class Project:
    workspace: Workspace
    source: Source
    settings: ProjectSettings
    """A toolchain is given `runtime` as a bare version."""
    hints: Hints = Hints()
    above: Workspace | None = None
    """For a sub-folder: the repository's files outside it that may hold its recipe, by their paths from the top."""
    proposed: frozenset[str] = frozenset()
    """The fields of `settings` that the installer role proposed."""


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
    own_process: bool = False
    """Whether its group's end is reported apart, so that its failure can hide the exit code of that group alone."""


@dataclass(frozen=True)
class Selection:
    """What to run. With no `groups` and no `names` it is the whole suite."""

    seconds: float
    silent_seconds: float | None = None
    groups: Sequence[str] = ()
    """Files or packages."""
    names: Sequence[str] = ()
    """Test ids. A runner that cannot pick single tests runs the groups whole."""
    avoid: Sequence[Case] = ()
    canary: Canary | None = None
    linger_seconds: float = 3
    """A runner that has not exited this long after its last result is ended, and reported as lingering."""
    unfiltered: bool = False
    """Run `groups` even where the project's paths, markers, name filters or build tags leave tests out."""
    workers: int = 1


class Runner(Protocol):
    can_avoid: bool
    """Whether it honours `Run.avoid`."""
    can_pick: bool
    """Whether it honours `Run.names`."""

    def run(self, sandbox: ProjectSandbox, run: Selection) -> Report: ...

    def canary(self, workspace: Workspace, plan: ProjectPlan, group: str, name: str) -> Canary | None:
        """None where no test can be added to `group`. `name` is a random word."""


Coverage = dict[str, dict[str, set[int]]]
"""For each test's key, the lines that it ran in each file."""
Tracer = Callable[[ProjectSandbox, Sequence[Case], float], Coverage]
"""Traces the tests in their order, for as many seconds as it is given."""


PatternKind = Literal[
    # In a failure's message:
    "test_mistake",  # An error that a test can cause without reaching the project's code.
    "missing_name",  # The name that such an error is about.
    "raised_error",  # The name of the error.
    "assertion",
    "always_fails",  # An assertion that no code could satisfy.
    "stack_line",
    "foreign_frame",  # What a model need not be shown of a stack.
    "line_prefix",  # A place that the runner puts before a test's own words.
    "error_line",  # Where a runner marks the errors' own words, one line of them.
    "quoted_source",
    "expectation",  # A line with what the test expected.
    "raised_line",  # The first line of each error in a chain.
    "programming_error",
    "mocked_error",
    "failed_comparison",
    "frame_name",  # The function of a stack frame.
    "importer",  # The file that asked for a missing module.
    "timing",  # A time limit, or a duration that was compared.
    # What a failure's message shows to be missing. Where there is a name, the match is that name:
    "no_network",
    "unknown_host",
    "refused",
    "no_socket",
    "no_ipv6",
    "login_refused",
    "no_docker",
    "no_browser",
    "no_git",
    "read_only",
    "sandbox_error",  # Anything else that a sandbox withholds.
    "unset_variable",
    "failed_lookup",  # A variable that only the stack shows to be one.
    "required_name",  # What may be a variable, in the project's own words.
    "settings_error",  # A library that reads variables into fields is in the stack.
    "missing_field",
    "missing_file",
    "missing_path_module",
    "missing_dotted_module",
    "missing_member_module",  # The quoted member, then the quoted package.
    "missing_program",
    "spawning",  # The stack shows that a missing file was to be run.
    "missing_library",
    "missing_locale",
    "missing_zone",
    "demands_runtime",  # A tool says which version it needs.
    "newer_runtime",
    "newer_syntax",
    "older_runtime",
    # In a bug report:
    "reported_error",  # The name of the error that a stack trace ends in.
    # In source code:
    "reads_source",  # A test that looks at the code's text.
    "expects_error",
    "compares",
    "reads_clock",
    "reads_variable",
    "changes_variable",  # The whole line.
    "clears_variables",
    "variable_prefix",  # What a settings class puts before its fields' names.
    "writes_file",
    "silencer",  # A comment that switches a checker off.
    "runner_word",  # A string or an import that gives the test runner away.
    "process_state",  # A dotted name for how the process was started.
]


class Toolchain:
    """All that Fixgate knows of one language. A subclass needs `runners`, `detect`, `plan` and `test_groups`."""

    runners: Mapping[str, Runner] = {}
    """By the name that a plan gives."""
    tracers: Mapping[str, Tracer] = {}
    """For the runners whose coverage can be measured."""
    language: Language | None = None
    scripts: Scripts | None = None
    """Without it, a fix in this language is not probed."""
    packages: Packages | None = None
    """Without it, `--update-dependencies` opens nothing."""
    patterns: Mapping[PatternKind, str] = {}
    dev_tools: Sequence[DevTool] = ()
    checkers: Sequence[Checker] = ()
    host = HostSettings()
    loads_all_tests_first = False
    """Whether one process loads every test file, so that what one does on import can change another's results."""
    runtime_folder: str | None = None
    """Where the official image has the language, if a copy of that folder runs in another language's image."""
    versions = ""
    """How the language's versions begin."""
    usual_test = ""
    """The test command for a folder that names none."""
    programs: Sequence[str] = ()
    """Those that give this toolchain away in a test command."""
    manifests: Sequence[str] = ()
    """Names of the files that make a folder a project."""
    root_files: Sequence[str] = ()
    """Further names that show a folder to be the one in which tests are run."""
    dependency_files: Sequence[str] = ()
    """Patterns for the files whose change has a project's own Dockerfile built again."""
    protected: Sequence[str] = ()
    """Patterns for what decides what passing means."""

    def detect(self, project: Project) -> int:
        """How strongly the project looks like this toolchain's. 0 if it does not."""
        return 0

    def claims(self, project: Project, program: str) -> bool:
        """Whether a word of the test command decides for this toolchain."""
        return program in self.programs

    def plan(self, project: Project) -> ProjectPlan:
        raise NotImplementedError

    def members(self, workspace: Workspace) -> list[str]:
        """The folders with manifests of their own that this project's plan installs and tests too."""
        return []

    def outer_project(self, workspace: Workspace, folder: Path, above: Sequence[Path]) -> tuple[Path, str] | None:
        """The folder among `above` that holds what this project needs, and the usual test command."""
        return None

    def test_groups(self, workspace: Workspace, paths: Sequence[str]) -> list[str]:
        """The groups that hold the test files among `paths`."""
        return []

    def file_of(self, workspace: Workspace, group: str) -> str | None:
        """A file of the group, if it is this toolchain's and is not a file itself."""
        return None

    def test_files(self, workspace: Workspace) -> list[str]:
        return [path for path in workspace.paths if self.test_groups(workspace, [path])]

    def test_folders(self, workspace: Workspace, content: str, usual: Sequence[str]) -> dict[str, int]:
        """The folders in which a new test with this content could go, each with how well it fits."""
        return dict.fromkeys(usual, 0)

    def may_use(self, content: str, source_files: Sequence[str]) -> bool:
        """False if a test plainly reaches none of the project's code."""
        return True

    def runs(self, workspace: Workspace, suite: ProjectPlan, group: str) -> bool:
        """Whether `group` belongs to this one of a plan's suites."""
        return True

    def missing_dependency(self, workspace: Workspace, message: str) -> str | None:
        """What a failure could not import, unless that is the project's own code."""
        return None

    def command_env(self, sandbox: ProjectSandbox, run: Selection, report: str) -> dict[str, str]:
        """Variables that make its runners write `report`, if a command of the user's own starts one."""
        return {}

    def command_canary(self, plan: ProjectPlan, group: str, name: str) -> Canary | None:
        """For such a command."""
        return None
