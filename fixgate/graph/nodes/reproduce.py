import os

from fixgate.core.activity import blocking
from fixgate.core.request import parse_request
from fixgate.graph.opening import freeze_task, open_thread
from fixgate.graph.state import FORMAT, Input, State
from fixgate.graph.step import Step
from fixgate.store.thread import REVIEW


async def reproduce(step: Step) -> State:
    """Capture the source, freeze the task and show that it fails."""
    return await blocking(_reproduce, step)


def _reproduce(step: Step) -> State:
    request = parse_request({key: value for key, value in step.state.items() if key in Input.__annotations__})
    if step.runtime.server_info:
        open_thread(step.home, step.thread, request, holder="server", server_url=os.environ.get("LANGGRAPH_API_URL"))
    else:
        open_thread(step.home, step.thread, request, holder="program")
    targets = [target.id for target in freeze_task(step.home, step.thread).policy.targets]
    if step.state.get("messages") and step.thread.last(REVIEW):
        # The same input, sent again to a thread that has a candidate, must not cost that candidate.
        return {"route": "approve"}
    step.thread.stand("running")
    return {"route": "diagnose", "format": FORMAT, "targets": targets, **step.standing()}
