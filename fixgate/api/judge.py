"""Reproducing and verifying with no model and no thread."""

from pathlib import Path

from fixgate.api.summary import Summary, candidate_fields, task_fields
from fixgate.core.errors import Refused
from fixgate.core.files import read_input
from fixgate.core.request import Request
from fixgate.core.review import Problem, Verdict
from fixgate.core.task import Task
from fixgate.core.text import count
from fixgate.store.home import Home
from fixgate.verify.reproduce import capture_project, reproduce
from fixgate.verify.verifier import verify
from fixgate.workspace.patch import apply_patch, make_diff
from fixgate.workspace.tree import Workspace


def diagnose(home: Home, request: Request) -> Summary:
    task = reproduce(home, request)
    message = f"Reproduced with `{task.plan.whole_command}`: {count(len(task.policy.targets), 'target')}."
    return Summary(status="reproduced", message=message, source=task.source.path, **task_fields(task))


def verify_patch(home: Home, request: Request, patch: Path) -> Summary:
    data = read_input(patch, "patch")
    captured = capture_project(home, request)
    try:
        candidate = apply_patch(captured.project.workspace, data, captured.project.source.prefix)
    except Refused as error:
        return rejected("patch", str(error))
    return judged(home, reproduce(home, request, captured), candidate)


def rejected(kind: str, message: str) -> Summary:
    verdict = Verdict(passed=False, problems=[Problem(kind=kind, message=message)])
    return Summary(status="rejected", message=message, verification=verdict)


def judged(home: Home, task: Task, candidate: Workspace) -> Summary:
    verdict = verify(home, task, candidate)
    fields = task_fields(task) | candidate_fields(candidate.digest, make_diff(candidate), verdict)
    if not verdict.passed:
        hint = f" It would be accepted with `{verdict.only_options}`." if verdict.would_pass_with else ""
        return Summary(status="rejected", message=f"Rejected: {verdict.problems[0].message}{hint}", **fields)
    flagged = f", with {count(len(verdict.flags), 'flag')} for a person to read" if verdict.flags else ""
    return Summary(status="verified", message=f"Verified{flagged}.", **fields)
