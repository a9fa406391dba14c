from fixgate.core.activity import blocking
from fixgate.core.review import Review
from fixgate.core.text import count
from fixgate.graph.state import State
from fixgate.graph.step import Step
from fixgate.store.thread import REVIEW
from fixgate.tools.pool import release
from fixgate.workspace.patch import make_diff


async def prepare_review(step: Step) -> State:
    """Build the review from the verified bytes, and record which digest is presented."""
    return await blocking(_prepare_review, step)


def _prepare_review(step: Step) -> State:
    candidate, thread = step.candidate(), step.thread
    judgement = thread.judgement(candidate.digest)
    if judgement is None or not judgement.verdict.passed:
        return {"route": "verify"}
    release(step.home, thread.id)
    review = {
        **thread.binding(candidate.digest),
        "id": step.id,
        "changes": candidate.stored_changes(),
        "diff": make_diff(candidate),
        "verdict": judgement.verdict,
        "diagnosis": step.state.get("diagnosis"),
        "submission": step.state.get("submission") or {},
    }
    thread.add(REVIEW, Review.model_validate(review), step.id)
    flagged = f" with {count(len(flags), 'flag')} to read" if (flags := judgement.verdict.flags) else ""
    thread.stand("awaiting_approval", f"The fix is verified{flagged}, and waits for a person to approve it.")
    return {"route": "approve", "digest": candidate.digest, **step.standing()}
