"""JavaScript and TypeScript projects."""

import re
import shlex
from collections.abc import Sequence

from fixgate.core.errors import NeedsHuman
from fixgate.core.task import Plan
from fixgate.toolchains.manifests import dig, read_json
from fixgate.toolchains.node.files import is_test_file, test_files
from fixgate.toolchains.node.install import LOCKS, SETTINGS, make_recipe, package_folders
from fixgate.toolchains.node.script import Invocation, build_commands, choose_invocation
from fixgate.toolchains.protocol import Project
from fixgate.workspace.tree import Workspace

PROTECTED = (
    "package.json", *LOCKS, *(f"/{name}" for name in SETTINGS), ".npmrc", ".nvmrc", ".node-version", ".pnp.*",
    "tsconfig*.json", "jsconfig.json", "jest.*", "jest-*.*", "vitest.*", "vitest-*.*", "vite.config.*", ".mocharc*",
    "mocha.opts", ".taprc", ".nycrc*", ".c8rc*", "babel.config.*", ".babelrc*", ".swcrc", "node.config.json",
    "setupTests.*", "test-setup.*", "eslint.config.*", ".eslintrc*", ".eslintignore", ".oxlintrc*", ".prettierrc*",
    "*-test.*", "/test.*", "tap-snapshots/", "*.snapshot",
)  # fmt: skip
OUTPUTS = ("/dist/", "/build/", "/coverage/", ".nyc_output/", ".tap/", "*.tsbuildinfo")
COMMANDS = (
    "node", "npx", "npm test", "npm run", "tsx", "tsc", "vitest", "jest", "mocha", "tape", "tap", "bun", "eslint",
    "oxlint", "prettier",
)  # fmt: skip
ENV = {
    "PATH": "$FIXGATE_WORK/node_modules/.bin:$FIXGATE_DEPS/tools/node_modules/.bin:$PATH",
    # Outside CI, runners write the snapshots that they find missing.
    "CI": "true",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}
_MISSING = re.compile(
    r"""(?:Cannot find (?:module|package)|Failed to resolve import|Failed to load url|Could not resolve:?) """
    r"""["']?([^"'\s]+)"""
)
_CONFIGS = ("/jest.config.*", "/vitest.config.*", "/vite.config.*", "/.mocharc*", "/bunfig.toml")


class Node:
    programs = ("node", "npm", "npx", "pnpm", "yarn", "bun", "tsx", "vitest", "jest", "mocha", "tape", "tap")

    def detect(self, project: Project) -> int:
        tests = len(test_files(project.workspace))
        return tests + (1000 if tests else 1) * ("package.json" in project.workspace)

    def plan(self, project: Project) -> Plan:
        workspace = project.workspace
        package = read_json(workspace, "package.json")
        found = choose_invocation(workspace, package, project.settings.test)
        command = found.command if found else project.settings.test or _own_script(package)
        builds = build_commands(workspace, package)
        link = f'node "$FIXGATE_DEPS/guest/link.cjs" {shlex.join(package_folders(workspace, package))}'
        return Plan(
            toolchain="node",
            runner=found.runner if found else "command",
            command=command,
            arguments=found.files if found else [],
            recipe=make_recipe(project, _needed(found) if found else [], " ".join([command, *builds])),
            env=ENV,
            setup=" && ".join([link, *builds]),
            setup_ignores=[] if builds else ["*"],
            protected=[*PROTECTED, *(f"/{path}" for path in _hooks(workspace, package, command))],
            outputs=list(OUTPUTS),
            commands=list(COMMANDS),
        )

    def test_groups(self, workspace: Workspace, paths: Sequence[str]) -> list[str]:
        return [path for path in paths if is_test_file(workspace, path)]

    def missing_dependency(self, workspace: Workspace, message: str) -> str | None:
        for name in _MISSING.findall(message):
            package = re.match(r"(@[\w.-]+/)?\w[\w.-]*(?=/|$)", name)
            own = package and (
                package[0] == read_json(workspace, "package.json").get("name") or workspace.glob(f"/{package[0]}/")
            )
            if package and not own:
                return package[0]
        return None


def _own_script(package: dict[str, object]) -> str:
    script = str(dig(package, "scripts", "test") or "")
    if not script or "no test specified" in script:
        raise NeedsHuman("not_reproduced", "No tests were found: no test script, and no known runner; give `--test`.")
    return f"{script} --tap" if re.fullmatch(r"(.* )?ava( [^&|;]*)?", script) else script


def _needed(found: Invocation) -> list[str]:
    runner = [found.runner] if found.runner != "node:test" and found.program[0] != "react-scripts" else []
    return runner + (["tsx"] if any(re.fullmatch(r"(--import=)?tsx(/\w+)?", word) for word in found.program) else [])


def _hooks(workspace: Workspace, package: dict[str, object], command: str) -> list[str]:
    """Set-up files that the command or the runner's settings load. They run inside the runner, before any test."""
    texts = [str([package.get("jest"), package.get("mocha")]), *map(workspace.content, workspace.glob(*_CONFIGS))]
    settings = re.findall(
        r"(?:[sS]etup\w*|Teardown|require|preload|file|testEnvironment)['\"]?\s*[:=]\s*(\[[^\]]*\]|\S+)",
        "\n".join(texts),
    )
    names = [name.removeprefix("./") for name in re.findall(r"[\w@.-][\w@./-]*", " ".join([command, *settings]))]
    return [path for name in names for path in (name, f"{name}.js", f"{name}.ts") if path in workspace]
