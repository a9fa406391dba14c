"""A plan as the keys of `fixgate.toml`, with where each came from."""

import posixpath
import re
from collections.abc import Iterable
from typing import Any

import tomlkit
from tomlkit.items import Item, Table

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.recipe import Origin, Service
from fixgate.core.request import ProjectSettings
from fixgate.core.text import visible
from fixgate.recipe.surroundings import GIVEN

_HEADER = "Settings for Fixgate. Every key is optional: what is left out is detected."
_STEPS = "Read `setup` first: once it is written here, `--sandbox local` runs it too, on your machine."


def as_settings(plan: ProjectPlan, given: ProjectSettings) -> dict[str, Any]:
    fields = set(Service.model_fields)
    shared = {
        "system_packages": _values(plan.all_origins(), "system_packages"),
        "services": {
            name: each.model_dump(include=fields, exclude_defaults=True) for name, each in plan.services.items()
        },
    }
    if given.suites:
        found: dict[str, Any] = {}
    elif plan.others or plan.root != ".":
        found = {"suites": [{"folder": project.root} | _own_keys(project) for project in plan.projects()]}
    else:
        found = _own_keys(plan)
    stated = given.model_dump(by_alias=True, exclude_defaults=True)
    if "env" in found:
        stated.pop("env", None)  # The given variables are among those that were found.
    return found | {key: value for key, value in shared.items() if value} | stated


def _own_keys(project: ProjectPlan) -> dict[str, Any]:
    def inside(folder: str) -> str:
        return posixpath.relpath(folder, project.root)

    more = [suite.model_copy(update={"folder": inside(suite.folder)}) for suite in project.more]
    alone = project.model_copy(update={"others": [], "folder": inside(project.folder), "more": more})
    keys = {
        "toolchain": project.toolchain,
        "test": alone.whole_command,
        "runtime": next((each for each in _values(project.origins, "runtime") if re.fullmatch(r"[\d.]+", each)), None),
        "setup": _values(project.origins, "setup"),
        "env": dict(each.split("=", 1) for each in _values(project.origins, "env")),
    }
    return {key: value for key, value in keys.items() if value}


def _values(origins: Iterable[Origin], key: str) -> list[str]:
    return [each.value for each in origins if each.key == key]


def as_toml(values: dict[str, Any], plan: ProjectPlan) -> str:
    document = tomlkit.document()
    has_steps = any(project.steps for project in plan.projects())
    for line in [_HEADER, *[_STEPS] * has_steps, *plan.notes]:
        document.add(tomlkit.comment(_one_line(line)))
    document.update(values)
    origins = plan.all_origins()
    _name_sources(document, origins)
    for suite in document.get("suites", []):
        _name_sources(suite, [each for each in origins if each.folder == suite["folder"]])
    return tomlkit.dumps(document)


def as_inline(value: Any) -> str:
    """A setting's value on one line, as it could be typed into the file. A string has no quotes."""
    return value if isinstance(value, str) else _inline(value).as_string()


def _inline(value: Any) -> Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    plain: Item = tomlkit.item(value)
    return plain


def _name_sources(table: tomlkit.TOMLDocument | Table, origins: list[Origin]) -> None:
    for key in table:
        if sources := dict.fromkeys(each.source for each in origins if each.key == key and each.source != GIVEN):
            item: Any = table.item(key)
            # A table that holds only tables has no line of its own.
            for each in item.values() if key == "services" else [item]:
                each.comment(_one_line(f"from {', '.join(sources)}"))


def _one_line(text: str) -> str:
    return visible(" ".join(text.split()))
