"""Finding the test runner in a package's scripts, and leaving out the lint and audit hooks around it."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import Any

from fixgate.toolchains import shell
from fixgate.toolchains.manifests import table
from fixgate.toolchains.node.files import TYPESCRIPT, test_files
from fixgate.workspace.tree import Workspace

_PROGRAMS = {
    "vitest": "vitest",
    "jest": "jest",
    "mocha": "mocha",
    "_mocha": "mocha",
    "ts-mocha": "mocha",
    "tape": "tape",
    "tap": "tap",
}
_LOADED = {"node:test": "node:test", "vitest": "vitest", "bun:test": "bun", "@jest/globals": "jest"}
_LOADED |= {name: name for name in ("mocha", "tape", "tap")}
_LOAD = re.compile(r"""(?:from|require\s*\(|import\s*\(?)\s*["']([^"']+)["']""")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_TAKES_VALUE = (
    "-r", "--require", "--import", "--loader", "--experimental-loader", "--config", "-c", "--file", "-R", "--reporter",
    "--reporters", "-t", "--timeout", "-u", "--ui", "--extension", "--ignore", "--exclude", "-g", "--grep", "-f",
    "--fgrep", "-s", "--slow", "--retries", "--project", "-p", "--root", "--dir", "--rootDir", "--env", "--environment",
    "--testPathPattern", "--testPathPatterns", "--testPathIgnorePatterns", "--testNamePattern", "--testTimeout",
    "--preload", "--maxWorkers", "--pool", "--mode", "--test-name-pattern", "--test-reporter",
    "--test-reporter-destination", "--env-file", "--conditions", "--test-concurrency", "--test-timeout", "--tsconfig",
    "--node-option", "-n", "--selectProjects", "--outputFile", "-O", "--reporter-option", "--spec",
)  # fmt: skip
# Fixgate sets these itself: it needs its own report, and one whole run that ends.
_DROPPED = re.compile(
    r"-[Rb]$|--(no-)?(watch|bail|reporters?|test-reporter|outputFile|json|coverage|experimental-test-coverage|runInBand|maxWorkers|parallel|run|ci)\b|--watchAll"
)


@dataclass(frozen=True)
class Invocation:
    runner: str
    program: list[str]
    settings: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    @property
    def command(self) -> str:
        return shell.join(self.settings, self.program)


def choose_invocation(workspace: Workspace, package: Mapping[str, Any], given: str | None) -> Invocation | None:
    """None where no runner that Fixgate can read is to be found."""
    scripts = table(package, "scripts")
    if given and not _script_names(shell.words(given), scripts):
        return _recognise(shell.words(given))
    stated = next(filter(None, (_recognise(argv) for argv in _commands(given or "npm test", scripts))), None)
    loaded = _loaded_runners(workspace)
    if stated and (not loaded or stated.runner in loaded):
        return stated
    installed = table(package, "devDependencies") | table(package, "dependencies")
    # Suites for these may use globals, and load nothing that gives them away.
    runner = next(iter(loaded or [name for name in ("vitest", "jest", "mocha") if name in installed]), None)
    return _default(workspace, runner) if runner else None


def build_commands(workspace: Workspace, package: Mapping[str, Any]) -> list[str]:
    """What must be built before the tests can run."""
    scripts = table(package, "scripts")
    before = [
        argv
        for name in ("pretest", "test")
        for part in shell.parts(str(scripts.get(name, "")))
        if (argv := shell.words(part))
    ]
    builds = [argv for argv in before if _builds(argv, scripts)]
    if not builds and "build" in scripts and _needs_output(workspace, package):
        return [str(scripts["build"])]
    return [
        " && ".join(str(scripts[name]) for name in _script_names(argv, scripts)) or shell.join([], argv)
        for argv in builds
    ]


def _builds(argv: list[str], scripts: Mapping[str, Any]) -> bool:
    if names := _script_names(argv, scripts):
        return all(re.match(r"build|compile|generate|codegen|bundle", name) for name in names)
    return argv[0] in ("tsc", "tsup", "babel", "rollup", "esbuild", "swc") and "--noEmit" not in argv


def _needs_output(workspace: Workspace, package: Mapping[str, Any]) -> bool:
    """Whether tests reach into a build folder that is not in the repository."""
    absent = [name for name in ("dist", "build", "lib", "out") if not workspace.glob(f"/{name}/")]
    through_entry = any(f"{name}/" in str([package.get(key) for key in ("main", "exports", "bin")]) for name in absent)
    spellings = [f"/{name}[/'\"]" for name in absent] + (
        [r"""\.\./?['"]""", f"['\"]{re.escape(str(package.get('name')))}['\"]"] if through_entry else []
    )
    return bool(spellings) and any(
        re.search("|".join(spellings), workspace.content(path)) for path in test_files(workspace)[:200]
    )


def _script_names(argv: list[str], scripts: Mapping[str, Any]) -> list[str]:
    """The package's scripts that a command runs."""
    names = [word for word in argv[1:] if not word.startswith("-") and word not in ("run", "run-script")]
    if argv[:1] in (["run-s"], ["run-p"], ["npm-run-all"]):
        return [script for name in names for script in scripts if fnmatch(script, name)]
    if not argv or argv[0] not in _MANAGERS or argv[:2] == ["bun", "test"]:
        return []
    return [name for name in ["test" if name == "t" else name for name in names[:1]] if name in scripts]


def _commands(script: str, scripts: Mapping[str, Any], depth: int = 0) -> Iterator[list[str]]:
    """The plain commands that a script comes to. `pre` and `post` hooks are not followed."""
    for argv in filter(None, map(shell.words, shell.parts(script))):
        at = next((at for at in range(len(argv)) if _script_names(argv[at:], scripts)), None)
        if at is None or depth > 10:
            yield argv
            continue
        passed = argv[argv.index("--") + 1 :] if "--" in argv else []
        for name in _script_names(argv[at:], scripts):
            yield from (
                [*shell.assignments(argv[:at]), *inner, *passed]
                for inner in _commands(str(scripts[name]), scripts, depth + 1)
            )


def _recognise(argv: list[str]) -> Invocation | None:
    """Wrappers such as nyc, c8, npx and cross-env fall away, but for the variables that they set."""
    for at, word in enumerate(argv):
        name, rest = re.sub(r"\.[cm]?js$", "", posixpath.basename(word)), argv[at + 1 :]
        if name in ("node", "tsx") and "--test" in rest:
            return _invocation("node:test", [name], argv[:at], [word for word in rest if word != "--test"])
        if name in ("bun", "react-scripts") and rest[:1] == ["test"]:
            return _invocation("bun" if name == "bun" else "jest", [name, "test"], argv[:at], rest[1:])
        if (
            name in _PROGRAMS
            and (name == word or "node_modules" in word)
            and argv[at - 1 : at] not in (["-r"], ["--reporter"])
        ):
            by_node = (
                argv[argv.index("node") : at + 1]
                if "node" in argv[:at] and _PROGRAMS[name] in ("jest", "mocha")
                else [name]
            )
            rest = rest[1:] if name == "vitest" and rest[:1] in (["run"], ["watch"], ["dev"]) else rest
            return _invocation(_PROGRAMS[name], by_node, argv[:at], rest)
    return None


def _invocation(runner: str, program: list[str], before: list[str], arguments: list[str]) -> Invocation:
    options, files = shell.split_arguments([word for word in arguments if word != "--"], _TAKES_VALUE)
    kept = [
        word
        for previous, word in zip(["", *options], options, strict=False)
        if not _DROPPED.match(previous if previous in _TAKES_VALUE else word)
    ]
    mode = {"node:test": ["--test"], "vitest": ["run"]}.get(runner, [])
    return Invocation(runner, [*program, *mode, *kept], shell.assignments(before), files)


def _loaded_runners(workspace: Workspace) -> list[str]:
    loads = Counter(
        _LOADED[name]
        for path in test_files(workspace)[:200]
        for name in set(_LOAD.findall(workspace.content(path))) & _LOADED.keys()
    )
    return [runner for runner, _ in loads.most_common()]


def _default(workspace: Workspace, runner: str) -> Invocation:
    typed = any(path.endswith(TYPESCRIPT) for path in test_files(workspace))
    program = {"node:test": ["node"], "bun": ["bun", "test"]}.get(runner, [runner])
    loader = {"node:test": ["--import", "tsx"], "mocha": ["--import", "tsx"], "tape": ["-r", "tsx/cjs"]}.get(runner, [])
    return _invocation(runner, program, [], loader if typed else [])
