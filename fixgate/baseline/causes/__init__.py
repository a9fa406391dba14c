"""Telling a failure that the sandbox causes from a bug.

A failure is a bug unless its message shows something to be missing and the project's files do not speak against that.
"""

from collections.abc import Iterable

from fixgate.baseline.causes import connections, files, language, system, variables
from fixgate.baseline.causes.failure import Evidence, Failure
from fixgate.baseline.causes.wording import Cause, in_words
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import WHOLE_SUITE, Case
from fixgate.toolchains.registry import find_all
from fixgate.workspace.tree import Workspace

__all__ = ["Cause", "Causes", "find_causes", "in_words"]

Causes = dict[str, Cause]
"""By the test's key."""

# A module that cannot be imported may be one of the language's or an ignored file, so packages come after those.
_OF_IMPORTS = (language.runtime, files.left_behind, language.package)
_OTHERS = (
    connections.engine_or_browser, connections.unresolved, connections.turned_away, connections.refused,
    variables.unset, system.library, system.program, system.locale_or_zone, system.withheld, files.masked,
)  # fmt: skip


def find_causes(plan: ProjectPlan, workspace: Workspace, failures: Iterable[Case]) -> Causes:
    evidence = Evidence(plan, workspace)
    found = [(case, _cause(Failure(evidence, case))) for case in failures]
    bugs = {case.key for case, cause in found if cause is None}
    causes = {case.key: cause for case, cause in found if cause and case.key not in bugs}
    # What a broken build did not write is missing because of the bug.
    unbuilt = WHOLE_SUITE in bugs
    return {key: cause for key, cause in causes.items() if not (unbuilt and cause.kind == "ignored_file")}


def _cause(failure: Failure) -> Cause | None:
    if failure.shows("mocked_error"):
        return None
    rules = (*_OF_IMPORTS, *(() if _hides_a_bug(failure) else _OTHERS))
    return next(filter(None, (rule(failure) for rule in rules)), None)


def _hides_a_bug(failure: Failure) -> bool:
    """The code that handles an error is itself broken, or one result stands for tests that fail in other ways too."""
    errors = find_all("raised_line", failure.said)
    if errors[1:] and find_all("programming_error", errors[-1]):
        return True
    return failure.case.id == WHOLE_SUITE and failure.case.kind == "test" and bool(failure.find("failed_comparison"))
