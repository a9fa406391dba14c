"""`go test -json`."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, Report
from fixgate.sandbox.project import ProjectSandbox
from fixgate.toolchains.go.command import option_value
from fixgate.toolchains.go.modules import package_name, test_files_of
from fixgate.toolchains.go.stream import Stream
from fixgate.toolchains.go.unfiltered import as_one_run, unfiltered_plans
from fixgate.toolchains.parallel import run_or_repeat_serially
from fixgate.toolchains.progress import showing_progress
from fixgate.toolchains.protocol import Canary, Selection
from fixgate.toolchains.reports import clean_message, conclude, execute
from fixgate.workspace.tree import Workspace

_CANARY = 'package %s\n\nimport "testing"\n\nfunc %s(t *testing.T) {\n\tt.Error("meant to fail")\n}\n'


class GoTest:
    can_avoid = can_pick = True

    def canary(self, workspace: Workspace, plan: ProjectPlan, group: str, name: str) -> Canary | None:
        paths = test_files_of(workspace, group)
        if not (package := paths and package_name(workspace.content(paths[-1]))):
            return None
        test, path = f"Test{name.title()}", posixpath.join(posixpath.dirname(paths[-1]), f"zz{name}_test.go")
        return Canary(name, test, group, {path: (_CANARY % (package, test)).encode()}, own_process=True)

    @showing_progress()
    def run(self, sandbox: ProjectSandbox, run: Selection) -> Report:
        if run.unfiltered:
            return as_one_run(_unfiltered(sandbox, run))
        # Each package has a process of its own, so a crash is blamed rightly as it is.
        report = run_or_repeat_serially(sandbox, run, _run, is_doubtful=lambda _: False)
        return report.model_copy(update={"cases": [*report.cases, *_main_failures(sandbox, run, report)]})


def name_pattern(names: Sequence[str]) -> str:
    """Go matches each level of a subtest's name apart."""
    return "|".join("/".join(f"^{re.escape(level)}$" for level in name.split("/")) for name in names)


def _run(sandbox: ProjectSandbox, run: Selection) -> Report:
    command, args = sandbox.plan.command, ["-json", "-count=1"]
    args += [f"-p={run.workers}"] if run.workers > 1 else []
    args += ["-run", name_pattern(run.names)] if run.names else []
    if run.avoid:
        avoided = [option_value(command, "-skip"), name_pattern([case.id for case in run.avoid])]
        args += ["-skip", "|".join(filter(None, avoided))]
    stream, packages = Stream(), run.groups or sandbox.plan.arguments
    result = execute(sandbox, run, f'{command} "$@"', [*args, *packages], watcher=stream.add)
    report = conclude(sandbox, result, stream.parsed(result.timed_out))
    return report.model_copy(update={"output": clean_message(stream.said["", ""])})


def _unfiltered(sandbox: ProjectSandbox, run: Selection) -> list[Report]:
    reports: list[Report] = []
    for group in run.groups:
        for plan in unfiltered_plans(sandbox.workspace, sandbox.plan, group):
            if (seconds := run.seconds - sum(each.seconds for each in reports)) > 0:
                with sandbox.following(plan):
                    reports.append(_run(sandbox, replace(run, groups=[group], seconds=seconds)))
    return reports


def _main_failures(sandbox: ProjectSandbox, run: Selection, report: Report) -> list[Case]:
    """A failed test hides the exit code of `TestMain`, so its package is run again without the tests that failed."""
    failed = [case for case in report.having("failed") if not (run.canary and run.canary.id == case.id)]
    stopped = {case.group for case in failed if case.kind != "test"}
    groups = sorted(group for group in {case.group for case in failed} - stopped if _has_main(sandbox.workspace, group))
    if not groups or (seconds := run.seconds - report.seconds) <= 0:
        return []
    left_out = [case for case in report.having("failed") if case.group in groups and "/" not in case.id]
    again = _run(sandbox, replace(run, groups=groups, avoid=[*run.avoid, *left_out], seconds=seconds))
    return [case for case in again.cases if case.kind == "load"]


def _has_main(workspace: Workspace, group: str) -> bool:
    return any("func TestMain(" in workspace.content(path) for path in test_files_of(workspace, group))
