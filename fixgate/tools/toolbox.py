"""The list of tools, their schemas, and carrying out one call."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import ValidationError

from fixgate.core.errors import Refused, first_problem
from fixgate.core.text import clip, plain
from fixgate.tools.base import RESULT_CHARS, Tool, Turn
from fixgate.tools.concluding import GiveUp, ReportDiagnosis, SubmitFix
from fixgate.tools.editing import EditFile, WriteFile
from fixgate.tools.planning import DevPlan
from fixgate.tools.reading import ListFiles, ReadFile, Search
from fixgate.tools.running import RunCommand, RunTests

_ALL: tuple[type[Tool], ...] = (
    ListFiles, ReadFile, Search, EditFile, WriteFile, RunTests, RunCommand, DevPlan, ReportDiagnosis, SubmitFix,
    GiveUp,
)  # fmt: skip
TOOLS = {tool.name: tool for tool in _ALL}


@dataclass(frozen=True)
class Answer:
    text: str
    ok: bool = True


@cache
def schemas() -> list[dict[str, Any]]:
    """The same all through a run, so that providers can cache them."""
    return [
        {
            "type": "function",
            "function": {
                "name": name,
                "description": inspect.getdoc(tool),
                "parameters": tool.parameters or _lean(tool.model_json_schema()),
            },
        }
        for name, tool in TOOLS.items()
    ]


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Show each argument's main type only. The others are accepted, and would cost tokens in every request."""
    main = schema.get("anyOf", [schema])[0]
    lean = {key: main[key] for key in ("type", "enum", "required") if key in main}
    if "items" in main:
        lean["items"] = _lean(main["items"])
    if "properties" in main:
        lean["properties"] = {name: _lean(field) for name, field in main["properties"].items()}
    return lean


def call_tool(turn: Turn, name: str, args: Mapping[str, Any], error: str | None = None) -> Answer:
    """`error` says why the arguments could not be read, if they could not."""
    if turn.submission or turn.gave_up:
        return Answer("Not run: an earlier call ended this turn.", ok=False)
    try:
        return Answer(clip(plain(_parse(name, args, error).run(turn)), RESULT_CHARS))
    except Refused as refusal:
        turn.failed_edit |= name not in TOOLS or TOOLS[name].edits
        return Answer(f"Error: {clip(plain(str(refusal)), RESULT_CHARS)}", ok=False)


def _parse(name: str, args: Mapping[str, Any], error: str | None) -> Tool:
    if name not in TOOLS:
        raise Refused(f"There is no tool {name[:80]!r}. The tools are {', '.join(TOOLS)}. {right_call(ReadFile)}")
    tool = TOOLS[name]
    if error:
        raise Refused(f"{error} {right_call(tool)}")
    try:
        return tool.model_validate({key: value for key, value in args.items() if value is not None})
    except ValidationError as invalid:
        field, complaint = first_problem(invalid)
        raise Refused(
            f"Bad argument `{field if tool.parameters else field.partition('.')[0]}`: {complaint}. {right_call(tool)}"
        ) from None


def right_call(tool: type[Tool]) -> str:
    return f"A right call: {tool.name} {json.dumps(tool.example)}"
