"""Telling a Node runner which tests to run, and which to leave out, by their names."""

import re
import shlex
from collections.abc import Iterable

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, Report
from fixgate.toolchains import shell
from fixgate.toolchains.node.filters import name_filters
from fixgate.toolchains.protocol import Selection

# A pattern has to fit into one argument or variable.
MAX_PATTERN_CHARS = 30_000


def escape(title: str) -> str:
    """As little as possible: JavaScript refuses needless escapes in a Unicode pattern."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title)


def full_name(test_id: str) -> str:
    """Runners, and versions of one runner, join a test's suites with a space or with ` > `."""
    return "[ >]+".join(map(escape, test_id.split(" > ")))


def avoided_files(run: Selection) -> set[str]:
    return {case.id for case in run.avoid if case.stands_for_group}


def avoided_tests(run: Selection) -> list[Case]:
    return [case for case in run.avoid if not case.stands_for_group]


def titles(plan: ProjectPlan, run: Selection) -> list[str]:
    """In an unfiltered run a name may be a suite's, and without any the pattern only overrides the project's."""
    if run.unfiltered:
        wanted = [escape(name.rpartition(" > ")[2]) for name in run.names] or ["^"]
    else:
        wanted = [_ending_in(run.names)] if run.names else []
    wanted = wanted if sum(map(len, wanted)) <= MAX_PATTERN_CHARS else ["^"]
    if not (avoided := [case.id for case in avoided_tests(run)]):
        return ["-t", "|".join(wanted)] if wanted else []
    return ["-t", rf"^(?![\s\S]*{_ending_in(avoided)})[\s\S]*(?:{'|'.join(wanted or name_filters(plan))})"]


def _ending_in(names: Iterable[str]) -> str:
    return f"(?:^| )(?:{'|'.join(map(full_name, names))})$"


def tap_grep(run: Selection, path: str) -> dict[str, str]:
    """node-tap takes one pattern for each level of subtests."""
    names = [] if run.unfiltered else [name.split(" > ") for name in run.names]
    avoided = [case.id.split(" > ") for case in avoided_tests(run) if case.group == path]
    # A title may itself contain the separator.
    wanted = {" > ".join(name[at:end]) for name in names for end in range(len(name) + 1) for at in range(end)}
    picked, patterns = min(map(len, names), default=0), []
    for level in range(max([picked, *map(len, avoided)])):
        unwanted = "".join(f"(?!{escape(name[-1])}$)" for name in avoided if len(name) == level + 1)
        patterns.append(f"/^{unwanted}" + (f"(?:{'|'.join(map(escape, sorted(wanted)))})$/" if level < picked else "/"))
    return {"TAP_GREP": "\n".join(patterns)} if 0 < sum(map(len, patterns)) <= MAX_PATTERN_CHARS else {}


def ava_command(command: str, run: Selection) -> str | None:
    """The command with `--match` for the picked tests. None unless it is one start of ava that prints TAP."""
    argv = shell.words(command)
    settings = shell.assignments(argv[: argv.index("ava")]) if "ava" in argv else []
    if "ava" not in argv or not {"--tap", "-t"} & {*argv} or "--" in argv[argv.index("ava") :]:
        return None
    if not run.names or run.unfiltered or argv[: len(settings)] != settings:
        return command
    pairs = zip(["", *argv], argv, strict=False)
    kept = [word for left, word in pairs if not {left, word.partition("=")[0]} & {"--match", "-m"}]
    # With several files, ava puts each file's name before the title.
    wanted = [re.sub(r"^!", "*", name.rpartition(" › ")[2]) for name in run.names]  # noqa: RUF001
    return f"{shell.join(settings, kept[len(settings) :])} {shlex.join(f'--match={title}' for title in wanted)}"


def lacks_a_name(run: Selection, report: Report) -> bool:
    """A subtest is not found by its own name where the test around it has to be picked."""
    ran = {case.id for case in report.cases if case.outcome != "skipped"}
    known = {*ran, *(case.id for case in run.avoid), run.canary.id if run.canary else ""}
    is_whole = report.complete and not any(case.stands_for_group for case in report.having("failed"))
    return is_whole and not known.issuperset(run.names)


def without_avoided(run: Selection, report: Report) -> Report:
    """A name filter reports as skipped what it leaves out."""
    keys = {case.key for case in avoided_tests(run)}
    cases = [case for case in report.cases if case.key not in keys or case.outcome != "skipped"]
    deselected = [case for case in report.deselected if case.key not in keys]
    return report.model_copy(update={"cases": cases, "deselected": deselected})
