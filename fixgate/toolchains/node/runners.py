"""The runners for Node that write a report of their own."""

import json
import os
import posixpath
import re
from collections.abc import Sequence
from typing import Any

from fixgate.core.data import items
from fixgate.core.results import WHOLE_SUITE, Case, Report
from fixgate.sandbox.bench import Bench
from fixgate.sandbox.protocol import SIGNALLED, Result
from fixgate.toolchains.events import give_orders, parse_events
from fixgate.toolchains.junit import parse_junit
from fixgate.toolchains.node.canary import Appended
from fixgate.toolchains.node.commands import manifest
from fixgate.toolchains.node.files import expand
from fixgate.toolchains.protocol import Run
from fixgate.toolchains.reports import Parsed, conclude, execute, fetch, report_path, tidy

GUEST = '"$FIXGATE_DEPS"/guest'


def _escape(title: str) -> str:
    """As little as possible: JavaScript refuses needless escapes in a Unicode pattern."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title)


def _titles(run: Run) -> list[str]:
    return ["-t", "|".join(f"{_escape(name.rpartition(' > ')[2])}$" for name in run.names)] if run.names else []


def relative(bench: Bench, paths: Sequence[str]) -> list[str]:
    return [f"./{posixpath.relpath(path, bench.plan.folder)}" for path in paths]


def suite_files(bench: Bench) -> list[str]:
    return expand(bench.workspace, bench.plan.arguments, bench.plan.folder)


def _by_events(bench: Bench, run: Run, options: str, args: Sequence[str]) -> Report:
    report = report_path(bench)
    result = execute(bench, run, f'{bench.plan.command} {options} "$@"', args, give_orders(bench, run, report))
    return conclude(bench, result, parse_events(fetch(bench, report)))


class NodeTest(Appended):
    can_avoid = can_pick = True

    def run(self, bench: Bench, run: Run) -> Report:
        # Each file has a process of its own, so what ends a run is always a whole file.
        avoided = {case.id for case in run.avoid}
        files = [path for path in run.groups or suite_files(bench) if path not in avoided]
        if not files and (avoided or not bench.plan.arguments):
            return Report()
        names = [f"--test-name-pattern=^{_escape(title)}$" for name in run.names for title in name.split(" > ")]
        options = f"--test-concurrency=1 --test-reporter={GUEST}/node-test.cjs"
        return _by_events(
            bench, run, options, [*dict.fromkeys(names), *(relative(bench, files) or bench.plan.arguments)]
        )


class Jest(Appended):
    can_avoid = can_pick = True

    def run(self, bench: Bench, run: Run) -> Report:
        options = (
            f"--reporters=default --reporters={GUEST}/jest.cjs --ci --runInBand --bail=0 --coverage=false --forceExit"
        )
        avoided = {case.id for case in run.avoid}
        known = run.groups or (expand(bench.workspace, [], bench.plan.folder) if avoided else [])
        files = [path for path in known if path not in avoided]
        if known and not files:
            return Report()
        # As patterns and not as paths, so that jest's own settings still decide what is a test.
        patterns = [f"/{_escape(path)}$" for path in files] or bench.plan.arguments
        return _by_events(bench, run, f"{options} --passWithNoTests", [*_titles(run), *patterns])


class Mocha(Appended):
    can_avoid = can_pick = True

    def run(self, bench: Bench, run: Run) -> Report:
        options = f"--require {GUEST}/mocha.cjs --reporter {GUEST}/mocha.cjs --no-bail --no-parallel --no-watch --exit"
        top = f"/{bench.plan.folder}".removesuffix("/.")
        configured = bench.workspace.glob(f"{top}/.mocharc*", f"{top}/test/*.js")
        stated = configured or "mocha" in manifest(bench.workspace, bench.plan.folder)
        whole = bench.plan.arguments or ([] if stated else relative(bench, suite_files(bench)))
        # Root hooks may lie in any file, so a test that is picked by name still has all files loaded.
        return _by_events(bench, run, options, relative(bench, run.groups) if run.groups and not run.names else whole)


class Vitest(Appended):
    can_avoid, can_pick = False, True

    def run(self, bench: Bench, run: Run) -> Report:
        report = report_path(bench)
        options = [
            "--reporter=dot",
            "--reporter=json",
            f"--outputFile.json={report}",
            "--bail=0",
            "--coverage.enabled=false",
        ]
        args = [
            *options,
            "--passWithNoTests",
            *_titles(run),
            *([path[2:] for path in relative(bench, run.groups)] or bench.plan.arguments),
        ]
        # It would count the host's cores, not the sandbox's one.
        workers = {
            f"VITEST_{name}": "1" for name in ("MAX_WORKERS", "MAX_THREADS", "MIN_THREADS", "MAX_FORKS", "MIN_FORKS")
        }
        result = execute(bench, run, f'{bench.plan.command} "$@"', args, {**workers, "NO_COLOR": "1"})
        try:
            files = json.loads(fetch(bench, report))["testResults"]
            parsed = Parsed([case for file in files for case in _vitest_cases(file, bench.sandbox.work)], True, True)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            parsed = Parsed(started=result.exit_code == 0 or result.exit_code > SIGNALLED or " RUN " in result.output)
        # Its report leaves these out, though they fail the run. Printed text can add a failure, never a pass.
        if unhandled := re.search(r"Vitest caught \d+ unhandled error.*", result.output, re.S):
            parsed.cases.append(Case(id=WHOLE_SUITE, outcome="failed", message=tidy(unhandled[0])))
        return conclude(bench, result, parsed)


def _vitest_cases(file: dict[str, Any], work: str) -> list[Case]:
    group = os.path.relpath(file["name"], work)
    cases = [
        Case(
            id=" > ".join(filter(None, [*test["ancestorTitles"], test["title"]])),
            group=group,
            outcome=test["status"] if test["status"] in ("passed", "failed") else "skipped",
            message=tidy(
                re.sub(r"\n\s+at .*(node:|node_modules|new Promise).*", "", "\n".join(items(test, "failureMessages")))
            ),
        )
        for test in file["assertionResults"]
    ]
    if file["status"] == "failed" and not any(case.outcome == "failed" for case in cases):
        cases.append(Case(id=group, group=group, outcome="failed", kind="load", message=tidy(file.get("message"))))
    return cases


class Bun(Appended):
    can_avoid, can_pick = False, True

    def run(self, bench: Bench, run: Run) -> Report:
        report = f"{report_path(bench)}.xml"
        args = [
            "--reporter=junit",
            f"--reporter-outfile={report}",
            *_titles(run),
            *(relative(bench, run.groups) or bench.plan.arguments),
        ]
        result = execute(bench, run, f'{bench.plan.command} "$@"', args, {"NO_COLOR": "1"})
        cases = parse_junit(fetch(bench, report), nested_names=True)
        unloaded = _bun_unloaded(result)
        ended = cases is not None or bool(unloaded and re.search(r"^Ran \d+ tests? across", result.output, re.M))
        told = {(case.group, "(unhandled error)") for case in unloaded}
        explained = [_bun_explained(case, result.output) for case in cases or [] if (case.group, case.id) not in told]
        placed = [_from_the_top(case, bench.plan.folder) for case in explained + unloaded]
        return conclude(bench, result, Parsed(placed, "bun test v" in result.output, ended))


def _from_the_top(case: Case, folder: str) -> Case:
    group = posixpath.normpath(f"{folder}/{case.group}")
    return case.model_copy(update={"group": group, "id": group if case.id == case.group else case.id})


def _bun_unloaded(result: Result) -> list[Case]:
    """bun's report may leave out a file that cannot be loaded. Printed text can add a failure, never a pass."""
    sections = re.findall(
        r"^(?:::group::)?(\S+\.[cm]?[jt]sx?):\n\s*# Unhandled error between tests\n-+\n(.*?)\n-{10}",
        result.output,
        re.M | re.S,
    )
    return [Case(id=path, group=path, outcome="failed", kind="load", message=tidy(said)) for path, said in sections]


def _bun_explained(case: Case, output: str) -> Case:
    """The reason for a failure is printed above its line."""
    above, found, _ = output.partition(f"(fail) {case.id}")
    if case.outcome != "failed" or not found:
        return case
    return case.model_copy(
        update={"message": tidy(re.split(r"^\((?:pass|fail|skip)\).*\n", above, flags=re.M)[-1][-3000:])}
    )
