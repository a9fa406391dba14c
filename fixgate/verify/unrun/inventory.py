"""Each test that a run of the whole suite left out, with the reason."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import WHOLE_SUITE, Case, Report, UnrunTests, title
from fixgate.core.text import clip
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.toolchains.syntax.language import DeclaredTest
from fixgate.verify.unrun.declared import Sources, TestFile, test_files
from fixgate.workspace.tree import Workspace

REASON_CHARS = 160


@dataclass(frozen=True, eq=False)
class Unrun:
    """A test that never ran, with all its cases. Without a `test`, these are cases whose source is not known."""

    keys: list[str]
    reason: str
    file: TestFile | None = None
    test: DeclaredTest | None = None
    partly: bool = False
    """Other cases of the same test did run."""


def find_unrun(plan: ProjectPlan, workspace: Workspace, report: Report, avoided: list[Case]) -> list[Unrun]:
    """`avoided` are tests that Fixgate itself left out, and names elsewhere."""
    files, inventory = list(test_files(workspace)), _Inventory(plan, workspace, report, avoided)
    found = [unrun for file in files for unrun in inventory.of_file(file)]
    told = {key for unrun in found for key in unrun.keys} | {unrun.file.group for unrun in found if unrun.file}
    told |= {key[: suite.start()] for key in told for suite in re.finditer(" > ", key)}
    return found + [inventory.of_case(case) for case in inventory.reasons if case.key not in told]


def by_reason(unrun: Iterable[Unrun]) -> list[UnrunTests]:
    keys = defaultdict[str, list[str]](list)
    for each in unrun:
        keys[each.reason] += each.keys
    groups = [UnrunTests(reason=reason, count=len({*tests}), tests=sorted({*tests})) for reason, tests in keys.items()]
    return sorted(groups, key=lambda group: -group.count)


def unknown_to_the_report(plan: ProjectPlan, workspace: Workspace, report: Report) -> bool:
    """Whether a command's report names no file, so that the tests which it left out cannot be told."""
    is_command = any(suite.runner == "command" for suite in plan.suites())
    return not report.complete or (is_command and not any(case.group in workspace for case in report.cases))


def _reason(verb: str, case: Case) -> str:
    said = " ".join(re.sub(r"(?m)^\s*(--- SKIP.*|\S+\.go:\d+:)", "", case.message).split())
    return clip(f"{verb} {said}", REASON_CHARS) if said else verb.split()[0].rstrip(":")


class _Inventory:
    def __init__(self, plan: ProjectPlan, workspace: Workspace, report: Report, avoided: list[Case]) -> None:
        self.plan, self.workspace, self.complete = plan, workspace, report.complete
        skipped = [case for case in report.having("skipped") if case.kind != "expected_failure"]
        self.reasons = {case: _reason("skipped:", case) for case in skipped}
        self.reasons |= {case: _reason("deselected by", case) for case in report.deselected}
        self.groups = defaultdict[str, list[Case]](list)
        for case in (*report.cases, *report.deselected, *avoided):
            self.groups[case.group].append(case)
        self.titles = {title(case.id) for case in (*report.cases, *report.deselected) if case.id != WHOLE_SUITE}
        self.passed, self.sources = {title(case.id) for case in report.having("passed")}, Sources(workspace)
        self.reporting = {each for each in TOOLCHAINS.values() if each.test_groups(workspace, [*self.groups])}

    def of_file(self, file: TestFile) -> Iterator[Unrun]:
        cases = self.groups[file.group]
        for test in file.tests:
            own = file.cases_of(test, cases)
            whole = None if own else next((case for case in cases if self._stands_for(case, test)), None)
            if left := [case for case in own if case in self.reasons]:
                yield Unrun([case.key for case in left], self.reasons[left[0]], file, test, len(left) < len(own))
            elif not own and (reason := self.reasons.get(whole) if whole else self._why_missing(file, test)):
                yield Unrun([f"{file.code.path}::{test.name}"], reason, file, test)

    def of_case(self, case: Case) -> Unrun:
        """For one that no test file declares in the usual way."""
        file, test = self.sources.find(case) or (None, None)
        ran_elsewhere = bool(test and test.inherited and test.title in self.passed)
        return Unrun([case.key], self.reasons[case], file, test, ran_elsewhere)

    def _stands_for(self, case: Case, test: DeclaredTest) -> bool:
        """Whether it is a file or a suite that did not get as far as this test."""
        if case.stands_for_group:
            return case.outcome != "passed"
        return case in self.reasons and test.name.startswith(f"{case.id} > ")

    def _why_missing(self, file: TestFile, test: DeclaredTest) -> str | None:
        """None where it may have run under another name."""
        path, has_run = file.code.path, bool(self.groups[file.group])
        may_be_renamed = has_run and not test.title
        if may_be_renamed or (test.inherited and self._is_inherited(file, test)) or not self._can_tell(file):
            return None
        if condition := file.code.language.build_condition(path, file.code.data.decode()):
            return clip(f"built only for {condition}", REASON_CHARS)
        if has_run:
            return "left out by the runner's filters, or not defined in this environment"
        if folder := self._other_project(file):
            return f"in {folder}, a project that the test command does not cover"
        return "outside the paths that the test command covers"

    def _is_inherited(self, file: TestFile, test: DeclaredTest) -> bool:
        """A test of that title ran, and some class derives from this one's."""
        derives = re.compile(rf"class \w+\([^)]*\b{re.escape(test.name.partition('::')[0])}\b")
        paths = (group for group, cases in self.groups.items() if any(title(case.id) == test.title for case in cases))
        return test.title in self.titles and any(
            derives.search(self.workspace.content(path)) for path in (file.code.path, *paths)
        )

    def _can_tell(self, file: TestFile) -> bool:
        """A command of the user's own may run a language's tests and report none of them."""
        is_command = any(suite.runner == "command" for suite in self.plan.suites())
        return self.complete and (not is_command or file.toolchain in self.reporting)

    def _other_project(self, file: TestFile) -> str | None:
        folder = file.code.path
        while folder := posixpath.dirname(folder):
            if any(f"{folder}/{name}" in self.workspace for name in file.toolchain.manifests):
                return None if any(project.root == folder for project in self.plan.projects()) else folder
        return None
