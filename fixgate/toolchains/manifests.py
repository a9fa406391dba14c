"""Reading a project's settings files, which may hold anything."""

import configparser
import json
import tomllib
from typing import Any

from fixgate.core.errors import NeedsHuman
from fixgate.workspace.tree import Workspace


def read_toml(workspace: Workspace, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(workspace.content(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _unreadable(path, error) from None


def read_json(workspace: Workspace, path: str) -> dict[str, Any]:
    try:
        return table(json.loads(workspace.content(path) or "{}"))
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, error) from None


def read_ini(workspace: Workspace, path: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(workspace.content(path), path)
    except configparser.Error as error:
        raise _unreadable(path, error) from None
    return {section: dict(parser.items(section)) for section in parser.sections()}


def dig(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object, *keys: str) -> dict[str, Any]:
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}


def items(value: object, *keys: str) -> list[Any]:
    """A list, or the lines of a string, which is how INI files write one."""
    found = dig(value, *keys)
    if isinstance(found, str):
        return [line.strip() for line in found.splitlines() if line.strip()]
    return list(found) if isinstance(found, list | tuple) else []


def _unreadable(path: str, error: Exception) -> NeedsHuman:
    return NeedsHuman("broken_environment", f"{path} cannot be parsed ({' '.join(str(error).split())}); correct it.")
