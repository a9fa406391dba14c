"""Splitting a Python manifest into its dependency declarations and everything else."""

import ast
import configparser
import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from fixgate.core.data import items, parse_toml, strings
from fixgate.core.python_source import parse_module
from fixgate.toolchains.packages import Declared, Manifest, flattened
from fixgate.toolchains.python.requirements import name_of, requirement, table_row

_LISTS = (
    "project dependencies", "project optional-dependencies *", "dependency-groups *", "build-system requires",
    "tool uv dev-dependencies", "tool uv constraint-dependencies", "tool uv override-dependencies",
    "tool rye dev-dependencies", "tool pdm dev-dependencies *", "tool hatch envs * dependencies",
    "tool hatch envs * extra-dependencies", "envs * dependencies", "envs * extra-dependencies",
    "tool tox env_run_base deps", "env_run_base deps",
)  # fmt: skip
_TABLES = (
    "tool poetry dependencies", "tool poetry dev-dependencies", "tool poetry group * dependencies", "packages",
    "dev-packages",
)  # fmt: skip
_INI_LISTS = ("options install_requires", "options tests_require", "options.extras_require *", "testenv deps")
_SETUP_LISTS = ("install_requires", "tests_require", "extras_require")
_TABLE_KEYS = {"version", "extras", "markers", "python", "platform", "optional", "allow-prereleases"}
# To an installer a name with an archive's ending is a file, and a marker's text could hold an option or a variable.
_ARCHIVE = re.compile(r"(?i)\.(whl|zip|egg|tar|t[gbxl]z|tar\.\w+)$")
_HIDDEN = re.compile(r"\s-|[$\\]")
_HASH = re.compile(r"\s+--hash[= ]sha\d+:[0-9a-f]+")


def read_manifest(path: str, content: str) -> Manifest:
    name = posixpath.basename(path)
    if name == "setup.py":
        return _setup_py(content)
    if name.endswith((".cfg", ".ini")):
        return _ini(content)
    return _toml(content) if name.endswith(".toml") or name == "Pipfile" else _requirements(content)


def _declared(section: str, row: object) -> Declared:
    text = str(row).strip()
    if not isinstance(row, str) or (parsed := requirement(text)) is None:
        return Declared(section, text, "", by_name=False)
    is_plain = text.isprintable() and not (parsed.url or _ARCHIVE.search(parsed.name) or _HIDDEN.search(text))
    return Declared(section, name_of(text), text[len(parsed.name) :].strip(), is_plain)


def _lines(section: str, text: str) -> Iterator[Declared]:
    for row in re.sub(r"[ \t]+\\\n\s*(?=--hash)", " ", text).splitlines():
        # Installers disagree on whether a backslash continues a comment.
        line = row if row.endswith("\\") else _HASH.sub("", re.sub(r"(^|\s)#.*", "", row))
        if line := line.replace("\t", " ").strip():
            yield _declared(section, line)


def _with_options(found: Iterable[Declared], settings: dict[str, object]) -> Manifest:
    """An installer's option is a setting, so that it can no more be removed than added."""
    declared = list(found)
    options = [each for each in declared if each.name.startswith("-")]
    return Manifest(declared, settings | {"the installer's options": options})


def _requirements(content: str) -> Manifest:
    return _with_options(_lines("", content), {})


def _taken(data: dict[str, Any], place: list[str], above: str = "") -> Iterator[tuple[str, Any]]:
    """Removes from `data` what it yields."""
    for key in [key for key in data if fnmatchcase(key, place[0])]:
        if not place[1:]:
            yield above + key, data.pop(key)
        elif isinstance(data[key], dict):
            yield from _taken(data[key], place[1:], f"{above}{key}.")


def _toml(content: str) -> Manifest:
    data, declared = parse_toml(content), []
    # A further build requirement would be a further build hook.
    kept: dict[str, object] = {"build-system.requires": sorted(map(name_of, strings(data, "build-system", "requires")))}
    for section, rows in (pair for place in _LISTS for pair in _taken(data, place.split())):
        declared += [_declared(section, row) for row in (rows if isinstance(rows, list) else [[rows]])]
    for section, rows in (pair for place in _TABLES for pair in _taken(data, place.split())):
        named = rows if isinstance(rows, dict) else {section: [[rows]]}
        kept |= {f"{section}.python": named.pop("python")} if "python" in named else {}
        declared += [each for name, value in named.items() for each in _from_table(section, name, value)]
    return Manifest(declared, flattened(data) | kept)


def _from_table(section: str, name: str, value: object) -> Iterator[Declared]:
    for choice in value if isinstance(value, list) else [value]:
        spec = choice if isinstance(choice, dict) else {"version": choice}
        is_version = bool(re.fullmatch(r"[\w\s.*+!<>=^~,|-]*", str(spec.get("version", ""))))
        by_name = is_version and spec.keys() <= _TABLE_KEYS and _declared(section, table_row(name, spec)).by_name
        yield Declared(section, name_of(name) or name, str(choice), by_name and name_of(name) != "")


def _ini(content: str) -> Manifest:
    parser = configparser.RawConfigParser(strict=False, default_section="\0")
    try:
        parser.read_string(content)
    except configparser.Error as error:
        raise ValueError(str(error)) from None
    data = {section: dict(parser.items(section)) for section in parser.sections()}
    lists = [pair for place in _INI_LISTS for pair in _taken(data, place.split())]
    return _with_options((each for section, text in lists for each in _lines(section, text)), flattened(data))


def _setup_py(content: str) -> Manifest:
    """It is code, so only literal lists may change: those given to `setup()`, at once or through a name."""
    try:
        tree = parse_module(content)
    except (SyntaxError, RecursionError) as error:
        raise ValueError(str(error)) from None
    assigned = {ast.unparse(node.targets[0]): node for node in tree.body if isinstance(node, ast.Assign)}
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup")]
    declared: list[Declared] = []
    lists_given = [(each, keyword) for each in calls for keyword in each.keywords if keyword.arg in _SETUP_LISTS]
    for call, keyword in lists_given:
        holder = assigned.get(ast.unparse(keyword.value), keyword)
        try:
            value = ast.literal_eval(holder.value)
        except (ValueError, TypeError):
            continue
        lists = value if isinstance(value, dict) else {"": value}
        declared += [_declared(f"{keyword.arg} {key}".strip(), row) for key in lists for row in items(lists, key)]
        holder.value = ast.List([])
        call.keywords.remove(keyword)
    return Manifest(declared, {"its code": ast.dump(tree)})
