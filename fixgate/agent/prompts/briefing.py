"""What Fixgate already knows, put into the first prompt so that the model need not ask for it."""

from collections.abc import Iterator
from itertools import chain, groupby, zip_longest

from fixgate.agent.prompts.agent_notes import agent_notes
from fixgate.agent.prompts.failing_tests import TEST_CHARS, failing_tests, neighbours
from fixgate.agent.prompts.recent_changes import RECENT_CHANGES, recent_changes
from fixgate.baseline.placement import existing_tests
from fixgate.baseline.suspects.clues import source_files
from fixgate.baseline.suspects.units import words
from fixgate.core.results import Case, collapsed, one_of_each
from fixgate.core.task import Suspect, Task
from fixgate.core.text import clip, fenced, lines, some
from fixgate.toolchains.registry import without
from fixgate.tools.excerpts import code_excerpt, excerpt, joined
from fixgate.tools.skills import skills
from fixgate.workspace.tree import Workspace

FAILURE_CHARS = 1500
SHOWN_FILES, SHOWN_NEIGHBOURS, SHOWN_SUSPECTS, FIRST_SUSPECTS = 12, 4, 6, 3
WHOLE_FILE_CHARS, WINDOW_LINES = 1200, 70
# A second call costs as much as the first. But on real bugs, twice this much source held hardly more of the fixes.
SOURCE_CHARS, LARGE_SOURCE_CHARS, LARGE_PROJECT_CHARS = 1800, 3600, 10_000
LATER_SOURCE_CHARS = 2000
_USED = "Definitions that they use, and namesakes"


def distinctive(failures: list[Case]) -> list[Case]:
    """One of each test, less those that fail only because a subtest does."""
    parents_ = {case.key.rpartition("/")[0] for case in failures}
    return one_of_each([case for case in failures if case.key not in parents_])


def trimmed(message: str) -> str:
    return clip(without("foreign_frame", message).replace("/work/", "").strip(), FAILURE_CHARS)


def by_cause(task: Task) -> list[str]:
    """Nothing if the failures seem to have one cause."""
    rows = [f"They seem to have {len(task.causes)} separate causes."] if task.causes else []
    for number, cause in enumerate(task.causes, 1):
        shown = cause.failure(task.failures)
        others = [key for key in cause.tests if key != shown.key]
        rows += [f"## Cause {number}: {shown.id}", fenced(trimmed(shown.message))]
        rows += [f"Probably also: {some(collapsed(others))}"] if others else []
        rows += [f"Suspects, likeliest first: {_places(cause.suspects)}"] if cause.suspects else []
    return rows


def briefing(task: Task, workspace: Workspace, failures: list[Case], room: int) -> str:
    """`room` is how many bytes are left of a request that should stay small."""
    files = source_files(workspace, task.scope)
    offered = (f"{skill.path} ({skill.name}): {skill.description}" for skill in skills(workspace))
    suspects = [cause.suspects for cause in task.causes] or [_reached(task.suspects[:SHOWN_SUSPECTS])]
    is_large = len(files) > 100 or sum(len(workspace.read(path) or b"") for path in files) > LARGE_PROJECT_CHARS
    sections = {
        "The test": failing_tests(task, workspace, failures),
        "Failing beside it: they need not pass, but may share its cause": some(neighbours(task), SHOWN_NEIGHBOURS),
        "Suspects, likeliest first": "" if task.causes else _places(suspects[0]),
        "Their source": "",
        _USED: "",
        RECENT_CHANGES: recent_changes(task, workspace, _by_rank(suspects)),
        "Source files": "" if is_large and _is_traced(task.suspects) else some(files, SHOWN_FILES),
        "The project's notes for agents": "\n".join(agent_notes(workspace, task.suspects)),
        "Skills, for read_file when needed": "\n".join(offered),
    }
    # Newlines, tabs and quotes take two bytes in a request.
    left = int((room - sum(len(title) + len(body) for title, body in sections.items())) / 1.2)
    budget = LARGE_SOURCE_CHARS if is_large else max(left, SOURCE_CHARS)
    share, seen = budget if is_large or not suspects[1:] else budget // 2, set[tuple[str, int]]()
    source = [block for each in suspects for block in _sources(workspace, each[:FIRST_SUSPECTS], share, seen)]
    spare = max((budget - sum(map(len, source))) * 2 // 3, budget // 4)
    used = [*_sources(workspace, task.definitions, spare, seen, whole=True)]
    later = [each for group in suspects for each in group[FIRST_SUSPECTS:]]
    source += _sources(workspace, later, budget - sum(map(len, source + used)), seen)
    sections |= {"Their source": joined(source), _USED: joined(used)}
    return "".join(f"\n# {title}\n{body}\n" for title, body in sections.items() if body)


def example_test(task: Task, workspace: Workspace) -> str:
    """The start of the test file that is nearest to the first suspect, as a pattern for a new one."""
    near = {word for suspect in task.suspects[:1] for word in words(suspect.path)}
    found = existing_tests(workspace, task.plan)
    collected = [path for path in found if path in task.scope.protected_files]
    if not (tests := sorted(collected or found, key=lambda path: -len(words(path) & near))):
        return ""
    return f"\n# Test files\n{some(tests, 10)}\n{excerpt(workspace, tests[0], range(1, 41), TEST_CHARS)}\n"


def _reached(suspects: list[Suspect]) -> list[Suspect]:
    """Where coverage was measured, a likeness of names alone is not worth showing the source for."""
    return suspects[:1] + [each for each in suspects[1:] if {*each.why} - {"names"} or not _is_traced(suspects)]


def _is_traced(suspects: list[Suspect]) -> bool:
    return any("coverage" in each.why for each in suspects)


def _by_rank(groups: list[list[Suspect]]) -> list[Suspect]:
    """Each group's first suspect, then each one's second, and so on."""
    return list(filter(None, chain.from_iterable(zip_longest(*groups))))


def _places(suspects: list[Suspect]) -> str:
    """Neighbours from one file share its name."""
    files = groupby(suspects, lambda each: each.path)
    return ", ".join(
        path + ", ".join(f":{each.line} {each.symbol or ''}".strip() for each in own) for path, own in files
    )


def _sources(
    workspace: Workspace, suspects: list[Suspect], budget: int, seen: set[tuple[str, int]], whole: bool = False
) -> Iterator[str]:
    """`seen` has the lines that are shown already. With `whole`, each is shown from its start to its end, or not."""
    for suspect in suspects:
        if (suspect.path, suspect.line) in seen:
            continue
        spans = [range(suspect.line, (suspect.end or 0) + 1)] if whole else _spans(workspace, suspect)
        blocks = [(span, code_excerpt(workspace, suspect.path, span, 10**6)) for span in spans]
        most = min(budget, LATER_SOURCE_CHARS) if seen else budget * 5 / 6
        for span, block in [pair for pair in blocks if len(pair[1]) <= most][:1]:
            seen |= {(suspect.path, line) for line in span}
            budget -= len(block)
            yield block


def _spans(workspace: Workspace, suspect: Suspect) -> Iterator[range]:
    """What could be shown of a suspect, the most first."""
    content, first, last = workspace.content(suspect.path), suspect.start or 1, suspect.end or suspect.line + 10
    if len(content) <= WHOLE_FILE_CHARS:
        yield range(1, len(lines(content)) + 1)
    if last - first < 2 * WINDOW_LINES:  # Much of it may be documentation, which is left out.
        yield range(first, last + 1)
    for size in range(WINDOW_LINES, 10, -8):
        start = max(first, min(suspect.line - size // 2, last - size + 1))
        yield range(start, min(last + 1, start + size))
