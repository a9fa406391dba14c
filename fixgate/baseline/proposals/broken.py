"""A captured project whose baseline is broken, to the ledger and back."""

import secrets

from fixgate.baseline.captured import Captured, GivenRepro
from fixgate.core.errors import NeedsHuman
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.request import Request
from fixgate.core.results import Policy
from fixgate.core.task import Limits, Scope, Task
from fixgate.store.blobs import Blobs
from fixgate.store.thread import BrokenBaseline, SuiteRun
from fixgate.toolchains.protocol import Project
from fixgate.workspace.baseline import Baseline
from fixgate.workspace.tree import Workspace


def as_record(
    request: Request, captured: Captured, plan: ProjectPlan, error: NeedsHuman, run: SuiteRun
) -> BrokenBaseline:
    project, given = captured.project, captured.repro
    return BrokenBaseline(
        id=secrets.token_hex(8),
        task=_unrun_task(request, captured, plan),
        above=project.above.settled().baseline.digest if project.above else None,
        hidden=captured.hidden.digest if captured.hidden else None,
        repro=(given.name, project.workspace.blobs.put(given.data), given.placed) if given else None,
        message=str(error),
        detail=error.detail,
        run=run,
    )


def as_captured(blobs: Blobs, broken: BrokenBaseline) -> Captured:
    task, above = broken.task, Workspace.open(blobs, broken.above) if broken.above else None
    project = Project(Workspace.open(blobs, task.source.baseline), task.source, task.settings, above=above)
    repro = GivenRepro(broken.repro[0], blobs.get(broken.repro[1]), broken.repro[2]) if broken.repro else None
    hidden = Baseline.load(blobs, broken.hidden) if broken.hidden else None
    return Captured(project, hidden, task.text, task.incident, repro)


def _unrun_task(request: Request, captured: Captured, plan: ProjectPlan) -> Task:
    return Task(
        source=captured.project.source,
        text=captured.text,
        incident=captured.incident,
        settings=captured.project.settings,
        plan=plan,
        backend=request.sandbox,
        limits=Limits(),
        scope=Scope(),
        commands=[],
        policy=Policy(targets=[]),
        failures=[],
    )
