import secrets
from typing import Any

from fixgate.core.activity import blocking, emit
from fixgate.core.errors import SandboxLost
from fixgate.core.review import Diagnosis
from fixgate.graph import prompts
from fixgate.graph.model.budget import partial_hint
from fixgate.graph.model.messages import Message, answered
from fixgate.graph.model.repetition import remedy
from fixgate.graph.state import State, adding
from fixgate.graph.step import Step
from fixgate.store.thread import ATTEMPT, KEPT, Kept
from fixgate.tools.base import Turn
from fixgate.tools.pool import lease
from fixgate.tools.toolbox import Answer, call_tool
from fixgate.workspace.scope import REPRO_SCOPE
from fixgate.workspace.views import as_candidate

_LOST = Answer(
    "Error: the sandbox ended during this call, twice. Your edits are safe; do not repeat the call.", ok=False
)


async def run_tools(step: Step) -> State:
    """Carry out the last reply's tool calls, in order."""
    return await blocking(_run_tools, step)


def _run_tools(step: Step) -> State:
    task, diagnosis = step.thread.task_or_draft, step.state.get("diagnosis")
    calls = (step.state.get("messages") or [{}])[-1].get("tool_calls", [])
    with lease(step.home, step.thread.id, task) as open_bench:
        scope = task.scope if task.policy.targets else REPRO_SCOPE
        turn = Turn(scope, before := step.workspace(), open_bench, task, Diagnosis(**diagnosis) if diagnosis else None)
        messages = [_carry_out(turn, call) for call in calls] or [prompts.nudge()]
    if turn.workspace.changes != before.changes or turn.shelved:
        written = [entry.sha for entry in turn.workspace.changes.values() if entry]
        step.thread.add(KEPT, Kept(blobs=[*written, *turn.shelved]), secrets.token_hex(8))
    cure = None if turn.submission or turn.gave_up else remedy([*step.state.get("messages", []), *messages])
    if cure == "restart":
        emit("notice", "The model repeats itself, so it starts afresh from the baseline.")
        messages.append(prompts.fresh(turn.diagnosis))
        turn.workspace, turn.diagnosis = turn.workspace.original, None
    elif cure == "tell":
        messages.append(prompts.repeat())
    elif cure == "stop":
        turn.gave_up = "it kept repeating itself, even after a fresh start"
    if turn.gave_up:
        message = f"The model gave up ({turn.gave_up.rstrip('.')}){partial_hint(step.thread.all(ATTEMPT))}"
        step.thread.stand("needs_human", message, "gave_up")
    return {
        "route": _route(turn, bool(step.state.get("reproducing"))),
        "messages": adding(*messages),
        "changes": turn.workspace.stored_changes(),
        "digest": as_candidate(task, turn.workspace).digest,
        "diagnosis": turn.diagnosis.model_dump() if turn.diagnosis else None,
        "submission": turn.submission.model_dump() if turn.submission else None,
    }


def _carry_out(turn: Turn, call: dict[str, Any]) -> Message:
    emit("call", call["name"], args=call["args"])
    answer = _LOST
    for _ in range(2):
        try:
            answer = call_tool(turn, call["name"], call["args"], call.get("error"))
            break
        except SandboxLost:
            # If the engine is what failed, this raises, and the thread stops resumably.
            turn.open_bench(turn.workspace)
    emit("result", answer.text, ok=answer.ok)
    return answered(call, answer.text, answer.ok)


def _route(turn: Turn, reproducing: bool) -> str:
    if turn.gave_up:
        return "needs_human"
    if reproducing or turn.scope.one_new_test:
        return "reproduce" if turn.submission else "write_repro"
    if turn.submission:
        return "verify"
    return "edit" if turn.diagnosis else "diagnose"
