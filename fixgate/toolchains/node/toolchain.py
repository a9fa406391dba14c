"""JavaScript and TypeScript projects."""

import re
import shlex
from collections.abc import Sequence

from fixgate.core.project_plan import ProjectPlan, Suite
from fixgate.core.recipe import Origin
from fixgate.toolchains.node import files
from fixgate.toolchains.node.builds import build_command, builds_for
from fixgate.toolchains.node.bun import Bun
from fixgate.toolchains.node.checkers import CHECKERS
from fixgate.toolchains.node.devtools import DEV_TOOLS
from fixgate.toolchains.node.failures import PATTERNS, missing_dependency
from fixgate.toolchains.node.files import manifest
from fixgate.toolchains.node.hinted import with_hints
from fixgate.toolchains.node.host import HOST
from fixgate.toolchains.node.install import SETTINGS, make_recipe
from fixgate.toolchains.node.invocation import Invocation
from fixgate.toolchains.node.language import JavaScript
from fixgate.toolchains.node.local_packages import local_packages
from fixgate.toolchains.node.managers import LOCKS, choose_manager
from fixgate.toolchains.node.members import Members
from fixgate.toolchains.node.packages import NodePackages
from fixgate.toolchains.node.probe import NodeScripts
from fixgate.toolchains.node.runners import Jest, Mocha, NodeTest
from fixgate.toolchains.node.runtime import choose_runtime
from fixgate.toolchains.node.script import choose_invocations
from fixgate.toolchains.node.tap_runner import TapFiles
from fixgate.toolchains.node.unread import command_suites, left_out, untested_members
from fixgate.toolchains.node.vitest import Vitest
from fixgate.toolchains.node.workers import with_workers
from fixgate.toolchains.protocol import Project, Toolchain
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
    # A package manager that a build starts must take the packages as they were installed.
    "pnpm_config_verify_deps_before_run": "false",
    "YARN_NODE_LINKER": "node-modules",
}
_HOOK = re.compile(r"(?:[sS]etup\w*|Teardown|require|preload|file|testEnvironment)['\"]?\s*[:=]\s*(\[[^\]]*\]|\S+)")
_CONFIGS = ("jest.config.*", "vitest.config.*", "vite.config.*", ".mocharc*", "bunfig.toml")


class Node(Toolchain):
    runners = {
        "node:test": NodeTest(), "vitest": Vitest(), "jest": Jest(), "mocha": Mocha(), "bun": Bun(),
        "tape": TapFiles(), "tap": TapFiles(),
    }  # fmt: skip
    scripts, checkers, packages = NodeScripts(), CHECKERS, NodePackages()
    language, patterns, dev_tools, host, protected = JavaScript(), PATTERNS, DEV_TOOLS, HOST, PROTECTED
    programs = ("node", "npm", "npx", "pnpm", "yarn", "bun", "tsx", "vitest", "jest", "mocha", "tape", "tap")
    runtime_folder, versions, usual_test = "/usr/local", r"\d\d", "npm test"
    manifests, dependency_files = ("package.json",), ("package*.json",)
    test_folders, outer_project = staticmethod(files.test_folders), staticmethod(files.workspace_root)
    missing_dependency = staticmethod(missing_dependency)

    def detect(self, project: Project) -> int:
        tests = len(files.test_files(project.workspace))
        return tests + (1000 if tests else 1) * ("package.json" in project.workspace)

    def plan(self, project: Project) -> ProjectPlan:
        workspace, members, runtime = project.workspace, Members(project.workspace), choose_runtime(project)
        reading, source = choose_invocations(workspace, project.settings.test), None
        if not project.settings.test:
            reading, source = with_hints(members, reading, project.hints.tests)
        found = reading.invocations
        suites = [with_workers(project, each) for each in found] or command_suites(project, reading.others)
        builds = builds_for(
            members, [(each.folder, each.script) for each in found] or [(each.folder, "") for each in suites]
        )
        commands = " ".join([*(suite.command for suite in suites), *(build.text for build in builds)])
        plan = ProjectPlan(
            toolchain="node",
            **suites[0].model_dump(),
            more=suites[1:],
            left_out=left_out(members, reading, suites, builds),
            recipe=make_recipe(project, runtime, [name for each in found for name in _needed(each)], commands),
            env=ENV,
            setup=" && ".join([_link(project), *map(build_command, builds)]),
            setup_counts=bool(builds),
            setup_ignores=[] if builds else ["*"],
            protected=[*PROTECTED, *(f"/{path}" for suite in suites for path in _hooks(workspace, suite))],
            outputs=[*OUTPUTS, *(f"/{each}{name}" for each in members.folders for name in OUTPUTS if name[0] == "/")],
            commands=list(COMMANDS),
            notes=_lock_notes(project),
        )
        source = source or (
            "package.json" if not project.settings.test and any(each.script for each in found) else None
        )
        stated = {"runtime": (runtime.tag, runtime.source), "test": (plan.whole_command, source)}
        origins = [Origin(key=key, value=value, source=file) for key, (value, file) in stated.items() if file]
        notes = [] if project.settings.test else untested_members(members, reading, suites)
        return plan.model_copy(update={"origins": origins, "notes": [*plan.notes, *notes]})

    def members(self, workspace: Workspace) -> list[str]:
        return files.package_folders(workspace)[1:]

    def runs(self, workspace: Workspace, suite: ProjectPlan, group: str) -> bool:
        if suite.folder != "." and not group.startswith(f"{suite.folder}/"):
            return False
        named = any(word in group for word in suite.arguments)
        return named or group in files.expand(workspace, suite.arguments, suite.folder)

    def test_groups(self, workspace: Workspace, paths: Sequence[str]) -> list[str]:
        return [path for path in paths if files.is_test_file(workspace, path)]


def _link(project: Project) -> str:
    folders = local_packages(project.workspace, choose_manager(project).name).folders
    return f'node "$FIXGATE_DEPS/guest/link.cjs" {shlex.join(folders)}'


def _lock_notes(project: Project) -> list[str]:
    manager, present = choose_manager(project), [lock for lock in LOCKS if lock in project.workspace]
    if present and not manager.lock:
        return [f"{present[0]} is not used, as package.json names another package manager."]
    return []


def _needed(found: Invocation) -> list[str]:
    runner = [found.runner] if found.runner != "node:test" and found.program[0] != "react-scripts" else []
    return runner + (["tsx"] if any(re.fullmatch(r"(--import=)?tsx(/\w+)?", word) for word in found.program) else [])


def _hooks(workspace: Workspace, suite: Suite) -> list[str]:
    """Set-up files that the command or the runner's settings load. They run inside the runner, before any test."""
    package, command, top = manifest(workspace, suite.folder), suite.command, f"{suite.folder}/".removeprefix("./")
    configs = workspace.glob(*(f"/{top}{name}" for name in _CONFIGS))
    texts = [str([package.get("jest"), package.get("mocha")]), *map(workspace.content, configs)]
    settings = _HOOK.findall("\n".join(texts))
    names = [top + name.removeprefix("./") for name in re.findall(r"[\w@.-][\w@./-]*", " ".join([command, *settings]))]
    return [path for name in names for path in (name, f"{name}.js", f"{name}.ts") if path in workspace]
