"""Planning how a repository is installed and tested: each project by its toolchain, with its recipe around it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from fixgate.core.errors import NeedsHuman, UsageError
from fixgate.core.project_plan import ProjectPlan, Recipe
from fixgate.core.task import Source
from fixgate.recipe.combine import combined
from fixgate.recipe.lookup import find_recipe
from fixgate.recipe.projects import Located, find_projects, passed_over
from fixgate.recipe.static_checks import find_checks
from fixgate.recipe.surroundings import Surroundings
from fixgate.toolchains import shell
from fixgate.toolchains.generic import named_files
from fixgate.toolchains.protocol import Hints, Project
from fixgate.toolchains.registry import TOOLCHAINS

MAX_PROJECTS = 12


def make_plan(
    project: Project, base_image: str | None, isolated: bool = True, failed: Mapping[str, str] | None = None
) -> ProjectPlan:
    """`failed` has the detected projects and services that turned out not to work, each with why, by their names."""
    settings, failed = project.settings, dict(failed or {})
    located = find_projects(project)
    failed |= {each.name: "there are too many projects" for each in located[MAX_PROJECTS:]}
    plans, errors = list[ProjectPlan](), []
    for each in (each for each in located if each.name not in failed):
        try:
            plans.append(_plan_one(project, each, isolated, failed, is_first=not plans))
        except NeedsHuman as error:
            errors.append(error)
            failed[each.name] = str(error)
    if errors and (settings.suites or not plans):
        raise errors[0]
    plan = combined(plans, settings.image or base_image, bool(settings.dockerfile))
    plan = plan.noting(*(f"Left out {name}: {why.rstrip('.')}." for name, why in failed.items()))
    plan = plan.noting(*passed_over(project, located))
    plan = plan.model_copy(update={"uncaptured": _uncaptured(project.source)})
    if settings.dockerfile:
        return plan.model_copy(update={"recipe": _with_dockerfile(project, plan.recipe, settings.dockerfile)})
    return plan


def _uncaptured(source: Source) -> dict[str, str]:
    kinds = {"left_out": "secret_file", "masked": "masked_file"}
    secrets = {file.path: kinds[file.action] for file in source.withheld if file.action in kinds}
    return secrets | dict.fromkeys(source.sparse, "sparse_file")


def _plan_one(
    whole: Project, located: Located, isolated: bool, failed: Mapping[str, str], is_first: bool
) -> ProjectPlan:
    """With paths from the project's own folder."""
    if "\xa0" in shell.unquoted(located.settings.test or ""):
        raise UsageError("The test command contains a no-break space; use an ordinary space.")
    settings = located.settings.model_copy(update={"runtime": _version(located)})
    project = Project(whole.workspace.within(located.folder), whole.source, settings, proposed=whole.proposed)
    found = find_recipe(whole, located)
    checks, tools = find_checks(whole, located, is_first)
    hints = Hints(found.runtimes, found.installs, found.tests, tools)
    plan = TOOLCHAINS[located.toolchain].plan(replace(project, hints=hints))
    scripts = named_files(project.workspace, plan.command) if plan.runner == "command" else []
    protected = [*plan.protected, *(f"/{path}" for path in scripts)]
    plan = plan.model_copy(update={"root": located.folder, "protected": protected, "report": settings.report})
    plan = plan.model_copy(update={"static_checks": checks}) if checks else plan
    return Surroundings(project, found, isolated, failed).around(plan)


def _version(located: Located) -> str | None:
    """Of `3.12` or `python 3.12, node 22`, this project's."""
    stated = re.findall(r"(?:([a-z]+?)[ :@]?)??v?(\d[\d.]*)", (located.settings.runtime or "").lower())
    return next((version for name, version in stated if _language(name, version) == located.toolchain), None)


def _language(name: str, version: str) -> str:
    """A bare version is for the language whose versions look so."""
    for known, toolchain in TOOLCHAINS.items():
        if name.startswith(known) if name else toolchain.versions and re.match(toolchain.versions, version):
            return known
    stated = f"{name} {version}".strip()
    raise UsageError(f"`runtime` has {stated}, which is no Python, Node or Go; correct it, or give `--image`.")


def _with_dockerfile(project: Project, recipe: Recipe, path: str) -> Recipe:
    """It is built again when it changes, or a manifest does, or a file that it copies by name."""
    workspace = project.workspace
    if path not in workspace:
        raise UsageError(f"The project has no file {path}; name a Dockerfile inside it that git does not ignore.")
    copied = " ".join(re.findall(r"^\s*(?:COPY|ADD)\s+(.*)", workspace.content(path), re.M | re.I))
    named = [name for word in re.findall(r"[\w./-]+", copied) if (name := word.removeprefix("./")) in workspace]
    declaring = (f"/{pattern}" for toolchain in TOOLCHAINS.values() for pattern in toolchain.dependency_files)
    inputs = sorted({*recipe.inputs, path, *named, *workspace.glob(*declaring)})
    return recipe.model_copy(update={"dockerfile": path, "inputs": inputs})
