"""Running static checks in a sandbox. One that cannot do its work there reports no error, and says why."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.static import StaticCheck, StaticError
from fixgate.core.text import clip, gist, plain, some
from fixgate.sandbox.project import ProjectSandbox
from fixgate.sandbox.protocol import NOT_EXECUTABLE, NOT_FOUND, SIGNALLED, ExecResult
from fixgate.toolchains.devtools.checker import Checker
from fixgate.toolchains.devtools.command import read_any
from fixgate.toolchains.printed import Printed
from fixgate.toolchains.registry import TOOLCHAINS, find_all
from fixgate.workspace.tree import Workspace

_ANY_COMMAND = Checker("", "lint", ("*",), "", "{}", read=read_any)
_NOT_INSTALLED = re.compile(r": (command )?not found$|: No module named \S+$|ENOTCACHED|\] Error 127$", re.M)
_DENIES_WARNINGS = re.compile(r"--(max|deny|error-on)-warnings")
_UNFORMATTED = "The file is not formatted"


class Planned(NamedTuple):
    project: ProjectPlan
    check: StaticCheck

    @property
    def name(self) -> str:
        return self.check.name

    @property
    def checker(self) -> Checker:
        known = (each for each in TOOLCHAINS[self.project.toolchain].checkers if each.name == self.name)
        return _ANY_COMMAND if self.check.is_command else next(known)

    @property
    def checkers(self) -> list[Checker]:
        """The tools that it may start."""
        return (
            [one for each in TOOLCHAINS.values() for one in each.checkers] if self.check.is_command else [self.checker]
        )

    @property
    def folder(self) -> str:
        return posixpath.normpath(f"{self.project.root}/{self.check.folder}")

    @property
    def shown(self) -> str:
        return self.check.model_copy(update={"folder": self.folder, "name": self.checker.program or self.name}).shown


@dataclass
class StaticRun:
    errors: list[StaticError] = field(default_factory=list)
    unable: dict[str, str] = field(default_factory=dict)
    """Why a command could not run."""
    lacking: list[StaticError] = field(default_factory=list)
    """Errors about a package that is not installed."""

    @property
    def gaps(self) -> list[str]:
        names = dict.fromkeys(error.check for error in self.lacking)
        places = {name: some([error.place for error in self.lacking if error.check == name], 3) for name in names}
        return [f"what {name} makes of packages that are not installed ({at})" for name, at in places.items()]

    def of(self, name: str) -> list[StaticError]:
        return [error for error in self.errors if error.check == name]


def planned(plan: ProjectPlan) -> list[Planned]:
    return [Planned(project, check) for project in plan.projects() for check in project.static_checks]


def run_static(sandbox: ProjectSandbox, checks: Iterable[Planned]) -> StaticRun:
    run = StaticRun()
    for each in checks:
        if not each.checker.check:
            run.unable[each.shown] = "Fixgate does not install it"
            continue
        result, output = execute(sandbox, each, each.checker.check)
        errors = _errors(sandbox.workspace, each, output) if result.exit_code else []
        if why := _why_unable(each, result, output, errors):
            run.unable[each.shown] = why
        elif result.exit_code:
            said = StaticError(check=each.name, message=f"Exit code {result.exit_code}: {clip(output.strip(), 1500)}")
            earlier = set(map(str, run.errors))
            errors = errors or [said]
            if not sandbox.plan.update_dependencies:  # Otherwise a fix can declare what is missing.
                errors = _own(run, sandbox.workspace, each, errors)
            run.errors += [error for error in errors if str(error) not in earlier]
    return run


def execute(sandbox: ProjectSandbox, each: Planned, template: str) -> tuple[ExecResult, str]:
    check, printed, files = each.check, Printed(), _hook_files(sandbox.workspace, each)
    if check.files and not files:
        return ExecResult(0, "", 0), ""
    present = [word for word in check.arguments if not _was_deleted(sandbox.workspace, each.folder, word)]
    command = check.name if check.is_command else template.replace("{}", " ".join([*present, '"$@"']))
    script = f'cd ./{shlex.quote(each.folder)} || exit {NOT_FOUND}\nPATH="$PWD/node_modules/.bin:$PATH"\n{command}'
    with sandbox.following(each.project):
        result = sandbox.shell(script, files, env={"NO_COLOR": "1", **check.env}, watcher=printed.add)
    inside = posixpath.normpath(f"{sandbox.work}/{each.folder}")
    return result, plain(printed.start()).replace(f"{inside}/", "")


def _was_deleted(workspace: Workspace, folder: str, word: str) -> bool:
    path = posixpath.normpath(f"{folder}/{word}")
    return path in workspace.original and path not in workspace


def _hook_files(workspace: Workspace, each: Planned) -> list[str]:
    if (hook := each.check.files) is None:
        return []
    return [
        f"./{path}"
        for path in workspace.within(each.folder).glob(*each.checker.files)
        if all(re.search(pattern, hook.prefix + path) for pattern in hook.include)
        and not any(re.search(pattern, hook.prefix + path) for pattern in hook.exclude)
    ]


def _errors(workspace: Workspace, each: Planned, output: str) -> list[StaticError]:
    """Only those in the project's own files: the rest is about generated files, packages or the tool's set-up."""
    found = [(_is_warning(fields), _error(each, fields)) for fields in each.checker.read(output)]
    found = [(is_warning, error) for is_warning, error in found if error.path and error.path in workspace]
    errors = [error for is_warning, error in found if not is_warning]
    return errors if errors and not _DENIES_WARNINGS.search(each.shown) else [error for _, error in found]


def _is_warning(fields: Mapping[str, Any]) -> bool:
    return str(fields.get("severity")).lower() == "warning"


def _error(each: Planned, fields: Mapping[str, Any]) -> StaticError:
    return StaticError(
        check=each.name,
        path=posixpath.normpath(posixpath.join(each.folder, fields["path"])) if fields.get("path") else None,
        line=int(fields.get("line") or 0) or None,
        code=fields.get("code"),
        message=clip(str(fields["message"]).strip(), 600) or _UNFORMATTED,
    )


def _why_unable(each: Planned, result: ExecResult, output: str, errors: list[StaticError]) -> str:
    if result.timed_out:
        return f"it takes over {result.seconds:.0f} s; raise `command_seconds`"
    if result.exit_code > SIGNALLED and not errors:
        return "it was killed, perhaps for want of memory"
    if not result.exit_code or errors:
        return ""
    if result.exit_code in (NOT_FOUND, NOT_EXECUTABLE) or _NOT_INSTALLED.search(output):
        return "it is not installed"
    if find_all("no_network", output) or find_all("unknown_host", output):
        return "it needs the network"
    return "" if each.check.is_command else f"it fails without naming a file: {gist(output[-300:])}"


def _own(run: StaticRun, workspace: Workspace, each: Planned, errors: list[StaticError]) -> list[StaticError]:
    """Without those that the sandbox causes."""
    project, checker = workspace.within(each.project.root), each.checker
    lacking = [error for error in errors if checker.lacks(project, error.message)]
    paths = {error.path for error in lacking}
    run.lacking += lacking
    lacking += [error for error in errors if error.path in paths and re.search(checker.follows_lack, str(error))]
    return [error for error in errors if error not in lacking] if lacking else errors
