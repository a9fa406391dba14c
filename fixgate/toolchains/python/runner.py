"""Running pytest."""

import json
from collections.abc import Sequence
from contextlib import suppress

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, Report
from fixgate.sandbox.project import ProjectSandbox
from fixgate.toolchains import shell
from fixgate.toolchains.events import parse_events, selection_env
from fixgate.toolchains.parallel import run_or_repeat_serially
from fixgate.toolchains.protocol import Canary, Coverage, Selection
from fixgate.toolchains.python.install import guest
from fixgate.toolchains.reports import conclude, execute, fetch, report_path
from fixgate.workspace.baseline import FILE, File
from fixgate.workspace.tree import Workspace

_PLUGIN = {"PYTEST_PLUGINS": "fixgate_pytest"}
_PLUGIN_FILES = ("fixgate_pytest.py", "fixgate_canary.py", "fixgate_exit.py")
INTERNAL_ERROR, USAGE_ERROR = 3, 4


class Pytest:
    can_avoid = can_pick = True

    def run(self, sandbox: ProjectSandbox, run: Selection) -> Report:
        return run_or_repeat_serially(sandbox, run, self._run, _is_doubtful)

    def _run(self, sandbox: ProjectSandbox, run: Selection) -> Report:
        report = report_path(sandbox)
        result = execute(sandbox, run, sandbox.plan.command, env=selection_env(sandbox, run, report) | _plugin(sandbox))
        parsed = parse_events(fetch(sandbox, report))
        parsed.uncounted = run.canary.id if run.canary and not run.canary.counts else None
        if result.exit_code in (INTERNAL_ERROR, USAGE_ERROR) and not parsed.cases and not parsed.running:
            parsed.started = False
        return conclude(sandbox, result, parsed)

    def canary(self, workspace: Workspace, plan: ProjectPlan, group: str, name: str) -> Canary | None:
        return reporter_canary(plan, group, name)


def _is_doubtful(report: Report) -> bool:
    """A shared fixture's failed tear-down goes to each worker's last test, which differs from run to run."""
    return not report.complete or any(case.hook_failed for case in report.cases)


def _plugin(sandbox: ProjectSandbox) -> dict[str, str]:
    return _PLUGIN | ({"FIXGATE_STARTING_PYTEST": "1"} if sandbox.plan.command == "python -m pytest" else {})


def reporter_canary(plan: ProjectPlan, group: str, name: str) -> Canary | None:
    if not group or (plan.toolchain != "python" and "pytest" not in plan.command):
        return None
    alone = plan.runner == "pytest" and not shell.operator(plan.command)
    return Canary(name, f"{group}::test_{name}", group, counts=alone)


def reporter_env(sandbox: ProjectSandbox, run: Selection, report: str) -> dict[str, str]:
    """For a command that may start pytest or unittest somewhere inside."""
    if sandbox.plan.toolchain == "python":
        return {**selection_env(sandbox, run, report), **_PLUGIN, "FIXGATE_UNITTEST": "1"}
    if "pytest" not in sandbox.plan.command:
        return {}
    # The user's own image has no copy of the plugin, and must import the workspace's code, not one built into it.
    work, folder = sandbox.work, f"{sandbox.scratch}/plugins"
    sandbox.write(folder, [File(name, FILE, guest(name).encode()) for name in _PLUGIN_FILES])
    return {**selection_env(sandbox, run, report), **_PLUGIN, "PYTHONPATH": f"{folder}:{work}/src:{work}"}


def trace_pytest(sandbox: ProjectSandbox, tests: Sequence[Case], seconds: float) -> Coverage:
    report = report_path(sandbox)
    run = Selection(seconds, groups=[*dict.fromkeys(case.group for case in tests)], names=[case.id for case in tests])
    env = selection_env(sandbox, run, report, trace=seconds / 3) | _plugin(sandbox)
    execute(sandbox, run, sandbox.plan.command, env=env)
    coverage: Coverage = {}
    for row in fetch(sandbox, f"{report}.trace").split(b"\n"):
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            test, files = json.loads(row)
            coverage[test] = {str(path): set(map(int, numbers)) for path, numbers in files.items()}
    return coverage
