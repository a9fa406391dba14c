"""Running pytest."""

import json
from collections.abc import Sequence
from contextlib import suppress

from fixgate.core.results import Case, Report
from fixgate.core.task import Plan
from fixgate.sandbox.bench import Bench
from fixgate.toolchains import shell
from fixgate.toolchains.events import give_orders, parse_events
from fixgate.toolchains.protocol import Canary, Coverage, Run
from fixgate.toolchains.python.install import guest
from fixgate.toolchains.reports import conclude, execute, fetch, report_path
from fixgate.workspace.baseline import FILE, File
from fixgate.workspace.tree import Workspace

_PLUGIN = {"PYTEST_PLUGINS": "fixgate_pytest"}
_LENT = ("fixgate_pytest.py", "fixgate_canary.py")
INTERNAL_ERROR, USAGE_ERROR = 3, 4


class Pytest:
    can_avoid = can_pick = True

    def run(self, bench: Bench, run: Run) -> Report:
        report = report_path(bench)
        result = execute(bench, run, bench.plan.command, env=give_orders(bench, run, report) | _plugin(bench))
        parsed = parse_events(fetch(bench, report))
        if result.exit_code in (INTERNAL_ERROR, USAGE_ERROR) and not parsed.cases and not parsed.running:
            parsed.started = False
        return conclude(bench, result, parsed)

    def canary(self, workspace: Workspace, plan: Plan, group: str, name: str) -> Canary | None:
        return reporter_canary(plan, group, name)


def _plugin(bench: Bench) -> dict[str, str]:
    return _PLUGIN | ({"FIXGATE_STARTING_PYTEST": "1"} if bench.plan.command == "python -m pytest" else {})


def reporter_canary(plan: Plan, group: str, name: str) -> Canary | None:
    if not group or (plan.toolchain != "python" and "pytest" not in plan.command):
        return None
    alone = plan.runner == "pytest" and not shell.operator(plan.command)
    return Canary(name, f"{group}::test_{name}", group, counts=alone)


def lend_reporters(bench: Bench, run: Run, report: str) -> dict[str, str]:
    """For a command that may start pytest or unittest somewhere inside."""
    if bench.plan.toolchain == "python":
        return {**give_orders(bench, run, report), **_PLUGIN, "FIXGATE_UNITTEST": "1"}
    if "pytest" not in bench.plan.command:
        return {}
    # The user's own image has no copy of the plugin, and must import the workspace's code, not one built into it.
    work, folder = bench.sandbox.work, f"{bench.sandbox.scratch}/plugins"
    bench.sandbox.write(folder, [File(name, FILE, guest(name).encode()) for name in _LENT])
    return {**give_orders(bench, run, report), **_PLUGIN, "PYTHONPATH": f"{folder}:{work}/src:{work}"}


def trace_pytest(bench: Bench, tests: Sequence[Case], seconds: float) -> Coverage:
    report = report_path(bench)
    run = Run(seconds, groups=[*dict.fromkeys(case.group for case in tests)], names=[case.id for case in tests])
    execute(bench, run, bench.plan.command, env=give_orders(bench, run, report, trace=seconds / 3) | _plugin(bench))
    coverage: Coverage = {}
    for row in fetch(bench, f"{report}.trace").split(b"\n"):
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            test, files = json.loads(row)
            coverage[test] = {str(path): set(map(int, numbers)) for path, numbers in files.items()}
    return coverage
