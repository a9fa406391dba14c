from langgraph.types import interrupt

from fixgate.core.activity import blocking
from fixgate.graph.state import State
from fixgate.graph.step import Step
from fixgate.store.thread import REVIEW
from fixgate.tools.pool import release


async def needs_human(step: Step) -> State:
    """The end of a thread that cannot go on. After a failed export it waits, and any resume tries that again."""
    await blocking(release, step.home, step.thread.id)
    standing = await blocking(step.standing)
    if step.state.get("reason") == "export_failed" and await blocking(lambda: bool(step.thread.last(REVIEW))):
        interrupt(
            {"reason": "export_failed", "message": step.state.get("message"), "next": "Resume with `true` to retry."}
        )
        return {"route": "export"}
    return {"route": "__end__", **standing}
