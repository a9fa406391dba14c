"""A run that picks its own tests goes without the project's filters, and keeps the rest of its command."""

import pytest

from fixgate.core.project_plan import ProjectPlan, Recipe
from fixgate.toolchains.node.filters import command_for
from fixgate.toolchains.protocol import Selection

pytestmark = pytest.mark.fast


def plan(runner, command):
    return ProjectPlan(toolchain="node", runner=runner, command=command, recipe=Recipe(base_image=""))


@pytest.mark.parametrize(
    ("runner", "command", "left"),
    [
        (
            "jest",
            "A='b c' node --no-warnings bin/jest -t x --roots a b --silent",
            "A='b c' node --no-warnings bin/jest --silent",
        ),
        ("jest", "jest --test-path-ignore-patterns=e2e --forceExit", "jest --forceExit"),
        ("mocha", "mocha -g slow -i -r setup.js -t 50", "mocha -r setup.js -t 50"),
        ("vitest", "vitest run --project unit --pool forks", "vitest run --pool forks"),
        ("tap", "TAP_GREP=x TZ=UTC tap", "TZ=UTC tap"),
    ],
)
def test_an_unfiltered_run_drops_only_the_filters(runner, command, left):
    assert command_for(plan(runner, command), Selection(1, unfiltered=True)) == left
    assert command_for(plan(runner, command), Selection(1)) == command


def test_picked_names_replace_the_projects_name_filter_and_no_other():
    assert command_for(plan("jest", "jest -t unit --roots src"), Selection(1, names=["a"])) == "jest --roots src"
