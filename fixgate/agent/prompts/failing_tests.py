"""The failing tests, as a first prompt shows them."""

from fixgate.baseline.suspects.clues import failing_lines, test_source
from fixgate.baseline.suspects.units import words
from fixgate.core.results import Case, collapsed
from fixgate.core.task import Task
from fixgate.core.text import lines
from fixgate.tools.excerpts import excerpt
from fixgate.workspace.edit import numbered
from fixgate.workspace.tree import Workspace

TEST_CHARS = 1200


def failing_tests(task: Task, workspace: Workspace, failures: list[Case]) -> str:
    tests = {found: case for case in failures if (found := test_source(workspace, task.plan, case))}
    return "\n".join(_up_to_failure(workspace, path, span, case) for (path, span), case in tests.items())


def _up_to_failure(workspace: Workspace, path: str, span: range, case: Case) -> str:
    """A long test loses its middle, which must not be the line that failed."""
    failed = [line for line in failing_lines(case, path) if line in span]
    is_long = len(numbered(lines(workspace.content(path))[span.start - 1 : span.stop - 1], span.start)) > TEST_CHARS
    last = min(max(failed) + 2, span[-1]) if failed and is_long else span[-1]
    rest = f"\n[It goes on to line {span[-1]}.]" if last < span[-1] else ""
    return excerpt(workspace, path, range(span.start, last + 1), TEST_CHARS) + rest


def neighbours(task: Task) -> list[str]:
    """Failures in the targets' files that `--only` left out, those with the most alike names first."""
    baseline, groups = task.policy.baseline, {target.group for target in task.policy.targets}
    left_out = [baseline[each.id] for each in task.policy.listed if each.why == "not_selected" and each.id in baseline]
    names = [each.id.removeprefix(f"{each.group}::") for each in left_out if each.group in groups]
    wanted = words(" ".join(target.id for target in task.policy.targets))
    return collapsed(sorted(names, key=lambda name: -len(words(name) & wanted)))
