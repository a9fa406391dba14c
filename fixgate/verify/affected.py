"""The tests that a change can affect, as far as imports tell. They are run sooner, or again: no pass rests on them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from fixgate.baseline.suspects.clues import test_source
from fixgate.baseline.suspects.units import units
from fixgate.core.results import Case, Policy
from fixgate.core.task import Task
from fixgate.core.text import lines
from fixgate.recipe.ownership import test_groups
from fixgate.toolchains.imports import Imports
from fixgate.toolchains.parsing import language_of, parse
from fixgate.toolchains.registry import runner_of
from fixgate.toolchains.syntax.outline import outline
from fixgate.toolchains.syntax.tree import identifiers
from fixgate.workspace.tree import Workspace

SLOW_TEST_SECONDS = 1
# A suite is long if its tests take the first in all, or if a run takes the second, as when each file is slow to load.
LONG_TESTS_SECONDS, LONG_RUN_SECONDS = 2, 20
MAX_DEFINING_FILES = 200
_PROSE = (".md", ".rst")


@dataclass(frozen=True)
class Affected:
    """Each answer is the task's policy, narrowed to those tests."""

    task: Task
    candidate: Workspace

    @cached_property
    def stages(self) -> list[Policy]:
        """The targets' files, then the nearest others, without slow tests. None unless that saves most of a run."""
        policy = self.task.policy
        if not (self._can_narrow and _is_long(policy)):
            return []
        if (spent := sum(self._costs[group] for group in self._own)) > self._whole / 2:
            return []
        near = []
        for group in self._others:
            if spent + self._costs[group] <= self._budget:
                near.append(group)
                spent += self._costs[group]
        stages = (_narrowed(policy, groups, self._slow) for groups in (self._own, near))
        return [stage for stage in stages if stage.targets or stage.baseline]

    @property
    def all_but_slow(self) -> Policy | None:
        """None if even that takes long."""
        policy = self.task.policy
        is_quick = sum(self._costs.values()) <= self._budget
        return policy.model_copy(update={"avoid": [*policy.avoid, *self._slow]}) if is_quick else None

    @property
    def nearest(self) -> Policy | None:
        """Those stages in one run."""
        groups = [group for stage in self.stages for group in stage.groups]
        return _narrowed(self.task.policy, groups, self._slow) if groups else None

    @property
    def all(self) -> Policy | None:
        """None if that is the whole suite."""
        if not self._can_narrow:
            return None
        groups = [*self._own, *self._others]
        apart = [case for case in self._slow if case.group in groups and self._is_apart(case)]
        return _narrowed(self.task.policy, groups, apart) if apart or len(groups) < len(self._costs) else None

    @property
    def _whole(self) -> float:
        return max(self.task.policy.seconds, sum(self.task.policy.durations.values()))

    @property
    def _budget(self) -> float:
        return max(self._whole / 4, min(self._whole / 2, LONG_RUN_SECONDS))

    @cached_property
    def _can_narrow(self) -> bool:
        task, policy = self.task, self.task.policy
        can_pick = policy.selective or all(runner_of(suite).can_pick for suite in task.plan.suites())
        has_groups = all(each.group for each in policy.targets) and all(each.group for each in policy.baseline.values())
        tests_differ = task.scope.whole_branch or task.update_tests
        return bool(policy.targets) and can_pick and has_groups and not (task.static or tests_differ)

    @cached_property
    def _own(self) -> list[str]:
        return sorted({target.group for target in self.task.policy.targets})

    @cached_property
    def _others(self) -> list[str]:
        """The nearest first. A group that is no file's may be affected by anything."""
        plan, candidate = self.task.plan, self.candidate
        reached = [group for path in self._files for group in (path, *test_groups(plan, candidate, [path]))]
        known = {*candidate.paths, *test_groups(plan, candidate, candidate.paths)}
        groups = dict.fromkeys([*reached, *(group for group in self._costs if group not in known)])
        return [group for group in groups if group in self._costs and group not in self._own]

    @cached_property
    def _files(self) -> list[str]:
        changed = [path for path in sorted(self.candidate.changes) if not path.endswith(_PROSE)]
        found = _dependents(self.candidate, changed, {*self._costs})
        # Any code may read a file that is not code.
        is_code = all(map(_imports, changed))
        return found if is_code else list(dict.fromkeys([*found, *self.candidate.paths]))

    @cached_property
    def _slow(self) -> list[Case]:
        policy = self.task.policy
        slow = (policy.baseline.get(key) for key, seconds in policy.durations.items() if seconds >= SLOW_TEST_SECONDS)
        cases = [Case(id=each.id, group=each.group, outcome="passed") for each in slow if each]
        return [case for case in cases if not any(case.within(target.key) for target in policy.targets)]

    @cached_property
    def _costs(self) -> dict[str, float]:
        """Of each group without its slow tests. What no test accounts for is shared out evenly."""
        policy, slow, costs = self.task.policy, {case.key for case in self._slow}, defaultdict[str, float](float)
        for key, seen in policy.baseline.items():
            costs[seen.group] += 0 if key in slow else policy.durations.get(key, 0)
        rest = max(policy.seconds - sum(policy.durations.values()), 0) / len(costs | dict.fromkeys(self._own, 0))
        return {group: costs[group] + rest for group in [*costs, *self._own]}

    def _is_apart(self, test: Case) -> bool:
        """Whether it uses nothing of the affected code, although its file does."""
        found, candidate = test_source(self.candidate, self.task.plan, test), self.candidate
        code = parse(found[0], candidate.content(found[0])) if found else None
        if not (found and code and len(self._files) <= MAX_DEFINING_FILES and all(map(_imports, self._files))):
            return False
        names, pieces = self._names(found[0]), [piece for piece in outline(code) if piece.kind != "test"]
        pieces = [piece for piece in pieces if piece.node.type != "package_clause"]
        while using := [piece for piece in pieces if identifiers(piece.form) & names]:
            if not all(piece.names for piece in using):
                return False  # A hook runs for every test.
            names |= {name for piece in using for name in piece.names}
            pieces = [piece for piece in pieces if piece not in using]
        source = lines(candidate.content(found[0]))[found[1].start - 1 : found[1].stop - 1]
        return not identifiers("".join(source)) & names

    def _names(self, test_file: str) -> set[str]:
        """Of the affected modules, and of what they define."""
        candidate, names = self.candidate, set[str]()
        for path in self._files:
            if (imports := _imports(path)) and path != test_file:
                modules = (name.rpartition("/")[2] for name in imports.names_of(candidate, path))
                names |= {word for name in modules for word in identifiers(name)}
                names |= {unit.symbol.partition(".")[0] for unit in units(path, candidate.content(path))}
        return names


def _is_long(policy: Policy) -> bool:
    return sum(policy.durations.values()) >= LONG_TESTS_SECONDS or policy.seconds >= LONG_RUN_SECONDS


def _imports(path: str) -> Imports | None:
    return language.imports if (language := language_of(path)) else None


def _dependents(workspace: Workspace, changed: list[str], tests: set[str]) -> list[str]:
    """The changed files, those that import them, and so on. A test may also name a module in a string."""
    others = {path: imports for path in workspace.paths if (imports := _imports(path)) and path not in changed}
    mentions = {path: imports.mentioned(workspace, path) for path, imports in others.items()}
    stems = {PurePosixPath(path).stem for path in (*changed, *others)}
    for path in mentions.keys() & tests:
        mentions[path] |= identifiers(workspace.content(path)) & stems
    found, latest = [*changed], changed
    while latest:
        names = {name for path in latest if (imports := _imports(path)) for name in imports.names_of(workspace, path)}
        latest = [path for path, words in mentions.items() if words & names]
        for path in latest:
            found.append(path)
            del mentions[path]
    return found


def _narrowed(policy: Policy, groups: list[str], without: list[Case]) -> Policy:
    avoid = [case for case in without if case.group in groups]
    cases = {key: Case(id=seen.id, group=seen.group, outcome="passed") for key, seen in policy.baseline.items()}
    keys, holders = {case.key for case in avoid}, tuple(f"{case.key}{mark}" for case in avoid for mark in ("/", " > "))
    kept = [key for key, case in cases.items() if case.group in groups and key not in keys]
    kept = [key for key in kept if not key.startswith(holders)]
    narrowed = {
        "groups": groups,
        "avoid": [*policy.avoid, *avoid],
        "targets": [target for target in policy.targets if target.group in groups],
        "baseline": {key: policy.baseline[key] for key in kept},
        "checks": [name for name in policy.checks if any(cases[key].named(name) for key in kept)],
    }
    return policy.model_copy(update=narrowed)
