"""What the sandbox lacks is neither held against a candidate nor credited to it."""

import re

from fixgate.baseline.causes import Cause, Causes, find_causes, in_words
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Policy, Report
from fixgate.core.review import Flag, Problem
from fixgate.core.text import clip, some
from fixgate.toolchains.protocol import PatternKind
from fixgate.toolchains.registry import find_all
from fixgate.verify.reasons import flag, problem
from fixgate.workspace.tree import Workspace

ENVIRONMENT_REASONS = ("sandbox", "missing_dependency")
_FAKEABLE: tuple[PatternKind, ...] = (
    "no_network", "refused", "no_docker", "no_browser", "no_git", "read_only", "missing_locale", "demands_runtime"
)  # fmt: skip
_ADDRESS = re.compile(r"\w+://[^\s\"'`/]+|\b(?:connect|create_connection|urlopen|fetch|Dial)\(|ConnectionRefused")


def uncovered(plan: ProjectPlan, policy: Policy, report: Report, baseline: Workspace, candidate: Workspace) -> Causes:
    """The sandbox's failures that the bug was hiding. A test that passed on the baseline is never among them."""
    listed, targets = {entry.id for entry in policy.listed}, {target.key for target in policy.targets}
    holders = [*policy.unreached, *(target.key for target in policy.targets if target.open)]
    hidden = [
        case
        for case in report.having("failed")
        if case.key not in listed
        and (case.key in targets or (case.key not in policy.baseline and any(map(case.within, holders))))
    ]
    if not (causes := find_causes(plan, candidate, hidden)):
        return {}
    paths, overruled = candidate.differences(baseline), {entry.cause for entry in policy.overruled}
    old, new = ("\n".join(map(side.content, paths)) for side in (baseline, candidate))
    added = "\n".join(set(new.split("\n")) - set(old.split("\n")))
    said = {case.key: case.message for case in hidden}
    return {
        key: cause
        for key, cause in causes.items()
        if cause.sentence not in overruled and not _brought_in(cause, said[key], old, added)
    }


def _brought_in(cause: Cause, message: str, old: str, added: str) -> bool:
    """Whether the change itself asks for what is missing, or only makes the error up."""
    names = {*re.findall(r"[\w.-]{3,}", cause.name), *find_all("missing_dotted_module", message)}
    signs = {*_ADDRESS.findall(added), *(sign for kind in _FAKEABLE for sign in find_all(kind, added))}
    return any(word in added and word not in old for word in {*signs, *names})


def listing(policy: Policy, causes: Causes) -> Policy:
    """A target stays one: that it now gets further does not show it to be fixed."""
    targets = {target.key for target in policy.targets}
    more = [cause.excluding(key) for key, cause in causes.items() if key not in targets]
    return policy.model_copy(update={"listed": [*policy.listed, *more]})


def blocked(report: Report, unfixed: list[str], causes: Causes) -> tuple[list[str], list[Problem]]:
    """The targets that now fail only for want of something, and the problem that says so."""
    failures = {key: [case for case in report.having("failed") if case.within(key)] for key in unfixed if causes}
    stuck = {key: cases for key, cases in failures.items() if cases and all(case.key in causes for case in cases)}
    if not (cases := [case for each in stuck.values() for case in each]):
        return [], []
    words = in_words([causes[case.key] for case in cases])
    return [*stuck], [problem("blocked", clip(cases[0].message, 1500), tests=some([*stuck]), **words)]


def worked_around(policy: Policy, report: Report) -> list[Flag]:
    """Nothing was added to the sandbox, so a test that lacked something passes only if the code now does without."""
    imports = {entry.cause for entry in policy.overruled if entry.why == "missing_dependency"}
    suspect = [entry for entry in (*policy.listed, *policy.overruled) if entry.why in ENVIRONMENT_REASONS]
    failing, passed = {case.key for case in report.having("failed")}, report.having("passed")
    gone = [entry.id for entry in suspect if entry.id not in failing and entry.cause not in imports]
    new = [case for case in passed if case.key not in policy.baseline]
    passing = {case.key for case in passed}
    keys = [key for key in gone if key in passing or any(case.within(key) for case in new)]
    return [flag("worked_around", tests=some(keys))] if keys else []
