"""Any other project: the user's own test command, in the user's own image."""

import os
import re
from collections.abc import Collection

from fixgate.core.errors import UsageError
from fixgate.core.project_plan import ProjectPlan, Recipe
from fixgate.sandbox.access import HostSettings
from fixgate.toolchains import shell
from fixgate.toolchains.command import Command
from fixgate.toolchains.failures import SHARED_FAILURES
from fixgate.toolchains.protocol import Project, Toolchain
from fixgate.toolchains.syntax.records import Silencer
from fixgate.workspace.tree import Workspace

MANIFESTS = (
    "Cargo.toml", "build.rs", ".cargo/", "pom.xml", "*.gradle", "*.gradle.kts", "gradle.properties", "gradlew", "mvnw",
    "Gemfile", "*.gemspec", "Rakefile", ".rspec", "composer.json", "phpunit.xml*", "mix.exs", "CMakeLists.txt",
    "meson.build", "*.csproj", "*.sln", "Package.swift", "cpanfile", "Makefile.PL", "*.cabal", "build.zig", "*.lock",
)  # fmt: skip
TESTS = ("*.bats", "*.t", "*Test.java", "*Tests.java", "*Test.kt", "*Tests.cs", "*Test.php")
SILENCERS = (
    Silencer(r"shellcheck disable=(?P<rules>SC[\w,]+)", r"shellcheck|\bSC\d{4}\b", above=True, unless_above=r"\w+\(\)"),
    Silencer(r"rubocop:disable +(?P<rules>\w+/[\w/, ]+)", "rubocop"),
    Silencer(r'@SuppressWarnings\((?!"all")(?P<rules>[^)]+)', r"-Werror|checkstyle|\bpmd\b", True, r".*\bclass "),
    Silencer(r"#\[allow\((?!warnings|clippy::all)(?P<rules>[^)]+)", r"clippy|deny\(|`-D ", True, r".*\b(mod|impl)\b"),
)
_SCRIPT_NAME = re.compile(r"test|check|spec|run|manage|\.(ba)?sh$", re.I)


class Generic(Toolchain):
    """Its `patterns` are those that several languages share, or that are of a language with no toolchain."""

    patterns = {
        **SHARED_FAILURES,
        "raised_error": r"^\s*([A-Z]\w*Error)(?: \[\w+\])?:",
        "assertion": r"AssertionError",
        # As the last line of a stack trace has it. Within a sentence, an error's name may be what should happen.
        "reported_error": r"^\W*(?:E +|Uncaught )?(?:\w+\.)*([A-Z]\w*(?:Error|Exception))(?::|$)",
        "silencer": r"(?i)shellcheck disable|rubocop:disable|@SuppressWarnings|#!?\[allow\(",
        "runner_word": r"(?i)fixgate|\Aok \d.*\n",
    }
    host = HostSettings(
        programs=("git", "cc", "make"),
        own_env={"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
        offline_env={"CARGO_NET_OFFLINE": "true"},
    )
    protected, dependency_files = (*MANIFESTS, *TESTS), (*MANIFESTS, "*lock*")

    def __init__(self, toolchains: Collection[Toolchain]) -> None:
        """The user's command may start any of `toolchains`."""
        self._toolchains, self.runners = toolchains, {"command": Command(toolchains)}

    def plan(self, project: Project) -> ProjectPlan:
        settings = project.settings
        if not settings.test:
            raise UsageError("The `other` toolchain has no test command of its own; give one with `--test`.")
        if settings.packages:
            raise UsageError("`--with` needs a Python, Node or Go toolchain; put the package into your image instead.")
        return ProjectPlan(
            toolchain="other",
            runner="command",
            command=settings.test,
            recipe=Recipe(base_image="buildpack-deps:stable"),
            protected=[pattern for each in self._toolchains for pattern in each.protected],
            outputs=["/target/", "/build/", "/out/", "*.o", "*.class"],
            commands=[argv[0] for argv in shell.plain_commands(settings.test) if "=" not in argv[0]],
        )

    def missing_dependency(self, workspace: Workspace, message: str) -> str | None:
        found = (each.missing_dependency(workspace, message) for each in self._toolchains if each is not self)
        return next(filter(None, found), None)


def named_files(workspace: Workspace, command: str) -> list[str]:
    """The scripts that a test command starts. They decide what passing means, so they are protected."""
    paths = [word.removeprefix("./") for word in re.findall(r"[\w@+./-]+", command)]
    programs = [argv[0].removeprefix("./") for argv in shell.plain_commands(command)]
    scripts = [path for path in paths if path in programs or _SCRIPT_NAME.search(path)]
    return [path for path in scripts if path in workspace]
