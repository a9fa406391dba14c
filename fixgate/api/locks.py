"""A store's lock, from async code."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager

from fixgate.core.activity import blocking


@asynccontextmanager
async def held(lock: AbstractContextManager[None]) -> AsyncIterator[None]:
    stack = ExitStack()
    await blocking(stack.enter_context, lock)
    try:
        yield
    finally:
        await asyncio.shield(blocking(stack.close))
