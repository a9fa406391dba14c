"""What the runners for Node do alike to start a run."""

import posixpath
import re
from collections.abc import Sequence

from fixgate.core.results import Report
from fixgate.sandbox.bench import Bench
from fixgate.toolchains.events import give_orders, parse_events
from fixgate.toolchains.node.files import expand
from fixgate.toolchains.protocol import Run
from fixgate.toolchains.reports import conclude, execute, fetch, report_path

GUEST = '"$FIXGATE_DEPS"/guest'


def escape(title: str) -> str:
    """As little as possible: JavaScript refuses needless escapes in a Unicode pattern."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title)


def titles(run: Run) -> list[str]:
    return ["-t", "|".join(f"{escape(name.rpartition(' > ')[2])}$" for name in run.names)] if run.names else []


def relative(bench: Bench, paths: Sequence[str]) -> list[str]:
    return [f"./{posixpath.relpath(path, bench.plan.folder)}" for path in paths]


def as_globs(paths: Sequence[str]) -> list[str]:
    """For runners that read each argument as a glob, and pass over one that matches nothing: `app/[id]/a.test.js`."""
    return [re.sub(r"[][*{}()\\]", "?", path) for path in paths]


def suite_files(bench: Bench) -> list[str]:
    return expand(bench.workspace, bench.plan.arguments, bench.plan.folder)


def by_events(bench: Bench, run: Run, options: str, args: Sequence[str]) -> Report:
    report = report_path(bench)
    result = execute(bench, run, f'{bench.plan.command} {options} "$@"', args, give_orders(bench, run, report))
    return conclude(bench, result, parse_events(fetch(bench, report)))
