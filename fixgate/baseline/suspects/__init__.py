"""Where the bug is likely to be, found with no model."""

import posixpath
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from fixgate.baseline.runs import BaselineRuns
from fixgate.baseline.suspects.clues import reported, source_files, stack, test_source
from fixgate.baseline.suspects.definitions import used_definitions
from fixgate.baseline.suspects.grouping import Group, group_failures, merged, without
from fixgate.baseline.suspects.ranking import MOST, Clues, rank
from fixgate.baseline.suspects.spectrum import Spectrum, measure, ochiai
from fixgate.baseline.suspects.units import Unit, units, words
from fixgate.core.activity import check_cancelled, emit
from fixgate.core.results import Case, Report, one_of_each
from fixgate.core.task import FailureGroup, Scope, Suspect, Task
from fixgate.core.text import lines
from fixgate.workspace.tree import Workspace

MAX_FILES, MAX_FAILURES = 150, 5
MAX_RANKED, MAX_CAUSES, SUSPECTS_A_CAUSE = 10, 6, 3
FOLLOWED_SUSPECTS = 3


class Ranking(NamedTuple):
    suspects: list[Suspect]
    causes: list[FailureGroup]
    definitions: list[Suspect] = []


def rank_suspects(runs: BaselineRuns, task: Task, report: Report, failures: Sequence[Case]) -> Ranking:
    """Three quarters of the time may go to coverage. If the rest reads no file, the stack alone decides."""
    emit("step", "Ranking the suspects")
    workspace, seconds = runs.workspace, runs.limits.diagnosis_seconds
    deadline = time.monotonic() + seconds
    coverage = measure(runs.tester.sandbox, report, failures, seconds * 0.75) if seconds and runs.tester.sandbox else {}
    keys, units_of = {case.key for case in failures}, _reader(workspace, deadline)

    def suspects_of(cases: Sequence[Case]) -> list[Suspect]:
        own = {case.key for case in cases}
        clues = gather_clues(workspace, task, cases, ochiai(without(coverage, keys - own), own))
        return _ranked(workspace, task.scope, clues, units_of)

    suspects = suspects_of(failures)
    causes = _causes(group_failures(workspace, task.scope, failures, coverage), suspects_of)
    known = {(each.path, each.start) for each in suspects}
    firsts = [each for cause in causes for each in cause.suspects[:1]]
    clues = gather_clues(workspace, task, failures, ochiai(coverage, keys))
    code = [unit for path in likely_files(workspace, task.scope, clues) for unit in units_of(path)]
    definitions = used_definitions(code, [*firsts, *suspects[:FOLLOWED_SUSPECTS]], clues.spectrum)
    return Ranking(suspects + [each for each in firsts if (each.path, each.start) not in known], causes, definitions)


def _causes(groups: list[Group], suspects_of: Callable[[Group], list[Suspect]]) -> list[FailureGroup]:
    """Groups with the same first suspect are one. A single cause needs no grouping."""
    if len(groups) < 2:
        return []
    ranked = {group[0].key: suspects_of(group) for group in groups[:MAX_RANKED]}
    # A file that cannot be loaded has run no function, so its first suspect is a mere guess.
    firsts = {group[0].key: ranked[group[0].key][:1] for group in groups[:MAX_RANKED] if group[0].kind != "load"}
    groups = merged(groups, lambda group: [(each.path, each.start) for each in firsts.get(group[0].key, [])])
    return [
        FailureGroup(
            tests=[case.key for case in sorted(group, key=lambda case: _holds_another(case, group))],
            suspects=ranked.get(group[0].key, [])[:SUSPECTS_A_CAUSE],
        )
        for group in (groups[:MAX_CAUSES] if groups[1:] else [])
    ]


def _holds_another(case: Case, group: Group) -> bool:
    return any(other.key.startswith(f"{case.key}/") for other in group)


def rank_by_report(workspace: Workspace, task: Task) -> list[Suspect]:
    """Before there is a failing test."""
    text = f"{task.incident.suspected_cause or ''}\n{task.text[:20_000]}".strip()
    clues = Clues(frames=reported(workspace, task), spectrum={}, titles=text[:200], source=text, said="")
    return _ranked(workspace, task.scope, clues, _reader(workspace, time.monotonic() + task.limits.diagnosis_seconds))


def _reader(workspace: Workspace, deadline: float) -> Callable[[str], list[Unit]]:
    @cache
    def units_of(path: str) -> list[Unit]:
        check_cancelled()
        return list(units(path, workspace.content(path))) if time.monotonic() < deadline else []

    return units_of


def _ranked(workspace: Workspace, scope: Scope, clues: Clues, units_of: Callable[[str], list[Unit]]) -> list[Suspect]:
    found = [unit for path in likely_files(workspace, scope, clues) for unit in units_of(path)]
    return rank(found, clues) if found else clues.frames[:MOST]


def gather_clues(workspace: Workspace, task: Task, failures: Sequence[Case], spectrum: Spectrum) -> Clues:
    cases = one_of_each(list(failures))[:MAX_FAILURES]
    places = filter(None, (test_source(workspace, task.plan, case) for case in cases))
    titles = " ".join(f"{posixpath.basename(case.group)} {case.id.removeprefix(case.group)}" for case in cases)
    source = "".join(row for path, at in places for row in lines(workspace.content(path))[at.start - 1 : at.stop - 1])
    said = "\n".join(case.message[-600:] for case in cases)
    return Clues(stack(workspace, task.scope, failures) + reported(workspace, task), spectrum, titles, source, said)


def likely_files(workspace: Workspace, scope: Scope, clues: Clues) -> list[str]:
    """A large project cannot be parsed whole, so its files are first ordered by what is known without reading them."""
    framed, titles, used = {frame.path for frame in clues.frames}, words(clues.titles), words(clues.source)

    def promise(path: str) -> tuple[bool, float, int]:
        named = words(posixpath.splitext(path)[0])
        covered = max(clues.spectrum.get(path, {}).values(), default=0)
        return path in framed, covered, len(named & titles) * 2 + len(named & used)

    return sorted(source_files(workspace, scope), key=promise, reverse=True)[:MAX_FILES]
