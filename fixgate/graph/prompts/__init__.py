"""What the model is told. The wording is in the Markdown files beside this one."""

from importlib.resources import files
from string import Template

from fixgate.core.review import Attempt
from fixgate.core.task import Task
from fixgate.core.text import clip, some
from fixgate.graph.model.messages import Message, said
from fixgate.tools.reading import ReadFile
from fixgate.tools.toolbox import right_call
from fixgate.workspace.scope import describe_scope, is_protected
from fixgate.workspace.tree import Workspace

SHOWN_TARGETS, SHOWN_FAILURES, SHOWN_FILES = 10, 2, 40
DEFAULT_TASK = "Make the failing tests pass by fixing the source."

_TEMPLATES = {
    name: Template(files(__name__).joinpath(f"{name}.md").read_text("utf-8").strip())
    for name in ("system", "task", "retry", "revise", "nudge")
}


def opening(task: Task, workspace: Workspace) -> list[Message]:
    targets = [target.id for target in task.policy.targets]
    more = [f"and {len(targets) - SHOWN_TARGETS} more"] if len(targets) > SHOWN_TARGETS else []
    failures = [f"{case.id}\n```\n{clip(case.message, 2500)}\n```" for case in task.failures[:SHOWN_FAILURES]]
    text = _TEMPLATES["task"].substitute(
        task=clip(task.text, 20_000) or DEFAULT_TASK,
        targets="\n".join(targets[:SHOWN_TARGETS] + more),
        failures="\n".join(failures + task.plan.notes),
        context=_context(task, workspace),
        scope=describe_scope(task.scope),
    )
    return [said("system", _TEMPLATES["system"].template), said("user", text)]


def _context(task: Task, workspace: Workspace) -> str:
    suspects = [f"{suspect.path}:{suspect.line} {suspect.symbol or ''}".strip() for suspect in task.suspects]
    source = [path for path in workspace.paths if not is_protected(task.scope, path)]
    source.sort(key=lambda path: not path.endswith(".py"))
    return (
        f"\n# Suspects\n{some(suspects)}\n" if suspects else ""
    ) + f"\n# Source files\n{some(source, SHOWN_FILES)}\n"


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
    return said("user", _TEMPLATES["nudge"].substitute(example=right_call(ReadFile)))
