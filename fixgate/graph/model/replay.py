"""Saved runs. A replay takes only the model's side from one, so tools, tests and verification stay live."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from fixgate.core.activity import emit
from fixgate.core.errors import NeedsHuman, UsageError, first_problem
from fixgate.core.files import read_versioned, write_atomically
from fixgate.core.record import canonical
from fixgate.graph.model.messages import Message, replied

FORMAT = 1


class _Call(BaseModel):
    name: str
    args: dict[str, Any] = {}
    error: str | None = None


class _Saved(BaseModel):
    model_config = ConfigDict(extra="forbid")

    role: Literal["system", "user", "assistant", "tool"]
    content: str | None = None
    tool_calls: list[_Call] = []
    tool_call_id: str | None = None
    name: str | None = None
    status: str | None = None


class _Run(BaseModel):
    messages: list[_Saved]


def save_run(path: Path, messages: Sequence[Message]) -> None:
    text = json.dumps({"format": FORMAT, "messages": list(messages)}, indent=2, ensure_ascii=False)
    try:
        write_atomically(path, text.encode(errors="replace") + b"\n")
    except OSError as error:
        emit("notice", f"The run could not be saved to {path} ({error.strerror}). The thread itself is safe.")


def load_replies(path: Path) -> bytes:
    """The model's messages, in the form that is kept with the thread."""
    try:
        saved = read_versioned(path, "replay", FORMAT)
        turns = [message for message in _Run.model_validate(saved).messages if message.role == "assistant"]
    except ValidationError as error:
        field, complaint = first_problem(error)
        raise UsageError(
            f"The replay {path} is not valid at `{field}` ({complaint}); write one with `--save`."
        ) from None
    if not turns:
        raise UsageError(f"The replay {path} holds no reply of a model; write one with `--save`.")
    return canonical([_reply(number, message) for number, message in enumerate(turns)])


def next_reply(replies: bytes, turn: int) -> Message:
    remaining: list[Message] = json.loads(replies)[turn:]
    if not remaining:
        raise NeedsHuman("gave_up", "The replay has no further reply; run with a live model to go on from here.")
    return remaining[0]


def _reply(turn: int, message: _Saved) -> Message:
    calls = [
        {"id": f"call_{turn}_{at}", **call.model_dump(exclude_none=True)} for at, call in enumerate(message.tool_calls)
    ]
    return replied(message.content or "", calls)
