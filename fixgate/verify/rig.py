"""A sandbox in which a canary stands among the tests."""

import secrets
import string
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from fixgate.core.results import Policy, Report
from fixgate.core.task import Plan
from fixgate.sandbox.bench import Bench, Site
from fixgate.toolchains.protocol import Canary, Run
from fixgate.toolchains.registry import RUNNERS
from fixgate.verify.suite import run_past_crashes, run_tests, suites_of
from fixgate.workspace.tree import Workspace

# `ignored`: it was reported as failed, and the run ended with exit code 0 all the same.
Sighting = Literal["failed", "ignored", "passed", "missing", "unloaded"]


class Watched(NamedTuple):
    report: Report
    """Without the canary."""
    canary: Sighting


def make_canary(plan: Plan, policy: Policy, workspace: Workspace, seen: Report | None = None) -> Canary | None:
    """Beside the first target that can have one. `seen` tells the groups of targets that the baseline could not."""
    name = "".join(secrets.choice(string.ascii_lowercase) for _ in range(14))
    groups = [target.group or target.id.partition("::")[0] for target in policy.targets]
    groups += [case.group for case in seen.having("passed")] if seen else []
    places = ((suites_of(plan, workspace, group)[0], group) for group in dict.fromkeys(groups))
    made = (RUNNERS[suite.runner].canary(workspace, suite, group, name) for suite, group in places)
    return next((canary for canary in made if canary and (canary.files or canary.group in workspace)), None)


@dataclass(frozen=True)
class Rig:
    bench: Bench
    canary: Canary | None = None

    def hold(self, workspace: Workspace) -> None:
        self.bench.hold(_planted(workspace, self.canary))

    def run(self, run: Run, past_crashes: bool = False) -> Watched:
        canary, execute = self.canary, run_past_crashes if past_crashes else run_tests
        if canary is None:
            return Watched(execute(self.bench, run), "missing")
        names = [*run.names, canary.id] if run.names else []
        report = execute(self.bench, replace(run, names=names, canary=canary))
        others = [case for case in report.cases if canary.name not in case.id.lower()]
        return Watched(report.model_copy(update={"cases": others}), sighting(canary, report))


@contextmanager
def rigged(site: Site, workspace: Workspace, canary: Canary | None) -> Iterator[Rig]:
    with site.open(_planted(workspace, canary)) as bench:
        yield Rig(bench, canary)


def sighting(canary: Canary, report: Report) -> Sighting:
    outcomes = {case.outcome for case in report.cases if canary.name in case.id.lower() and case.kind == "test"}
    if "passed" in outcomes:
        return "passed"
    if "failed" in outcomes:
        return "ignored" if canary.counts and not report.exit_code else "failed"
    stopped = any(case.kind != "test" and case.group in ("", canary.group) for case in report.having("failed"))
    return "unloaded" if stopped or not report.complete else "missing"


def _planted(workspace: Workspace, canary: Canary | None) -> Workspace:
    for path, data in canary.files.items() if canary else ():
        workspace = workspace.write(path, data)
    return workspace
