"""Python projects."""

import posixpath
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.recipe import Origin
from fixgate.toolchains import shell
from fixgate.toolchains.protocol import Project, Toolchain
from fixgate.toolchains.python import layout, pytest_settings
from fixgate.toolchains.python.checkers import CHECKERS
from fixgate.toolchains.python.declared import MANIFESTS, Declarations
from fixgate.toolchains.python.dependencies import TEST_FILES, choose_dependencies
from fixgate.toolchains.python.devtools import DEV_TOOLS
from fixgate.toolchains.python.failures import PATTERNS, missing_dependency
from fixgate.toolchains.python.host import HOST
from fixgate.toolchains.python.install import Installer
from fixgate.toolchains.python.language import PythonLanguage
from fixgate.toolchains.python.locks import LOCKS
from fixgate.toolchains.python.packages import PythonPackages
from fixgate.toolchains.python.probe import PythonScripts
from fixgate.toolchains.python.requirements import name_of
from fixgate.toolchains.python.runner import Pytest, reporter_canary, reporter_env, trace_pytest
from fixgate.toolchains.python.suites import choose_suites, holds, usual_command
from fixgate.toolchains.python.versions import choose_runtime
from fixgate.toolchains.syntax.tree import identifiers
from fixgate.workspace.paths import matcher
from fixgate.workspace.tree import Workspace

PROTECTED = (
    *MANIFESTS, *LOCKS, *pytest_settings.FILES, "*requirements*.txt", "*requirements*.in", "/requirements/",
    "noxfile.py", "MANIFEST.in", "PKG-INFO", ".python-version", ".coveragerc", "ruff.toml", ".ruff.toml", "mypy.ini",
    ".flake8", "conftest.py", "tests.py", "/test.py",
    # Python or pytest loads these unasked.
    "sitecustomize*", "usercustomize*", "*.pth", "*.egg-info/", "*.dist-info/", "*.egg-link", "fixgate_*",
)  # fmt: skip
OUTPUTS = ("/build/", "/dist/", "/htmlcov/", ".coverage*", "coverage.xml", "*.egg-info/", "*.so", "*.o", ".eggs/")
COMMANDS = ("python", "python3", "pytest", "ruff", "mypy", "pyright", "black", "isort", "flake8", "pylint", "coverage")
ENV = {"PATH": "$FIXGATE_SCRATCH/bin:$FIXGATE_DEPS/env/bin:$PATH", "VIRTUAL_ENV": "$FIXGATE_DEPS/env"}
_RUNNER_MODULES = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "exceptiongroup", "tomli")


class Python(Toolchain):
    runners, tracers = {"pytest": Pytest()}, {"pytest": trace_pytest}
    scripts, checkers, packages = PythonScripts(), CHECKERS, PythonPackages()
    language, patterns, dev_tools, host, protected = PythonLanguage(), PATTERNS, DEV_TOOLS, HOST, PROTECTED
    programs = ("python", "python3", "pytest", "py.test", "tox", "nox", "uv", "poetry", "hatch", "pdm", "pipenv")
    versions, usual_test = r"[23](\.|$)", "python -m pytest"
    manifests = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
    root_files = ("pytest.ini", "tox.ini", "conftest.py", "Pipfile", "manage.py")
    dependency_files = ("*requirements*.txt", "pyproject.toml", "setup.*")
    loads_all_tests_first = True
    members = staticmethod(layout.members)
    command_env, command_canary = staticmethod(reporter_env), staticmethod(reporter_canary)
    missing_dependency = staticmethod(missing_dependency)

    def detect(self, project: Project) -> int:
        workspace = project.workspace
        tests = len(workspace.glob(*TEST_FILES, "test*.py"))
        return tests + (1000 if tests else 1) * any(name in workspace for name in (*MANIFESTS, "requirements.txt"))

    def plan(self, project: Project) -> ProjectPlan:
        workspace, chosen = project.workspace, choose_suites(project)
        first, *more = chosen.suites
        tested = "." if more else posixpath.normpath(f"{first.folder}/{shell.leading_folder(first.command)[0]}")
        home = layout.install_folder(workspace, tested)
        declared = Declarations(layout.seen_from(workspace, home))
        commands = [(posixpath.relpath(suite.folder, home), suite.command) for suite in chosen.suites]
        needs = choose_dependencies(project, declared, commands)
        members = [Declarations(declared.workspace.within(each)) for each in layout.members(declared.workspace)]
        runtime = choose_runtime(project, [declared, *members], [tested, home, "."])
        installer = Installer(project, home, declared, needs)
        installed = {name_of(line).replace("-", "_") for line in needs.required + needs.optional}
        origins = [Origin(key="runtime", value=runtime.suitable[0], source=runtime.source)] if runtime.source else []
        plan = ProjectPlan(
            **first.model_dump(),
            toolchain="python",
            more=more,
            recipe=installer.recipe(runtime),
            env=ENV,
            setup=installer.setup(posixpath.relpath(tested, home)),
            setup_ignores=["*.py"],
            protected=[*PROTECTED, *(f"/{suite.folder}/manage.py" for suite in chosen.suites if suite.folder != ".")],
            reserved=sorted({*sys.stdlib_module_names, *_RUNNER_MODULES, *installed}),
            outputs=list(OUTPUTS),
            commands=list(COMMANDS),
            notes=[*runtime.notes, *needs.notes, *chosen.notes],
        )
        origins += [Origin(key="test", value=plan.whole_command, source=source) for source in chosen.sources[:1]]
        return plan.model_copy(update={"origins": origins})

    def outer_project(self, workspace: Workspace, folder: Path, above: Sequence[Path]) -> tuple[Path, str] | None:
        top = layout.outer_folder(workspace, folder, above)
        return (top, usual_command(workspace)) if top else None

    def runs(self, workspace: Workspace, suite: ProjectPlan, group: str) -> bool:
        """The innermost folder has the test. The first suite's is never inside another's."""
        inner = [each.folder for each in suite.more if each.folder != suite.folder and holds(suite.folder, each.folder)]
        return holds(suite.folder, group) and not any(holds(folder, group) for folder in inner)

    def test_groups(self, workspace: Workspace, paths: Sequence[str]) -> list[str]:
        projects = [workspace, *map(workspace.within, layout.members(workspace))]
        return list(filter(matcher(name for each in projects for name in pytest_settings.file_patterns(each)), paths))

    def test_files(self, workspace: Workspace) -> list[str]:
        return workspace.glob(*TEST_FILES)

    def may_use(self, content: str, source_files: Sequence[str]) -> bool:
        modules = {part for path in source_files for part in posixpath.splitext(path)[0].split("/")}
        indirect = re.search(r"def test\w*\((?!\)|self\))|\bsubprocess\b|^from \.|^from tests?\b", content, re.M)
        return bool(indirect or modules & identifiers(content))
