"""Running tests with a canary among them: an added test that must fail."""

import secrets
import string
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Policy, Report
from fixgate.testing.crashes import run_past_crashes
from fixgate.testing.suite import suites_of
from fixgate.testing.tester import Tester
from fixgate.toolchains.protocol import Canary, Selection
from fixgate.toolchains.registry import runner_of
from fixgate.workspace.tree import Workspace

# `ignored`: it was reported as failed, and the run ended with exit code 0 all the same.
CanaryOutcome = Literal["failed", "ignored", "passed", "missing", "unloaded"]


class Watched(NamedTuple):
    report: Report
    """Without the canary."""
    canary: CanaryOutcome


def make_canary(plan: ProjectPlan, policy: Policy, workspace: Workspace, seen: Report | None = None) -> Canary | None:
    """Beside the first target that can have one. `seen` tells the groups of targets that the baseline could not."""
    name = "".join(secrets.choice(string.ascii_lowercase) for _ in range(14))
    groups = [target.group or target.id.partition("::")[0] for target in policy.targets]
    groups += [case.group for case in seen.having("passed")] if seen else []
    groups = groups or [each.group for each in policy.baseline.values() if each.passed]
    places = ((suites_of(plan, workspace, group)[0], group) for group in dict.fromkeys(groups))
    made = (runner_of(suite).canary(workspace, suite, group, name) for suite, group in places)
    return next((canary for canary in made if canary and (canary.files or canary.group in workspace)), None)


@dataclass(frozen=True)
class CanaryRunner:
    tester: Tester
    canary: Canary | None

    def planted(self, selection: Selection) -> Canary | None:
        """A reporter can keep its own canary out of the exit code, so that the whole suite's is the project's own."""
        is_whole = not selection.groups and not selection.names
        return replace(self.canary, counts=False) if self.canary and is_whole and not self.canary.files else self.canary

    def run(self, workspace: Workspace, selection: Selection, past_crashes_of: ProjectPlan | None = None) -> Watched:
        if canary := self.planted(selection):
            for path, data in canary.files.items():
                workspace = workspace.write(path, data)
            names = [*selection.names, canary.id] if selection.names else []
            selection = replace(selection, names=names, canary=canary)
        if past_crashes_of:
            report = run_past_crashes(self.tester, past_crashes_of, workspace, selection)
        else:
            report = self.tester.run(workspace, selection)
        if canary is None:
            return Watched(report, "missing")
        others = [case for case in report.cases if canary.name not in case.id.lower()]
        return Watched(report.model_copy(update={"cases": others}), canary_outcome(canary, report))


def canary_outcome(canary: Canary, report: Report) -> CanaryOutcome:
    outcomes = {case.outcome for case in report.cases if canary.name in case.id.lower() and case.kind == "test"}
    if "passed" in outcomes:
        return "passed"
    if "failed" in outcomes:
        return "ignored" if canary.counts and not report.exit_code else "failed"
    stopped = any(case.kind != "test" and case.group in ("", canary.group) for case in report.having("failed"))
    return "unloaded" if stopped or not report.complete else "missing"
