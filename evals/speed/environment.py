"""A first Python environment against plain `pip install`: `python -m evals.speed.environment`."""

import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import click

from fixgate.baseline.intake import capture_project
from fixgate.core.project_plan import InstallStep, Recipe
from fixgate.core.request import Request
from fixgate.core.settings import Settings
from fixgate.recipe.sandboxes import plan_for, sandboxes_of
from fixgate.sandbox.docker import DockerBackend
from fixgate.sandbox.engine.connection import INSTALLATION_LABEL
from fixgate.sandbox.environment import EnvironmentBuilder
from fixgate.store.home import Home
from fixgate.workspace.tree import Workspace

# A web service and its tests: about forty packages, with what these depend on.
PACKAGES = (
    "fastapi", "uvicorn", "sqlalchemy", "alembic", "pydantic-settings", "httpx", "requests", "jinja2", "pyyaml",
    "click", "python-dateutil", "redis", "pytest", "pytest-cov", "pytest-asyncio",
)  # fmt: skip
_PIP = 'python3 -m venv "$FIXGATE_DEPS/env"; "$FIXGATE_DEPS/env/bin/pip" install --no-cache-dir -r requirements.txt'


@dataclass(frozen=True)
class Timings:
    basics: float
    """The layer with a user, time zones and locales, which serves every language."""
    shared: float
    """The layer with uv and an empty environment, which serves every Python project on that base image."""
    own: float
    """The project's layer, up to its saved image."""
    pip: float
    """`python -m venv` and `pip install`, in a running container. No image is saved."""


def first_environment(folder: Path) -> tuple[float, float]:
    """Fixgate's seconds and pip's.

    The shared layer counts, as a first environment has to build it. The basics do not: they are no part of a Python
    environment, and pip does nothing like them.
    """
    timings = measure(folder)
    return timings.shared + timings.own, timings.pip


def measure(folder: Path) -> Timings:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "requirements.txt").write_text("\n".join(PACKAGES) + "\n")
    (folder / "test_app.py").write_text("def test_nothing():\n    pass\n")
    with tempfile.TemporaryDirectory() as state, _without_images(Home(Settings(home=Path(state)))) as builder:
        request = Request(repo=str(folder))
        project = capture_project(builder.home, request).project
        recipe = _never_built(plan_for(sandboxes_of(builder.home), request, project, {}).recipe)
        pip = _seconds_of_pip(builder, builder.backend.base(recipe.base_image), project.workspace)
        layers = [[step for step in recipe.steps if step.basic], [step for step in recipe.steps if step.common]]
        recipes = [recipe.model_copy(update={"steps": steps}) for steps in (*layers, recipe.steps)]
        basics, shared, own = (_seconds_to_build(builder, each, project.workspace) for each in recipes)
        return Timings(basics, shared, own, pip)


@contextmanager
def _without_images(home: Home) -> Iterator[EnvironmentBuilder]:
    """Removes the images that were built."""
    backend = DockerBackend(home)
    try:
        yield sandboxes_of(home).builder(backend)
    finally:
        while backend.api.containers(all=True, filters={"label": f"{INSTALLATION_LABEL}={home.installation}"}):
            time.sleep(0.1)
        tags = [tag for image in backend.api.images() for tag in image["RepoTags"] or ()]
        for tag in (tag for tag in tags if f":{home.installation}-" in tag):
            backend.api.remove_image(tag)


def _never_built(recipe: Recipe) -> Recipe:
    """Images are found by their scripts, whichever installation built them."""
    unique = f"\n# {secrets.token_hex(8)}"
    steps = [step.model_copy(update={"script": step.script + unique}) for step in recipe.steps]
    return recipe.model_copy(update={"steps": steps})


def _seconds_to_build(builder: EnvironmentBuilder, recipe: Recipe, workspace: Workspace) -> float:
    started = time.perf_counter()
    builder.ensure(recipe, workspace)
    return time.perf_counter() - started


def _seconds_of_pip(builder: EnvironmentBuilder, base: str, workspace: Workspace) -> float:
    recipe = Recipe(base_image=base, index="pip", steps=[InstallStep(title="Installing with pip", script=_PIP)])
    started = time.perf_counter()
    with builder.running(base, recipe, workspace):
        return time.perf_counter() - started


@click.command()
def main() -> None:
    """Print the seconds, with and without the shared layers."""
    with tempfile.TemporaryDirectory() as name:
        timings = measure(Path(name))
    click.echo(f"pip: {timings.pip:.1f} s")
    names = ("The project's layer", "With uv and the empty environment", "With the user, time zones and locales too")
    for name, seconds in zip(names, accumulate([timings.own, timings.shared, timings.basics]), strict=True):
        click.echo(f"{name}: {seconds:.1f} s, {seconds / timings.pip:.2f} x")


if __name__ == "__main__":
    main()
