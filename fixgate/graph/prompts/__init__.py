"""What the model is told. The wording is in the Markdown files beside this one."""

import re
from importlib.resources import files
from string import Template

from fixgate.core.request import Request
from fixgate.core.results import Case, one_of_each
from fixgate.core.review import Attempt
from fixgate.core.task import Task
from fixgate.core.text import clip, count, lines, some
from fixgate.graph.model.budget import STEPS_AN_ATTEMPT
from fixgate.graph.model.messages import Message, said
from fixgate.tools.reading import ReadFile
from fixgate.tools.toolbox import right_call
from fixgate.workspace.edit import numbered
from fixgate.workspace.scope import describe_scope, is_protected
from fixgate.workspace.tree import Workspace

SHOWN_TARGETS, SHOWN_FAILURES, SHOWN_FILES = 10, 2, 40
SOURCE_SUFFIXES = (".py", ".pyx", ".c", ".go", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
DEFAULT_TASK = "Make the failing tests pass by fixing the source."

_TEMPLATES = {
    name: Template(files(__name__).joinpath(f"{name}.md").read_text("utf-8").strip())
    for name in ("system", "task", "retry", "revise", "nudge")
}


def opening(task: Task, request: Request, workspace: Workspace) -> list[Message]:
    targets = [target.id for target in task.policy.targets]
    more = [f"and {len(targets) - SHOWN_TARGETS} more"] if len(targets) > SHOWN_TARGETS else []
    shown = one_of_each(task.failures)[:SHOWN_FAILURES]
    failures = [f"{case.id}\n```\n{clip(case.message, 2500)}\n```" for case in shown]
    others = ["The other failures are left out; run_tests shows them."] if len(targets) > len(shown) else []
    text = _TEMPLATES["task"].substitute(
        task=clip(task.text, 20_000) or DEFAULT_TASK,
        targets="\n".join(targets[:SHOWN_TARGETS] + more),
        failures="\n".join(failures + others + task.plan.notes),
        context=_context(task, workspace, shown),
        scope=describe_scope(task.scope),
        attempts=count(request.max_attempts, "attempt"),
        steps=count(request.max_steps, "turn") if request.max_steps else f"{STEPS_AN_ATTEMPT} turns for each",
    )
    return [said("system", _TEMPLATES["system"].template), said("user", text)]


def _context(task: Task, workspace: Workspace, failures: list[Case]) -> str:
    source = [path for path in workspace.paths if not is_protected(task.scope, path)]
    code = [path for path in source if path.endswith(SOURCE_SUFFIXES) and not path.startswith(("docs/", "examples/"))]
    sections = {
        "The test": "\n".join(filter(None, (_test_source(workspace, case) for case in failures))),
        "Suspects": some(
            [f"{suspect.path}:{suspect.line} {suspect.symbol or ''}".strip() for suspect in task.suspects]
        ),
        "Source files": some(code or source, SHOWN_FILES),
    }
    return "".join(f"\n# {title}\n{body}\n" for title, body in sections.items() if body)


def _test_source(workspace: Workspace, case: Case) -> str:
    """From the blank line above the test's name, so its parameters are there, to the next block as far left."""
    rows = lines(workspace.content(case.group))
    title = case.id.partition("[")[0].rpartition("::")[2].rpartition(" > ")[2]
    at = next((at for at, row in enumerate(rows) if re.search(rf"(?<!\w){re.escape(title)}(?!\w)", row)), None)
    if at is None or case.stands_for_group:
        return ""
    margin = len(rows[at]) - len(rows[at].lstrip())
    start = next((above + 1 for above in range(at, max(at - 40, -1), -1) if not rows[above].strip()), max(at - 40, 0))
    below = range(at + 1, min(at + 60, len(rows)))
    end = next((end for end in below if not rows[end - 1].strip() and rows[end][: margin + 1].strip()), below.stop)
    return f"{case.group}\n```\n{clip(numbered(rows[start:end], start + 1), 2500)}\n```"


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
