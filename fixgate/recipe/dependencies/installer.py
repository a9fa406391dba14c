"""Running a package manager with the index in reach, and wording its failures."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from fixgate.core.errors import InstallFailed, Refused, Unavailable
from fixgate.core.project_plan import InstallStep
from fixgate.core.task import Task
from fixgate.core.text import clip
from fixgate.recipe.dependencies.files import DependencyFiles, changed_paths, changed_projects
from fixgate.recipe.dependencies.rules import new_declarations
from fixgate.sandbox.environment import NOTES
from fixgate.sandbox.install_failures import SENTENCES, Cause
from fixgate.sandbox.pool import Sandboxes
from fixgate.sandbox.protocol import Sandbox
from fixgate.toolchains.protocol import Project
from fixgate.workspace.tree import Workspace
from fixgate.workspace.views import working

MAX_LOOKUPS = 3
_OF_THE_MACHINE: tuple[Cause, ...] = ("disk", "memory", "certificate", "network")


class NotInstallable(Refused):
    """The candidate's dependencies cannot be locked or installed."""


def to_install(task: Task, workspace: Workspace) -> Workspace:
    """The source with only the dependency files changed: no other line of a fix may run where there is a network."""
    source = Workspace.open(workspace.blobs, task.source.baseline)
    if not source.glob("*test*", "*spec*"):
        source = working(workspace.blobs, task)  # The reproduction test is what told the runner.
    return source.taking(workspace, changed_paths(task, workspace))


def project_of(task: Task, workspace: Workspace) -> Project:
    above = Workspace.open(workspace.blobs, task.plan.above) if task.plan.above else None
    return Project(workspace, task.source, task.settings, above=above)


@contextmanager
def running(
    sandboxes: Sandboxes, task: Task, files: DependencyFiles, workspace: Workspace, step: InstallStep
) -> Iterator[Sandbox]:
    """Yields the sandbox in which the step has run. It is the baseline's environment, which has the package manager."""
    spec = sandboxes.spec_for(task)
    start = f'FIXGATE_NOTES="{NOTES}"; FIXGATE_TOP=$FIXGATE_SCRATCH\n'
    recipe = files.recipe.model_copy(update={"steps": [step], "place": start + files.recipe.place})
    # A model's editing sandbox may be held meanwhile.
    builder = replace(sandboxes.builder(spec.backend, second=True), hides_index=True)
    with builder.running(spec.environment, recipe, workspace) as ran:
        yield ran


def not_installable(sandboxes: Sandboxes, task: Task, workspace: Workspace, error: InstallFailed) -> Exception:
    """The same machine installed the baseline's, so the change is to blame unless the installer says otherwise."""
    if any(SENTENCES[cause] in str(error) for cause in _OF_THE_MACHINE):
        return Unavailable(str(error), error.detail)
    said = clip(re.sub(r"(?m)^npm warn .*\n", "", error.detail).strip(), 1500)
    versions = "".join(f"\n{line}" for line in _versions(sandboxes, task, workspace))
    return NotInstallable(
        f"The changed dependencies cannot be installed ({error.cause_only}); declare versions that exist and fit "
        "together.",
        (said + versions).strip(),
    )


def _versions(sandboxes: Sandboxes, task: Task, workspace: Workspace) -> Iterator[str]:
    for files in changed_projects(task, workspace):
        paths = [path for path in files.manifests if path in workspace.changes]
        new = [each for path in paths for each in new_declarations(files, workspace, path) if not each.follows]
        for name in list(dict.fromkeys(each.name for each in new))[:MAX_LOOKUPS]:
            script = f'set -- {shlex.quote(name)}\n( {files.packages.versions}\n) >"$FIXGATE_TOP/versions"'
            step = InstallStep(title=f"Looking up the versions of {name}", script=script)
            with suppress(InstallFailed), running(sandboxes, task, files, workspace.original, step) as sandbox:
                listed = (sandbox.read(f"{sandbox.scratch}/versions", 4000) or b"").decode(errors="replace")
                words = re.findall(r"\w[\w.+!-]*", listed)
                yield f"The index has these versions of {name}: {', '.join(words) or 'none'}"
