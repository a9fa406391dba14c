"""What the model is shown of a thread's messages. The messages themselves are never changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from fixgate.core.text import clip
from fixgate.graph.model.messages import Message

FRESH = "fresh"
MASKED = "[Old output is left out. Repeat the call if you need it.]"
SHORT_CHARS = 300


class Overflow(Exception):
    """The request does not fit the model's context."""


@dataclass(frozen=True)
class Squeeze:
    kept: int
    """How many of the last turns are always whole."""
    batch: int
    """Old turns are masked this many at a time, so that the cached prefix changes seldom."""
    masked: int = 0
    """How many old turns are shown masked. Older ones are left out."""
    chars: int = 10**9
    """The most that one message shows."""


SQUEEZES = (
    Squeeze(kept=6, batch=8, masked=24),
    Squeeze(kept=2, batch=2, masked=24),
    Squeeze(kept=2, batch=2, chars=6000),
    Squeeze(kept=1, batch=1, chars=2000),
)


def turns(messages: Sequence[Message]) -> list[list[Message]]:
    """Each reply with what answered it, since the last fresh start."""
    found: list[list[Message]] = []
    for message in messages:
        if message["role"] == "user" and message.get("name") == FRESH:
            found = []
        elif message["role"] == "assistant":
            found.append([message])
        elif found:
            found[-1].append(message)
    return found


def old_turns(number: int, level: int) -> int:
    squeeze = SQUEEZES[level]
    return max(number - squeeze.kept, 0) // squeeze.batch * squeeze.batch


def shown(messages: Sequence[Message], level: int) -> list[Message]:
    squeeze, current = SQUEEZES[level], turns(messages)
    before = messages[: len(messages) - sum(map(len, current))]
    old = old_turns(len(current), level)
    gone = max(old - squeeze.masked, 0)
    view = [*filter(_lasts, chain(before, *current[:gone])), *map(_masked, chain(*current[gone:old]))]
    view += [message for turn in current[old:] for message in turn]
    return _joined([_clipped(message, squeeze.chars) for message in view])


def _lasts(message: Message) -> bool:
    """The task, the reviewer's words and why attempts failed outlive the turns around them."""
    return message["role"] in ("system", "user") and message.get("name") not in ("nudge", "repeat")


def _masked(message: Message) -> Message:
    is_long_output = message["role"] == "tool" and len(message["content"]) > SHORT_CHARS
    return {**message, "content": MASKED} if is_long_output else message


def _clipped(message: Message, chars: int) -> Message:
    def short(value: Any) -> Any:
        return clip(value, chars) if isinstance(value, str) else value

    calls = [
        {**call, "args": {name: short(value) for name, value in call["args"].items()}}
        for call in message.get("tool_calls", ())
    ]
    return {**message, "content": short(message["content"]), "tool_calls": calls}


def _joined(view: list[Message]) -> list[Message]:
    """Some chat templates refuse two messages of the user's in a row."""
    joined: list[Message] = []
    for message in view:
        if joined and joined[-1]["role"] == message["role"] == "user":
            message = {**message, "content": f"{joined.pop()['content']}\n\n{message['content']}"}
        joined.append(message)
    return joined
