"""Downloading a Go project's modules, and filling the build cache."""

import shlex

from fixgate.core.project_plan import InstallStep, Recipe
from fixgate.sandbox.environment import EXPLAINED
from fixgate.sandbox.project import exports
from fixgate.toolchains.go.command import GoCommand
from fixgate.toolchains.go.runtime import Runtime
from fixgate.toolchains.protocol import Project

MANIFESTS = ("go.mod", "go.sum", "go.work", "go.work.sum", "**/vendor/modules.txt")
RACE = '$(cat "$FIXGATE_DEPS/race" 2>/dev/null)'
"""`-race`, once the install has found that it works."""

_STANDARD = f"""
command -v go >/dev/null ||
  {{ echo "Go is not available; set FIXGATE_BASE_IMAGE to an image that has it."; exit {EXPLAINED}; }}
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
imports=$(list -f "{{if $outside}}{{.ImportPath}}{{end}}" "$@" |
  grep -Ev '(^|/)(internal|vendor)(/|$)') || true
folder=$(go list -m -f '{{.Dir}}' | head -n 1)/fixgate_warm
mkdir "$folder"
{ echo 'package warm'; for name in testing $imports; do echo "import _ \\"$name\\""; done; } >"$folder/warm_test.go"
go test "$@" -exec true "$folder" || echo "The build cache could be filled only in part."
rm -f "$GOCACHE/trim.txt"
"""
_RACE = """
mkdir "$FIXGATE_SCRATCH/race"
if (cd "$FIXGATE_SCRATCH/race" && echo 'module race' >go.mod && echo 'package race' >race_test.go &&
  GOFLAGS= GOWORK=off go test -race . >/dev/null 2>&1); then
  echo -race >"$FIXGATE_DEPS/race"
else
  echo "CI runs the tests with -race, which needs cgo and a C compiler; they run without it." >>"$FIXGATE_NOTES"
fi
"""


def make_recipe(project: Project, runtime: Runtime, folder: str, command: GoCommand, env: dict[str, str]) -> Recipe:
    """The cache is filled for the command's packages, built as it builds them."""
    settings = f"export {shlex.join(command.settings)}\n" if command.settings else ""
    start = exports({**env, "GOCACHE": "$FIXGATE_DEPS/cache"}) + f"cd ./{shlex.quote(folder)}\n"
    download = f"{runtime.check}set -- {shlex.join(project.settings.packages)}{_DOWNLOAD}"
    listing = f'list() {{ go list -e -deps -test "$@" {shlex.join(command.packages)}; }}\n'
    steps = {
        "Downloading the modules": download + (settings + _RACE if command.race else ""),
        "Warming the build cache": f"{settings}{listing}set -- {shlex.join(command.build_options)}{_WARM}",
    }
    standard = InstallStep(title="Building the standard library", script=_STANDARD, common=True)
    return Recipe(
        base_image=f"golang:{runtime.tag}",
        index="go",
        steps=[standard, *(InstallStep(title=title, script=start + script) for title, script in steps.items())],
        inputs=project.workspace.glob(*MANIFESTS),
    )
