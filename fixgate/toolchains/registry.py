"""The toolchains and runners there are, and the choice among them."""

import posixpath
import re

from fixgate.core.errors import NeedsHuman, UsageError
from fixgate.core.task import Plan, Recipe
from fixgate.toolchains import shell
from fixgate.toolchains.command import Command
from fixgate.toolchains.generic import MANIFESTS, Generic, named_files
from fixgate.toolchains.go.coverage import trace_go
from fixgate.toolchains.go.runner import GoTest
from fixgate.toolchains.go.toolchain import Go
from fixgate.toolchains.node.bun import Bun
from fixgate.toolchains.node.runners import Jest, Mocha, NodeTest
from fixgate.toolchains.node.tap_runner import TapFiles
from fixgate.toolchains.node.toolchain import Node
from fixgate.toolchains.node.vitest import Vitest
from fixgate.toolchains.protocol import Project, Runner, Toolchain, Tracer
from fixgate.toolchains.python.runner import Pytest, trace_pytest
from fixgate.toolchains.python.toolchain import Python

TOOLCHAINS: dict[str, Toolchain] = {
    "python": Python(),
    "node": Node(),
    "go": Go(),
    "other": Generic(),
}
RUNNERS: dict[str, Runner] = {
    "pytest": Pytest(),
    "node:test": NodeTest(),
    "vitest": Vitest(),
    "jest": Jest(),
    "mocha": Mocha(),
    "bun": Bun(),
    "tape": TapFiles(),
    "tap": TapFiles(),
    "go test": GoTest(),
    "command": Command(),
}
TRACERS: dict[str, Tracer] = {"pytest": trace_pytest, "go test": trace_go}
_DECLARING = (
    *MANIFESTS,
    "*requirements*.txt",
    "pyproject.toml",
    "setup.*",
    "package*.json",
    "*lock*",
    "go.mod",
    "go.sum",
)


def make_plan(project: Project, base_image: str | None) -> Plan:
    settings = project.settings
    if "\xa0" in shell.unquoted(settings.test or ""):
        raise UsageError("The test command holds a no-break space, which parts no words; type it again.")
    plan = TOOLCHAINS[settings.toolchain or _detect(project)].plan(project)
    recipe = plan.recipe.model_copy(update={"base_image": settings.image or base_image or plan.recipe.base_image})
    scripts = named_files(project.workspace, plan.command) if plan.runner == "command" else []
    return plan.model_copy(
        update={
            "recipe": _with_dockerfile(project, recipe, settings.dockerfile) if settings.dockerfile else recipe,
            "protected": [*plan.protected, *(f"/{path}" for path in scripts)],
            "report": settings.report,
        }
    )


def _detect(project: Project) -> str:
    settings = project.settings
    # An image that comes with its own test command comes with its own dependencies.
    if settings.test and (settings.image or settings.dockerfile):
        return "other"
    scores = {name: toolchain.detect(project) for name, toolchain in TOOLCHAINS.items()}
    programs = [posixpath.basename(word) for word in re.findall(r"[\w./-]+", settings.test or "")]
    named = [name for program in programs for name, toolchain in TOOLCHAINS.items() if program in toolchain.programs]
    best = max(scores, key=scores.__getitem__)
    if named and (named[0] != "go" or scores["go"]):
        return named[0]
    if scores[best]:
        return best
    if settings.test:
        return "other"
    raise NeedsHuman(
        "not_reproduced", f"No tests were found in {project.source.path}; name the project's folder, or give `--test`."
    )


def _with_dockerfile(project: Project, recipe: Recipe, path: str) -> Recipe:
    """It is built again when it changes, or a manifest does, or a file that it copies by name."""
    workspace = project.workspace
    if path not in workspace:
        raise UsageError(f"The project has no file {path}; name a Dockerfile inside it that git does not ignore.")
    copied = " ".join(re.findall(r"^\s*(?:COPY|ADD)\s+(.*)", workspace.content(path), re.M | re.I))
    named = [name for word in re.findall(r"[\w./-]+", copied) if (name := word.removeprefix("./")) in workspace]
    inputs = sorted({*recipe.inputs, path, *named, *workspace.glob(*(f"/{pattern}" for pattern in _DECLARING))})
    return recipe.model_copy(update={"dockerfile": path, "inputs": inputs})
