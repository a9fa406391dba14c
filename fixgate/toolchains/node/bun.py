"""`bun test`."""

import posixpath
import re

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, Report
from fixgate.sandbox.project import ProjectSandbox
from fixgate.toolchains.junit import parse_junit
from fixgate.toolchains.node.canary import Appended
from fixgate.toolchains.node.filters import command_for, name_filters
from fixgate.toolchains.node.launch import launch, relative, suite_files
from fixgate.toolchains.node.picking import avoided_files, titles, without_avoided
from fixgate.toolchains.protocol import Selection
from fixgate.toolchains.reports import Parsed, clean_message, conclude, fetch, load_failure, report_path

_UNLOADED = re.compile(
    r"^(?:::group::)?(\S+\.[cm]?[jt]sx?):\n\s*# Unhandled error between tests\n-+\n(.*?)\n-{10}", re.M | re.S
)


class Bun(Appended):
    can_avoid = can_pick = True

    def run(self, sandbox: ProjectSandbox, run: Selection) -> Report:
        report = f"{report_path(sandbox)}.xml"
        avoided = avoided_files(run)
        known = run.groups or (suite_files(sandbox) if avoided else [])
        if known and avoided.issuperset(known):
            return Report()
        files = relative(sandbox, [path for path in known if path not in avoided]) or sandbox.plan.arguments
        args = ["--reporter=junit", f"--reporter-outfile={report}", *titles(sandbox.plan, run), *files]
        args += ["--path-ignore-patterns=**/node_modules/**"] if run.unfiltered else []
        result = launch(sandbox, run, command_for(sandbox.plan, run), args, {"NO_COLOR": "1"})
        cases = parse_junit(fetch(sandbox, report), nested_names=True)
        # bun's report may leave out a file that cannot be loaded. Printed text can add a failure, never a pass.
        unloaded = [load_failure(path, said) for path, said in _UNLOADED.findall(result.output)]
        ended = cases is not None or bool(unloaded and re.search(r"^Ran \d+ tests? across", result.output, re.M))
        told = {(case.group, "(unhandled error)") for case in unloaded}
        explained = [_bun_explained(case, result.output) for case in cases or [] if (case.group, case.id) not in told]
        placed = [_from_the_top(case, sandbox.plan.folder) for case in [*map(_hook_as_file, explained), *unloaded]]
        left_out = set[Case]() if run.names or run.unfiltered else _filtered(placed, sandbox.plan)
        kept = [case for case in placed if case not in left_out]
        deselected = [case.model_copy(update={"message": "--test-name-pattern"}) for case in left_out]
        parsed = Parsed(kept, "bun test v" in result.output, ended, deselected=deselected)
        return without_avoided(run, conclude(sandbox, result, parsed))


def _filtered(cases: list[Case], plan: ProjectPlan) -> set[Case]:
    """bun reports a test that its name filter leaves out as skipped."""
    patterns = name_filters(plan)
    skipped = [case for case in cases if case.outcome == "skipped"] if patterns else []
    try:
        return {case for case in skipped if not re.search("|".join(patterns), case.id.replace(" > ", " "))}
    except re.error:
        return set()


def _hook_as_file(case: Case) -> Case:
    """bun reports a hook's error as a test without a name."""
    is_hook = case.outcome == "failed" and case.id.rpartition(" > ")[2] == "(unnamed)"
    return load_failure(case.group, case.message) if is_hook else case


def _from_the_top(case: Case, folder: str) -> Case:
    group = posixpath.normpath(f"{folder}/{case.group}")
    return case.model_copy(update={"group": group, "id": group if case.id == case.group else case.id})


def _bun_explained(case: Case, output: str) -> Case:
    """The reason for a failure is printed above its line."""
    above, found, _ = output.partition(f"(fail) {case.id}")
    if case.outcome != "failed" or not found:
        return case
    reason = re.split(r"^\((?:pass|fail|skip)\).*\n", above, flags=re.M)[-1]
    return case.model_copy(update={"message": clean_message(reason[-3000:])})
