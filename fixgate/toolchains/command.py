"""Running a test command that is none of the known runners."""

from collections.abc import Collection
from dataclasses import replace

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import WHOLE_SUITE, Case, Report, Strength
from fixgate.sandbox.project import ProjectSandbox
from fixgate.sandbox.protocol import NOT_EXECUTABLE, NOT_FOUND, SIGNALLED, ExecResult
from fixgate.toolchains.events import parse_events
from fixgate.toolchains.junit import parse_junit, without_retries
from fixgate.toolchains.node.picking import ava_command
from fixgate.toolchains.printed import Printed
from fixgate.toolchains.protocol import Canary, Selection, Toolchain
from fixgate.toolchains.reports import Parsed, clean_message, conclude, execute, fetch, fetch_all, report_path
from fixgate.toolchains.tap import is_tap, parse_tap
from fixgate.workspace.paths import matcher
from fixgate.workspace.tree import Workspace

_PICKS = b'{"picks": true'


class Command:
    """Takes the strongest report that the command turns out to leave.

    Whether it can pick tests is known only once it has run, and is told by `Report.selective`.
    """

    can_avoid = can_pick = False

    def __init__(self, toolchains: Collection[Toolchain]) -> None:
        self._toolchains = toolchains

    def canary(self, workspace: Workspace, plan: ProjectPlan, group: str, name: str) -> Canary | None:
        return next(filter(None, (each.command_canary(plan, group, name) for each in self._toolchains)), None)

    def run(self, sandbox: ProjectSandbox, run: Selection) -> Report:
        report = self._run(sandbox, run)
        # A later step, such as a coverage limit, may fail only because files were left out.
        if report.selective and run.groups and not run.names and _only_the_command_failed(run, report.cases):
            return self._run(sandbox, replace(run, groups=[]))
        return report

    def _run(self, sandbox: ProjectSandbox, run: Selection) -> Report:
        events, junit, printed = report_path(sandbox), f"{report_path(sandbox)}.xml", Printed()
        env = {"FIXGATE_REPORT": junit}
        for toolchain in self._toolchains:
            env |= toolchain.command_env(sandbox, run, events)
        sandbox.look()
        picking = ava_command(sandbox.plan.command, run) if sandbox.plan.toolchain == "node" else None
        result = execute(sandbox, run, picking or sandbox.plan.command, env=env, watcher=printed.add)
        parsed = parse_events(written := fetch(sandbox, events))
        selective = picking is not None or _PICKS in written
        strength: Strength = "structured"
        if not parsed.started and (cases := _junit(sandbox, junit)) is not None:
            # Two tests may share a name, but then the failure of one fails the command.
            cases = cases if result.exit_code else without_retries(cases)
            parsed = Parsed(cases, started=True, complete=not result.timed_out)
        elif not parsed.started and (is_tap(printed.start()) or is_tap(result.output)):
            parsed, strength = parse_tap(printed.whole()), "tap"
        elif not parsed.started:
            parsed, strength = _by_exit_code(result), "exit_code"
        # Such a command may do more than its report tells, so its failure counts. Its success never does.
        failed = [case for case in parsed.cases if case.outcome == "failed"]
        if result.exit_code and parsed.complete and all(run.canary and run.canary.id == case.id for case in failed):
            # The whole suite's run is what judges the command's other steps.
            if selective and run.names and parsed.cases and result.exit_code < SIGNALLED and not result.timed_out:
                result = replace(result, exit_code=0)
            else:
                parsed.cases += _by_exit_code(result).cases
        return conclude(sandbox, result, parsed, strength).model_copy(update={"selective": selective})


def _only_the_command_failed(run: Selection, cases: list[Case]) -> bool:
    failed = [case for case in cases if case.outcome == "failed" and not (run.canary and run.canary.id == case.id)]
    return [(case.id, case.kind) for case in failed] == [(WHOLE_SUITE, "test")]


def _junit(sandbox: ProjectSandbox, given: str) -> list[Case] | None:
    """Only files that this run wrote, so a report that lies in the repository is never believed."""
    written = [path for path, facts in sorted(sandbox.look().items()) if facts]
    paths = [given, *filter(matcher([sandbox.plan.report or "*.xml"]), written)]
    reports = [cases for data in fetch_all(sandbox, paths) if (cases := parse_junit(data)) is not None]
    return [case for cases in reports for case in cases] if reports else None


def _by_exit_code(result: ExecResult) -> Parsed:
    if result.timed_out or result.exit_code in (NOT_EXECUTABLE, NOT_FOUND):
        return Parsed()
    message = clean_message(f"Exit code {result.exit_code}.\n{result.output}")
    failed = Case(id=WHOLE_SUITE, outcome="failed", message=message)
    return Parsed([failed if result.exit_code else Case(id=WHOLE_SUITE, outcome="passed")], started=True, complete=True)
