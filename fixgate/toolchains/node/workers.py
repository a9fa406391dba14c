"""How many test files a project runs at once."""

import re
from collections.abc import Iterator

from fixgate.core.project_plan import Suite
from fixgate.toolchains.node.files import test_files
from fixgate.toolchains.node.invocation import Invocation
from fixgate.toolchains.protocol import Project

_PARALLEL_BY_DEFAULT = ("jest", "vitest", "node:test")
_CONFIGS = ("jest*.config.*", "jest.preset.*", "vitest.*", "vite.config.*", "node.config.json")
_SERIAL = re.compile(
    r"run-?in-?band|(?<!\S)-i(?!\S)|detect-?open-?handles|single-?(thread|fork)|no-(threads|file-?parallelism)"
    r"|file-?parallelism\W+(?!true)\w|threads\W+false|test-isolation\W+none|test-global-setup",
    re.I,
)
_LIMIT = re.compile(r"(?:max-?(?:workers|threads|forks)|test-concurrency|(?<!\S)-w(?=[ =]?\d))\W*(\w+%?)", re.I)


def with_workers(project: Project, invocation: Invocation) -> Suite:
    """The number that Fixgate passes overrides the project's, so the lowest that it states anywhere counts."""
    if invocation.runner not in _PARALLEL_BY_DEFAULT or len(test_files(project.workspace, invocation.folder)) < 2:
        return invocation.suite
    stated = [limit for text in _settings(project, invocation) for limit in _limits(text)]
    return invocation.suite.model_copy(update={"workers": min(filter(None, stated), default=0)})


def _settings(project: Project, invocation: Invocation) -> Iterator[str]:
    workspace = project.workspace
    yield " ".join([*invocation.settings, *invocation.stated])
    yield from (hint.value for hint in project.hints.tests)
    named = [f"/{invocation.folder}/{word.rpartition('=')[2]}".replace("/./", "/") for word in invocation.program]
    files = workspace.glob(*_CONFIGS, *(path for path in named if re.search(r"\.([cm]?[jt]s|json)$", path)))
    yield from map(workspace.content, files)
    for manifest in workspace.glob("package.json"):
        yield from re.findall(r'"maxWorkers"\s*:.*', workspace.content(manifest))


def _limits(text: str) -> Iterator[int]:
    """A share of the cores sets no limit. A value that is computed may be 1."""
    if _SERIAL.search(text):
        yield 1
    for value in _LIMIT.findall(text):
        yield 0 if value.endswith("%") else int(value) if re.fullmatch(r"[0-9]{1,4}", value) else 1
