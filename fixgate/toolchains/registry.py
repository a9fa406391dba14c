"""The toolchains there are, and what is asked of all of them at once."""

import posixpath
import re
from collections.abc import Iterator
from functools import reduce

from fixgate.core.project_plan import Suite
from fixgate.sandbox.access import HostSettings
from fixgate.toolchains.generic import Generic
from fixgate.toolchains.go.toolchain import Go
from fixgate.toolchains.node.toolchain import Node
from fixgate.toolchains.protocol import PatternKind, Runner, Toolchain
from fixgate.toolchains.python.toolchain import Python

TOOLCHAINS: dict[str, Toolchain] = {"python": Python(), "node": Node(), "go": Go()}
TOOLCHAINS["other"] = Generic(TOOLCHAINS.values())


def runner_of(suite: Suite) -> Runner:
    return next(each.runners[suite.runner] for each in TOOLCHAINS.values() if suite.runner in each.runners)


def toolchain_of(path: str) -> Toolchain | None:
    """By a source file's suffix."""
    suffix = posixpath.splitext(path)[1]
    return next((each for each in TOOLCHAINS.values() if each.language and suffix in each.language.grammars), None)


def host_settings() -> HostSettings:
    return reduce(HostSettings.joined, (each.host for each in TOOLCHAINS.values()))


def find_all(kind: PatternKind, text: str) -> list[str]:
    """Each match's last group, or all of it. Every toolchain's pattern is tried, as a suite may start any program."""
    found, end = [], 0
    for match in sorted((each for pattern in _patterns(kind) for each in pattern.finditer(text)), key=re.Match.start):
        if match.start() >= end:
            found.append(match[match.lastindex or 0])
            end = match.end()
    return found


def without(kind: PatternKind, text: str) -> str:
    return reduce(lambda rest, pattern: pattern.sub("", rest), _patterns(kind), text)


def _patterns(kind: PatternKind) -> Iterator[re.Pattern[str]]:
    return (re.compile(each.patterns[kind], re.M) for each in TOOLCHAINS.values() if kind in each.patterns)
