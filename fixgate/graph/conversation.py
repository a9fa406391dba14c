"""One turn of the model, for `write_repro`, `diagnose` and `edit` alike."""

import asyncio
import importlib
import json
import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fixgate.core.activity import blocking, emit
from fixgate.core.errors import NeedsHuman, Unavailable
from fixgate.core.record import canonical
from fixgate.core.review import Usage
from fixgate.graph import prompts
from fixgate.graph.model.budget import check_budget
from fixgate.graph.model.endpoint import Endpoint, choose_endpoint
from fixgate.graph.model.history import SQUEEZES, Overflow, shown
from fixgate.graph.model.messages import Message
from fixgate.graph.model.replay import next_reply
from fixgate.graph.model.written_calls import with_written_calls
from fixgate.graph.state import State, adding
from fixgate.graph.step import Step
from fixgate.sandbox.spare import warm
from fixgate.store.thread import REPLY, SPENDING, Reply
from fixgate.verify.suite import site_for

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage

EMPTY_REPLIES = 3


async def converse(step: Step) -> State:
    history = step.state.get("messages", [])
    if history and history[-1]["role"] == "assistant":
        return {"route": "run_tools"}  # The thread was started again between a reply and its calls.
    opening = [] if history else await blocking(_opening, step)
    messages, level = [*opening, *history], min(max(step.state.get("squeeze", 0), 0), len(SQUEEZES) - 1)
    reply = await blocking(_known_reply, step, messages)
    if reply is None:
        reply, level = await _live_reply(step, messages, level)
    if reply["content"]:
        emit("model", reply["content"])
    return {"messages": adding(*opening, reply), "route": "run_tools", "squeeze": level}


def has_another_turn(step: Step) -> bool:
    """Whether the budget, and a replay if there is one, allow a further reply."""
    try:
        check_budget(step.thread)
        if replay := step.thread.opening.replay:
            next_reply(step.home.blobs.get(replay), _turn(step.state.get("messages", [])))
    except NeedsHuman:
        return False
    return True


def _opening(step: Step) -> list[Message]:
    return prompts.opening(step.thread.task_or_draft, step.thread.opening.request, step.workspace().original)


def _turn(messages: Sequence[Message]) -> int:
    return sum(message["role"] == "assistant" for message in messages)


def _known_reply(step: Step, messages: Sequence[Message]) -> Message | None:
    """A reply that was paid for before a crash, or the replay's next."""
    if known := step.thread.get(REPLY, step.id):
        return dict(json.loads(step.home.blobs.get(known.message)))
    replay = step.thread.opening.replay
    if not step.thread.get(SPENDING, step.id):
        check_budget(step.thread)
    step.thread.stand("running")
    warm(lambda: site_for(step.home, step.thread.task_or_draft))
    if replay is None:
        return None
    reply = next_reply(step.home.blobs.get(replay), _turn(messages))
    step.thread.add(SPENDING, Usage(calls=1, cost_usd=0), step.id)
    return _record(step, reply, _turn(messages))


async def _live_reply(step: Step, messages: Sequence[Message], first: int) -> tuple[Message, int]:
    """The reply, and how far the history had to be shrunk for it."""
    endpoint, sent = await blocking(_endpoint, step), None
    from fixgate.graph.model.client import client_for

    client = await client_for(endpoint)
    for level in range(first, len(SQUEEZES)):
        if (view := shown(messages, level)) == sent:
            continue
        try:
            reply = await client.ask(sent := view, lambda usage: step.thread.add(SPENDING, usage, secrets.token_hex(8)))
        except Overflow:
            emit("notice", "The history does not fit the model's context, so less of it is sent.")
        else:
            return await asyncio.shield(blocking(_record_live, step, reply, messages)), level
    raise NeedsHuman("budget_exhausted", "Even the shortest history overflows the model's context; use a larger one.")


def _endpoint(step: Step) -> Endpoint:
    importlib.import_module("fixgate.graph.model.client")  # Slow, so not on the event loop.
    return choose_endpoint(step.home.settings, step.thread.opening.request.model)


def _record_live(step: Step, reply: "AIMessage", messages: Sequence[Message]) -> Message:
    from fixgate.graph.model.client import incoming

    message = incoming(reply, turn := _turn(messages))
    last = [*(each for each in messages if each["role"] == "assistant"), message][-EMPTY_REPLIES:]
    # A nudge may cure one. So many are the endpoint's fault, not a model that repeats itself.
    if len(last) == EMPTY_REPLIES and not any(each["content"].strip() or each["tool_calls"] for each in last):
        raise Unavailable(f"The model's endpoint sent {EMPTY_REPLIES} empty replies in a row; check it, then resume.")
    return _record(step, message, turn)


def _record(step: Step, reply: Message, turn: int) -> Message:
    reply = with_written_calls(reply, turn)
    step.thread.add(REPLY, Reply(message=step.home.blobs.put(canonical(reply))), step.id)
    return reply
