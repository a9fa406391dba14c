"""Running the suite on files that no fix has touched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from fixgate.baseline.causes import Causes, find_causes, in_words
from fixgate.baseline.kept_runs import KeptRun, kept_results, refreshed
from fixgate.baseline.reasons import stop
from fixgate.core.activity import emit
from fixgate.core.errors import NeedsHuman
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import WHOLE_SUITE, Case, Report
from fixgate.core.task import Limits
from fixgate.testing.crashes import run_past_crashes
from fixgate.testing.selection import can_pick, first_selection, narrowed
from fixgate.testing.tester import Tester
from fixgate.toolchains.protocol import Selection
from fixgate.workspace.tree import Workspace

MAX_NAMES = 200


@dataclass
class BaselineRuns:
    tester: Tester
    workspace: Workspace
    plan: ProjectPlan
    limits: Limits
    touched: set[str] = field(default_factory=set)
    """The captured files that any of the runs changed."""
    kept: KeptRun | None = None
    """It stands in for the first run of the whole suite, and for no later one."""
    kept_from: str | None = None

    def run(self, selection: Selection | None = None) -> Report:
        if selection is None and (kept := self.kept):
            self.kept = None
            if (report := self._from(kept)) is None:
                kept.write(report := self.run())
            return report
        report = run_past_crashes(self.tester, self.plan, self.workspace, selection or first_selection(self.limits))
        self.touched.update(report.touched)
        return report

    def run_afresh(self, selection: Selection) -> Report:
        with self.tester.fresh() as tester:
            return replace(self, tester=tester).run(selection)

    def _from(self, kept: KeptRun) -> Report | None:
        if (earlier := kept.read()) is None or (targets := kept.to_repeat(earlier.report)) is None:
            return None
        report: Report | None = earlier.report
        if targets:
            selection = narrowed(first_selection(self.limits), targets, whole_groups=len(targets) > MAX_NAMES)
            can_narrow = selection.groups and all(can_pick(suite, earlier.report) for suite in self.plan.suites())
            report = refreshed(earlier.report, targets, self.run(selection)) if can_narrow else None
        if report:
            self.kept_from = earlier.at
            self.touched.update(report.touched)
            emit("notice", f"{kept_results(earlier.at)}.")
        return report

    def usable_report(self, selection: Selection | None = None, named: bool = False) -> Report:
        """Raises NeedsHuman for a suite that does not start or does not end. `named` says that there is an `--only`."""
        report = self.run(selection)
        if report.unread:
            raise NeedsHuman("broken_environment", report.unread)
        if not report.started:
            return self._not_started(report, named)
        if report.timed_out and report.seconds >= self.limits.suite_seconds:
            raise stop("too_long", seconds=self.limits.suite_seconds)
        return report

    def _not_started(self, report: Report, named: bool) -> Report:
        failure = Case(id=WHOLE_SUITE, outcome="failed", kind="load", message=report.output)
        lacking = find_causes(self.plan.model_copy(update={"update_dependencies": False}), self.workspace, [failure])
        if not lacking:
            raise stop("not_started", report.output[-3000:], command=self.plan.command)
        if not named and (causes := self.causes([failure])):
            raise stop("cannot_run", report.output[-3000:], **in_words([*causes.values()]))
        cases = [*(case for case in report.cases if case.id != WHOLE_SUITE), failure]
        return report.model_copy(update={"cases": cases, "started": True})

    def causes(self, failures: Iterable[Case]) -> Causes:
        return find_causes(self.plan, self.workspace, failures)

    def missing_dependencies(self, messages: Sequence[str]) -> list[str]:
        causes = self.causes(Case(id=str(at), outcome="failed", message=each) for at, each in enumerate(messages))
        return sorted({cause.name for cause in causes.values() if cause.why == "missing_dependency"})
