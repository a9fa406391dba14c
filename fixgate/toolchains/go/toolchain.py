"""Go projects."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from platformdirs import user_config_path

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.recipe import Origin
from fixgate.sandbox.access import HostSettings, IndexAccess, from_environment, read_settings
from fixgate.toolchains import shell
from fixgate.toolchains.devtools.command import CommandTool
from fixgate.toolchains.go.checkers import CHECKERS, GO_OUTPUT
from fixgate.toolchains.go.command import GoCommand, from_hints, read_command, stated_workers
from fixgate.toolchains.go.coverage import trace_go
from fixgate.toolchains.go.failures import PATTERNS, missing_dependency
from fixgate.toolchains.go.install import MANIFESTS, RACE, make_recipe
from fixgate.toolchains.go.install_failures import INSTALL_FAILURES
from fixgate.toolchains.go.language import GoLanguage
from fixgate.toolchains.go.modules import import_path, package_folders, used_folders
from fixgate.toolchains.go.packages import GoPackages
from fixgate.toolchains.go.probe import GoScripts
from fixgate.toolchains.go.runner import GoTest
from fixgate.toolchains.go.runtime import choose_runtime
from fixgate.toolchains.protocol import Project, Toolchain
from fixgate.workspace.tree import Workspace

PROTECTED = (*MANIFESTS, "vendor/", "*_test.go", ".golangci.*", "go.env")
_ENV = {
    "PATH": "$FIXGATE_DEPS/go/bin:$PATH",
    "GOMODCACHE": "$FIXGATE_DEPS/modules",
    "GOPATH": "$FIXGATE_SCRATCH/gopath",
    "GOTOOLCHAIN": "local",
}
# Go needs a cache that it can write to. Links to the image's entries make one in a few milliseconds.
_SETUP = (
    '[ -d "$GOCACHE" ] || cp -Rs "$FIXGATE_DEPS/cache" "$GOCACHE" 2>/dev/null || cp -R "$FIXGATE_DEPS/cache" "$GOCACHE"'
)

_INDEX_SETTINGS = ("GOPROXY", "GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "GOINSECURE")


def _index_access(_: bool) -> IndexAccess:
    written = read_settings(Path(os.environ.get("GOENV") or user_config_path("go") / "env"))
    kept = {name: value for name, value in written.items() if name in _INDEX_SETTINGS}
    return IndexAccess(kept | from_environment(_INDEX_SETTINGS))


def _folders(_: Workspace, paths: Sequence[str]) -> list[str]:
    return sorted({f"./{posixpath.dirname(path)}" for path in paths})


class Go(Toolchain):
    runners, tracers = {"go test": GoTest()}, {"go test": trace_go}
    language, patterns, protected, scripts = GoLanguage(), PATTERNS, PROTECTED, GoScripts()
    packages = GoPackages()
    dev_tools = (
        CommandTool("gofmt", ("*.go",), {"format": 'gofmt -w "$@"'}),
        CommandTool("go vet", ("*.go",), {"lint": 'go vet "$@"'}, GO_OUTPUT, arguments=_folders),
        CommandTool("go build", ("*.go",), {"check": 'go build -o /dev/null "$@"'}, GO_OUTPUT, arguments=_folders),
    )
    checkers = CHECKERS
    host = HostSettings(
        {"go": _index_access}, ("go",), {"GOENV": "off"}, {"GOPROXY": "off", "GOTOOLCHAIN": "local"}, INSTALL_FAILURES
    )
    missing_dependency = staticmethod(missing_dependency)
    runtime_folder, versions, usual_test = "/usr/local/go", r"1\.", "go test ./..."
    programs, manifests, dependency_files = ("go", "gotestsum"), ("go.mod", "go.work"), ("go.mod", "go.sum")

    def claims(self, project: Project, program: str) -> bool:
        """`go` is also an ordinary word."""
        return program in self.programs and bool(self.detect(project))

    def detect(self, project: Project) -> int:
        tests = len(project.workspace.glob("*_test.go", "!/vendor/**"))
        top = shell.leading_folder(project.settings.test or "")[0]
        is_module = any(posixpath.normpath(f"{top}/{name}") in project.workspace for name in ("go.mod", "go.work"))
        return (tests + 1000 if tests else 1) * is_module

    def plan(self, project: Project) -> ProjectPlan:
        workspace, given = project.workspace, project.settings.test
        folder, rest = shell.leading_folder(given or "")
        own, source = (read_command(rest), None) if given else from_hints(project.hints.tests)
        used = used_folders(workspace) if folder == "." else []
        whole = ["./..." if each == "." else f"./{each}/..." for each in used] or ["./..."]
        runtime, command = choose_runtime(project, [folder, *used]), own or GoCommand([], [], [])
        flags = ["-p=2 -buildvcs=false -modcacherw", *([RACE] if command.race else [])]
        flags += ["-modfile=$FIXGATE_DEPS/with.mod"] if project.settings.packages else []
        env = {**_ENV, "GOFLAGS": " ".join(flags)}
        plan = ProjectPlan(
            toolchain="go",
            runner="go test" if own else "command",
            command=own.text if own else given or "",
            arguments=(own.packages or (["."] if given else whole)) if own else [],
            folder=folder if own else ".",
            workers=stated_workers([given] if given else [hint.value for hint in project.hints.tests]) if own else 1,
            recipe=make_recipe(project, runtime, folder, replace(command, packages=whole), env),
            env={**env, "GOCACHE": "$FIXGATE_SCRATCH/gocache", "GOPROXY": "off"},
            setup=_SETUP,
            setup_ignores=["*"],
            protected=list(PROTECTED),
            outputs=["*.test", "*.out", "/bin/"],
            commands=["go", "gofmt"],
        )
        shown = plan.whole_command.replace("go test", "go test -race", command.race)
        stated = {"runtime": (runtime.tag, runtime.source), "test": (shown, source)}
        origins = [Origin(key=key, value=value, source=file) for key, (value, file) in stated.items() if file]
        return plan.model_copy(update={"origins": origins})

    def members(self, workspace: Workspace) -> list[str]:
        return [folder for folder in used_folders(workspace) if folder != "."]

    def test_groups(self, workspace: Workspace, paths: Sequence[str]) -> list[str]:
        return sorted({import_path(workspace, posixpath.dirname(path)) for path in paths if path.endswith("_test.go")})

    def file_of(self, workspace: Workspace, group: str) -> str | None:
        folders = {posixpath.dirname(path): path for path in workspace.glob("*.go", "!vendor/")}
        return next((path for folder, path in folders.items() if import_path(workspace, folder) == group), None)

    def test_files(self, workspace: Workspace) -> list[str]:
        return workspace.glob("*_test.go")

    def test_folders(self, workspace: Workspace, content: str, usual: Sequence[str]) -> dict[str, int]:
        return package_folders(workspace, content)

    def outer_project(self, workspace: Workspace, folder: Path, above: Sequence[Path]) -> tuple[Path, str] | None:
        replaced = re.findall(r"=>\s*(\.\./\S*)", workspace.content("go.mod"))
        needed = [(folder / path).resolve() for path in replaced if "vendor/modules.txt" not in workspace]
        holders = (top for top in above if needed and all(each.is_relative_to(top) for each in needed))
        return next(((top, "go test ./...") for top in holders), None)
