"""Threads whose checkpoints a LangGraph server holds."""

from typing import Any

from langgraph_sdk import get_client

from fixgate.core.errors import Refused, Unavailable
from fixgate.store.thread import Thread

GRAPH = "fix"


async def send(thread: Thread, answer: dict[str, str] | None) -> None:
    """Answer the gate, or with no answer go on from where the thread stopped."""
    url = thread.opening.server_url
    if url is None:
        raise Refused(f"The program that started thread {thread.id} holds its checkpoints; go on there.")
    resume: Any = answer or thread.standing.status == "needs_human"
    try:
        # Without `api_key=None` the client would send along any LangSmith key in the environment.
        async with get_client(url=url, api_key=None) as client:
            await client.runs.wait(thread.id, GRAPH, command={"resume": resume} if resume else None)
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise Unavailable(
            f"The server at {url}, which holds this thread, failed ({cause}); check that it runs."
        ) from None
