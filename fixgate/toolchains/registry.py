"""The toolchains and runners there are, and the choice among them."""

from fixgate.core.errors import NeedsHuman
from fixgate.core.task import Plan
from fixgate.toolchains.protocol import Project, Runner, Toolchain
from fixgate.toolchains.python.runner import Pytest
from fixgate.toolchains.python.toolchain import Python

TOOLCHAINS: dict[str, Toolchain] = {
    "python": Python(),
}
RUNNERS: dict[str, Runner] = {
    "pytest": Pytest(),
}


def make_plan(project: Project, base_image: str | None) -> Plan:
    scores = {name: toolchain.detect(project) for name, toolchain in TOOLCHAINS.items()}
    name = max(scores, key=scores.__getitem__)
    if not scores[name]:
        raise NeedsHuman("not_reproduced", f"No tests were found in {project.source.path}; name the project's folder.")
    plan = TOOLCHAINS[name].plan(project)
    recipe = plan.recipe.model_copy(update={"base_image": base_image or plan.recipe.base_image})
    return plan.model_copy(update={"recipe": recipe})
