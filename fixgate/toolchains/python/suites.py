"""Choosing the commands that run a Python project's tests, and the folders in which they run."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from fixgate.core.data import strings
from fixgate.core.project_plan import Suite
from fixgate.core.text import some
from fixgate.toolchains import shell
from fixgate.toolchains.protocol import Project
from fixgate.toolchains.python.launcher import without_launchers
from fixgate.toolchains.python.layout import members
from fixgate.toolchains.python.pytest_settings import DEFAULT_NAMES, collected_files, pytest_settings, xdist_workers
from fixgate.toolchains.python.runner_calls import PYTEST, RunnerCall, read_calls
from fixgate.workspace.paths import matcher
from fixgate.workspace.tree import Workspace

_PYTEST = re.compile(r"\bpy\.?test\b")
_DETECTED = " # unless the CI has another command"


@dataclass
class Suites:
    suites: list[Suite] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    """The files that the commands came from."""
    notes: list[str] = field(default_factory=list)


def choose_suites(project: Project) -> Suites:
    chosen = _choose(project)
    return replace(chosen, suites=[_with_workers(project.workspace, suite) for suite in chosen.suites])


def _with_workers(workspace: Workspace, suite: Suite) -> Suite:
    folder = posixpath.normpath(f"{suite.folder}/{shell.leading_folder(suite.command)[0]}")
    workers = xdist_workers(workspace.within(folder), suite.command) if suite.runner == "pytest" else 1
    return suite.model_copy(update={"workers": workers})


def _choose(project: Project) -> Suites:
    workspace = project.workspace
    given = project.settings.test or ""
    if given.endswith(_DETECTED):
        return _in_folder(project, shell.leading_folder(given)[0])
    if given:
        return Suites(_given(workspace, without_launchers(given)))
    stated = [(call, hint.source) for hint in project.hints.tests for call in read_calls(workspace, hint.value)]
    folders, chosen = _folders(workspace, [call.folder for call, _ in stated]), Suites()
    for folder in folders:
        inner = [posixpath.relpath(each, folder) for each in folders if each != folder and holds(folder, each)]
        _add(chosen, workspace.within(folder), folder, inner, [pair for pair in stated if pair[0].folder == folder])
    return chosen


def usual_command(workspace: Workspace) -> str:
    """For a capture that is widened. It comes back as the given command, so it says that nobody chose it."""
    return _usual(workspace, ".").text + _DETECTED


def holds(folder: str, path: str) -> bool:
    return folder == "." or f"{path}/".startswith(f"{folder}/")


def _in_folder(project: Project, folder: str) -> Suites:
    """The hints are that folder's."""
    workspace, chosen = project.workspace.within(folder), Suites()
    stated = [(call, hint.source) for hint in project.hints.tests for call in read_calls(workspace, hint.value)]
    _add(
        chosen, workspace, folder, [], [(replace(call, folder=folder), at) for call, at in stated if call.folder == "."]
    )
    return chosen


def _given(workspace: Workspace, command: str) -> list[Suite]:
    """`cd a && pytest && cd ../b && pytest` is a suite in each folder. Any other chain is left to the shell."""
    parts, suites, folder = shell.parts(command), [], "."
    for part in parts:
        if (argv := shell.words(part))[:-1] == ["cd"]:
            folder = posixpath.normpath(posixpath.join(folder, argv[1]))
        else:
            suites.append(_suite(part, folder))
    folders = {suite.folder for suite in suites if read_calls(workspace.within(suite.folder), suite.command)}
    if suites and len(folders) == len(suites) and " && ".join(parts).split() == command.split():
        return sorted(suites, key=lambda suite: suite.folder.removeprefix("."))
    return [_suite(command, ".")]


def _suite(command: str, folder: str) -> Suite:
    # What follows pytest in a chain has only the exit code to speak through.
    is_pytest = _PYTEST.search("".join(shell.parts(command)[-1:]))
    return Suite(runner="pytest" if is_pytest else "command", command=command, folder=folder)


def _folders(workspace: Workspace, stated: list[str]) -> list[str]:
    """Those in which tests are run, the outer ones first."""
    tests, inner = collected_files(workspace), members(workspace)
    tested = [member for member in inner if collected_files(workspace.within(member))]
    apart = [member for member in tested if member in stated or not _is_run_from_root(workspace, member, stated)]
    rest = [path for path in tests if not any(holds(member, path) for member in apart)]
    if not inner and "." not in stated and rest:
        # The CI may enter the one folder that has all the tests.
        return [folder for folder in stated if all(holds(folder, path) for path in rest)][:1] or ["."]
    return [".", *apart] if rest or not apart else apart


def _is_run_from_root(workspace: Workspace, member: str, stated: list[str]) -> bool:
    if pytest_settings(workspace.within(member)):
        return False
    paths = " ".join(strings(pytest_settings(workspace), "testpaths")).split()
    return bool(_among(workspace.glob(f"/{member}/"), paths)) if paths else "." in stated and not stated[1:]


def _add(
    chosen: Suites, workspace: Workspace, folder: str, inner: list[str], stated: list[tuple[RunnerCall, str]]
) -> None:
    call = usual = _usual(workspace, folder)
    if stated:
        call, source = _combined(stated), stated[0][1]
        call = replace(call, options=(*call.options, *usual.options)) if call.is_pytest else call
        call = replace(call, targets=tuple(path for path in call.targets if not _among([path], inner)))
        chosen.sources.append(source)
        chosen.notes += _left_out(workspace, call, inner, source)
    if call.is_pytest:
        call = replace(call, options=(*call.options, *((f"--ignore={each}",) for each in inner)))
    chosen.suites.append(Suite(runner="pytest" if call.is_pytest else "command", command=call.text, folder=folder))


def _usual(workspace: Workspace, folder: str) -> RunnerCall:
    """unittest finds `test*.py`, which is more than pytest does unless it is told."""
    settings = pytest_settings(workspace)
    if "manage.py" in workspace and not settings:
        return RunnerCall(folder, (), ("python", "manage.py", "test"))
    missed = [path for path in workspace.glob("test*.py") if not matcher(DEFAULT_NAMES)(path)]
    suites = (re.search(r"^class \w+\(.*TestCase\)[\s\S]*def test", workspace.content(path), re.M) for path in missed)
    if "python_files" in settings or not any(suites):
        return RunnerCall(folder, (), PYTEST)
    return RunnerCall(folder, (), PYTEST, (("-o", "python_files=test*.py *_test.py"),))


def _combined(stated: list[tuple[RunnerCall, str]]) -> RunnerCall:
    """The commands of one file, or of one folder of workflows, each run a part of the tests."""
    (first, best), *_ = stated
    beside = [
        call for call, source in stated if (posixpath.dirname(source) or source) == (posixpath.dirname(best) or best)
    ]
    return reduce(RunnerCall.joined, (call for call in beside if call.is_pytest == first.is_pytest))


def _left_out(workspace: Workspace, call: RunnerCall, inner: list[str], source: str) -> list[str]:
    files = collected_files(workspace)
    missed = set(files) - {*_among(files, inner), *(_targeted(files, call) if call.targets else files)}
    parts = [some([posixpath.normpath(f"{call.folder}/{path}") for path in sorted(missed)])] if missed else []
    parts += [f"what `{shlex.join(word for each in call.filters for word in each)}` excludes"] if call.filters else []
    return (
        [f"The test command from {source} leaves out {', and '.join(parts)}; `--test` sets another."] if parts else []
    )


def _targeted(files: list[str], call: RunnerCall) -> list[str]:
    if call.is_pytest and ("--pyargs",) not in call.options:
        return _among(files, call.targets)
    modules = [posixpath.normpath(label).replace(".", "/").strip("/") for label in call.targets]
    return [path for path in files if any(not name or f"/{name}/" in f"/{path[:-3]}/" for name in modules)]


def _among(files: list[str], paths: Sequence[str]) -> list[str]:
    """Those that are, or lie in, one of the paths or globs."""
    patterns = [posixpath.normpath(f"{path}/*") for path in paths]
    return [file for file in files if any(fnmatch.fnmatchcase(f"{file}/", pattern) for pattern in patterns)]
