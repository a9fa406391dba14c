"""A pytest plugin that picks the tests to run and reports each one to Fixgate.

It is loaded through the environment, so it also works inside a user's own test command.
"""

from __future__ import annotations

import gc
import json
import os
import traceback
from typing import Any, Generator

import pytest

WHOLE_SUITE = "(the whole suite)"


def _claim_orders() -> dict[str, Any]:
    """Take the orders out of the environment, so that a pytest which the tests start does not report here too."""
    path = os.environ.pop("FIXGATE_ORDERS", None)
    others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name not in ("", __name__)]
    if others:
        os.environ["PYTEST_PLUGINS"] = ",".join(others)
    if path is None:
        return {}
    with open(path, encoding="utf-8") as file:
        return dict(json.load(file))


ORDERS = _claim_orders()
if os.environ.pop("FIXGATE_STARTING_PYTEST", None):
    gc.freeze()
    gc.enable()


class Reporter:
    def __init__(self, orders: dict[str, Any]) -> None:
        self.orders = orders
        # Tests patch `open`, `os.write` and `json`, and replace the file system. Hold on to the real ones.
        self.file = open(orders["report"], "ab", buffering=0)  # noqa: SIM115
        self.dumps = json.dumps
        self.pid = os.getpid()
        self.getpid = os.getpid
        self.root = self.work = orders["work"]
        self.reports: dict[str, list[Any]] = {}
        self.doctests: set[str] = set()
        self.uncounted: Any = None
        self.widened = False
        self.write("open")

    def write(self, event: str, **fields: Any) -> None:
        if self.getpid() == self.pid:
            self.file.write(self.dumps(dict(fields, event=event)).encode() + b"\n")

    def name(self, nodeid: str) -> dict[str, str]:
        """pytest's ids start at its root folder, which need not be the project's."""
        path, separator, rest = nodeid.partition("::")
        if self.root != self.work:
            path = os.path.relpath(os.path.join(self.root, path), self.work)
        return {"id": path + separator + rest, "group": path}

    def cannot_start(self, error: BaseException) -> None:
        cause = error.__cause__ or getattr(error, "cause", None) or error
        rows = traceback.format_exception(type(cause), cause, cause.__traceback__)
        message = "".join(
            row for row in rows if "/_pytest/" not in row and "/pluggy/" not in row and "<frozen" not in row
        )
        self.write("result", id=WHOLE_SUITE, outcome="failed", kind="load", message=message)
        self.write("close")

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: Any) -> None:
        self.root = str(config.rootdir)
        # One failure must not hide the rest of the suite.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        wanted = [os.path.join(self.work, path) for path in self.orders["groups"]]
        if wanted and all(map(os.path.exists, wanted)):
            # pytest takes a bracket in an argument for the start of a parameter, so such a file's folder is collected.
            config.args = sorted({os.path.dirname(path.partition("[")[0]) if "[" in path else path for path in wanted})
            config.option.keyword, self.widened = "", any("[" in path for path in wanted)
        files = [os.path.join(self.work, name) for name in self.orders["avoid"] if "::" not in name]
        config.option.ignore = [*(config.option.ignore or []), *files]

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Module):
            self.write("begin", **self.name(collector.nodeid))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        outcome = yield
        if not outcome.excinfo and isinstance(collector, pytest.Module):
            self.write("loaded", **self.name(collector.nodeid))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            name = self.name(report.nodeid) if report.nodeid not in ("", ".") else {"id": WHOLE_SUITE}
            self.write("result", outcome=report.outcome, kind="load", message=report.longreprtext, **name)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> None:
        names, avoid = set(self.orders["names"]), set(self.orders["avoid"])
        ids = {item: self.name(item.nodeid)["id"] for item in items}
        items[:] = [item for item in items if ids[item] not in avoid and (not names or ids[item] in names)]
        if self.widened:
            items[:] = [item for item in items if ids[item].partition("::")[0] in self.orders["groups"]]
        self.doctests = {item.nodeid for item in items if hasattr(item, "dtest")}
        if self.orders.get("canary"):
            self.add_canary(self.orders["canary"], items)

    def add_canary(self, canary: dict[str, Any], items: list[Any]) -> None:
        """After the last test of its file. No file changes, so a suite that lints or counts its tests sees nothing."""
        places = [at for at, item in enumerate(items) if self.name(item.nodeid)["group"] == canary["group"]]
        module = items[places[-1]].getparent(pytest.Module) if places else None
        if module and hasattr(pytest.Function, "from_parent"):
            body = __import__("fixgate_canary").body
            item = pytest.Function.from_parent(module, name=canary["id"].rpartition("::")[2], callobj=body)
            items.insert(places[-1] + 1, item)
            self.uncounted = None if canary["counts"] else item

    def pytest_deselected(self, items: list[Any]) -> None:
        """Files that were asked for whole, as hidden checks are, must account for every test."""
        for item in items if self.orders["groups"] and not self.orders["names"] else ():
            self.write("result", outcome="skipped", **self.name(item.nodeid))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.write("begin", **self.name(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.setdefault(report.nodeid, []).append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        """One result a test: its set-up, subtests and tear-down must all pass."""
        reports = self.reports.pop(nodeid, [])
        failures = [report.longreprtext for report in reports if report.failed]
        calls = [report for report in reports if report.when == "call"]
        outcome = "failed" if failures else "passed" if calls and calls[-1].passed else "skipped"
        if self.uncounted and self.uncounted.nodeid == nodeid:
            self.uncounted.session.testsfailed -= len(failures)
        kind = "doctest" if nodeid in self.doctests else "test"
        self.write("result", outcome=outcome, kind=kind, message="\n".join(failures)[-20000:], **self.name(nodeid))

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        # 2 and 3 are an interruption and an internal error.
        if exitstatus not in (2, 3):
            self.write("close")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Generator[None, Any, None]:
    reporter = Reporter(ORDERS) if ORDERS and not ORDERS.get("claimed") else None
    if reporter:
        ORDERS["claimed"] = True
        early_config.pluginmanager.register(reporter, "fixgate-reporter")
        if ORDERS.get("trace"):
            early_config.pluginmanager.register(__import__("fixgate_trace").Tracer(ORDERS, reporter.name))
        args[:] = _with_options(args, early_config.known_args_namespace)
    outcome = yield
    if reporter and outcome.excinfo:
        reporter.cannot_start(outcome.excinfo[1])


def _with_options(args: list[str], known: Any) -> list[str]:
    options = ["--color=no", "--tb=short"]
    if hasattr(known, "numprocesses"):
        # xdist would count the host's cores, not the sandbox's one.
        known.numprocesses, known.dist, known.distload = 0, "no", False
        options.append("-n0")
    end = args.index("--") if "--" in args else len(args)
    return args[:end] + options + args[end:]
