"""Which changes a candidate may hold."""

from collections import Counter
from collections.abc import Iterable, Sequence

from fixgate.core.errors import Refused
from fixgate.core.request import ProjectSettings
from fixgate.core.task import Scope
from fixgate.core.text import some
from fixgate.workspace.baseline import EXECUTABLE, LINK
from fixgate.workspace.capture import LITTER
from fixgate.workspace.paths import clean_path, matcher, parents
from fixgate.workspace.secrets.names import SECRETS
from fixgate.workspace.tree import Workspace

MAX_CHANGED_BYTES = 2**20

_TEST_FOLDERS = ("test/", "tests/", "__tests__/", "/spec/", "/specs/", "/e2e/")
_TEST_DATA = (
    "testdata/", "test_data/", "test-data/", "fixtures/", "__fixtures__/", "__mocks__/", "__snapshots__/", "snapshots/",
    "*.snap", "*.ambr", "*.golden", "*.golden.*", "golden/", "goldens/", "expected/", "*.expected", "*.expected.*",
    "*.approved.*", "cassettes/",
)  # fmt: skip
_TEST_NAMES = ("*_test.*", "*.test.*", "*.spec.*", "*_spec.js", "*_spec.ts", "*_spec.rb", "test_*.*")
_SETTINGS = (
    ".github/", ".gitlab-ci.yml", ".gitlab/", ".circleci/", ".buildkite/", ".ci/", ".travis.yml", ".drone.yml",
    "azure-pipelines.yml", "appveyor.yml", ".appveyor.yml", "bitbucket-pipelines.yml", "Jenkinsfile",
    ".gitignore", ".gitattributes", ".gitmodules", ".pre-commit-config.yaml", ".husky/", ".githooks/",
    "Makefile", "GNUmakefile", "justfile", "Dockerfile", "Dockerfile.*", "*.Dockerfile", "*.lock",
    "fixgate.toml", "/TASK.md", "AGENTS.md", "SKILL.md",
    *LITTER, *(pattern for pattern in SECRETS if not pattern.startswith("!")),
)  # fmt: skip
# Whatever decides what "passing" means, in any language. Toolchains add their own.
PROTECTED = (*_TEST_FOLDERS, *_TEST_DATA, *_TEST_NAMES, *_SETTINGS)
# The protected files among which `--update-tests` looks for those of the failing tests.
TEST_FILES = (*_TEST_FOLDERS, *_TEST_NAMES, "conftest.py", "tests.py", "test.*", "*-test.*")
DATA = (*(each for each in _TEST_DATA if each != "__mocks__/"), "tap-snapshots/", "*.snapshot")

_TESTS = ("test/", "tests/", "__tests__/", "spec/", "test*.*", "*[._-]test.*", "*[._-]spec.*", "*Test.*", "*Tests.*")
REPRO_SCOPE = Scope(protected=list(LITTER), allow=list(_TESTS), one_new_test=True)
_ONE_TEST = "While the reproduction is written, the only change may be one new test file"


def make_scope(
    settings: ProjectSettings, protected: Iterable[str], protected_files: Iterable[str], reserved: Iterable[str] = ()
) -> Scope:
    """An `allow` entry that spells out a protected file opens it. Every other entry narrows the scope."""
    closed = Scope(
        protected=[*PROTECTED, *protected, *settings.protect],
        protected_files=sorted(set(protected_files)),
        reserved=sorted(reserved),
        existing_files_only=settings.existing_files_only,
    )
    opened = [name for name in settings.allow if _is_file_name(name) and is_protected(closed, name)]
    allow = [name for name in settings.allow if name not in opened]
    matcher(allow)
    return closed.model_copy(update={"allow": allow, "opened": opened})


def _is_file_name(name: str) -> bool:
    return not name.endswith("/") and not set(name) & set("*?")


def is_protected(scope: Scope, path: str) -> bool:
    # Without regard to case: on macOS and Windows `Tests/x.py` is `tests/x.py`.
    return path in scope.protected_files or matcher(pattern.lower() for pattern in scope.protected)(path.lower())


def is_setting(path: str) -> bool:
    return matcher(_SETTINGS)(path)


def describe_scope(scope: Scope, update_tests: bool = False) -> str:
    files = f"only {', '.join(scope.allow)}" if scope.allow else "any source file"
    opened = f", and also {', '.join(scope.opened)}" if scope.opened else ""
    existing = " No file may be added or deleted." if scope.existing_files_only else ""
    tests = "You may update the failing tests and their snapshots. Other tests" if update_tests else "Tests"
    if scope.manifests_open and scope.manifests:
        return (
            f"You may change {files}{opened}, and the dependency declarations in {some(scope.manifests, 10)}: packages "
            "by name and version only, with no URL, git, path, alias or option. Change as few as you can. Never edit "
            "a lock file or run an installer: run_tests and submit_fix lock and install what you declare, and list "
            f"the versions that exist if that fails. {tests}, fixtures and all other settings are protected.{existing}"
        )
    return f"You may change {files}{opened}. {tests}, fixtures, manifests and runner settings are protected.{existing}"


def check_candidate(scope: Scope, workspace: Workspace) -> None:
    if not workspace.changes:
        raise Refused("The change is empty: no file differs from the baseline.")
    check_changes(scope, workspace, sorted(workspace.changes))


def check_changes(scope: Scope, workspace: Workspace, paths: Sequence[str]) -> None:
    """Refuse the first of `paths` that breaks a rule. A path that is back at its baseline breaks none."""
    for path in paths:
        if path in workspace.changes:
            check_path(scope, path)
            _check_kind(scope, workspace, path)
            _check_place(workspace, path)
            check_shadow(scope, workspace, path)
    whole = sum(len(side.read(path) or b"") for path in workspace.changes for side in (workspace, workspace.original))
    if whole <= MAX_CHANGED_BYTES:
        return
    sizes = {path: _changed_bytes(workspace, path) for path in workspace.changes}
    if sum(sizes.values()) > MAX_CHANGED_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise Refused(f"The change is more than 1 MiB of text, most of it in {largest}; make a smaller one.")


def check_path(scope: Scope, path: str) -> None:
    if clean_path(path) != path or path == "." or not path.isprintable():
        raise Refused(f"{path!r} is not a plain file name.")
    if path in scope.opened or path in scope.open_dependency_files:
        return
    if is_protected(scope, path):
        if path in (*scope.manifests, *scope.locks):
            raise Refused(
                f"{path} is protected; fix the source, or run with `--update-dependencies` to change dependencies."
            )
        kinds = "tests, fixtures, manifests and runner settings"
        raise Refused(f"{path} is protected, as are all {kinds}; fix the source.")
    if scope.allow and path not in scope.allow and not matcher(scope.allow)(path):
        if scope.one_new_test:
            raise Refused(f"{_ONE_TEST}, and {path} is not named or placed as a test is.")
        raise Refused(f"{path} is out of scope; only {', '.join(scope.allow + scope.opened)} may change.")


def _check_kind(scope: Scope, workspace: Workspace, path: str) -> None:
    before, after = workspace.original.entry(path), workspace.entry(path)
    if scope.one_new_test and before:
        raise Refused(f"{_ONE_TEST}, and {path} exists; choose a new name.")
    if scope.one_new_test and (others := sorted(workspace.changes.keys() - {path})):
        raise Refused(f"{_ONE_TEST}; delete {others[0]} first, or put the test there.")
    if scope.existing_files_only and not (before and after):
        raise Refused(f"{path} would be {'deleted' if before else 'added'}, and only existing files may be edited.")
    if any(entry and entry.mode == LINK for entry in (before, after)):
        raise Refused(f"{path} is a link, and a fix may not add, change or delete one.")
    if after and after.mode == EXECUTABLE and not (before and before.mode == EXECUTABLE):
        raise Refused(f"{path} would become executable, and a fix may not make a file so.")
    if (before and not workspace.original.text(path)) or (after and not workspace.text(path)):
        raise Refused(f"{path} has binary content, which a reviewer cannot read; change text files only.")


def _check_place(workspace: Workspace, path: str) -> None:
    """A new file must not lie behind a link, or collide with what is there."""
    if path in workspace.original or path not in workspace:
        return
    folded, above = path.lower(), {parent.lower() for parent in parents(path)}
    for other in {*workspace.paths, *workspace.baseline.entries} - {path}:
        name = other.lower()
        if name == folded or name in above or name.startswith(f"{folded}/"):
            raise Refused(f"{path} cannot be added because it collides with {other}; choose another path.")


def check_shadow(scope: Scope, workspace: Workspace, path: str) -> None:
    """The project's root and `src` come first on the import path, ahead of the runner and the standard library."""
    roots = [
        top + inner for top in ("", *(f"{each}/" for each in scope.suite_folders)) for inner in ("src/", "lib/", "")
    ]
    root = max(filter(path.startswith, roots), key=len)
    name = path.removeprefix(root).partition("/")[0].partition(".")[0]
    is_new = path.endswith(".py") and path not in workspace.original and f"{root}__init__.py" not in workspace.original
    if is_new and name in scope.reserved and not workspace.original.glob(f"/{root}{name}/*.py"):
        raise Refused(f"{path} would shadow the module {name}, which is not the project's; choose another name.")


def _changed_bytes(workspace: Workspace, path: str) -> int:
    """The size of the added and removed lines, so that a small edit of a large file is small."""
    before, after = (Counter((side.read(path) or b"").splitlines(True)) for side in (workspace.original, workspace))
    return sum(len(line) * times for line, times in ((before - after) + (after - before)).items())
