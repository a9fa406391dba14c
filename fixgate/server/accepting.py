"""What becomes of a request for a run before LangGraph gets it, be it a caller's or this server's own."""

import uuid
from contextlib import suppress
from typing import Any

from langgraph_sdk import get_client
from langgraph_sdk.errors import APIStatusError
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fixgate.api.remote import Served
from fixgate.api.transitions import can_answer, leave_revision
from fixgate.api.workers import runs_on
from fixgate.core.activity import blocking
from fixgate.core.data import parse_json
from fixgate.core.errors import FixgateError, Refused
from fixgate.core.request import parse_request
from fixgate.graph.gate import is_answer
from fixgate.graph.start import open_on_server
from fixgate.server import rules, runs
from fixgate.server.access import is_own
from fixgate.server.replies import failure, with_body
from fixgate.store.claims import Claim, Claims
from fixgate.store.home import Home, current_home
from fixgate.store.revisions import is_revising
from fixgate.store.thread import INFO, Thread


class Accepting:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and (run := rules.RUN.fullmatch(scope["path"])):
            body = await (request := Request(scope, receive)).body()
            scope, receive = with_body(scope, receive, body)
            try:
                send = await _claiming(request, run[1], body, send)
            except FixgateError as error:
                await failure(error, request)(scope, receive, send)
                return
        await self._app(scope, receive, send)


async def _claiming(request: Request, thread_id: str, body: bytes, send: Send) -> Send:
    try:
        thread_id, fields = str(uuid.UUID(thread_id)), await blocking(parse_json, body)
    except ValueError:
        return send  # LangGraph refuses it.
    if not isinstance(fields, dict):
        return send
    home = await blocking(current_home)
    taken_over = request.headers.get(runs.CLAIM_HEADER, "") if is_own(request) else ""
    if (claim := await blocking(lambda: Claims(home).get(taken_over))) is None:
        await runs.wait_for_release(thread_id)
        await runs.take_over(home, thread_id)
        if isinstance(command := fields.get("command"), dict) and command.get("resume") is not None:
            await _prepare_resume(home, home.thread(thread_id), command["resume"])
        claim = await blocking(runs.accept, home, thread_id, fields)
    return _settling(home, claim, fields, send)


async def _prepare_resume(home: Home, thread: Thread, value: object) -> None:
    if await blocking(runs_on, home, thread.id):
        return
    server = Served(await blocking(get_client, api_key=None), thread)
    with suppress(APIStatusError):
        if (await server.client.threads.get_state(thread.id))["created_at"] is None:
            raise Refused(f"Thread {thread.id} has had no run, so there is nothing to resume; send an `input`.")
        if is_answer(value) and await blocking(lambda: is_revising(thread) and can_answer(thread)):
            await blocking(leave_revision, thread)
            await server.go_on()


def _settling(home: Home, claim: Claim, fields: dict[str, Any], send: Send) -> Send:
    """The claim stands if LangGraph makes a run of the request."""

    async def forward(message: Message) -> None:
        if message["type"] == "http.response.start":
            if message["status"] < 300 and (place := Headers(scope=message).get("content-location")):
                await blocking(_put_on_record, home, home.thread(claim.thread), fields.get("input"))
                runs.watch(home, claim, place.rpartition("/")[2])
            else:
                await blocking(lambda: Claims(home).remove(claim.id))
        await send(message)

    return forward


def _put_on_record(home: Home, thread: Thread, given: object) -> None:
    """So that it is listed while it is queued. What is wrong with the input is for its first node to say."""
    with suppress(FixgateError), home.at_work():
        if home.settings.served and isinstance(given, dict) and not thread.get(INFO):
            open_on_server(home, thread, parse_request(given))
