"""Taking the project's own filters out of a runner's command, for a run that picks its tests itself."""

import shlex
from itertools import takewhile

from fixgate.core.project_plan import ProjectPlan
from fixgate.toolchains import shell
from fixgate.toolchains.node.options import selecting, without_options
from fixgate.toolchains.protocol import Selection

# Given twice, these do not mean what the second one says.
_BY_NAME = {
    "jest": "-t --testNamePattern",
    "vitest": "-t --testNamePattern",
    "bun": "-t --test-name-pattern --grep",
    "node:test": "--test-name-pattern",
    "tap": "-g --grep -i --invert",
}
_OTHERS = {
    "jest": """--testPathPattern --testPathPatterns --testPathIgnorePatterns --modulePathIgnorePatterns --testMatch
        --testRegex --roots --selectProjects --ignoreProjects --filter""",
    "vitest": "--exclude --dir --project --tagsFilter",
    "bun": "--path-ignore-patterns --only",
    "node:test": "--test-skip-pattern --test-only",
    "mocha": "-g --grep -f --fgrep -i --invert --ignore --exclude",
    "tape": "-i --ignore --ignore-pattern",
    "tap": "--exclude",
}
_VARIABLES = ("TAP_GREP=", "TAP_INVERT=")


def name_filters(plan: ProjectPlan) -> list[str]:
    """The patterns by which the project's command picks tests."""
    options, names = sorted(selecting(plan.runner, shlex.split(plan.command))), _BY_NAME[plan.runner].split()
    return [option[-1] for option in options if option[0] in names]


def command_for(plan: ProjectPlan, run: Selection) -> str:
    is_picking = bool(run.names or run.unfiltered)
    # These runners' own filter is repeated within the pattern that leaves tests out.
    is_avoiding = plan.runner in ("jest", "vitest", "bun") and not all(case.stands_for_group for case in run.avoid)
    dropped = _BY_NAME.get(plan.runner, "").split() if is_picking or is_avoiding else []
    dropped += _OTHERS[plan.runner].split() if run.unfiltered else []
    if not dropped:
        return plan.command
    argv = shlex.split(plan.command)
    settings = list(takewhile(lambda word: shell.assignments([word]), argv))
    kept = [each for each in settings if not (is_picking and each.startswith(_VARIABLES))]
    return shell.join(kept, without_options(plan.runner, argv[len(settings) :], dropped))
