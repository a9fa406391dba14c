"""Threads whose checkpoints a LangGraph server holds."""

from typing import TYPE_CHECKING, Any

from fixgate.core.activity import blocking
from fixgate.core.errors import Refused, Unavailable
from fixgate.core.text import gist
from fixgate.store.home import Home
from fixgate.store.thread import Opening, Thread

if TYPE_CHECKING:
    from langgraph_sdk.client import LangGraphClient

GRAPH = "fix"
TOKEN_FILE = "server/token"


def _client(home: Home, url: str) -> "LangGraphClient":
    from langgraph_sdk import get_client

    given, made = home.settings.api_token, home.path / TOKEN_FILE
    token = given.get_secret_value() if given else made.read_text().strip() if made.is_file() else None
    # Without `api_key=None` the client would send along any LangSmith key in the environment.
    return get_client(url=url, api_key=None, headers={"Authorization": f"Bearer {token}"} if token else None)


async def is_held_elsewhere(home: Home, thread: Thread, opening: Opening) -> bool:
    """A thread of `fixgate serve` goes on here when its server is gone."""
    if not opening.shared or opening.server_url is None:
        return opening.holder != "cli"
    try:
        async with await blocking(_client, home, opening.server_url) as client:
            await client.threads.get(thread.id)
    except Exception:
        return False
    return True


async def send(home: Home, thread: Thread, opening: Opening, answer: dict[str, str] | None) -> None:
    """Answer the gate, or with no answer go on from where the thread stopped."""
    if (url := opening.server_url) is None:
        raise Refused(f"The program that started thread {thread.id} holds its checkpoints; go on there.")
    try:
        async with await blocking(_client, home, url) as client:
            refusal = await _drive(client, thread.id, opening, answer)
    except Exception as error:
        if getattr(error, "status_code", None) == 409:
            raise Refused(f"The server is working on thread {thread.id}; let it finish.") from None
        raise _failed(url, error) from None
    if refusal:
        raise Refused(refusal)


async def _drive(
    client: "LangGraphClient", thread_id: str, opening: Opening, answer: dict[str, str] | None
) -> str | None:
    """Why the answer was not taken, if it was not. Any other failure is in the ledger."""

    async def run(**fields: Any) -> None:
        await client.runs.wait(thread_id, GRAPH, multitask_strategy="reject", raise_error=False, **fields)

    async def pending(key: str) -> Any:
        state: Any = await client.threads.get_state(thread_id)
        values = [each["value"] for task in state["tasks"] for each in task.get("interrupts") or ()]
        return next((value for value in values if key in value), None)

    # An answer to a thread that is not at its gate would be dropped, so it is brought there first.
    if not (answer and await pending("digest")):
        await run(
            **({"command": {"resume": True}} if await pending("reason") else await onward(client, thread_id, opening))
        )
    if answer is None:
        return None
    if (gate := await pending("digest")) is None or gate["digest"] != answer["digest"]:
        return f"Thread {thread_id} is not waiting on that candidate; see `fixgate show {thread_id}`."
    await run(command={"resume": answer})
    return again["refusal"] if (again := await pending("digest")) else None


async def onward(client: "LangGraphClient", thread_id: str, opening: Opening) -> dict[str, Any]:
    """The fields of a run that takes a thread on from where it stopped."""
    state: Any = await client.threads.get_state(thread_id)
    return {} if state["next"] or state["tasks"] else {"input": opening.request.given()}


async def forget(home: Home, thread: Thread, url: str) -> None:
    try:
        async with await blocking(_client, home, url) as client:
            await client.threads.delete(thread.id)
    except Exception as error:
        raise _failed(url, error) from None


def _failed(url: str, error: Exception) -> Unavailable:
    cause = gist(error) or type(error).__name__
    return Unavailable(f"The server at {url}, which holds this thread, failed ({cause}); check that it runs.")
