"""Installing a Node project's dependencies with its own package manager."""

import json
import posixpath
import re
import shlex
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from fixgate.core.data import dig, table
from fixgate.core.errors import UsageError
from fixgate.core.project_plan import InstallStep, Recipe
from fixgate.toolchains.node.files import CODE, TYPESCRIPT, dependencies, manifest
from fixgate.toolchains.node.install_script import ADD_TSX, COPY, FORGET, PRELUDE, install_script
from fixgate.toolchains.node.local_packages import local_packages
from fixgate.toolchains.node.managers import LOCKS, choose_manager
from fixgate.toolchains.node.runtime import Runtime
from fixgate.toolchains.protocol import Project
from fixgate.workspace.tree import Workspace

SETTINGS = (
    ".npmrc", ".yarnrc", ".yarnrc.yml", ".yarn/", "pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs",
    "bunfig.toml", "patches/",
)  # fmt: skip

# Code that no test run loads, and the settings among it that one does.
_ASIDE = ("/*.config.*", "/.*", "/*file.js", "/dist/**", "/docs/**", "/example*/**", "/bench*/**", "/scripts/**")
_TRANSPILED = (*(f"*{suffix}" for suffix in TYPESCRIPT), "*.jsx", "!*.d.*ts")
_RUNNER_SETTINGS = ("/tsconfig*.json", "/.babelrc*", "/babel.*", "/.mocharc*", "/jest.*", "/vite*.*", "/postcss.*")


def make_recipe(project: Project, runtime: Runtime, supplied: list[str], commands: str) -> Recipe:
    """`supplied` names what the test command needs. It is added only where the project does not declare it."""
    workspace, manager = project.workspace, choose_manager(project)
    package, local = manifest(workspace), local_packages(workspace, manager.name)
    manifests = {folder: manifest(workspace, folder) for folder in local.folders}
    declared = {name for each in manifests.values() for name in dependencies(each)}
    missing = [name for name in supplied if name not in declared]
    added = dict(map(_name_and_range, [*(name for name in missing if name != "bun"), *project.settings.packages]))
    tools = list(filter(None, [manager.package, "bun" if "bun" in missing and manager.name != "bun" else None]))
    settings = workspace.glob(*(f"/{name}" for name in (*LOCKS, *SETTINGS)))
    copied = list(dict.fromkeys([*settings, *local.files, *filter(None, [manager.release])]))
    install = install_script(manager, bool(added)) if declared or added or manifests.keys() - {"."} else ""
    if "patch-package" in str(dig(package, "scripts", "postinstall")):
        install += "node_modules/.bin/patch-package\n"
    if not {"tsx", "bun"} & {*dependencies(package), *supplied} and workspace.glob(*_TRANSPILED):
        install += ADD_TSX
    settle = f'node "$FIXGATE_DEPS/guest/settle.cjs" {shlex.join(local.folders)}'
    steps = {}
    if tools:
        steps["Installing the package manager"] = f'npm install --prefix "$FIXGATE_DEPS/tools" {shlex.join(tools)}'
    steps["Installing the test dependencies"] = f"set -- {shlex.join(copied)}{COPY}{install}{FORGET}{settle}"
    checks = [runtime.check, ""]
    return Recipe(
        base_image=f"node:{runtime.tag}",
        index="npm",
        steps=[
            InstallStep(title=title, script=PRELUDE + check + script)
            for (title, script), check in zip(steps.items(), checks, strict=False)
        ],
        inputs=copied,
        volatile_env={"FIXGATE_UNUSED": " ".join(_unused(workspace, package, [*supplied, *added], commands))},
        files=_files(manifests, added),
    )


def _files(manifests: Mapping[str, Mapping[str, Any]], added: dict[str, str]) -> dict[str, str]:
    guests = files("fixgate.toolchains.node").joinpath("guest").iterdir()
    texts = {f"guest/{file.name}": file.read_text("utf-8") for file in guests}
    for folder, each in manifests.items():
        path = posixpath.normpath(f"{folder}/package.json")
        texts[f"manifests/{path}"] = _for_install(each, {})
        if own := {name: wanted for name, wanted in added.items() if folder == "." or name in dependencies(each)}:
            texts[f"added/{path}"] = _for_install(each, own)
    return texts


def _unused(workspace: Workspace, package: Mapping[str, Any], needed: list[str], commands: str) -> list[str]:
    """Development dependencies that no code, runner setting or command names, and that belong to none that is named."""
    paths = workspace.glob(*(f"*{suffix}" for suffix in CODE), *(f"!{glob}" for glob in _ASIDE), *_RUNNER_SETTINGS)
    texts = [*map(workspace.content, paths[:5000]), str([package.get(key) for key in ("jest", "mocha", "babel")])]
    quoted = {name for text in texts for name in re.findall(r"""["']((?:@[\w.-]+/)?[\w.-]+)""", text)}
    used = quoted | {*re.findall(r"[@\w./-]+", commands), *needed}
    family = re.compile("|".join(map(re.escape, [*needed, "@types/", "typescript", "babel"])))
    return [name for name in table(package, "devDependencies") if name not in used and not family.search(name)]


def _for_install(manifest: Mapping[str, Any], added: dict[str, str]) -> str:
    """Without its scripts, which belong to the project's own build, and without its demands on the runtime."""
    dropped = ("scripts", "packageManager", "devEngines", "engines")
    kept = {key: value for key, value in manifest.items() if key not in dropped}
    if added:
        for kind in ("dependencies", "optionalDependencies"):
            kept[kind] = {name: value for name, value in table(kept, kind).items() if name not in added}
        kept["devDependencies"] = table(kept, "devDependencies") | added
    return json.dumps(kept, indent=2)


def _name_and_range(package: str) -> tuple[str, str]:
    parsed = re.fullmatch(r"((?:@[\w.-]+/)?[\w.-]+)(?:@(.+))?", package)
    if not parsed:
        raise UsageError(f"`--with {package}` is not an npm package; write it as `name` or `name@1.2`.")
    return parsed[1], parsed[2] or "*"
