"""Hidden checks: a folder laid over the project in the verifier, and nowhere else."""

from dataclasses import replace
from pathlib import Path

from fixgate.core.activity import emit
from fixgate.core.errors import NeedsHuman, UsageError
from fixgate.core.results import Policy
from fixgate.core.task import Hidden, Plan
from fixgate.core.text import some
from fixgate.sandbox.bench import Site
from fixgate.store.home import Home
from fixgate.toolchains.protocol import Run
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.verify.policy import as_target, make_policy, require_checks
from fixgate.verify.suite import first_run
from fixgate.verify.triage import baseline_report, missing_dependencies
from fixgate.workspace.baseline import Baseline
from fixgate.workspace.capture import capture
from fixgate.workspace.tree import Workspace


def capture_hidden(home: Home, folder: Path) -> Baseline:
    checks = Baseline.load(home.blobs, capture(home, folder, use_git=False).baseline)
    if not checks.entries:
        raise UsageError(f"The hidden folder {folder} holds no files; check the path.")
    return checks


def hidden_run(plan: Plan, overlaid: Workspace, checks: Baseline, run: Run) -> Run:
    """The hidden test files alone. Where the folder holds none, its files are data for the whole suite."""
    return replace(run, groups=TOOLCHAINS[plan.toolchain].test_groups(overlaid, sorted(checks.entries)))


def judge_hidden_baseline(
    site: Site, workspace: Workspace, checks: Baseline, visible: Policy, names: list[str]
) -> Hidden:
    """Every hidden test must come to pass, but for those that are also visible and are not counted there."""
    emit("step", "Running the hidden checks on the baseline")
    overlaid = workspace.overlay(checks)
    with site.open(overlaid) as bench:
        report = baseline_report(bench, hidden_run(site.plan, overlaid, checks, first_run(site.limits)))
        excuses = {entry.id: entry.why for entry in visible.listed}
        failing = [case for case in report.having("failed") if case.key not in excuses]
        if missing := missing_dependencies(bench, [case.message for case in failing]):
            raise NeedsHuman("broken_environment", f"The hidden checks need {some(missing)}; add that with `--with`.")
        if not failing and not report.having("passed"):
            raise UsageError("The hidden folder holds no test that runs; lay it out as the project is, from its root.")
        require_checks(report, names)
        targets = list({case.key: as_target(case) for case in failing}.values())
        return Hidden(digest=checks.digest, policy=make_policy(bench, report, targets, excuses, names))
