"""One plan, and one image, for all the projects of a repository."""

import posixpath
import shlex
from collections.abc import Iterable

from fixgate.core.project_plan import ProjectPlan, Recipe, RuntimeLayer, Suite
from fixgate.recipe.system import BASICS
from fixgate.sandbox.project import exports, literal
from fixgate.toolchains.registry import TOOLCHAINS

_SHARED = ("protected", "reserved", "outputs", "commands", "left_out", "notes")


def combined(plans: list[ProjectPlan], image: str | None, has_dockerfile: bool) -> ProjectPlan:
    """`plans` have paths from their own folders. `image` is the user's, and is taken to hold every language."""
    # A language that cannot be copied into another's image has to be the base.
    plans = sorted(plans, key=lambda plan: TOOLCHAINS[plan.toolchain].runtime_folder is not None)
    first, *others = placed = [_placed(plan, position) for position, plan in enumerate(plans)]
    recipe = {
        "base_image": image or first.recipe.base_image,
        "others": [each.recipe for each in others],
        "runtimes": [] if image or has_dockerfile else _further_runtimes(plans),
    }
    shared = {name: list(dict.fromkeys(value for each in placed for value in getattr(each, name))) for name in _SHARED}
    own = {
        "recipe": first.recipe.model_copy(update=recipe),
        "services": {name: service for each in reversed(placed) for name, service in each.services.items()},
        "others": [each.model_copy(update={"recipe": Recipe(base_image="")}) for each in others],
    }
    return first.model_copy(update=shared | own)


def _further_runtimes(plans: list[ProjectPlan]) -> list[RuntimeLayer]:
    images = {plan.toolchain: plan.recipe.base_image for plan in reversed(plans)}
    folders = {name: TOOLCHAINS[name].runtime_folder for name in sorted(images) if name != plans[0].toolchain}
    return [RuntimeLayer(image=images[name], folder=folder) for name, folder in folders.items() if folder]


def _placed(plan: ProjectPlan, position: int) -> ProjectPlan:
    """A toolchain's scripts know their folders only by these variables, so they need not know of other projects."""
    root, own = plan.root, f"projects/{position}"
    if root == "." and not position:
        return plan
    moved = {"FIXGATE_WORK": posixpath.normpath(f"$FIXGATE_WORK/{literal(root)}")}
    moved |= {name: f"${name}/{own}" for name in ("FIXGATE_DEPS", "FIXGATE_SCRATCH") if position}
    steps = [step for step in plan.recipe.steps if not (position and step == BASICS)]
    recipe = {
        "place": f'{exports(moved)}mkdir -p "$FIXGATE_DEPS" "$FIXGATE_SCRATCH"\ncd ./{shlex.quote(root)}\n',
        "scratch": own if position else ".",
        "steps": [step.model_copy(update={"common": step.common and not position}) for step in steps],
        "inputs": [posixpath.normpath(f"{root}/{path}") for path in plan.recipe.inputs],
    }
    changes = {
        "recipe": plan.recipe.model_copy(update=recipe),
        "env": moved | plan.env,
        "setup": plan.setup and f'mkdir -p "$FIXGATE_SCRATCH"\n{plan.setup}',
        "folder": _folder(root, plan),
        "more": [suite.model_copy(update={"folder": _folder(root, suite)}) for suite in plan.more],
        "protected": _anchored(root, plan.protected),
        "outputs": _anchored(root, plan.outputs),
        "report": plan.report and posixpath.normpath(f"{root}/{plan.report}"),
    }
    return plan.model_copy(update=changes)


def _folder(root: str, suite: Suite) -> str:
    return posixpath.normpath(f"{root}/{suite.folder}")


def _anchored(root: str, patterns: Iterable[str]) -> list[str]:
    return [f"/{root}{pattern}" if pattern.startswith("/") and root != "." else pattern for pattern in patterns]
