"""Hidden checks: a folder laid over the project in the verifier, and nowhere else."""

from dataclasses import replace

from fixgate.baseline.causes import in_words
from fixgate.baseline.policy import as_target, make_policy, require_checks
from fixgate.baseline.reasons import BaselineStop, stop
from fixgate.baseline.runs import BaselineRuns
from fixgate.core.activity import emit
from fixgate.core.errors import UsageError
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Policy
from fixgate.core.task import Hidden
from fixgate.recipe.ownership import test_groups
from fixgate.testing.selection import first_selection
from fixgate.toolchains.protocol import Selection
from fixgate.workspace.baseline import Baseline
from fixgate.workspace.tree import Workspace


def hidden_selection(plan: ProjectPlan, overlaid: Workspace, checks: Baseline, whole: Selection) -> Selection:
    """The hidden test files alone. Where the folder holds none, its files are data for the whole suite."""
    return replace(whole, groups=test_groups(plan, overlaid, sorted(checks.entries)))


def judge_hidden_baseline(visible: BaselineRuns, checks: Baseline, policy: Policy, names: list[str]) -> Hidden:
    """Every hidden test must pass, but for those that are also visible and are not counted there."""
    emit("step", "Running the hidden checks on the baseline")
    with visible.tester.fresh() as tester:
        runs = BaselineRuns(tester, visible.workspace.overlay(checks), visible.plan, visible.limits)
        selection = hidden_selection(runs.plan, runs.workspace, checks, first_selection(runs.limits))
        try:
            report = runs.usable_report(selection, named=bool(policy.overruled))
        except BaselineStop as error:
            # The installer role reads a stop's detail, and this one may quote a hidden check.
            emit("log", error.detail)
            error.detail = ""
            raise
    exclusions = {entry.id: entry.why for entry in policy.listed}
    failing = [case for case in report.having("failed") if case.key not in exclusions]
    overruled = {entry.cause for entry in policy.overruled}
    if needs := [cause for cause in runs.causes(failing).values() if cause.sentence not in overruled]:
        raise stop("hidden_cannot_run", **in_words(needs))
    if not failing and not report.having("passed"):
        raise UsageError("The hidden folder contains no test that runs; lay it out as the project is, from its root.")
    require_checks(report, names)
    targets = list({case.key: as_target(case) for case in failing}.values())
    return Hidden(digest=checks.digest, policy=make_policy(runs, report, targets, exclusions, names, failing))
