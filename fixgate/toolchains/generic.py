"""Any other project: the user's own test command, in the user's own image."""

import re
from collections.abc import Sequence

from fixgate.core.errors import UsageError
from fixgate.core.task import Plan, Recipe
from fixgate.toolchains import shell
from fixgate.toolchains.go import toolchain as go
from fixgate.toolchains.node import toolchain as node
from fixgate.toolchains.protocol import Project
from fixgate.toolchains.python import toolchain as python
from fixgate.workspace.tree import Workspace

MANIFESTS = (
    "Cargo.toml", "build.rs", ".cargo/", "pom.xml", "*.gradle", "*.gradle.kts", "gradle.properties", "gradlew", "mvnw",
    "Gemfile", "*.gemspec", "Rakefile", ".rspec", "composer.json", "phpunit.xml*", "mix.exs", "CMakeLists.txt",
    "meson.build", "*.csproj", "*.sln", "Package.swift", "cpanfile", "Makefile.PL", "*.cabal", "build.zig", "*.lock",
)  # fmt: skip
TESTS = ("*.bats", "*.t", "*Test.java", "*Tests.java", "*Test.kt", "*Tests.cs", "*Test.php")


class Generic:
    programs = ()

    def detect(self, project: Project) -> int:
        return 0

    def plan(self, project: Project) -> Plan:
        settings = project.settings
        if not settings.test:
            raise UsageError("The `other` toolchain has no test command of its own; give one with `--test`.")
        if settings.packages:
            raise UsageError("`--with` needs a Python, Node or Go toolchain; put the package into your image instead.")
        programs = [argv[0] for part in shell.parts(settings.test) if (argv := shell.words(part))]
        return Plan(
            toolchain="other",
            runner="command",
            command=settings.test,
            recipe=Recipe(base_image="buildpack-deps:stable"),
            protected=[*MANIFESTS, *TESTS, *python.PROTECTED, *node.PROTECTED, *go.PROTECTED],
            outputs=["/target/", "/build/", "/out/", "*.o", "*.class"],
            commands=[program for program in programs if "=" not in program],
        )

    def test_groups(self, workspace: Workspace, paths: Sequence[str]) -> list[str]:
        return []

    def runs(self, workspace: Workspace, suite: Plan, group: str) -> bool:
        return True

    def missing_dependency(self, workspace: Workspace, message: str) -> str | None:
        known = (python.Python(), node.Node(), go.Go())
        return next(filter(None, (each.missing_dependency(workspace, message) for each in known)), None)


def named_files(workspace: Workspace, command: str) -> list[str]:
    """The scripts that a test command starts. They decide what passing means, so they are protected."""
    paths = [word.removeprefix("./") for word in re.findall(r"[\w@+./-]+", command)]
    scripts = [path for path in paths if path in workspace]
    programs = [argv[0].removeprefix("./") for part in shell.parts(command) if (argv := shell.words(part))]
    return [
        path for path in scripts if path in programs or re.search(r"test|check|spec|run|manage|\.(ba)?sh$", path, re.I)
    ]
