"""Getting results for the tests that lie behind one that ends the run."""

from dataclasses import replace

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import WHOLE_SUITE, Case, Report
from fixgate.testing.selection import can_avoid
from fixgate.testing.tester import Tester
from fixgate.toolchains.protocol import Selection
from fixgate.workspace.tree import Workspace

MAX_CRASHES = 5


def run_past_crashes(tester: Tester, plan: ProjectPlan, workspace: Workspace, selection: Selection) -> Report:
    """Leave out each test that crashes or hangs, and run again."""
    crashed: list[Case] = []
    while True:
        report = tester.run(workspace, replace(selection, avoid=[*selection.avoid, *crashed]))
        known = {WHOLE_SUITE, *(case.key for case in crashed)}
        culprits = [case for case in report.cases if case.kind in ("crash", "hang") and case.key not in known]
        out_of_time = report.timed_out and report.seconds >= selection.seconds
        if not culprits or out_of_time or len(crashed) >= MAX_CRASHES or not can_avoid(plan, report):
            again = {case.key for case in report.cases}
            cases = [case for case in crashed if case.key not in again] + report.cases
            return report.model_copy(update={"cases": cases})
        crashed += culprits
