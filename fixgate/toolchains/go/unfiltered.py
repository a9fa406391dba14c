"""Running a package's tests that the project's command leaves out: by a filter, a build tag, or their module."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, Report
from fixgate.toolchains.go.command import option_value, read_command, without_options
from fixgate.toolchains.go.modules import module_folder, modules, test_files_of, used_folders
from fixgate.toolchains.reports import joined
from fixgate.workspace.tree import Workspace

# Go sets these itself. Given as a tag, one would have a file built for a platform that it is not meant for.
_RESERVED = re.compile(
    r"aix|android|darwin|dragonfly|(free|net|open)bsd|hurd|illumos|ios|js|linux|nacl|plan9|solaris|wasip\d|windows|zos"
    r"|unix|(386|amd64(p32)?|arm(64)?(be)?|loong64|mips\w*|ppc(64)?(le)?|riscv(64)?|s390x?|sparc(64)?|wasm)(\..*)?"
    r"|cgo|gc|gccgo|race|msan|asan|go1\.\d+|goexperiment\..*|boringcrypto|ignore"
)
_CANNOT_RUN = re.compile(r"GOPROXY=off|missing go\.sum entry|updates to go\.mod needed|build constraints exclude all")


def unfiltered_plans(workspace: Workspace, plan: ProjectPlan, group: str) -> Iterator[ProjectPlan]:
    """One for each set of tags that a test file asks for, since files with different tags may not build together."""
    paths, command = test_files_of(workspace, group), read_command(plan.command)
    if not paths or command is None:
        return
    folder = module_folder(modules(workspace), posixpath.dirname(paths[0])) or "."
    if folder != plan.folder and folder not in used_folders(workspace):
        command = replace(command, settings=[*command.settings, "GOWORK=off"])
    own = set(re.findall(r"[\w.]+", option_value(plan.command, "-tags")))
    command = without_options(command, "-run", "-skip", "-short", "-tags")
    for tags in sorted({_tags(workspace.content(path), own) for path in paths}):
        options = [*command.options, *([[f"-tags={tags}"]] if tags else [])]
        yield plan.model_copy(update={"command": replace(command, options=options).text, "folder": folder})


def _tags(source: str, own: set[str]) -> str:
    line = re.search(r"^//go:build (.*)", re.split(r"(?m)^package ", source)[0], re.M)
    unwanted = r"!\s*(?:[\w.]+|\([^()]*\))"
    wanted = set(re.findall(r"[\w.]+", re.sub(unwanted, "", line[1]))) if line else set()
    negated = set(re.findall(r"[\w.]+", line[1])) - wanted if line else set()
    return ",".join(sorted(own - negated | {tag for tag in wanted if not _RESERVED.fullmatch(tag)}))


def as_one_run(reports: list[Report]) -> Report:
    """A test without a tag is in every run, and counts once. A package that cannot run here tells nothing."""
    whole = reduce(
        joined, (each for each in reports if each.started and not any(map(_cannot_run, each.cases))), Report()
    )
    cases: dict[str, Case] = {}
    for case in whole.cases:
        if case.key not in cases or cases[case.key].outcome == "skipped":
            cases[case.key] = case
    return whole.model_copy(update={"cases": list(cases.values())})


def _cannot_run(case: Case) -> bool:
    return case.kind == "load" and bool(_CANNOT_RUN.search(case.message))
