"""Messages as they are kept in state and in saved runs: plain JSON, in LangChain's spelling."""

import json
from typing import Any, Literal

from fixgate.core.data import is_too_deep

Message = dict[str, Any]
_TOO_DEEP = "The arguments are nested too deeply."


def said(role: Literal["system", "user"], content: str, name: str = "") -> Message:
    """`name` tells Fixgate's own messages apart. It is not sent."""
    return {"role": role, "content": content} | ({"name": name} if name else {})


def replied(content: str, calls: list[dict[str, Any]]) -> Message:
    """Each call has `id`, `name` and `args`, and `error` where its arguments could not be read."""
    kept = [{**call, "args": {}, "error": _TOO_DEEP} if is_too_deep(call["args"]) else call for call in calls]
    return _storable({"role": "assistant", "content": content, "tool_calls": kept})


def answered(call: dict[str, Any], content: str, ok: bool) -> Message:
    status = "success" if ok else "error"
    return {"role": "tool", "tool_call_id": call["id"], "name": call["name"], "content": content, "status": status}


def _storable(message: Message) -> Message:
    """JSON can spell a lone surrogate or an endless number, and a checkpoint can hold neither."""
    text = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    return dict(json.loads(text, parse_int=lambda digits: int(digits[:18]), parse_constant=str))
