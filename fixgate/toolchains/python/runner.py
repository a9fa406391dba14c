"""Running pytest."""

import json
import posixpath

from fixgate.core.results import Report
from fixgate.sandbox.bench import Bench
from fixgate.toolchains.events import parse_events
from fixgate.toolchains.protocol import Run
from fixgate.toolchains.reports import conclude, execute, fetch, report_path
from fixgate.workspace.baseline import FILE, File

INTERNAL_ERROR, USAGE_ERROR = 3, 4


class Pytest:
    can_avoid = True

    def run(self, bench: Bench, run: Run) -> Report:
        report = report_path(bench)
        result = execute(bench, run, bench.plan.command, env=give_orders(bench, run, report))
        parsed = parse_events(fetch(bench, report))
        if result.exit_code in (INTERNAL_ERROR, USAGE_ERROR) and not parsed.cases and not parsed.running:
            parsed.started = False
        return conclude(bench, result, parsed)


def give_orders(bench: Bench, run: Run, report: str) -> dict[str, str]:
    """Test ids hold quotes, spaces and backslashes, and may be thousands, so they go in a file."""
    orders = {
        "report": report,
        "work": bench.sandbox.work,
        "groups": list(run.groups),
        "names": list(run.names),
        "avoid": [case.id for case in run.avoid],
    }
    file = File(f"{posixpath.basename(report)}.orders", FILE, json.dumps(orders).encode())
    bench.sandbox.write(bench.sandbox.scratch, [file])
    return {"FIXGATE_ORDERS": f"{report}.orders", "PYTEST_PLUGINS": "fixgate_pytest"}
