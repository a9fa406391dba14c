"""Running a recipe's set-up steps one at a time, to see what each does to the files."""

import posixpath
import shlex
import stat
from contextlib import closing
from dataclasses import replace

from fixgate.core.errors import Refused
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.text import clip, some
from fixgate.recipe.proposal_rules import has_inline_code
from fixgate.sandbox.pool import Sandboxes
from fixgate.sandbox.project import ProjectSandbox, SandboxSpec
from fixgate.sandbox.protocol import Stat
from fixgate.toolchains import shell
from fixgate.toolchains.registry import TOOLCHAINS, toolchain_of
from fixgate.workspace.ignored import ignored
from fixgate.workspace.paths import matcher
from fixgate.workspace.tree import Workspace

MAX_LISTING_BYTES, MAX_COPY_BYTES = 64 * 2**20, 2**20
_OTHER_CODE = (".pth", ".pyc", ".so", ".node", ".wasm", ".sh", ".zip", ".egg", ".whl")
_CACHES = ("__pycache__/", ".cache/", "node-compile-cache/")
# Every place outside the project that a sandbox can write to.
_LIST = """find "$FIXGATE_SCRATCH" "$TMPDIR" /dev/shm ! -type d -exec stat -c '%f|%s|%i %z|%n' {} + >"$1" 2>/dev/null"""


def check_steps(sandboxes: Sandboxes, spec: SandboxSpec, workspace: Workspace, present: ProjectPlan) -> None:
    """Raises Refused for a step that fails, changes a captured file or adds code."""
    detected = {step.command for project in present.projects() for step in project.steps}
    added: set[str] = set()
    with closing(sandboxes.open(replace(spec, plan=_without_steps(spec.plan)), workspace)) as sandbox:
        for project in spec.plan.projects():
            for command in (step.command for step in project.steps):
                inside, outside = _run(sandbox, project, command)
                _check_captured(sandbox, command, inside)
                new = {path: facts for path, facts in (inside | outside).items() if facts and path not in workspace}
                if command not in detected:
                    _check_added(sandbox, command, new, _runs_own_code(command, added))
                added |= new.keys()


def _without_steps(plan: ProjectPlan) -> ProjectPlan:
    return plan.model_copy(update={"steps": [], "others": [_without_steps(other) for other in plan.others]})


def _run(sandbox: ProjectSandbox, project: ProjectPlan, command: str) -> tuple[dict[str, Stat | None], dict[str, Stat]]:
    """What the step changed in the project's folder, and outside it by absolute path."""
    before = _outside(sandbox)
    with sandbox.following(project):
        script, limits = f"cd ./{shlex.quote(project.root)} || exit\n{command}", sandbox.limits
        result = sandbox.shell(script, seconds=limits.suite_seconds, silent_seconds=limits.command_seconds)
    if result.exit_code:
        raise Refused(f"The set-up step `{command}` failed.", clip(result.output, 3000))
    return sandbox.look(), dict(_outside(sandbox).items() - before.items())


def _outside(sandbox: ProjectSandbox) -> dict[str, Stat]:
    """Not run in the project's environment, whose PATH a step can write to."""
    file = f"{sandbox.scratch}/set-up-listing"
    sandbox.sandbox.run(["sh", "-c", _LIST, "sh", file], sandbox.limits.command_seconds)
    rows = (row.split("|", 3) for row in (sandbox.read(file, MAX_LISTING_BYTES) or b"").decode("latin-1").split("\n"))
    found = (row for row in rows if len(row) == 4 and row[0].isalnum() and row[1].isdigit() and row[3] != file)
    return {path: Stat(int(mode, 16), int(size), stamp) for mode, size, stamp, path in found}


def _check_captured(sandbox: ProjectSandbox, command: str, changed: dict[str, Stat | None]) -> None:
    known = {path: sandbox.workspace.read(path) for path in sorted(changed) if path in sandbox.workspace}
    if paths := [path for path, data in known.items() if sandbox.read(f"./{path}", len(data or b"") + 1) != data]:
        raise Refused(f"The set-up step `{command}` changes or deletes {some(paths)}; a recipe may change no file.")


def _check_added(sandbox: ProjectSandbox, command: str, new: dict[str, Stat], generates: bool) -> None:
    cache, settings = matcher(_CACHES), matcher([each for one in TOOLCHAINS.values() for each in one.protected])
    hooks = {path for path in new if settings(path.lstrip("/"))}
    code = [
        path for path in sorted(new) if not cache(path.lstrip("/")) and (path in hooks or _is_code(path, new[path]))
    ]
    expected = _expected(sandbox, [path for path in code if not path.startswith("/")])
    copies = {path for path in expected - hooks if not generates and _is_copy(sandbox, path)}
    if paths := [path for path in code if path not in (expected if generates else copies)]:
        cause = f"The set-up step `{command}` adds {some(paths)}, which the tests could load or run"
        raise Refused(f"{cause}; install the real thing with `with` or `system_packages`.")


def _is_code(path: str, facts: Stat) -> bool:
    runs = stat.S_ISLNK(facts.mode) or (stat.S_ISREG(facts.mode) and facts.mode & 0o111)
    return bool(runs or toolchain_of(path) or path.endswith(_OTHER_CODE))


def _expected(sandbox: ProjectSandbox, paths: list[str]) -> set[str]:
    """Files that the project itself expects to be made: its build outputs, and what it has git ignore."""
    output = matcher([pattern for project in sandbox.plan.projects() for pattern in project.outputs])
    return {*filter(output, paths), *ignored(sandbox.workspace, paths)}


def _is_copy(sandbox: ProjectSandbox, path: str) -> bool:
    """Of a template in the project, such as `local_settings.py.example`."""
    data, stem = sandbox.read(f"./{path}", MAX_COPY_BYTES), posixpath.basename(path).partition(".")[0]
    templates = (other for other in sandbox.workspace.paths if stem in posixpath.basename(other))
    return bool(data) and any(sandbox.workspace.read(template) == data for template in templates)


def _runs_own_code(command: str, added: set[str]) -> bool:
    """A build or a generator of the project's writes the project's code, not the model's."""
    argv = shell.words(shell.leading_folder(command)[1])
    programs = {"make", *(name for each in TOOLCHAINS.values() for name in each.programs)}
    names = {posixpath.basename(path) for path in added}
    foreign = any(posixpath.basename(word) in names or "\n" in word for word in argv)
    return bool(argv) and argv[0] in programs and not has_inline_code(argv) and not foreign
