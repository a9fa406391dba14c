"""Changing a Go project's dependencies."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from fixgate.core.errors import Refused
from fixgate.core.project_plan import Recipe
from fixgate.core.recipe import Stated
from fixgate.toolchains.go.modules import used_folders
from fixgate.toolchains.packages import Declared, Locked, Locker, Manifest, Packages
from fixgate.workspace.tree import Workspace

_REQUIRE = re.compile(r"\w[\w.~/-]* v\d+\.\d+\.\d+[\w.+-]*")
# Without `direct`, a module that the proxy lacks is not fetched from whichever host its name gives.
_PRELUDE = """
export PATH="$FIXGATE_DEPS/go/bin:$PATH" GOMODCACHE="$FIXGATE_SCRATCH/modules" GOCACHE="$FIXGATE_SCRATCH/cache"
export GOTOOLCHAIN=local GOFLAGS='-buildvcs=false -modcacherw' GOPROXY="$(go env GOPROXY | sed 's/[,|]direct//')"
"""
# As `go get` does, and unlike `go mod tidy`, this leaves alone what the change does not need.
_LOCK = """
[ -n "$(go env GOWORK)" ] || GOFLAGS="$GOFLAGS -mod=mod"
[ $# = 0 ] || go mod download "$@"
go mod download
go list -e -deps -test ./... >/dev/null
"""


class GoPackages(Packages):
    example = "`require example.com/name v1.2.3`"
    versions = _PRELUDE + """cd "$FIXGATE_SCRATCH" && go list -m -versions "$1" | tr ' ' '\\n' | sed 1d | tail -n 40"""

    def manifests(self, workspace: Workspace, recipe: Recipe) -> list[str]:
        used = [posixpath.normpath(f"{folder}/go.mod") for folder in (".", *used_folders(workspace))]
        return [path for path in used if path in workspace] or workspace.glob("/*/go.mod")

    def locks(self, workspace: Workspace, recipe: Recipe) -> list[str]:
        sums = [path.removesuffix("mod") + "sum" for path in self.manifests(workspace, recipe)]
        return sums + (["go.work.sum"] if "go.work" in workspace else [])

    def read_manifest(self, path: str, content: str) -> Manifest:
        declared, settings = [], dict[str, list[str]]()
        for verb, row in _directives(content):
            if verb == "require":
                name, _, version = row.partition(" ")
                declared.append(Declared(verb, name, version, bool(_REQUIRE.fullmatch(row))))
            elif verb == "go":
                declared.append(Declared(verb, verb, row, follows=True))
            else:
                settings.setdefault(f"its `{verb}` lines", []).append(row)
        return Manifest(declared, settings)

    def read_lock(self, path: str, content: str) -> list[Locked]:
        """It has only hashes, which the go command compares with what the proxy serves. go.mod has the versions."""
        return []

    def lockers(
        self, workspace: Workspace, installs: Sequence[Stated], locks: Sequence[str], changed: Sequence[str]
    ) -> list[Locker]:
        folders = sorted({posixpath.dirname(path) for path in changed if not path.endswith("go.work.sum")})
        if any(posixpath.join(folder, "vendor/modules.txt") in workspace for folder in ("", *folders)):
            raise Refused("The modules are vendored, and Fixgate does not rewrite vendor/; fix the source.")
        return [self._locker(workspace, folder, "go.work.sum" in locks) for folder in folders]

    def _locker(self, workspace: Workspace, folder: str, is_member: bool) -> Locker:
        manifest, sums = (posixpath.join(folder, name) for name in ("go.mod", "go.sum"))
        rows = self.read_manifest(manifest, workspace.content(manifest)).declared
        known = workspace.content(sums)
        new = [each.name for each in rows if not each.follows and f"{each.name} {each.wanted}" not in known]
        script = f"{_PRELUDE}set -- {shlex.join(new)}{_LOCK}"
        return Locker(folder, script, [manifest, sums, *["go.work.sum"] * is_member], reads=["*.go"])


def _directives(content: str) -> Iterator[tuple[str, str]]:
    block = ""
    for line in content.split("\n"):
        row = " ".join(re.sub(r"//.*", "", line).replace('"', "").split())
        if block and row == ")":
            block = ""
        elif not block and (opened := re.fullmatch(r"(\w+) ?\(", row)):
            block = opened[1]
        elif row and not re.fullmatch(r"require ?\( ?\)", row):
            yield (block, row) if block else (row.partition(" ")[0], row.partition(" ")[2])
