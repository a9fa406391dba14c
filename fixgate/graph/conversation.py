"""One turn of the model, for `diagnose` and `edit` alike."""

import asyncio
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fixgate.core.activity import blocking, emit
from fixgate.core.record import canonical
from fixgate.core.review import Usage
from fixgate.graph import prompts
from fixgate.graph.model.budget import check_budget
from fixgate.graph.model.endpoint import choose_endpoint
from fixgate.graph.model.messages import Message
from fixgate.graph.model.replay import next_reply
from fixgate.graph.state import State, adding
from fixgate.graph.step import Step
from fixgate.store.thread import CALL, Call

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage

    from fixgate.graph.model.client import Client


async def converse(step: Step) -> State:
    history = step.state.get("messages", [])
    opening = [] if history else await blocking(_opening, step)
    messages = [*opening, *history]
    reply = await blocking(_known_reply, step, messages) or await _live_reply(step, messages)
    if reply["content"]:
        emit("model", reply["content"])
    return {"messages": adding(*opening, reply), "route": "run_tools"}


def _opening(step: Step) -> list[Message]:
    return prompts.opening(step.thread.task, step.thread.opening.request, step.workspace().original)


def _turn(messages: Sequence[Message]) -> int:
    return sum(message["role"] == "assistant" for message in messages)


def _known_reply(step: Step, messages: Sequence[Message]) -> Message | None:
    """A reply that was paid for before a crash, or the replay's next."""
    if call := step.thread.get(CALL, step.id):
        return dict(json.loads(step.home.blobs.get(call.reply)))
    check_budget(step.thread)
    step.thread.stand("running")
    if replay := step.thread.opening.replay:
        return _record(step, next_reply(step.home.blobs.get(replay), _turn(messages)), Usage(calls=1, cost_usd=0))
    return None


async def _live_reply(step: Step, messages: Sequence[Message]) -> Message:
    client = await blocking(_client, step)
    try:
        reply = await client.ask(messages)
    finally:
        await client.close()
    return await asyncio.shield(asyncio.to_thread(_record_live, step, client, reply, _turn(messages)))


def _client(step: Step) -> "Client":
    from fixgate.graph.model.client import Client

    return Client(choose_endpoint(step.home.settings, step.thread.opening.request.model))


def _record_live(step: Step, client: "Client", reply: "AIMessage", turn: int) -> Message:
    from fixgate.graph.model.client import incoming

    return _record(step, incoming(reply, turn), client.usage(reply))


def _record(step: Step, reply: Message, usage: Usage) -> Message:
    step.thread.add(CALL, Call(usage=usage, reply=step.home.blobs.put(canonical(reply))), step.id)
    return reply
