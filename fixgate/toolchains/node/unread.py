"""What becomes of the commands that start no runner that Fixgate can read."""

import re
from collections.abc import Sequence

from fixgate.core.errors import NeedsHuman
from fixgate.core.project_plan import Suite
from fixgate.core.text import some
from fixgate.toolchains.node.browser import needs_browser, starts_browser
from fixgate.toolchains.node.commands import Command, Script, commands
from fixgate.toolchains.node.files import expand, scripts, test_files, within
from fixgate.toolchains.node.launch import OWN_PROGRAMS
from fixgate.toolchains.node.members import Members
from fixgate.toolchains.node.script import Reading
from fixgate.toolchains.protocol import Project
from fixgate.workspace.tree import Workspace

_NO_TEST = re.compile(r"(echo|exit|true)\b.*", re.S)
_CHECK = re.compile(r"(?i)lint|types?\b|typecheck|format|prettier|build")


def command_suites(project: Project, others: Sequence[Command]) -> list[Suite]:
    """The test script as it stands, or each member's where it only hands the work on."""
    workspace, given = project.workspace, project.settings.test
    tests = [each for each in others if _may_test(workspace, each)]
    if in_members := [each for each in tests if each.folder in Members(workspace).folders]:
        return [_suite(each.folder, f"{OWN_PROGRAMS} {_with_report(each.text)}") for each in in_members]
    if given:
        return [_suite(".", given)]
    files, script = test_files(workspace), scripts(workspace, ".").get("test", "")
    in_browser = [each for each in others if starts_browser(workspace, each.folder, each.text)]
    if (in_browser and not tests) or (files and all(needs_browser(workspace, path) for path in files) and not tests):
        raise NeedsHuman("not_reproduced", "The only tests need a browser; give `--test`, and an image that has one.")
    is_idle = all(_NO_TEST.fullmatch(each.text) or each.folder != "." for each in others) and not tests
    if not script or is_idle or in_browser:
        return [_suite(each.folder, _with_report(each.text)) for each in tests] or _no_tests()
    return [_suite(".", _with_report(script))]


def left_out(members: Members, reading: Reading, suites: Sequence[Suite], builds: Sequence[Script]) -> list[str]:
    """The commands of the test script that neither a suite nor a build runs."""
    texts = [Script(each.folder, "test", each.command) for each in suites if each.runner == "command"]
    run = [each for script in (*builds, *texts) for each in commands(members, script)]
    others = [each for each in reading.others if not _NO_TEST.fullmatch(each.text)]
    unrun = [
        other for other in others if not any(other.folder == each.folder and other.text in each.text for each in run)
    ]
    return list(dict.fromkeys(each.shown for each in unrun))


def untested_members(members: Members, reading: Reading, suites: Sequence[Suite]) -> list[str]:
    """A note on the members whose tests the script neither runs nor mentions."""
    workspace = members.workspace
    tests = test_files(workspace) if members.folders else []
    reached = {members.holder(path) for suite in suites for path in _reached(workspace, suite, tests)}
    named = {each.folder for each in reading.others if starts_browser(workspace, each.folder, each.text)}
    if not (folders := sorted({*map(members.holder, tests)} - reached - named - {"."})):
        return []
    return [f"The tests in {some(folders)} are not run, as the test script leaves them out; add them under `suites`."]


def _reached(workspace: Workspace, suite: Suite, tests: list[str]) -> list[str]:
    """A command that cannot be read may run any test below its folder."""
    below = [path for path in tests if within(path, suite.folder)]
    if suite.runner == "command" or not suite.arguments or suite.folder != ".":
        return below
    return [*expand(workspace, suite.arguments), *(path for path in below if any(w in path for w in suite.arguments))]


def _may_test(workspace: Workspace, command: Command) -> bool:
    is_idle = _NO_TEST.fullmatch(command.text) or _CHECK.search(command.script)
    is_checker = re.match(r"(eslint|tsc|prettier|biome|oxlint)\b", command.text)
    return not is_idle and not is_checker and not starts_browser(workspace, command.folder, command.text)


def _no_tests() -> list[Suite]:
    raise NeedsHuman("not_reproduced", "No tests were found: no test script, and no known runner; give `--test`.")


def _suite(folder: str, command: str) -> Suite:
    return Suite(runner="command", command=command, folder=folder)


def _with_report(script: str) -> str:
    return f"{script} --tap" if re.fullmatch(r"(.* )?ava( [^&|;]*)?", script) else script
