"""The first node's work, done while LangGraph is being imported. The node then finds it in the ledger."""

import asyncio
import importlib
from contextlib import suppress

from fixgate.core.activity import blocking
from fixgate.core.errors import UsageError
from fixgate.graph.model.endpoint import choose_endpoint
from fixgate.store.home import Home
from fixgate.store.thread import REVIEW, Thread


async def head_start(home: Home, thread: Thread) -> bool:
    """Whether the thread can go on."""
    loading = asyncio.create_task(_preload(home, thread))
    try:
        return await blocking(_reproduce, home, thread)
    finally:
        await loading


def _reproduce(home: Home, thread: Thread) -> bool:
    from fixgate.graph.opening import freeze_or_hand_over
    from fixgate.tools.pool import release, with_spare

    goes_on = False
    try:
        with with_spare(home, thread.id):
            goes_on = freeze_or_hand_over(home, thread)
    finally:
        if not goes_on:
            release(home, thread.id)
    return goes_on


async def _preload(home: Home, thread: Thread) -> None:
    opening = await blocking(lambda: thread.opening)
    await blocking(importlib.import_module, "fixgate.api.driver")
    if not opening.replay and not await blocking(thread.last, REVIEW):
        await blocking(importlib.import_module, "fixgate.graph.model.client")
        from fixgate.graph.model.client import preload

        with suppress(UsageError):
            await preload(choose_endpoint(home.settings, opening.request.model))
