from langgraph.types import interrupt

from fixgate.core.activity import blocking
from fixgate.export.handover import hand_over
from fixgate.graph.state import State
from fixgate.graph.step import Step
from fixgate.store.thread import REVIEW
from fixgate.tools.pool import release


async def needs_human(step: Step) -> State:
    """The end of a thread that cannot go on. One that has a verified candidate waits, so that it is not lost."""
    await blocking(release, step.home, step.thread.id)
    await blocking(hand_over, step.home, step.thread)
    standing = await blocking(step.standing)
    review = await blocking(lambda: step.thread.last(REVIEW))
    if review is None:
        return {"route": "__end__", **standing}
    interrupt({"reason": standing["reason"], "message": standing["message"], "next": "Resume with `true` to go back."})
    if standing["reason"] == "export_failed":
        return {"route": "export"}
    await blocking(step.thread.stand, "awaiting_approval", "The revision failed, so the earlier fix waits again.")
    restored: State = {"changes": review.stored_changes(), "digest": review.digest}
    return {"route": "approve", **restored, **await blocking(step.standing)}
