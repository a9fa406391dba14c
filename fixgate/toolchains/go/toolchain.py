"""Go projects."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from fixgate.core.task import Plan, Recipe, Step
from fixgate.sandbox.bench import exports
from fixgate.sandbox.environment import EXPLAINED
from fixgate.toolchains import shell
from fixgate.toolchains.protocol import Project
from fixgate.workspace.tree import Workspace

MANIFESTS = ("go.mod", "go.sum", "go.work", "go.work.sum", "**/vendor/modules.txt")
PROTECTED = (*MANIFESTS, "vendor/", "*_test.go", ".golangci.*", "go.env")
OLDEST_MINOR = 24

_TAKES_VALUE = (
    "-run", "-skip", "-tags", "-timeout", "-count", "-p", "-parallel", "-cpu", "-mod", "-ldflags", "-gcflags",
    "-coverprofile", "-coverpkg", "-covermode", "-vet", "-shuffle",
)  # fmt: skip
_MISSING = re.compile(r"module provid(?:es|ing) package ([^\s;:]+)")
_ENV = {
    "GOMODCACHE": "$FIXGATE_DEPS/modules",
    "GOPATH": "$FIXGATE_SCRATCH/gopath",
    "GOTOOLCHAIN": "local",
}
_STANDARD = f"""
command -v go >/dev/null ||
  {{ echo "Go is not at hand; set FIXGATE_BASE_IMAGE to an image that has it."; exit {EXPLAINED}; }}
export GOCACHE="$FIXGATE_DEPS/cache" GOTOOLCHAIN=local
mkdir "$FIXGATE_SCRATCH/warm" && cd "$FIXGATE_SCRATCH/warm"
echo 'module warm' >go.mod
printf 'package warm\\nimport _ "testing"\\n' >warm_test.go
printf 'package warm\\nfunc F() {{}}\\n' >warm.go
{{ go test -exec true . && go test -cover -exec true .; }} >/dev/null || true
"""
_DOWNLOAD = """
if [ $# -gt 0 ]; then
  cp go.mod "$FIXGATE_DEPS/with.mod"
  [ ! -f go.sum ] || cp go.sum "$FIXGATE_DEPS/with.sum"
  go get "$@"
fi
[ -f vendor/modules.txt ] || go mod download
"""
# A cold build of the standard library takes 15 s. Testing an empty package with the same outside imports fills the
# cache, vet's part included, and puts nothing of the project itself into it.
_WARM = """
outside='and (not .Error) (not .ForTest) (ne .Name "main") (not (and .Module .Module.Main))'
imports=$(go list -e -deps -test -f "{{if $outside}}{{.ImportPath}}{{end}}" "$@" |
  grep -Ev '(^|/)(internal|vendor)(/|$)') || true
folder=$(go list -m -f '{{.Dir}}' | head -n 1)/fixgate_warm
mkdir "$folder"
{ echo 'package warm'; for name in testing $imports; do echo "import _ \\"$name\\""; done; } >"$folder/warm_test.go"
go test -exec true "$folder" || echo "The build cache could be filled only in part."
rm -f "$GOCACHE/trim.txt"
"""
# Go needs a cache that it can write to. Links to the image's entries make one in a few milliseconds.
_SETUP = (
    '[ -d "$GOCACHE" ] || cp -Rs "$FIXGATE_DEPS/cache" "$GOCACHE" 2>/dev/null || cp -R "$FIXGATE_DEPS/cache" "$GOCACHE"'
)


class Go:
    programs = ("go", "gotestsum")

    def detect(self, project: Project) -> int:
        tests = len(project.workspace.glob("*_test.go", "!/vendor/**"))
        top = shell.leading_folder(project.settings.test or "")[0]
        is_module = any(posixpath.normpath(f"{top}/{name}") in project.workspace for name in ("go.mod", "go.work"))
        return (tests + 1000 if tests else 1) * is_module

    def plan(self, project: Project) -> Plan:
        workspace, given = project.workspace, project.settings.test
        folder, rest = shell.leading_folder(given or "go test")
        argv = shell.words(rest)
        settings = shell.assignments(argv[: argv.index("go")]) if "go" in argv else []
        own = argv[len(settings) : len(settings) + 2] == ["go", "test"] and "-args" not in argv
        options, packages = shell.split_arguments(argv[len(settings) + 2 :], _TAKES_VALUE)
        options = [option for option in options if option not in ("-json", "-v", "-failfast")]
        flags = "-p=2 -buildvcs=false -modcacherw" + (
            " -modfile=$FIXGATE_DEPS/with.mod" if project.settings.packages else ""
        )
        env = {**_ENV, "GOFLAGS": flags}
        return Plan(
            toolchain="go",
            runner="go test" if own else "command",
            command=shell.join(settings, ["go", "test", *options]) if own else given or "",
            arguments=(packages or (["."] if given else _patterns(workspace))) if own else [],
            folder=folder if own else ".",
            recipe=_recipe(project, folder, {**env, "GOCACHE": "$FIXGATE_DEPS/cache"}),
            env={**env, "GOCACHE": "$FIXGATE_SCRATCH/gocache", "GOPROXY": "off"},
            setup=_SETUP,
            setup_ignores=["*"],
            protected=list(PROTECTED),
            outputs=["*.test", "*.out", "/bin/"],
            commands=["go", "gofmt"],
        )

    def test_groups(self, workspace: Workspace, paths: Sequence[str]) -> list[str]:
        return sorted({import_path(workspace, posixpath.dirname(path)) for path in paths if path.endswith("_test.go")})

    def runs(self, workspace: Workspace, suite: Plan, group: str) -> bool:
        return True

    def missing_dependency(self, workspace: Workspace, message: str) -> str | None:
        own = tuple(f"{name}/" for name in modules(workspace).values())
        return next((name for name in _MISSING.findall(message) if not f"{name}/".startswith(own)), None)


def modules(workspace: Workspace) -> dict[str, str]:
    """Each module's folder and name."""
    found = {
        path: re.search(r'^module\s+"?([^\s"]+)', workspace.content(path), re.M)
        for path in workspace.glob("go.mod", "!/vendor/**")
    }
    return {posixpath.dirname(path): name[1] for path, name in found.items() if name}


def import_path(workspace: Workspace, folder: str) -> str:
    known = modules(workspace)
    root = max((root for root in known if not root or f"{folder}/".startswith(f"{root}/")), key=len, default="")
    return posixpath.normpath(f"{known.get(root, '.')}/{folder.removeprefix(root)}")


def package_name(source: str) -> str:
    found = re.search(r"^package (\w+)", re.sub(r"(?s)/\*.*?\*/", "", source), re.M)
    return found[1] if found else ""


def _patterns(workspace: Workspace) -> list[str]:
    used = re.findall(r"(?:^use\s+|^\s+)(\.\S*)", workspace.content("go.work"), re.M)
    return [f"{folder.rstrip('/')}/..." for folder in used] or ["./..."]


def _recipe(project: Project, folder: str, env: dict[str, str]) -> Recipe:
    workspace = project.workspace
    minors = re.findall(
        r"^(?:go |toolchain go)1\.(\d{1,4})",
        "\n".join(map(workspace.content, workspace.glob("go.mod", "go.work", "!vendor/"))),
        re.M,
    )
    start = exports(env) + f"cd ./{shlex.quote(folder)}\n"
    steps = {
        "Downloading the modules": f"set -- {shlex.join(project.settings.packages)}{_DOWNLOAD}",
        "Warming the build cache": f"set -- {shlex.join(_patterns(workspace) if folder == '.' else ['./...'])}{_WARM}",
    }
    standard = Step(title="Building the standard library", script=_STANDARD, common=True)
    return Recipe(
        base_image=f"golang:1.{max([OLDEST_MINOR, *map(int, minors)])}",
        index="go",
        steps=[standard, *(Step(title=title, script=start + script) for title, script in steps.items())],
        inputs=workspace.glob(*MANIFESTS),
    )
