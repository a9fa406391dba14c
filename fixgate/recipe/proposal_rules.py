"""What can be seen to be wrong with a proposed recipe before anything runs."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from fixgate.core.errors import Refused
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.text import some
from fixgate.store.recipes import Proposal
from fixgate.toolchains import shell
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.workspace.tree import Workspace

# Options of the common runners that pick tests, stop early, swap the runner's settings or rewrite what tests expect.
_NARROWING = re.compile(
    r"-[kmtgfxu]|-[km][^o-].*|--?(run|skip|short|list|failfast)"
    r"|--(deselect|ignore(-glob)?|lf|last-failed|sw|stepwise|maxfail|exitfirst|bail|co|collect-only|noconftest"
    r"|confcutdir|override-ini|exclude(-tag)?|tag|pattern|f?grep|invert|shard|changed|only-?changed|related|project"
    r"|select-?projects|test-?name-?pattern|test-?path-?(ignore-?)?patterns?|test-?match|test-(skip-pattern|only|shard)"
    r"|update(-?snapshots?)?|snapshot-update)|-o|.*::.*",
    re.I,
)
_INLINE_CODE = re.compile(r"-[a-z]*c|-e|--eval|--print|.*\bdata:.*")
_OPTION_VARIABLE = re.compile(r"\w*(OPTS|OPTIONS|FLAGS|ARGS)")
_SKIP_VARIABLE = re.compile(
    r"(?=.*(TEST|SPEC|SLOW|INTEGRATION))(.*_)?(SKIP|IGNORE|EXCLUDE|DISABLE|ONLY|NO)(_.*)?", re.I
)
_SHELL_HOOKS = ("BASH_ENV", "ENV")
_REGISTRY_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.-]*(\[[\w, -]+\])?( *[@<>=!~][\w.*^~<>=!, -]+)?", re.ASCII)


def check_proposal(recipe: Proposal, present: ProjectPlan, workspace: Workspace) -> None:
    """`present` is the plan without the recipe. What that does itself is the project's own choice."""
    for name in recipe.packages:
        if not _REGISTRY_PACKAGE.fullmatch(name) or name.endswith((".whl", ".zip", ".tgz", ".tar.gz")):
            raise Refused(f"`with` names {name}; name a package of the registry, and no path, address or alias.")
    for name, value in recipe.env.items():
        _check_variable(name, value, present)
    if recipe.test:
        _check_test(recipe.test, present, workspace)


def has_inline_code(argv: list[str]) -> bool:
    """As in `sh -c` or `node -e`. What follows a module or a script is that program's own."""
    for at, word in enumerate(argv):
        if _is_interpreter(word):
            options = next((argv[at:end] for end in range(at + 1, len(argv)) if argv[end][:1] != "-"), argv[at:])
            return any(map(_INLINE_CODE.fullmatch, options[1:])) or any("data:" in each for each in argv)
    return False


def _is_interpreter(word: str) -> bool:
    return bool(re.fullmatch(r"(ba|da|z)?sh|python[\d.]*|node|bun|tsx|npx|perl|ruby", posixpath.basename(word)))


def _check_variable(name: str, value: str, present: ProjectPlan) -> None:
    if present.env.get(name) == value:
        return
    options = value.split() if _OPTION_VARIABLE.fullmatch(name) else []
    if _SKIP_VARIABLE.fullmatch(name) or any(_narrowing(options)):
        raise Refused(f"The variable {name} would select or skip tests; supply what they need instead.")
    if any("data:" in option for option in options) or (name in _SHELL_HOOKS and "/" in value):
        raise Refused(f"The variable {name} would load code that is not the project's; leave it out.")


def _check_test(command: str, present: ProjectPlan, workspace: Workspace) -> None:
    folder, rest = shell.leading_folder(command)
    if not (argv := shell.words(rest)) or has_inline_code(argv):
        raise Refused("`test` must be one plain command that starts the runner; use `setup` and `env` for the rest.")
    if shell.assignments(argv[:1]) or argv[0] == "env":
        raise Refused("`test` sets a variable; put that in `env`.")
    usual = [word for part in shell.plain_commands(present.whole_command) for word in part]
    if options := [option for option in _narrowing(argv) if option not in _narrowing(usual)]:
        raise Refused(f"`test` would select or leave out tests ({some(options)}); run the whole suite.")
    tests = [path for each in present.projects() for path in TOOLCHAINS[each.toolchain].test_files(workspace)]
    before = {path for suite in present.suites() for path in _covered(tests, suite.folder, _argv(suite))}
    if missed := sorted(before - _covered(tests, folder, argv)):
        raise Refused(f"`test` leaves out {some(missed)}, which the present command covers; run the whole suite.")


def _argv(suite: ProjectPlan) -> list[str]:
    return [*(word for part in shell.plain_commands(suite.command) for word in part), *suite.arguments]


def _narrowing(argv: list[str]) -> Iterator[str]:
    """Each such option, with its value."""
    for at, word in enumerate(argv):
        names_module = word == "-m" and not any("test" in each for each in argv[:at])
        if _NARROWING.fullmatch(word.partition("=")[0]) and not (names_module and at):
            value = "".join(argv[at + 1 : at + 2]) if word[:1] == "-" and "=" not in word else ""
            yield word if value[:1] in ("", "-") else f"{word} {value}"


def _covered(tests: list[str], folder: str, argv: list[str]) -> set[str]:
    """The test files that a command names, or all in its folder if it names none."""
    # A bare `test` is mostly a subcommand, as in `go test`. Where it is a folder, the run shows what it leaves out.
    words = [word.removesuffix("...") for word in argv[1:] if word not in ("", "test")]
    places = [posixpath.normpath(posixpath.join(folder, word)) for word in words]
    named = {path for path in tests for place in places if _lies_in(path, place)}
    return named or {path for path in tests if _lies_in(path, folder)}


def _lies_in(path: str, place: str) -> bool:
    return place == "." or path.startswith(f"{place}/") or fnmatch(path, place.replace("**/", "*"))
