"""Each role's tools, their schemas, and carrying out one call."""

import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from pydantic import ValidationError

from fixgate.core.data import parse_json
from fixgate.core.errors import Refused, first_problem
from fixgate.core.python_source import parse_literal
from fixgate.core.text import clip, plain, storable
from fixgate.tools.base import RESULT_CHARS, Tool, Turn
from fixgate.tools.concluding import GiveUp, GiveUpFix, ReportDiagnosis, SubmitFix, SubmitTest
from fixgate.tools.editing import EditFile, WriteFile
from fixgate.tools.planning import DevPlan
from fixgate.tools.probing import FinishProbing, ReportFinding, RunProbe
from fixgate.tools.proposing import GiveUpSetUp, ProposeRecipe
from fixgate.tools.reading import ListFiles, ReadFile, Search
from fixgate.tools.running import RunCommand, RunTests
from fixgate.tools.symbols import ReadSymbol


@dataclass(frozen=True)
class ToolResult:
    text: str
    ok: bool = True


@dataclass(frozen=True)
class Toolbox:
    """The tools of one role."""

    offered: tuple[type[Tool], ...]
    unlisted: tuple[type[Tool], ...] = ()
    """Not described to the model, but carried out if it calls them, as a replay may."""
    finish: tuple[type[Tool], ...] = (SubmitFix, GiveUp)
    """The tools that end the role's work."""

    @cached_property
    def schemas(self) -> list[dict[str, Any]]:
        """The same all through a run, so that providers can cache them."""
        return [
            {"name": tool.name, "description": inspect.getdoc(tool), "parameters": _parameters(tool)}
            for tool in self.offered
        ]

    def call(self, turn: Turn, name: str, args: Mapping[str, Any], error: str | None = None) -> ToolResult:
        """`error` says why the arguments could not be read, if they could not."""
        if turn.has_ended:
            return ToolResult("Not run: an earlier call ended this turn.", ok=False)
        tool = next((each for each in (*self.offered, *self.unlisted) if each.name == name), None)
        try:
            if tool is None:
                names = ", ".join(each.name for each in self.offered)
                raise Refused(f"There is no tool {name[:80]!r}. The tools are {names}. {right_call(ReadFile)}")
            return ToolResult(clip(plain(_parse(tool, args, error).run(turn)), RESULT_CHARS))
        except Refused as refusal:
            turn.failed_edit |= tool is None or tool.edits
            said = f"{refusal}\n{refusal.detail}".strip()
            return ToolResult(f"Error: {clip(plain(said), RESULT_CHARS)}", ok=False)


_COMMON = (ListFiles, ReadFile, ReadSymbol, Search, EditFile, WriteFile, RunTests, RunCommand)
FIXING = Toolbox((*_COMMON, DevPlan, ReportDiagnosis, SubmitFix, GiveUpFix))
REPRODUCING = Toolbox((*_COMMON, SubmitTest, GiveUp), unlisted=(DevPlan, ReportDiagnosis))
INSTALLING = Toolbox((ListFiles, ReadFile, Search, ProposeRecipe, GiveUpSetUp), finish=(ProposeRecipe, GiveUp))
PROBING = Toolbox(
    (ListFiles, ReadFile, ReadSymbol, Search, RunProbe, ReportFinding, FinishProbing), finish=(FinishProbing,)
)
TOOLS = {tool.name: tool for tool in FIXING.offered}


@cache
def _parameters(tool: type[Tool]) -> dict[str, Any]:
    return tool.parameters or _lean(tool.model_json_schema())


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Show each argument's main type only. The others are accepted, and would cost tokens in every request."""
    main = schema.get("anyOf", [schema])[0]
    lean = {key: main[key] for key in ("type", "enum", "required") if key in main}
    if "items" in main:
        lean["items"] = _lean(main["items"])
    if "properties" in main:
        lean["properties"] = {name: _lean(field) for name, field in main["properties"].items()}
    return lean


def _coerced(value: Any, schema: dict[str, Any]) -> Any:
    """Models and their servers often send a list or an object as text, or one name where a list is expected."""
    kind = schema.get("type")
    if kind in ("array", "object") and isinstance(value, str):
        value = _literal(value)
    if kind == "array" and value is not None:
        return [_coerced(each, schema["items"]) for each in (value if isinstance(value, list) else [value])]
    if kind == "object" and isinstance(value, Mapping):
        fields, other = schema.get("properties", {}), schema.get("additionalProperties", {})
        return {key: _coerced(each, fields.get(key, other)) for key, each in value.items()}
    return value


def _literal(text: str) -> Any:
    for parse in (parse_json, parse_literal):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(value := parse(text.strip()), list | dict):
                return json.loads(storable(json.dumps(value, ensure_ascii=False)))
    return text


def _parse(tool: type[Tool], args: Mapping[str, Any], error: str | None) -> Tool:
    if error:
        raise Refused(f"{error} {right_call(tool)}")
    given = {key: value for key, value in args.items() if value is not None}
    try:
        return tool.model_validate(_coerced(given, _parameters(tool)))
    except ValidationError as invalid:
        field, complaint = first_problem(invalid)
        argument = field if tool.parameters else field.partition(".")[0]
        raise Refused(f"Bad argument `{argument}`: {complaint}. {right_call(tool)}") from None


def right_call(tool: type[Tool]) -> str:
    return f"A right call: {tool.name} {json.dumps(tool.example)}"
