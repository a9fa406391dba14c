"""The dev tools that Fixgate knows, and the choice among them."""

import json
import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from fixgate.core.data import dig
from fixgate.core.errors import UsageError
from fixgate.toolchains.devtools.command import CommandTool, by_pattern
from fixgate.toolchains.devtools.protocol import Ability, DevTool
from fixgate.toolchains.manifests import read_json
from fixgate.toolchains.python.devtools import used_tools
from fixgate.workspace.paths import matcher, parents
from fixgate.workspace.tree import Workspace

ENTRY_POINTS = "fixgate.dev_tools"
_PYTHON = ("*.py", "*.pyi")
_TYPESCRIPT = ("*.ts", "*.tsx", "*.mts", "*.cts")
_SCRIPTS = (*_TYPESCRIPT, "*.js", "*.jsx", "*.mjs", "*.cjs")
_PLACE = r"(?P<path>[^:\n]+):(?P<line>\d+):"
_RUFF = "ruff check --quiet --no-cache --force-exclude --output-format=pylint"
_COMPILE = """python -c 'import sys
for path in sys.argv[1:]:
    try: compile(open(path, "rb").read(), path, "exec", dont_inherit=True)
    except SyntaxError as error: print("%s:%d: %s" % (path, error.lineno or 1, error.msg))' "$@"
"""


def _python(name: str) -> Callable[[Workspace], bool]:
    return lambda workspace: name in used_tools(workspace)


def _node(name: str) -> Callable[[Workspace], bool]:
    def declared(workspace: Workspace) -> bool:
        package = read_json(workspace, "package.json")
        return any(dig(package, key, name) is not None for key in ("devDependencies", "dependencies"))

    return declared


def _folders(_: Workspace, paths: Sequence[str]) -> list[str]:
    return sorted({f"./{posixpath.dirname(path)}" for path in paths})


def _nearest_settings(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    """tsc ignores its settings when it is given files, so it is given the projects that hold them."""
    holders = [[folder for folder in parents(path) if f"{folder}/tsconfig.json" in workspace] for path in paths]
    return sorted({f"./{folders[-1] if folders else ''}" for folders in holders})


def _read_eslint(output: str) -> Iterator[dict[str, Any]]:
    with suppress(ValueError, LookupError, TypeError):
        for file in json.JSONDecoder().raw_decode(output, output.index("[{"))[0]:
            for each in file["messages"]:
                if not each["message"].startswith("File ignored"):
                    severity = "warning" if each["severity"] == 1 else "error"
                    yield {**each, "path": file["filePath"], "code": each.get("ruleId"), "severity": severity}


_GO_OUTPUT = by_pattern(rf"^(?:vet: )?{_PLACE}(?:\d+:)? (?P<message>.+)")

BUILT_IN: tuple[DevTool, ...] = (
    CommandTool(
        "ruff",
        _PYTHON,
        {"lint": f'{_RUFF} --no-fix "$@"', "fix": f'{_RUFF} --fix "$@"'},
        by_pattern(rf"^{_PLACE} (?:\[(?P<code>[\w-]+)\] )?(?P<message>.+)"),
        _python("ruff"),
    ),
    CommandTool(
        "ruff",
        _PYTHON,
        {"format": 'ruff format --quiet --no-cache --force-exclude "$@"'},
        by_pattern(rf"^error: Failed to parse {_PLACE}\d+: (?P<message>.+)"),
        lambda workspace: used_tools(workspace) & {"ruff", "black"} == {"ruff"},
    ),
    CommandTool("black", _PYTHON, {"format": 'black --quiet "$@"'}, when=_python("black")),
    CommandTool(
        "mypy",
        _PYTHON,
        {"check": 'mypy --no-pretty --no-error-summary --hide-column-numbers --cache-dir "$FIXGATE_SCRATCH/mypy" "$@"'},
        by_pattern(rf"^{_PLACE}[\d:]* (?P<severity>error|warning): (?P<message>.+?)(?:  \[(?P<code>[\w-]+)\])?$"),
        _python("mypy"),
    ),
    CommandTool("python", ("*.py",), {"check": _COMPILE}, when=lambda workspace: "mypy" not in used_tools(workspace)),
    CommandTool(
        "tsc",
        _TYPESCRIPT,
        {"check": 'for folder; do tsc --noEmit --pretty false -p "$folder" || code=$?; done; exit ${code:-0}'},
        by_pattern(r"^(?:(?P<path>.+)\((?P<line>\d+),\d+\): )?error (?P<code>TS\d+): (?P<message>.+(?:\n  .+)*)"),
        lambda workspace: _node("typescript")(workspace) and workspace.glob("tsconfig.json"),
        _nearest_settings,
    ),
    CommandTool(
        "eslint",
        _SCRIPTS,
        {"lint": 'eslint --format json "$@"', "fix": 'eslint --fix --format json "$@"'},
        _read_eslint,
        _node("eslint"),
    ),
    CommandTool(
        "oxlint",
        _SCRIPTS,
        {"lint": 'oxlint --format unix "$@"', "fix": 'oxlint --fix --format unix "$@"'},
        by_pattern(rf"^{_PLACE}\d+: (?P<message>.+) \[(?P<severity>Error|Warning)(?:/(?P<code>.+))?\]$"),
        _node("oxlint"),
    ),
    CommandTool(
        "prettier",
        (*_SCRIPTS, "*.json", "*.css", "*.scss", "*.md", "*.yaml", "*.yml", "*.html", "*.vue"),
        {"format": 'prettier --write "$@" >/dev/null'},
        by_pattern(r"^\[error\] (?P<path>[^:\n]+): (?P<message>.+) \((?P<line>\d+):\d+\)$"),
        _node("prettier"),
    ),
    CommandTool("gofmt", ("*.go",), {"format": 'gofmt -w "$@"'}),
    CommandTool("go vet", ("*.go",), {"lint": 'go vet "$@"'}, _GO_OUTPUT, arguments=_folders),
    CommandTool("go build", ("*.go",), {"check": 'go build -o /dev/null "$@"'}, _GO_OUTPUT, arguments=_folders),
)


@cache
def known_tools() -> tuple[DevTool, ...]:
    """The built-in ones, and those of packages that the user has installed beside Fixgate."""
    added = []
    for point in entry_points(group=ENTRY_POINTS):
        try:
            added.append(point.load())
        except Exception as error:
            raise UsageError(f"The dev tool {point.name} cannot be loaded ({error}); mend or uninstall it.") from None
    return (*BUILT_IN, *added)


def choose(
    tools: Sequence[DevTool], workspace: Workspace, ability: Ability, paths: Sequence[str]
) -> Iterator[tuple[DevTool, Ability, list[str]]]:
    """Each tool that can do this here, with its files. A linter that cannot fix still lints."""
    for tool in tools:
        mode: Ability = "lint" if ability == "fix" and ability not in tool.abilities else ability
        if mode in tool.abilities and (taken := [*filter(matcher(tool.files), paths)]) and tool.used_by(workspace):
            yield tool, mode, taken
