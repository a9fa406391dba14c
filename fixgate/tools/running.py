"""Tools that run something in the editing sandbox."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from fixgate.core.errors import Refused
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, Outcome, Policy, Report, collapsed, one_of_each
from fixgate.core.task import Task
from fixgate.core.text import clip, count, plain, some
from fixgate.recipe.ownership import project_of, test_groups
from fixgate.sandbox.project import ProjectSandbox
from fixgate.testing.diff import compare_results
from fixgate.testing.renames import find_renames, renamed
from fixgate.testing.selection import later_selection, narrowed
from fixgate.testing.suite import run_tests
from fixgate.toolchains import shell
from fixgate.toolchains.protocol import Selection
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.tools.base import RESULT_CHARS, Tool, Turn
from fixgate.tools.readback import read_back
from fixgate.tools.static_checks import describe_checks, is_check
from fixgate.verify.affected import Affected
from fixgate.verify.static.check import for_the_suite

SHOWN_FAILURES, MAX_RERUN = 4, 10


class RunTests(Tool):
    """Run the suite, or the given test ids or files."""

    name = "run_tests"
    example = {"tests": ["tests/test_a.py::test_b"]}
    tests: list[str] | str | None = None

    def run(self, turn: Turn) -> str:
        names = [self.tests] if isinstance(self.tests, str) else self.tests or []
        if turn.scope.one_new_test:
            return _try_new_test(turn)
        tests = [name for name in names if name and not is_check(turn, name)]
        if not (tests or turn.workspace.changes or turn.task.static) and turn.task.failures:
            return _recall_baseline(turn.task)
        checks = describe_checks(turn)
        if checks and ((any(names) and not tests) or not turn.task.policy.baseline):
            return "\n".join(checks)
        return "\n".join([*checks, _run_tests(replace(turn, task=for_the_suite(turn.task)), tests)])


def _recall_baseline(task: Task) -> str:
    """The suite has run on these very files already."""
    known = {case.key for case in task.failures}
    others = [
        Case(id=seen.id, group=seen.group, outcome=outcome)
        for key, seen in task.policy.baseline.items()
        for outcome in get_args(Outcome)
        for _ in range(getattr(seen, outcome) - (outcome == "failed" and key in known))
    ]
    results = _describe(task.policy, Report(cases=[*task.failures, *others]), whole=True, flaky=set())
    return f"No file has changed, so this is the baseline's run. Name tests to run them again.\n{results}"


def _run_tests(turn: Turn, names: list[str]) -> str:
    """A long suite is left to the verifier."""
    near = None if names else Affected(turn.task, turn.workspace).nearest
    turn = replace(turn, task=turn.task.model_copy(update={"policy": near})) if near else turn
    run, sandbox = _selection(turn, names), turn.open_sandbox(turn.workspace)
    if not (report := run_tests(sandbox, run)).cases and run.names:
        report = run_tests(sandbox, replace(run, names=[]))  # The edits may have changed the ids.
    policy = renamed(turn.task.policy, find_renames(turn.task.policy, report, turn.workspace.original, turn.workspace))
    flaky, diff = _flaky(turn, report), compare_results(policy, report)
    is_short = not report.having("passed") or (not names and diff.unfixed)
    turn.note_run(report.complete and not is_short and not _own_failures(policy, report, flaky))
    part = "The suite is long, so only the tests nearest to the change ran. " if near else ""
    return part + _describe(policy, report, not names, flaky)


def _try_new_test(turn: Turn) -> str:
    task, written = turn.task, sorted(turn.workspace.changes)
    if not written:
        raise Refused("The existing tests do not show the bug. Write the new test file first; this then runs it.")
    groups = test_groups(task.plan, turn.workspace, written)
    run = replace(later_selection(task.limits, task.policy), groups=groups)
    return _describe(task.policy, run_tests(turn.open_sandbox(turn.workspace), run), whole=False, flaky=set())


def _flaky(turn: Turn, report: Report) -> set[str]:
    """Tests that failed just now and pass when run again. The model should not chase those."""
    broken = set(compare_results(turn.task.policy, report).broken)
    doubtful = [case for case in report.having("failed") if case.key in broken and case.kind == "test"]
    if not 0 < len(doubtful) <= MAX_RERUN:
        return set()
    run = narrowed(later_selection(turn.task.limits, turn.task.policy), doubtful)
    reruns = [run_tests(turn.open_sandbox(turn.workspace), run) for _ in range(2)]
    return {case.key for rerun in reruns for case in rerun.having("passed")} & broken


def _selection(turn: Turn, names: list[str]) -> Selection:
    policy = turn.task.policy
    run = later_selection(turn.task.limits, policy)
    known = [Case(id=seen.id, group=seen.group, outcome="passed") for seen in policy.baseline.values()]
    chosen: list[Case] = []
    for name in names:
        found = [case for case in known if case.within(name) or (case.stands_for_group and name.startswith(case.id))]
        groups = test_groups(turn.task.plan, turn.workspace, [name]) if name in turn.workspace else []
        found = found or [case for case in known if case.group in groups]
        if not found and policy.unreached:
            return run
        if not found:
            example = policy.targets[0].id if policy.targets else next(iter(policy.baseline), "")
            raise Refused(f"No test is named {name!r}. Give ids such as {example!r}, or test files, or none for all.")
        chosen += found
    return narrowed(run, chosen) if chosen else run


def _own_failures(policy: Policy, report: Report, flaky: set[str]) -> list[Case]:
    ignored = {entry.id for entry in policy.listed} | set(compare_results(policy, report).unreached) | flaky
    return [case for case in report.having("failed") if case.key not in ignored]


def _describe(policy: Policy, report: Report, whole: bool, flaky: set[str]) -> str:
    failed, diff = report.having("failed"), compare_results(policy, report)
    rows = [", ".join(f"{len(report.having(outcome))} {outcome}" for outcome in ("passed", "failed", "skipped")) + "."]
    mine = _own_failures(policy, report, flaky)
    if whole and policy.targets:
        rows.append(
            f"Targets still failing: {some(collapsed(diff.unfixed), 10)}." if diff.unfixed else "All targets pass."
        )
    if whole and (broken := [key for key in diff.broken if key not in flaky]):
        rows.append(f"Passed before and no longer: {some(broken)}.")
    if flaky:
        names = some(sorted(flaky))
        rows.append(f"Failed, then passed alone: {names}. If that is flakiness, the verifier will not count it.")
    counted = flaky | {case.key for case in mine}
    if others := [case.id for case in failed if case.key not in counted]:
        rows.append(f"{count(len(others), 'other failure')} will not count against the fix: {some(others, 3)}.")
    shown = one_of_each(mine)[:SHOWN_FAILURES]
    rows += [f"\nFAILED {case.id}\n{clip(case.message, 2500)}" for case in shown]
    if rest := [case for case in mine if case not in shown]:
        rows.append(f"\nAlso failed: {some(collapsed([case.id for case in rest]), 10)}")
    return "\n".join(rows)


class RunCommand(Tool):
    """Run one program, with no shell or network. Its changes to source are kept."""

    name = "run_command"
    example = {"command": "grep -rn parse src"}
    command: str

    def run(self, turn: Turn) -> str:
        argv = _allowed(turn.task.commands, self.command)
        sandbox = turn.open_sandbox(turn.workspace)
        with sandbox.following(_project_for(turn, argv[0])):
            result = sandbox.shell('exec "$@"', argv)
        ended = f"Stopped after {result.seconds:.0f} s." if result.timed_out else f"Exit code {result.exit_code}."
        parts = [ended, clip(plain(result.output).rstrip(), RESULT_CHARS - 2000), *_changes(turn, sandbox)]
        return "\n".join(filter(None, parts))


def _project_for(turn: Turn, program: str) -> ProjectPlan:
    """Each project has dependencies of its own. The targets' comes first."""
    plan = turn.task.plan
    projects = [
        *(project_of(plan, turn.workspace, each.group) for each in turn.task.policy.targets[:1]),
        *plan.projects(),
    ]
    return next((each for each in projects if program in TOOLCHAINS[each.toolchain].programs), projects[0])


def _changes(turn: Turn, sandbox: ProjectSandbox) -> Iterator[str]:
    after, refusals = read_back(turn.workspace, sandbox, turn.scope, lambda changed, path: turn.check(changed, [path]))
    if kept := after.differences(turn.workspace):
        turn.adopt(after)
        yield f"Kept its changes to {some(kept, 20)}."
    if refusals:
        yield f"Undid its changes to {some(list(refusals))}: {' '.join(list(dict.fromkeys(refusals.values()))[:3])}"


def _allowed(allowed: list[str], command: str) -> list[str]:
    """The list is a guard rail against accidents. The container is what isolates."""
    command = command.strip().removesuffix("2>&1")
    try:
        argv = shlex.split(command)
    except ValueError as error:
        raise Refused(f"The command cannot be split into words ({error}); check its quotes.") from None
    if operator := "\0" if "\0" in command else shell.operator(command):
        raise Refused(f"There is no shell, so {operator!r} does nothing; send one plain command a call.")
    if not any(argv[: len(words)] == words for words in (entry.split() for entry in allowed)):
        raise Refused(f"That command is not allowed. A command must start with one of: {', '.join(allowed)}.")
    return argv
