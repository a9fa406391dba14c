"""One start of a test runner that Fixgate can read."""

import posixpath
import re
from dataclasses import dataclass

from fixgate.core.project_plan import Suite
from fixgate.toolchains import shell
from fixgate.toolchains.node.files import TYPESCRIPT
from fixgate.toolchains.node.options import read_arguments

_PROGRAMS = {
    "vitest": "vitest", "jest": "jest", "mocha": "mocha", "_mocha": "mocha", "ts-mocha": "mocha", "tape": "tape",
    "tap": "tap",
}  # fmt: skip


@dataclass(frozen=True)
class Invocation:
    runner: str
    program: list[str]
    settings: list[str]
    arguments: list[str]
    folder: str = "."
    script: str = ""
    """The name of the script that holds it."""
    stated: tuple[str, ...] = ()
    """Its arguments as they were written."""

    @property
    def suite(self) -> Suite:
        command = shell.join(self.settings, self.program)
        return Suite(runner=self.runner, command=command, arguments=self.arguments, folder=self.folder)


def recognise(argv: list[str]) -> Invocation | None:
    """Wrappers such as nyc, c8, npx and cross-env fall away, but for the variables that they set."""
    for at, word in enumerate(argv):
        name, rest = re.sub(r"\.[cm]?js$", "", posixpath.basename(word)), argv[at + 1 :]
        name = "vitest" if re.search(r"node_modules/vitest/dist/cli[\w-]*\.m?js$", word) else name
        if name in ("node", "tsx") and "--test" in rest:
            return _invocation("node:test", [name], argv[:at], [word for word in rest if word != "--test"])
        if name in ("bun", "react-scripts") and rest[:1] == ["test"]:
            return _invocation("bun" if name == "bun" else "jest", [name, "test"], argv[:at], rest[1:])
        is_option_value = argv[at - 1 : at] in (["-r"], ["--reporter"]) and argv[0] != "pnpm"
        if name in _PROGRAMS and (name == word or "node_modules" in word) and not is_option_value:
            if name == "vitest" and read_arguments(name, rest)[1][:1] in (["bench"], ["list"]):
                return None
            by_node = "node" in argv[:at] and _PROGRAMS[name] in ("jest", "mocha", "vitest")
            program = argv[argv.index("node") : at + 1] if by_node else [name]
            return _invocation(_PROGRAMS[name], program, argv[:at], rest)
    return None


def default_invocation(files: list[str], runner: str) -> Invocation:
    typed = any(path.endswith(TYPESCRIPT) for path in files)
    program = {"node:test": ["node"], "bun": ["bun", "test"]}.get(runner, [runner])
    loader = {"node:test": ["--import", "tsx"], "mocha": ["--import", "tsx"], "tape": ["-r", "tsx/cjs"]}.get(runner, [])
    return _invocation(runner, program, [], loader if typed else [])


def _invocation(runner: str, program: list[str], before: list[str], arguments: list[str]) -> Invocation:
    options, files = read_arguments(runner, arguments)
    while runner == "vitest" and files[:1] in (["run"], ["watch"], ["dev"]):
        files = files[1:]
    mode = {"node:test": ["--test"], "vitest": ["run"]}.get(runner, [])
    return Invocation(runner, [*program, *mode, *options], shell.assignments(before), files, stated=tuple(arguments))
