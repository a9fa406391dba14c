"""From a request and a project to what its sandboxes are made from."""

from collections.abc import Mapping
from functools import cache

from fixgate.core.activity import emit
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.request import ProjectSettings, Request
from fixgate.core.settings import load_limits
from fixgate.core.task import Limits
from fixgate.recipe.dependencies.environment import CandidateEnvironments
from fixgate.recipe.plan import make_plan
from fixgate.sandbox.environment import open_backend
from fixgate.sandbox.local import WARNING
from fixgate.sandbox.pool import Sandboxes, SandboxPool
from fixgate.sandbox.project import SandboxSpec
from fixgate.sandbox.protocol import Backend
from fixgate.store.home import Home
from fixgate.toolchains.protocol import Project
from fixgate.toolchains.registry import host_settings

# Several sandboxes may run at once, and each CPU brings its own memory.
MAX_CPUS = 4


def sandboxes_of(home: Home, thread: str = "") -> Sandboxes:
    """For entry points, which pass the result down. An installation has one pool, so any idle slot can be freed."""
    return Sandboxes(_pool(home.installation), home, thread)


@cache
def _pool(installation: str) -> SandboxPool:
    return SandboxPool(host_settings(), CandidateEnvironments())


def project_spec(sandboxes: Sandboxes, request: Request, project: Project) -> SandboxSpec:
    return prepare(sandboxes, request, project, plan_for(sandboxes, request, project, {}))


def plan_for(sandboxes: Sandboxes, request: Request, project: Project, failed: Mapping[str, str]) -> ProjectPlan:
    plan = make_plan(project, sandboxes.home.settings.base_image, request.sandbox != "local", failed)
    if not request.update_dependencies:
        return plan
    above = project.above.baseline.digest if project.above else None
    return plan.model_copy(update={"update_dependencies": True, "above": above})


def prepare(sandboxes: Sandboxes, request: Request, project: Project, plan: ProjectPlan) -> SandboxSpec:
    if request.sandbox == "local":
        emit("notice", WARNING)
    limits = _limits(request, project.settings)
    if useful := _useful_cpus(plan):
        limits = _scaled(limits, useful, open_backend(sandboxes.home, request.sandbox, sandboxes.pool.host))
    return sandboxes.prepare(request.sandbox, plan, limits, project.workspace)


def _limits(request: Request, settings: ProjectSettings) -> Limits:
    """The caller's word, then the environment's, then the repository's."""
    times = {"command_seconds", "suite_seconds"}
    repository, caller = (side.model_dump(include=times, exclude_none=True) for side in (settings, request))
    return Limits.model_validate(repository | load_limits() | caller)


def _useful_cpus(plan: ProjectPlan) -> int | None:
    """None for a plan that runs one test at a time."""
    own = [max(suite.workers or MAX_CPUS for suite in (project, *project.more)) for project in plan.projects()]
    useful = sum(own) if plan.has_independent_projects else max(own)
    return min(useful, MAX_CPUS) if useful > 1 else None


def _scaled(limits: Limits, useful: int, backend: Backend) -> Limits:
    """What the user has set stays. Without a container nothing limits the tests, so more CPUs must be asked for."""
    capacity, given = backend.capacity(), limits.model_dump(exclude_unset=True)
    affordable = capacity.memory_mb // Limits().memory_mb if capacity.memory_mb else useful
    cpus = min(given.get("cpus", max(1, min(useful, affordable)) if backend.isolated else 1), capacity.cores)
    if cpus < 2:
        return limits.model_copy(update={"cpus": float(cpus)})
    shares = {name: getattr(limits, name) * int(cpus) for name in ("memory_mb", "processes")}
    return Limits.model_validate(shares | given | {"cpus": cpus})
