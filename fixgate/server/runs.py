"""The runs that this server has accepted. Each is a claim in the store until it ends, and so outlives the server."""

import asyncio
import json
import logging
import secrets
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from langgraph_sdk import get_client
from langgraph_sdk.errors import APIStatusError, NotFoundError

from fixgate.api.workers import claims_lock, driver_lock, is_alive, is_held, own_name, runs_on, server_locks, worker_of
from fixgate.api.writers import busy
from fixgate.core.activity import blocking, check_cancelled
from fixgate.core.errors import FixgateError, Unavailable
from fixgate.store.claims import Claim, Claims
from fixgate.store.events import flush_events
from fixgate.store.home import Home
from fixgate.store.ledger import Damaged
from fixgate.store.status import mark_error
from fixgate.store.thread import INFO

CLAIM_HEADER = "x-fixgate-claim"
_OWNER = f"server {secrets.token_hex(8)}"
_STARTING_POINTS = ("input", "command", "checkpoint", "checkpoint_id", "config", "after_seconds")
_locks = {name: ExitStack() for name in server_locks(_OWNER)}
_watchers: dict[asyncio.Task[None], tuple[str, str]] = {}
"""The thread and the run that each one waits for."""


def show_alive(home: Home) -> None:
    for name, holding in _locks.items():
        holding.close()
        holding.enter_context(home.lock(name))


def accept(home: Home, thread_id: str, request: dict[str, Any]) -> Claim:
    run = json.dumps(request) if home.settings.served else ""
    claim = Claim(secrets.token_hex(8), thread_id, _OWNER, own_name(), time.time(), run=run)
    with home.lock(claims_lock(thread_id)):
        if is_held(home, driver_lock(thread_id)):
            thread = home.thread(thread_id)
            raise busy(thread, f"Thread {thread_id} is {worker_of(home, thread) or 'being run elsewhere'}")
        Claims(home).put(claim)
    return claim


def watch(home: Home, claim: Claim, run_id: str) -> None:
    task = asyncio.create_task(_watch(home, claim, run_id))
    _watchers[task] = claim.thread, run_id
    task.add_done_callback(_watchers.pop)


async def wait_for_release(thread_id: str) -> None:
    """A caller hears that a run has ended a moment before its claim goes, and may send the next request at once."""
    for task, (thread, run_id) in list(_watchers.items()):
        if thread == thread_id and not await _is_unfinished(thread, run_id):
            await asyncio.wait([task])


def keep_claims() -> None:
    """For a server that is shutting down: the runs that this cuts off have not ended."""
    for task in _watchers:
        task.cancel()


async def take_over(home: Home, thread_id: str) -> None:
    """Start again what a server that is gone had accepted for this thread."""
    for claim in await blocking(_adopt, home, thread_id):
        client, request = await blocking(get_client, api_key=None), json.loads(claim.run or "")
        request |= {"multitask_strategy": "enqueue", "if_not_exists": "create"}
        try:
            await client.http.post(f"/threads/{thread_id}/runs", json=request, headers={CLAIM_HEADER: claim.id})
        except APIStatusError:
            logging.getLogger(__name__).exception("A run on thread %s could not be started again", thread_id)


def _adopt(home: Home, thread_id: str) -> list[Claim]:
    claims, adopted = Claims(home), list[Claim]()
    with home.lock(claims_lock(thread_id)):
        dead = [claims.get(each.id) for each in runs_on(home, thread_id) if not _is_live(home, each)]
        for claim in filter(None, dead):
            if not claim.run:
                claims.remove(claim.id)
            elif home.settings.served:
                adopted.append(replace(claim, owner=_OWNER, name=own_name(), started=None, steps=0, run=_rest(claim)))
                claims.put(adopted[-1])
    return adopted


def _is_live(home: Home, claim: Claim) -> bool:
    return claim.owner == _OWNER or is_alive(home, claim)


def _rest(claim: Claim) -> str:
    """A run whose request is in a checkpoint goes on from the last one."""
    request, done = json.loads(claim.run or ""), _STARTING_POINTS if claim.is_checkpointed else ()
    return json.dumps({key: value for key, value in request.items() if key not in done})


async def _watch(home: Home, claim: Claim, run_id: str) -> None:
    runs = (await blocking(get_client, api_key=None)).runs
    try:
        while await _is_unfinished(claim.thread, run_id):
            await runs.join(claim.thread, run_id)
    except Exception:
        logging.getLogger(__name__).debug("Run %s is gone", run_id, exc_info=True)
    await blocking(_release, home, claim)


async def _is_unfinished(thread_id: str, run_id: str) -> bool:
    runs = (await blocking(get_client, api_key=None)).runs
    with suppress(NotFoundError):
        return (await runs.get(thread_id, run_id))["status"] in ("pending", "running")
    return False


def _release(home: Home, claim: Claim) -> None:
    """A claim that stayed would keep everyone from the thread, so an outage of the store is waited out."""
    while True:
        with suppress(Unavailable):
            return _end(home, claim)
        time.sleep(1)
        check_cancelled()


def _end(home: Home, claim: Claim) -> None:
    thread = home.thread(claim.thread)
    never_began = [(each.id, each.started) for each in runs_on(home, thread.id)] == [(claim.id, None)]
    with suppress(Damaged):
        if never_began and thread.get(INFO) and thread.status.name == "running":  # No node was there to say so.
            mark_error(thread, FixgateError("The run was stopped; resume it."))
    flush_events()
    Claims(home).remove(claim.id)
