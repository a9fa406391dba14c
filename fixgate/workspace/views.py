"""Two views of a fix that has a reproduction test.

To the model and the test runs the reproduction is one more protected file of the baseline. To the digest, the reviewer
and the export it is an addition. Without a reproduction the two views are one.
"""

from fixgate.core.errors import Refused
from fixgate.core.task import Task
from fixgate.store.blobs import Blobs
from fixgate.workspace.tree import Workspace


def working(blobs: Blobs, task: Task, changes: object = None) -> Workspace:
    return Workspace.open(blobs, task.repro.baseline if task.repro else task.source.baseline, changes)


def as_candidate(task: Task, workspace: Workspace) -> Workspace:
    if task.repro is None:
        return workspace
    source = Workspace.open(workspace.blobs, task.source.baseline)
    return source.taking(workspace, [task.repro.path, *workspace.changes])


def as_working(task: Task, candidate: Workspace) -> Workspace:
    if task.repro is None:
        return candidate
    workspace = working(candidate.blobs, task).taking(candidate, [task.repro.path, *candidate.changes])
    if task.repro.path in workspace.changes:
        raise Refused(f"{task.repro.path} is the reproduction test, which is frozen; fix the source.")
    return workspace
