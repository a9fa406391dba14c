from fixgate.core.activity import blocking
from fixgate.core.errors import NeedsHuman, Refused
from fixgate.export import exporter
from fixgate.graph.state import State
from fixgate.graph.step import Step
from fixgate.store.thread import REVIEW


async def export(step: Step) -> State:
    """Check the records, verify once more, and write."""
    return await blocking(_export, step)


def _export(step: Step) -> State:
    try:
        exports = exporter.export(step.home, step.thread, step.candidate())
    except Refused as error:
        if step.thread.last(REVIEW) is None:
            raise NeedsHuman("export_failed", str(error)) from None
        return {"route": "approve", "refusal": str(error)}
    step.thread.stand("exported", "The fix was approved and exported.")
    return {"route": "__end__", "exports": exports, **step.standing()}
