"""What a project's tests have around them: variables, set-up steps, services and system packages.

Each is what the settings give, or else what the repository's own files say.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fixgate.core.project_plan import InstallStep, PlannedService, ProjectPlan, SetupStep
from fixgate.core.recipe import WORK_VARIABLE, Origin, Stated
from fixgate.core.text import some
from fixgate.recipe.found import FoundRecipe
from fixgate.recipe.system import BASICS, system_packages
from fixgate.sandbox.project import literal
from fixgate.toolchains.protocol import Project

GIVEN, PROPOSED = "your settings", "the installer model"


def service_name(name: str) -> str:
    return f"the service {name}"


@dataclass(frozen=True)
class Surroundings:
    project: Project
    found: FoundRecipe
    isolated: bool
    failed: Mapping[str, str]

    def around(self, plan: ProjectPlan) -> ProjectPlan:
        given = self.project.settings
        env = self.found.env | {name: Stated(value, self._source("env")) for name, value in given.env.items()}
        steps, services = self._stated("setup", self.found.setup), self._services()
        # An image of the user's own is taken as it is.
        packages = self._stated("system_packages", self.found.system_packages if plan.recipe.steps else [])
        if not self.isolated:
            plan = plan.noting(*_missing_locally(steps if given.setup is None else [], packages, services))
            steps, packages, services = steps if given.setup else [], [], {}
        stated = {
            "env": [Stated(f"{name}={each.value}", each.source) for name, each in env.items()],
            "setup": steps,
            "system_packages": packages,
            "services": [Stated(f"{name} ({each.image})", source) for name, (each, source) in services.items()],
        }
        changes = {
            "env": plan.env | {name: _expandable(name, each.value) for name, each in env.items()},
            "steps": [SetupStep(command=step.value, required=given.setup is not None) for step in steps],
            "services": {name: service for name, (service, _) in services.items()},
            "recipe": plan.recipe.model_copy(update={"steps": self._install_steps(plan, packages)}),
            "origins": self._origins(plan, stated),
        }
        return plan.model_copy(update=changes).noting(*self.found.notes)

    def _source(self, field: str) -> str:
        return PROPOSED if field in self.project.proposed else GIVEN

    def _stated(self, field: str, found: Sequence[Stated]) -> Sequence[Stated]:
        given = getattr(self.project.settings, field)
        return found if given is None else [Stated(value, self._source(field)) for value in given]

    def _services(self) -> dict[str, tuple[PlannedService, str]]:
        given = self.project.settings.services
        chosen = self.found.services
        if given is not None:
            chosen = {name: (service, self._source("services")) for name, service in given.items()}
        return {
            name: (PlannedService(**service.model_dump(), required=given is not None), source)
            for name, (service, source) in chosen.items()
            if service_name(name) not in self.failed
        }

    def _install_steps(self, plan: ProjectPlan, packages: Sequence[Stated]) -> list[InstallStep]:
        own, required = plan.recipe.steps, self.project.settings.system_packages is not None
        basics = [BASICS] if own and self.isolated else []
        system = [system_packages([each.value for each in packages], required)] if packages else []
        return [*basics, *(step for step in own if step.common), *system, *(step for step in own if not step.common)]

    def _origins(self, plan: ProjectPlan, stated: Mapping[str, Sequence[Stated]]) -> list[Origin]:
        settings = self.project.settings
        given = {"runtime": settings.runtime, "test": settings.test if "test" in self.project.proposed else None}
        origins = [each for each in plan.origins if not given.get(each.key)]
        origins += [Origin(key=key, value=value, source=self._source(key)) for key, value in given.items() if value]
        origins += [Origin(key="with", value=name, source=self._source("packages")) for name in settings.packages]
        return origins + [Origin(key=key, **each._asdict()) for key, values in stated.items() for each in values]


def _expandable(name: str, value: str) -> str:
    """The toolchain's programs stay within reach, whatever a recipe puts on PATH."""
    spelled = literal(value).replace(literal(WORK_VARIABLE), WORK_VARIABLE)
    return f"{spelled}:$PATH" if name == "PATH" else spelled


def _missing_locally(
    steps: Sequence[Stated], packages: Sequence[Stated], services: Mapping[str, object]
) -> Iterator[str]:
    missing = {
        "starts no service": [*services],
        "installs no system package": [each.value for each in packages],
        "runs no detected set-up step": [f"`{each.value}`" for each in steps],
    }
    for what, names in missing.items():
        if names:
            yield f"The local backend {what}, so the tests may lack {some(names, 10)}."
