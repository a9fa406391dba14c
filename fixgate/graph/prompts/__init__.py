"""What the model is told. The wording is in the Markdown files beside this one."""

import json
from importlib.resources import files
from string import Template

from fixgate.core.request import Request
from fixgate.core.review import Attempt, Diagnosis
from fixgate.core.task import Task
from fixgate.core.text import clip, count, fenced
from fixgate.graph.model.budget import STEPS_AN_ATTEMPT
from fixgate.graph.model.history import FRESH
from fixgate.graph.model.messages import Message, said
from fixgate.graph.prompts.briefing import briefing, telling, trimmed
from fixgate.tools.reading import ReadFile
from fixgate.tools.toolbox import right_call, schemas
from fixgate.workspace.scope import describe_scope
from fixgate.workspace.tree import Workspace

SHOWN_TARGETS, SHOWN_FAILURES = 10, 2
REQUEST_BYTES = 8700
DEFAULT_TASK = "Make the failing tests pass by fixing the source."

_TEMPLATES = {
    name: Template(files(__name__).joinpath(f"{name}.md").read_text("utf-8").strip())
    for name in ("system", "task", "retry", "revise", "nudge", "repeat", "fresh")
}


def opening(task: Task, request: Request, workspace: Workspace) -> list[Message]:
    targets = [target.id for target in task.policy.targets]
    more = [f"and {len(targets) - SHOWN_TARGETS} more"] if len(targets) > SHOWN_TARGETS else []
    shown = telling(task.failures)[:SHOWN_FAILURES]
    failures = [f"{case.id}\n{fenced(trimmed(case.message))}" for case in shown]
    others = ["The other failures are left out; run_tests shows them."] if task.failures[len(shown) :] else []
    fields = {
        "task": clip(task.text, 20_000) or DEFAULT_TASK,
        "targets": "\n".join(targets[:SHOWN_TARGETS] + more),
        "failures": "\n".join(failures + others + task.plan.notes),
        "scope": describe_scope(task.scope),
        "attempts": count(request.max_attempts, "attempt"),
        "steps": count(request.max_steps, "turn") if request.max_steps else f"{STEPS_AN_ATTEMPT} turns for each",
    }
    system = _TEMPLATES["system"].template
    room = REQUEST_BYTES - len(json.dumps([schemas(), system, _TEMPLATES["task"].safe_substitute(fields)]))
    text = _TEMPLATES["task"].substitute(fields, context=briefing(task, workspace, shown, room))
    return [said("system", system), said("user", text)]


def retry(attempt: Attempt, number: int, most: int) -> Message:
    problems = attempt.verdict.problems
    reasons = [f"- {problem.message}\n{problem.detail}".strip() for problem in problems if not problem.hidden]
    # A name, a count or a message would let the model aim at the checks instead of the bug.
    if any(problem.hidden for problem in problems):
        reasons.append("- Some hidden checks failed. Reread the task: the fix must hold beyond the visible tests.")
    fields = {"summary": attempt.summary, "diff": clip(attempt.diff.rstrip(), 3000), "problems": "\n".join(reasons)}
    return said("user", _TEMPLATES["retry"].substitute(number=number, most=most, **fields))


def revise(feedback: str) -> Message:
    return said("user", _TEMPLATES["revise"].substitute(feedback=feedback))


def nudge() -> Message:
    return said("user", _TEMPLATES["nudge"].substitute(example=right_call(ReadFile)), "nudge")


def repeat() -> Message:
    return said("user", _TEMPLATES["repeat"].template, "repeat")


def fresh(diagnosis: Diagnosis | None) -> Message:
    cause = f"It took the cause to be: {clip(diagnosis.cause, 500)}" if diagnosis else ""
    return said("user", _TEMPLATES["fresh"].substitute(cause=cause), FRESH)
