from fixgate.core.activity import blocking, emit
from fixgate.core.review import Attempt, Judgement, Problem, Verdict
from fixgate.graph import prompts
from fixgate.graph.model.budget import check_attempts
from fixgate.graph.state import State, adding
from fixgate.graph.step import Step
from fixgate.store.thread import ATTEMPT, JUDGEMENT
from fixgate.tools.pool import release
from fixgate.verify import verifier
from fixgate.workspace.patch import make_diff
from fixgate.workspace.tree import Workspace


async def verify(step: Step) -> State:
    """Judge the candidate in fresh containers, and record the verdict."""
    return await blocking(_verify, step)


def _verify(step: Step) -> State:
    candidate, thread = step.workspace(), step.thread
    release(step.home, thread.id)
    judgement = thread.get(JUDGEMENT, step.id) or thread.add(
        JUDGEMENT, Judgement(**thread.binding(candidate.digest), verdict=_verdict(step, candidate)), step.id
    )
    if judgement.verdict.passed:
        return {"route": "prepare_review", "digest": candidate.digest}
    for problem in judgement.verdict.problems:
        emit("notice", f"Rejected: {'some hidden checks failed.' if problem.hidden else problem.message}")
    summary = str((step.state.get("submission") or {}).get("summary", ""))
    attempt = Attempt(digest=candidate.digest, summary=summary, diff=make_diff(candidate), verdict=judgement.verdict)
    thread.add(ATTEMPT, attempt, step.id)
    check_attempts(thread)
    feedback = prompts.retry(attempt, len(thread.all(ATTEMPT)), thread.opening.request.max_attempts)
    return {"route": "edit", "messages": adding(feedback), "changes": {}, "digest": None, "submission": None}


def _verdict(step: Step, candidate: Workspace) -> Verdict:
    if step.thread.denied(candidate.digest):
        return Verdict(passed=False, problems=[Problem(kind="denied", message="The reviewer denied this very change.")])
    # Otherwise a fix that works by luck could be handed in until it is lucky.
    if (earlier := step.thread.judgement(candidate.digest)) and not earlier.verdict.passed:
        return earlier.verdict
    return verifier.verify(step.home, step.thread.task, candidate)
