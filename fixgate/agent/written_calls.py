"""Tool calls that a model wrote as text, as local models do when their server does not translate them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from fixgate.agent.messages import Call, Message, call_id, replied
from fixgate.core.python_source import parse_expression
from fixgate.tools.toolbox import TOOLS

MAX_CHARS, MAX_TRIES = 200_000, 200
_NAMES = "|".join(TOOLS)
_THOUGHT_TAG = re.compile(
    r"(?P<open>[<◁](?:seed:)?(?:think|thinking|thought)[>▷]|\[THINK\]|<\|channel>thought|<\|channel\|>analysis)"
    r"|[<◁]/(?:seed:)?(?:think|thinking|thought)[>▷]|\[/THINK\]|<channel\|>|<\|channel\|>(?=final|commentary)"
)
_TAGGED = re.compile(
    r"""<(?:function=|invoke name=")([\w.-]+)"?>((?:(?!<function=|<invoke ).)*?)</(?:function|invoke)>""", re.S
)
_PARAMETER = re.compile(r"""<parameter(?:=| name=")(\w+)"?>\n?(.*?)\n?</parameter>""", re.S)
# A name counts at the start of a line or after a marker. Within a sentence it is talk about a call.
_START = re.compile(rf"(?:^|(?<=[>\]]))[ \t`\[]*(?P<name>{_NAMES})(?:\[ARGS\]|:)?\s*(?=[({{])|(?=\{{\s*[\"'])", re.M)
_DECODER = json.JSONDecoder(strict=False)
_BROKEN = "The call is not valid JSON, or is cut off."

CUT_OFF = "The reply was cut off; send a shorter call."


class _Written(NamedTuple):
    call: Call
    start: int
    end: int


def with_written_calls(reply: Message, turn: int, cut_off: bool = False) -> Message:
    if reply["tool_calls"]:
        return reply
    calls = [each.call for each in _find(_without_thoughts(reply["content"])[:MAX_CHARS])]
    if cut_off:
        # The template may have opened a thought that the reply never came to close.
        calls = [{"name": call["name"], "args": {}, "error": CUT_OFF} for call in calls]
    return replied(reply["content"], [{"id": call_id(turn, at), **call} for at, call in enumerate(calls)])


def _without_thoughts(text: str) -> str:
    """A call that is drafted in a thought must not run. The opening tag may be the template's, and so be missing."""
    # A tag within a whole call is part of its arguments.
    calls = [each for each in _find(text[:MAX_CHARS]) if "error" not in each.call]
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _THOUGHT_TAG.finditer(text):
        if any(each.start < tag.start() < each.end for each in calls):
            continue
        if not tag["open"]:
            kept, start, thinking = kept if thinking else [], tag.end(), False
        elif not thinking:
            kept, thinking = [*kept, text[start : tag.start()]], True
    return "\n".join(kept if thinking else [*kept, text[start:]])


def _find(text: str) -> list[_Written]:
    return [_Written(_tagged(*each.groups()), *each.span()) for each in _TAGGED.finditer(text)] or list(_plain(text))


def _tagged(name: str, body: str) -> Call:
    if body.lstrip().startswith("{"):
        return _call(name, body)
    fields = TOOLS[name].model_fields if name in TOOLS else {}
    args: dict[str, Any] = {}
    for key, value in _PARAMETER.findall(body):
        is_text = key not in fields or fields[key].annotation in (str, str | None)
        args[key] = value if is_text or (parsed := _value(value.strip(), 0)[0]) is None else parsed
    return _call(name, args)


def _plain(text: str) -> Iterator[_Written]:
    at = 0
    for _ in range(MAX_TRIES):
        if not (start := _START.search(text, at)):
            return
        name, at = start["name"], start.end()
        value, end = _keywords(text, at) if text[at] == "(" else _value(text, at)
        if name:
            yield _Written(_call(name, value), at, end)
        elif value is not None:
            yield from (_Written(call, at, end) for call in _calls_in(value))
        elif named := re.match(rf"\{{\W*(?:name|tool|function)\W+({_NAMES})\b", text[at : at + 80]):
            yield _Written(_call(named[1], None), at, end)
        at = max(end, at + 1)


def _calls_in(value: Any) -> Iterator[Call]:
    if not isinstance(value, dict):
        return
    inner = value.get("tool_calls") or [value.get("function") or value.get("function_call") or value.get("tool_call")]
    name = value.get("name") or value.get("tool") or value.get("function")
    key = next((key for key in ("arguments", "parameters", "args", "input") if key in value), None)
    if isinstance(name, str) and (key or name in TOOLS):
        flat = {each: given for each, given in value.items() if each not in ("name", "tool", "function", "type")}
        yield _call(name, value[key] if key else flat)
    elif isinstance(inner, list):
        yield from (call for each in inner for call in _calls_in(each))


def _call(name: str, args: Any) -> Call:
    args = _value(args.strip(), 0)[0] if isinstance(args, str) else args
    return {"name": name, "args": args} if isinstance(args, dict) else {"name": name, "args": {}, "error": _BROKEN}


def _value(text: str, at: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, at)
    except (ValueError, RecursionError):
        return None, at


def _keywords(text: str, at: int) -> tuple[Any, int]:
    """The arguments of `name(path="a.py")` or `name({"path": "a.py"})`. They are read as literals, never run."""
    for close in list(re.finditer(r"\)", text[at : at + 20_000]))[:MAX_TRIES]:
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            call = parse_expression(f"f{text[at : at + close.end()]}")
            if isinstance(call, ast.Call):
                args = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
                given = _value(text[at + 1 :].lstrip(), 0)[0] if call.args else args
                return json.loads(json.dumps(given)), at + close.end()
    return None, at
