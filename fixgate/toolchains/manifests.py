"""Reading a project's settings files, which may hold anything."""

import configparser
from typing import Any

from fixgate.core.data import parse_json, parse_toml, table
from fixgate.core.errors import NeedsHuman
from fixgate.core.text import gist
from fixgate.workspace.tree import Workspace


def read_toml(workspace: Workspace, path: str) -> dict[str, Any]:
    try:
        return parse_toml(workspace.content(path))
    except ValueError as error:
        raise _unreadable(path, error) from None


def read_json(workspace: Workspace, path: str) -> dict[str, Any]:
    try:
        return table(parse_json(workspace.content(path) or "{}"))
    except ValueError as error:
        raise _unreadable(path, error) from None


def read_ini(workspace: Workspace, path: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(workspace.content(path), path)
    except configparser.Error as error:
        raise _unreadable(path, error) from None
    return {section: dict(parser.items(section)) for section in parser.sections()}


def _unreadable(path: str, error: Exception) -> NeedsHuman:
    return NeedsHuman("broken_environment", f"{path} cannot be parsed ({gist(error)}); correct it.")
