"""Every place where a Python project declares dependencies, each under the label that the project gave it."""

import ast
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from packaging.utils import canonicalize_name

from fixgate.core.data import dig, items, strings, table
from fixgate.core.python_source import parse_module
from fixgate.toolchains.manifests import read_ini, read_toml
from fixgate.toolchains.python.requirements import ALL, RequirementSet, read_file, read_lines, read_table
from fixgate.workspace.tree import Workspace

RUNTIME = "(run time)"
Labelled = Iterator[tuple[str, RequirementSet]]

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "tox.toml", "hatch.toml", "Pipfile")
REQUIREMENT_FILES = ("/*requirements*.txt", "/*requirements*.in", "/requirements/*.txt", "/requirements/*.in")
NESTED_FILES = ("/test*/*requirements*.txt", "/ci/*requirements*.txt", "/.ci/*requirements*.txt")


class Declarations:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.pyproject = read_toml(workspace, "pyproject.toml")
        self.setup_cfg = read_ini(workspace, "setup.cfg")
        self.setup_py = _setup_arguments(workspace.content("setup.py"))
        self.poetry = table(self.pyproject, "tool", "poetry")
        self.extras = {canonicalize_name(name): group for name, group in self._extras()}
        self.groups = {canonicalize_name(name): group for name, group in self._groups()}

    @property
    def name(self) -> str:
        modern = dig(self.pyproject, "project", "name") or self.poetry.get("name")
        legacy = dig(self.setup_cfg, "metadata", "name") or self.setup_py.get("name")
        return canonicalize_name(str(modern or legacy or ""))

    @property
    def dynamic(self) -> bool:
        """Whether only the build backend can tell the dependencies."""
        if "project" in self.pyproject:
            return bool({"dependencies", "optional-dependencies"} & set(strings(self.pyproject, "project", "dynamic")))
        return not self.poetry

    def lists(self) -> list[tuple[str, RequirementSet]]:
        others = (self._runtime(), self._files(), self._tools(), self.environments(), self._tox())
        return [*self.extras.items(), *self.groups.items(), *(pair for source in others for pair in source)]

    def default_groups(self) -> list[str]:
        """Those that `uv run`, `poetry install` or `pdm install` installs unasked."""
        tool = table(self.pyproject, "tool")
        if (stated := dig(tool, "uv", "default-groups")) is not None:
            return [ALL] if stated == "all" else strings(tool, "uv", "default-groups")
        if "pdm.lock" in self.workspace:
            return [*self.groups, *table(tool, "pdm", "dev-dependencies")]
        poetry = table(self.poetry, "group")
        named = [*poetry, *self.groups] if "poetry.lock" in self.workspace else poetry
        return ["dev", *(name for name in named if not dig(poetry, name, "optional"))]

    def tool_groups(self) -> list[tuple[str, RequirementSet]]:
        """The lists that a package manager can be asked for by name, but for extras."""
        return [*self.groups.items(), *((canonicalize_name(name), group) for name, group in self._tools())]

    def environments(self) -> Labelled:
        hatch = table(self.pyproject, "tool", "hatch", "envs") | table(read_toml(self.workspace, "hatch.toml"), "envs")
        for name, env in hatch.items():
            group = self._lines(items(env, "dependencies") + items(env, "extra-dependencies"))
            references = RequirementSet(extras=strings(env, "features"), groups=strings(env, "dependency-groups"))
            yield name, group.add(references)

    def manifest_requirements(self) -> list[str]:
        """What a lock file is made from."""
        lists = [group for _, group in (*self._runtime(), *self.extras.items(), *self.groups.items())]
        lists += [
            read_table(self.workspace, table(each, "dependencies")) for each in table(self.poetry, "group").values()
        ]
        return [line for group in lists for line in group.requirements]

    def _lines(self, rows: list[Any]) -> RequirementSet:
        return read_lines(self.workspace, rows)

    def _runtime(self) -> Labelled:
        yield RUNTIME, self._lines(items(self.pyproject, "project", "dependencies"))
        yield RUNTIME, read_table(self.workspace, table(self.poetry, "dependencies"))
        yield RUNTIME, self._lines(items(self.setup_cfg, "options", "install_requires"))
        yield RUNTIME, self._lines(items(self.setup_py, "install_requires"))
        yield RUNTIME, read_table(self.workspace, table(read_toml(self.workspace, "Pipfile"), "packages"))

    def _extras(self) -> Labelled:
        tables = (table(self.setup_cfg, "options.extras_require"), table(self.setup_py, "extras_require"))
        for extras in (*tables, table(self.pyproject, "project", "optional-dependencies")):
            yield from ((str(name), self._lines(items(extras, name))) for name in extras)
        optional = table(self.poetry, "dependencies")
        for extra in table(self.poetry, "extras"):
            named = {canonicalize_name(str(name)) for name in items(self.poetry, "extras", extra)}
            chosen = {name: value for name, value in optional.items() if canonicalize_name(name) in named}
            yield extra, read_table(self.workspace, chosen, optional=True)

    def _groups(self) -> Labelled:
        for name in table(self.pyproject, "dependency-groups"):
            rows = items(self.pyproject, "dependency-groups", name)
            included = [str(row["include-group"]) for row in rows if dig(row, "include-group")]
            yield name, self._lines(rows).add(RequirementSet(groups=included))

    def _tools(self) -> Labelled:
        tool = table(self.pyproject, "tool")
        yield "dev", read_table(self.workspace, table(self.poetry, "dev-dependencies"))
        for name in table(self.poetry, "group"):
            yield name, read_table(self.workspace, table(self.poetry, "group", name, "dependencies"))
        for manager in ("uv", "rye"):
            yield "dev", self._lines(items(tool, manager, "dev-dependencies"))
        for name in table(tool, "pdm", "dev-dependencies"):
            yield name, self._lines(items(tool, "pdm", "dev-dependencies", name))
        yield "dev", read_table(self.workspace, table(read_toml(self.workspace, "Pipfile"), "dev-packages"))
        rows = items(self.setup_py, "tests_require") + items(self.setup_cfg, "options", "tests_require")
        yield "test", self._lines(rows)

    def _tox(self) -> Labelled:
        """The default environment, less the lines that hold only for some factors."""
        native = read_toml(self.workspace, "tox.toml") or table(self.pyproject, "tool", "tox")
        env = table(read_ini(self.workspace, "tox.ini") or self.setup_cfg, "testenv") or table(native, "env_run_base")

        def plain(key: str) -> list[str]:
            return [row for row in strings(env, key) if not re.match(r"[\w{},.!\s-]+:\s", row)]

        def names(key: str) -> list[str]:
            return re.findall(r"[\w.-]+", " ".join(plain(key)))

        references = RequirementSet(extras=names("extras"), groups=names("dependency_groups"))
        yield "test", self._lines(plain("deps")).add(references)

    def _files(self) -> Labelled:
        paths = self.workspace.glob(*REQUIREMENT_FILES, *NESTED_FILES)
        for path in paths:
            stem, extension = posixpath.splitext(path)
            if extension == ".in" and f"{stem}.txt" in paths:
                continue
            label = re.sub(r"requirements|[-_./]+", " ", stem).strip()
            if label in ("", "base", "common", "main", "prod", "production", "runtime"):
                # Beside a package's own metadata such a file is usually the maintainers' toolbox.
                label = "dev" if self.name else RUNTIME
            yield label, read_file(self.workspace, path)


def _setup_arguments(source: str) -> dict[str, Any]:
    """The literal arguments of `setup()`. The file is the repository's code, so it is never run on the host."""
    try:
        tree = parse_module(source)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    assigned = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup")]
    found = {}
    for keyword in (keyword for call in calls for keyword in call.keywords if keyword.arg):
        with suppress(ValueError, TypeError, RecursionError):
            found[str(keyword.arg)] = ast.literal_eval(assigned.get(ast.unparse(keyword.value), keyword.value))
    return found
