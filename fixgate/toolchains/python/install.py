"""The recipe that installs a Python project: its dependencies into the image, itself into each sandbox."""

import json
import posixpath
import shlex
from importlib.resources import files

from fixgate.core.data import dig, items, strings
from fixgate.core.project_plan import InstallStep, Recipe
from fixgate.sandbox.environment import EXPLAINED
from fixgate.toolchains.manifests import read_toml
from fixgate.toolchains.protocol import Project
from fixgate.toolchains.python import scripts
from fixgate.toolchains.python.declared import MANIFESTS, Declarations
from fixgate.toolchains.python.dependencies import Dependencies
from fixgate.toolchains.python.devtools import tool_requirements
from fixgate.toolchains.python.locks import LOCKS
from fixgate.toolchains.python.requirements import name_of
from fixgate.toolchains.python.versions import Runtime, version_settings
from fixgate.toolchains.python.wanted import DEV_LABEL, TEST_LABEL

_GUESTS = ("pytest", "xdist", "unittest", "canary", "trace", "site", "project", "exit")
_COMPILED = ("*.c", "*.cc", "*.cpp", "*.pyx")


def guest(name: str) -> str:
    return files("fixgate.toolchains.python.guest").joinpath(name).read_text("utf-8")


def _assigned(**values: object) -> str:
    return "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in values.items())


class Installer:
    def __init__(self, project: Project, home: str, declared: Declarations, needs: Dependencies) -> None:
        """`home` is the folder from which `declared` and `needs` were read."""
        self.project, self.home, self.declared, self.needs = project, home, declared, needs
        self.folders = [folder for folder in (".", *needs.folders) if self._buildable(folder)]
        self.version = version_settings(project)
        self.only_pytest = needs.required == ["pytest"] and not (needs.optional or needs.export or self.folders)

    def recipe(self, runtime: Runtime) -> Recipe:
        steps = {"Installing the test dependencies": self._dependencies(runtime)}
        if self.folders:
            steps = {"Installing the build tools": f"set -- {self._projects(asking=True)}{scripts.BUILD}", **steps}
        common = InstallStep(title="Creating the Python environment", script=self._create(runtime), common=True)
        # The slim image has no compiler, and is a tenth of the download.
        slim = self.only_pytest and not self.project.workspace.glob(*_COMPILED)
        inputs = {self._from_top(path) for path in (*MANIFESTS, *LOCKS, *self.needs.files)}
        return Recipe(
            base_image=f"python:{runtime.suitable[0]}{'-slim' if slim else ''}",
            index="pip",
            steps=[common, *(InstallStep(title=title, script=scripts.PRELUDE + text) for title, text in steps.items())],
            common_files={name: guest(name) for name in map("fixgate_{}.py".format, _GUESTS)},
            inputs=sorted(path for path in inputs if path in self.project.workspace),
            files=self._files(),
            volatile_env={"FIXGATE_VERSION": self.version},
        )

    def setup(self, tested: str) -> str:
        """A project that is no package is imported from where it lies, and so is the member that is `tested` alone."""
        install = f'{self.version} python "$FIXGATE_DEPS/fixgate_project.py" install {self._projects(asking=False)}'
        plain = [each for each in dict.fromkeys([tested, "."]) if each in (".", *self.needs.folders)]
        paths = [
            self._from_top(f"{each}/{inner}") for each in plain if each not in self.folders for inner in ("src", ".")
        ]
        roots = " ".join('"$FIXGATE_WORK"' + ("" if path == "." else shlex.quote(f"/{path}")) for path in paths)
        link = f'mkdir -p "$FIXGATE_SCRATCH/site" && printf "%s\\n" {roots} >"$FIXGATE_SCRATCH/site/project.pth"'
        if self.folders and paths:
            return f"{install}; built=$?; {link}; exit $built"
        return install if self.folders else link

    def _create(self, runtime: Runtime) -> str:
        first, *others = (f"python{'.'.join(version.split('.')[:2])}" for version in runtime.suitable)
        lacking = f"The project needs Python {' or '.join(runtime.suitable)}, and none is available; set"
        if self.project.settings.runtime in runtime.suitable:
            lacking = f"`runtime` asks for Python {runtime.suitable[0]}, which is not available; change it, or set"
        values = _assigned(
            candidates=" ".join([first, "python3", "python", *others]),
            suitable=" ".join(runtime.suitable),
            lacking=f"{lacking} FIXGATE_BASE_IMAGE to an image that has one.",
            explained=EXPLAINED,
            uv_requirement=scripts.UV,
        )
        return scripts.PRELUDE + values + scripts.CREATE

    def _dependencies(self, runtime: Runtime) -> str:
        lock = self.needs.lock.name or ("the CI's constraints" if self.needs.pins else "")
        parts = [f"cd ./{shlex.quote(self.home)}", scripts.HELPERS, _assigned(lock=lock)]
        if runtime.source:
            parts += [_assigned(pinned=runtime.suitable[0], source=runtime.source), scripts.COMPARE_VERSION]
        if export := self.needs.export:
            urls = [dig(index, "url") for index in items(self.declared.pyproject, "tool", "uv", "index")]
            indexes = " ".join(f"--index={url}" for url in urls if url)
            parts += [_assigned(indexes=indexes), f"set -f -- {shlex.join(export.options)}", scripts.LOCKED]
        elif not self.only_pytest:
            parts.append(scripts.SEED)
        return "".join([*parts, scripts.INSTALL])

    def _files(self) -> dict[str, str]:
        needs = self.needs
        build = [line for folder in self.folders for line in items(self._system(folder), "requires")]
        if not all(dig(self._system(folder), "build-backend") for folder in self.folders):
            build.append("setuptools>=64")
        pinned, locked = set(map(name_of, needs.pins)), needs.export.names if needs.export else set()
        tools = tool_requirements(self.declared, self.project.hints.tools)
        tools = {name: line for name, line in tools.items() if name not in needs.overridden}
        overrides = strings(self.declared.pyproject, "tool", "uv", "override-dependencies")
        lists = {
            "build.txt": [*dict.fromkeys(map(str, build)), "packaging"],
            "required.txt": needs.required,
            "optional.txt": needs.optional,
            "tools.txt": [name if name in pinned else line for name, line in tools.items()],
            "constraints.txt": needs.pins + needs.constraints,
            "overrides.txt": [line for line in overrides if name_of(line) not in needs.overridden],
            "unlocked-constraints.txt": needs.constraints,
            "unlocked-required.txt": [line for line in needs.required if name_of(line) not in locked],
            "unlocked-optional.txt": [line for line in needs.optional if name_of(line) not in locked],
        }
        return {name: "".join(f"{row}\n" for row in rows) for name, rows in lists.items()}

    def _from_top(self, path: str) -> str:
        return posixpath.normpath(f"{self.home}/{path}")

    def _projects(self, asking: bool) -> str:
        described = []
        for folder in self.folders:
            system = self._system(folder)
            backend = dig(system, "build-backend") or "setuptools.build_meta:__legacy__"
            entry = {"path": self._from_top(folder), "backend": backend, "backend_path": items(system, "backend-path")}
            described.append(entry | (self._questions(folder) if asking else {}))
        return shlex.join(map(json.dumps, described))

    def _questions(self, folder: str) -> dict[str, object]:
        listed = dig(self._pyproject(folder), "project", "dependencies") is not None
        dynamic = self.declared.dynamic if folder == "." else not listed
        if not dynamic:
            return {"dynamic": False}
        wanted = {"extras": self.needs.extras, "imported": self.needs.imported, "overridden": self.needs.overridden}
        return {"dynamic": True, "test_pattern": TEST_LABEL, "dev_pattern": DEV_LABEL, **wanted}

    def _pyproject(self, folder: str) -> object:
        return read_toml(self.project.workspace, self._from_top(f"{folder}/pyproject.toml"))

    def _system(self, folder: str) -> object:
        return dig(self._pyproject(folder), "build-system")

    def _buildable(self, folder: str) -> bool:
        pyproject = self._pyproject(folder)
        if False in (dig(pyproject, "tool", "poetry", "package-mode"), dig(pyproject, "tool", "uv", "package")):
            return False
        if f'source = {{ virtual = "{folder}" }}' in self.declared.workspace.content("uv.lock"):
            return False  # uv builds no project that lacks a build system.
        has_setup = self._from_top(f"{folder}/setup.py") in self.project.workspace
        return bool(has_setup or dig(pyproject, "build-system") or dig(pyproject, "project"))
