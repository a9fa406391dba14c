"""Judging a candidate. It starts from the image and the candidate's bytes, and uses nothing that the editor made."""

from fixgate.core.activity import emit, together
from fixgate.core.errors import Refused
from fixgate.core.review import Problem, Verdict
from fixgate.core.task import Task
from fixgate.core.text import some
from fixgate.sandbox.bench import Site
from fixgate.store.home import Home
from fixgate.verify.account import account
from fixgate.verify.doctests import check_doctests
from fixgate.verify.examination import Examination
from fixgate.verify.flags import find_flags, unparsed
from fixgate.verify.hidden import hidden_run
from fixgate.verify.suite import later_run, site_for
from fixgate.verify.trial import Trial
from fixgate.workspace.baseline import Baseline
from fixgate.workspace.hunks import hunks
from fixgate.workspace.scope import check_candidate
from fixgate.workspace.tree import Workspace
from fixgate.workspace.views import as_working


def verify(home: Home, task: Task, candidate: Workspace, evidence: bool = True) -> Verdict:
    digest = candidate.digest
    try:
        candidate = as_working(task, candidate)
        check_candidate(task.scope, candidate)
        doctests = check_doctests(task.policy, candidate)
    except Refused as error:
        return Verdict(passed=False, problems=[Problem(kind="scope", message=str(error))])
    site = site_for(home, task)
    emit("step", f"Verifying {digest[:12]} in a fresh {'container' if site.backend.isolated else 'folder'}")
    run, changes = later_run(task.limits, task.policy), hunks(candidate)
    visible = Examination(site, task.policy, run, candidate.original, candidate, task, changes if evidence else [])
    verdict, hidden = together(visible.verdict, lambda: _hidden(site, task, candidate))
    flags = doctests + find_flags(task, candidate, changes)
    verdict = _joined(verdict, hidden).adding(flags=flags, not_checked=unparsed(candidate))
    return account(task, verdict, sorted(candidate.changes), site.environment)


def _hidden(site: Site, task: Task, candidate: Workspace) -> Verdict | None:
    if task.hidden is None:
        return None
    checks = Baseline.load(candidate.blobs, task.hidden.digest)
    # The overlay would replace such a file, so the bytes under test would not be the candidate's.
    if taken := sorted(candidate.changes.keys() & checks.entries.keys()):
        return Verdict(
            passed=False, problems=[Problem(kind="scope", message=f"{some(taken)} stands where a hidden check goes.")]
        )
    overlaid = candidate.overlay(checks)
    run = hidden_run(task.plan, overlaid, checks, later_run(task.limits, task.hidden.policy))
    return Trial(site, task.hidden.policy, run, candidate.original.overlay(checks), overlaid).verdict()


def _joined(visible: Verdict, hidden: Verdict | None) -> Verdict:
    if hidden is None:
        return visible
    secret = [
        problem.model_copy(update={"hidden": True, "message": f"Hidden checks: {problem.message}"})
        for problem in hidden.problems
    ]
    return visible.model_copy(
        update={
            "passed": visible.passed and hidden.passed,
            "problems": visible.problems + secret,
            "flags": visible.flags + hidden.flags,
            "hidden_passed": len(hidden.fixed) + hidden.held,
            "would_pass_with": visible.would_pass_with if hidden.passed else [],
        }
    )
