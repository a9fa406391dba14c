"""Changing a Node project's dependencies."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import partial

from fixgate.core.data import parse_json, table
from fixgate.core.errors import Refused
from fixgate.core.project_plan import Recipe
from fixgate.core.recipe import Stated
from fixgate.toolchains.node import lock_entries
from fixgate.toolchains.node.files import package_folders
from fixgate.toolchains.node.install_script import PRELUDE
from fixgate.toolchains.node.managers import LOCKS, Manager, manager_of
from fixgate.toolchains.packages import Declared, Locker, Manifest, Packages, flattened
from fixgate.workspace.tree import Workspace

_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides", "resolutions")
_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*")
# An override may select by a parent or a version.
_SELECTOR = re.compile(r"[\w@./*<>=^~| -]+")
# A range or a tag. With a slash, a colon or a leading dot it would be a repository, an address or a folder.
_RANGE = re.compile(r"(?!\s*\.)(?!.*\.(tgz|tar|tar\.gz)\s*$)[\w.+*^~<>=| -]*", re.I)
_LOCK = {
    "npm": "npm install --package-lock-only --ignore-scripts",
    "pnpm": "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts --config.engine-strict=false",
    "yarn": 'yarn install --registry "$registry" --ignore-engines --ignore-scripts --non-interactive',
    "berry": "YARN_ENABLE_IMMUTABLE_INSTALLS=0 YARN_ENABLE_SCRIPTS=0 yarn install",
    "bun": "bun install --lockfile-only --ignore-scripts",
}
_START = """
if grep -qs legacy-peer-deps "$FIXGATE_NOTES"; then export npm_config_legacy_peer_deps=true; fi
default() { (mkdir -p "$FIXGATE_SCRATCH/bare" && cd "$FIXGATE_SCRATCH/bare" && HOME=$PWD "$1" config get registry); }
for program in %s; do default $program; done >"$FIXGATE_SCRATCH/default-index"
"""
_INSTALLED = """
const fs = require("fs"), seen = new Set();
function visit(folder) {
  if (!fs.existsSync(folder) || seen.has((folder = fs.realpathSync(folder)))) return;
  seen.add(folder);
  for (const name of fs.readdirSync(folder)) {
    const place = `${folder}/${name}`;
    if (/^(@[^+@]*|\\.pnpm|\\.bun)$/.test(name)) { visit(place); continue; }
    try {
      const { name, version } = JSON.parse(fs.readFileSync(`${place}/package.json`, "utf8"));
      console.log(name, version);
    } catch {}
    visit(`${place}/node_modules`);
  }
}
visit(`${process.env.FIXGATE_DEPS}/project/node_modules`);
"""


class NodePackages(Packages):
    example = '`"name": "1.2.3"` or `"name": "^1.2.0"`'
    installed = f"cd / && node -e {shlex.quote(_INSTALLED)}"
    versions = PRELUDE + """npm view "$1" versions --json | grep '^ *"[0-9][0-9.]*"' | tail -n 40 | tr -d '"\\n'"""
    read_lock = staticmethod(lock_entries.read_lock)

    def manifests(self, workspace: Workspace, recipe: Recipe) -> list[str]:
        paths = (posixpath.normpath(f"{folder}/package.json") for folder in package_folders(workspace))
        return [path for path in paths if path in workspace]

    def locks(self, workspace: Workspace, recipe: Recipe) -> list[str]:
        return [name for name in LOCKS if name in workspace]

    def read_manifest(self, path: str, content: str) -> Manifest:
        data = table(parse_json(content))
        sections = {name: data.pop(name) for name in _SECTIONS if isinstance(data.get(name), dict)}
        if isinstance(table(data, "pnpm").get("overrides"), dict):
            sections["pnpm.overrides"] = data["pnpm"].pop("overrides")
        declared = [each for name, rows in sections.items() for each in _declared(name, rows)]
        # The order of the conditions decides which file is loaded.
        ordered = {name: repr(data[name]) for name in ("exports", "imports", "jest") if name in data}
        return Manifest(declared, ordered | flattened(data))

    def lockers(
        self, workspace: Workspace, installs: Sequence[Stated], locks: Sequence[str], changed: Sequence[str]
    ) -> list[Locker]:
        manager = manager_of(workspace, installs)
        if manager.lock is None:
            return []
        if manager.lock == "bun.lockb":
            raise Refused("bun.lockb is binary, so nobody could review its change; fix the source.")
        old = workspace.content(manager.lock)
        start = _START % ("yarn npm" if manager.name == "yarn" else "npm")
        restore = partial(lock_entries.restore_addresses, manager.lock, old)
        return [Locker(".", PRELUDE + start + _command(manager, old), [manager.lock], restore=restore)]


def _declared(section: str, rows: dict[str, object]) -> Iterator[Declared]:
    is_override = section.endswith(("overrides", "resolutions"))
    for name, wanted in rows.items():
        if is_override and isinstance(wanted, dict):
            yield from _declared(f"{name} in {section}", wanted)
            continue
        is_range = isinstance(wanted, str) and (_RANGE.fullmatch(wanted) or (is_override and wanted == f"${name}"))
        yield Declared(
            section, name, str(wanted), bool(is_range and (_SELECTOR if is_override else _NAME).fullmatch(name))
        )


def _command(manager: Manager, old: str) -> str:
    """npm would otherwise bring the whole file to its newest format, and add each package's address."""
    command = _LOCK[manager.name] + manager.options
    if manager.name == "npm":
        command += "".join(f" --lockfile-version={each}" for each in re.findall(r'"lockfileVersion": *(\d)', old)[:1])
        command += (
            " --omit-lockfile-registry-resolved" if '"integrity"' in old and '"resolved": "http' not in old else ""
        )
    return command
