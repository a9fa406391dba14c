"""Changing a Python project's dependencies."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from functools import partial

from fixgate.core.project_plan import Recipe
from fixgate.core.recipe import Stated
from fixgate.toolchains.packages import Locker, Packages
from fixgate.toolchains.python import lock_entries, manifest_parts
from fixgate.toolchains.python.declared import MANIFESTS, NESTED_FILES, REQUIREMENT_FILES
from fixgate.workspace.tree import Workspace

# By the manifest that each is made from.
_LOCKS = {
    "uv.lock": "pyproject.toml", "poetry.lock": "pyproject.toml", "pdm.lock": "pyproject.toml",
    "pylock.toml": "pyproject.toml", "Pipfile.lock": "Pipfile",
}  # fmt: skip
_PRELUDE = """
uv=${FIXGATE_UV:-$FIXGATE_DEPS/uv/bin/uv}
export UV_NO_CONFIG=1 UV_INDEX_STRATEGY=unsafe-best-match
export UV_NO_PROGRESS=1 UV_PYTHON_DOWNLOADS=never NO_COLOR=1 UV_CACHE_DIR="$FIXGATE_SCRATCH/cache"
export UV_PYTHON="$FIXGATE_DEPS/env/bin/python"
tool() { "$uv" tool run --quiet "$@"; }
"""
# The project's own settings count here. uv.lock names each package's index, so this machine's further ones are asked
# only if it names them already.
_UV = """
named() {
  for each in "$@"; do ! grep -qF "$(echo "${each%/}" | sed 's|://[^/]*@|://|')" uv.lock || echo "$each"; done
}
further=$(named ${UV_EXTRA_INDEX_URL-} | tr '\\n' ' ')
unset UV_NO_CONFIG UV_INDEX_STRATEGY UV_FIND_LINKS UV_EXTRA_INDEX_URL
[ -z "$further" ] || export UV_EXTRA_INDEX_URL="$further"
UV_NO_SYSTEM_CONFIG=1 "$uv" lock
"""
# Poetry has no setting for a mirror.
_POETRY = """
if [ -n "${PIP_INDEX_URL-}" ]; then
  export POETRY_PYPI_MIRROR_URL="$PIP_INDEX_URL"; set -- --with poetry-plugin-pypi-mirror
fi
POETRY_KEYRING_ENABLED=false POETRY_VIRTUALENVS_CREATE=false tool "$@" --from %s poetry lock --no-interaction %s
"""
_PDM = """
[ -z "${PIP_INDEX_URL-}" ] || export PDM_PYPI_URL="$PIP_INDEX_URL"
export PDM_CHECK_UPDATE=false PDM_PYTHON="$UV_PYTHON"
tool --from 'pdm[locked]' pdm lock --update-reuse --skip :all
"""
_INSTALLED = """
import glob, os
from importlib.metadata import distributions
for each in distributions(path=glob.glob(os.environ["FIXGATE_DEPS"] + "/env/lib/*/site-packages")):
    files = {str(file) for file in each.files or ()} - {"distutils-precedence.pth"}
    starts = any(file.endswith(".pth") or file.startswith("sitecustomize") for file in files)
    plugin = any(point.group == "pytest11" for point in each.entry_points)
    name = each.metadata["Name"].lower().replace("_", "-").replace(".", "-")
    print(name, each.version, "loaded" * (starts or plugin))
"""


class PythonPackages(Packages):
    example = "`name==1.2` or `name>=1.2,<2`"
    # With -S, so that no package's start-up code can edit the list.
    installed = f'"$FIXGATE_DEPS/env/bin/python" -IS -c {shlex.quote(_INSTALLED)}'
    versions = _PRELUDE + 'tool pip index versions "$1" | sed -n "s/^Available versions: //p" | cut -d, -f1-40'
    read_manifest, read_lock = staticmethod(manifest_parts.read_manifest), staticmethod(lock_entries.read_lock)

    def manifests(self, workspace: Workspace, recipe: Recipe) -> list[str]:
        lists = _lists(workspace, recipe)
        lists += [source for path in lists if (source := _source(workspace, path))]
        named = [path for path in recipe.inputs if posixpath.basename(path) in MANIFESTS]
        members = [f"{folder}/pyproject.toml" for folder in _members(workspace)]
        return [*named, *members, *(path for path in lists if not _source(workspace, path)), "requirements.txt"]

    def locks(self, workspace: Workspace, recipe: Recipe) -> list[str]:
        named = [path for path in recipe.inputs if posixpath.basename(path) in _LOCKS]
        return named + [path for path in _lists(workspace, recipe) if _source(workspace, path)]

    def lockers(
        self, workspace: Workspace, installs: Sequence[Stated], locks: Sequence[str], changed: Sequence[str]
    ) -> list[Locker]:
        names = set(map(posixpath.basename, changed))
        # One list may include another, or be constrained by what another is compiled to.
        has_list = any(path.endswith((".in", ".txt")) for path in changed)
        compiled = [path for path in locks if path.endswith(".txt") and _is_stale(workspace, path, changed, has_list)]
        compiled.sort(key=lambda path: bool(re.search(r"^-[cr]", workspace.content(_source(workspace, path)), re.M)))
        stale = [path for path in locks if path in changed or _LOCKS.get(posixpath.basename(path)) in names]
        named = [_locker(workspace, path) for path in stale if not path.endswith(".txt")]
        hashed = [path for path in changed if path not in locks and "--hash" in workspace.content(path)]
        hashers = [_hasher(workspace, path) for path in hashed if path.endswith(".txt")]
        return named + [_compiler(workspace, path) for path in compiled] + hashers


def _members(workspace: Workspace) -> list[str]:
    from_lock = re.findall(r'^source = \{ (?:editable|virtual) = "([^"]+)"', workspace.content("uv.lock"), re.M)
    return [folder for folder in from_lock if f"{folder}/pyproject.toml" in workspace]


def _lists(workspace: Workspace, recipe: Recipe) -> list[str]:
    """A Dockerfile's recipe has among its inputs whatever that copies."""
    paths = [path for path in recipe.inputs if path.endswith((".txt", ".in"))]
    paths = [path for path in paths if not recipe.dockerfile or re.search("requirements|constraints", path)]
    return sorted({*paths, *workspace.glob(*REQUIREMENT_FILES, *NESTED_FILES)})


def _source(workspace: Workspace, path: str) -> str:
    """The list from which a requirements file was compiled, if it was."""
    source = path.removesuffix(".txt") + ".in"
    return source if path.endswith(".txt") and source in workspace else ""


def _is_stale(workspace: Workspace, path: str, changed: Sequence[str], has_list: bool) -> bool:
    source = _source(workspace, path)
    return source in changed or (has_list and bool(re.search(r"^-[cr]", workspace.content(source), re.M)))


def _locker(workspace: Workspace, path: str) -> Locker:
    (folder, name), old = posixpath.split(path), workspace.content(path)
    if name == "uv.lock":
        return Locker(folder, _PRELUDE + _UV, [path], restore=partial(lock_entries.restore_addresses, old))
    if name == "poetry.lock":
        version = "".join(re.findall(r"generated by Poetry (\d[\d.]*\d)", old)[:1]) or "1.8.*"
        script = _POETRY % (shlex.quote(f"poetry=={version}"), "--no-update" if version.startswith("1.") else "")
        return Locker(folder, _PRELUDE + script, [path])
    if name == "pdm.lock":
        return Locker(folder, _PRELUDE + _PDM, [path])
    raise lock_entries.unsupported(path)


def _hasher(workspace: Workspace, path: str) -> Locker:
    """A list with hashes and no source is a manifest and a lock file in one."""
    script = f"""{_PRELUDE}list={shlex.quote(f"./{path}")}
"$uv" pip compile --quiet --no-deps --universal --generate-hashes "$list" -o "$FIXGATE_SCRATCH/hashed.txt"
cp "$FIXGATE_SCRATCH/hashed.txt" "$list"
"""
    old = workspace.content(path)
    return Locker(".", script, [path], restore=lambda text, _: lock_entries.with_fresh_hashes(old, text))


def _compiler(workspace: Workspace, path: str) -> Locker:
    """The header and the installer's options stay, as they say how the project's own tool made the file."""
    old, (folder, name) = workspace.content(path), posixpath.split(path)
    header = "".join(re.findall(r"\A(?:(?:#.*|--.*|)\n)*", old))
    folder, name = (".", path) if f"-r {_source(workspace, path)}" in old or not folder else (folder, name)
    options = {
        "--generate-hashes": "--hash" in old,
        "--universal": "--universal" in header,
        "--no-annotate": "# via" not in old,
        "--no-strip-extras": bool(re.search(r"^[\w.-]+\[", old, re.M)),
    }
    words = [*(option for option, on in options.items() if on), "-o", name, name.removesuffix(".txt") + ".in"]
    script = f'{_PRELUDE}"$uv" pip compile --quiet --no-header {shlex.join(words)}'
    return Locker(folder, script, [path], restore=lambda text, _: header + text)
