"""Calling the model through langchain-openai. Slow to import, so it is imported when first needed."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import openai
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI

from fixgate.core.activity import blocking
from fixgate.core.data import is_too_deep
from fixgate.core.errors import Unavailable
from fixgate.core.review import Usage
from fixgate.core.text import gist
from fixgate.graph.model.endpoint import Endpoint
from fixgate.graph.model.history import Overflow
from fixgate.graph.model.messages import Message, replied
from fixgate.graph.model.spending import price, spending
from fixgate.tools.toolbox import schemas

_ADVICE = {
    401: "check the key",
    402: "add credit to the account",
    403: "check that the key may use this model",
    404: "check OPENAI_BASE_URL and FIXGATE_MODEL (to change a `--model`, start a new thread)",
    429: "wait, or check the account's quota",
}
TOO_LARGE = 413
_OVERFLOW = re.compile(
    r"(?i)context[ _](length|window|size)|(prompt|input) is too long|exceeds the max\w* number of (input )?tokens"
)


class _Chat(ChatOpenAI):
    def _get_request_payload(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """These are plain JSON already. As `extra_body` they skip a walk through the SDK's types, which is slow."""
        payload = super()._get_request_payload(*args, **kwargs)
        plain = {name: payload[name] for name in ("messages", "tools") if name in payload}
        return {**payload, **{name: [] for name in plain}, "extra_body": plain}

    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        """LangChain raises on arguments that are JSON but no object, which should cost only a turn."""
        body = response.model_dump(warnings=False) if isinstance(response, openai.BaseModel) else response
        with suppress(TypeError, KeyError, IndexError, AttributeError):
            # A gateway that has begun to answer can report its provider's failure only in the body.
            if (choice := body["choices"][0]).get("error") or choice.get("finish_reason") == "error":
                raise ValueError(choice.get("error") or "its provider failed")
            for call in choice["message"].get("tool_calls") or []:
                call["function"]["arguments"] = _object_or_junk(call["function"].get("arguments"))
        return super()._create_chat_result(body, generation_info)


def _object_or_junk(arguments: object) -> str:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text.strip() or "{}", strict=False), dict) and not is_too_deep(value):
            return text.strip() or "{}"
    return "unreadable"


@dataclass
class _Bill:
    spend: Callable[[Usage], object]
    unrecorded: Unavailable | None = None


_bill: ContextVar[_Bill] = ContextVar("bill")


class Client:
    """Belongs to one event loop, as its connections do."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._http = openai.DefaultAsyncHttpxClient(event_hooks={"response": [self._count]})
        self._chat = _Chat(
            model=endpoint.model,
            api_key=endpoint.key,
            base_url=endpoint.base_url,
            timeout=endpoint.seconds,
            max_retries=2,
            http_async_client=self._http,
            # Streaming would turn cut-off arguments into a valid call, and drops OpenRouter's cost.
            disable_streaming=True,
            use_responses_api=False if endpoint.base_url else None,
        ).bind_tools(schemas())

    async def ask(self, messages: Sequence[Message], spend: Callable[[Usage], object]) -> AIMessage:
        _bill.set(bill := _Bill(spend))
        try:
            reply = await self._chat.ainvoke([_outgoing(message) for message in messages])
        except openai.APIStatusError as error:
            if error.status_code == TOO_LARGE or _OVERFLOW.search(f"{error.code} {error.body}"):
                raise Overflow from None
            said = error.body.get("message") if isinstance(error.body, dict) else error.body
            raise self._unavailable(f"answered {error.status_code}", said, _ADVICE.get(error.status_code)) from None
        except (openai.APIConnectionError, TimeoutError) as error:
            if isinstance(error, openai.APITimeoutError | TimeoutError) or isinstance(error.__cause__, TimeoutError):
                late = f"gave no answer in {self._endpoint.seconds} s"
                raise self._unavailable(late, "", "raise FIXGATE_MODEL_SECONDS") from None
            raise self._unavailable("cannot be reached", "", "check the network and OPENAI_BASE_URL") from None
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError) as error:
            if _OVERFLOW.search(str(error)):
                raise Overflow from None
            raise self._unavailable("sent no usable reply", error, None) from None
        if bill.unrecorded:
            raise bill.unrecorded
        return reply

    async def close(self) -> None:
        await self._http.aclose()

    async def _count(self, response: Any) -> None:
        """The HTTP client calls this first, so a reply that cannot be parsed is paid for on the record too."""
        # The client's own limit is on each read, so a body that trickles would never meet it.
        async with asyncio.timeout(self._endpoint.seconds):
            received = await response.aread()
        if response.status_code == HTTPStatus.OK:
            await asyncio.shield(blocking(self._record, len(response.request.content), received))

    def _record(self, sent: int, received: bytes) -> None:
        try:
            if usage := spending(sent, received, self._endpoint.model):
                _bill.get().spend(usage)
        except Unavailable as error:
            # Raised from here, it would be taken for a network fault, and the call would be made again.
            _bill.get().unrecorded = error

    def _unavailable(self, what: str, said: object, advice: str | None) -> Unavailable:
        # Some services repeat the key in their complaint.
        key = self._endpoint.key.get_secret_value()
        quoted = gist(str(said or "").replace(key if len(key) > 4 else "\0", "****"))
        return Unavailable(
            f"The model's endpoint {what}{f' ({quoted})' if quoted else ''}; {advice or 'wait'}, then resume."
        )


_open: dict[tuple[asyncio.AbstractEventLoop, Endpoint], tuple[Client, AsyncIterator[Client]]] = {}


async def client_for(endpoint: Endpoint) -> Client:
    """One for each loop, so that a call does not begin with a new connection."""
    key = asyncio.get_running_loop(), endpoint

    async def lifetime() -> AsyncIterator[Client]:
        # A loop finishes its open generators before it closes.
        client = await blocking(Client, endpoint)
        try:
            yield client
        finally:
            if key in _open and _open[key][0] is client:
                del _open[key]
            await client.close()

    if key not in _open:
        client = await anext(owner := lifetime())
        _open.setdefault(key, (client, owner))
    return _open[key][0]


async def preload(endpoint: Endpoint) -> None:
    """What the first call would otherwise wait for. No request is made."""
    await client_for(endpoint)
    await blocking(price, endpoint.model, Usage())


def incoming(reply: AIMessage, turn: int) -> Message:
    cut_off = reply.response_metadata.get("finish_reason") == "length"
    error = "The reply was cut off; send a shorter call." if cut_off else "The arguments are not a valid JSON object."
    calls = [{"id": call["id"], "name": call["name"], "args": call["args"]} for call in reply.tool_calls]
    # Ahead of the others, so that a submission in the same turn knows that something failed.
    broken: list[dict[str, Any]] = [
        {"id": call["id"], "name": call["name"] or "", "args": {}, "error": error} for call in reply.invalid_tool_calls
    ]
    numbered = [{**call, "id": call["id"] or f"call_{turn}_{at}"} for at, call in enumerate([*broken, *calls])]
    return replied(str(reply.text), numbered)


def _outgoing(message: Message) -> BaseMessage:
    content = message["content"]
    if message["role"] == "assistant":
        calls = [
            {"id": call["id"], "name": call["name"] or "unnamed", "args": call["args"]}
            for call in message["tool_calls"]
        ]
        return AIMessage(content or ("" if calls else "(no reply)"), tool_calls=calls)
    if message["role"] == "tool":
        return ToolMessage(content, tool_call_id=message["tool_call_id"])
    return SystemMessage(content) if message["role"] == "system" else HumanMessage(content)
