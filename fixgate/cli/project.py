"""Commands that take a project. `fix` and `demo` start a thread; the others need no model and no thread."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fixgate.cli import options
from fixgate.cli.options import make_request, terminal_command

if TYPE_CHECKING:
    from fixgate.api.summary import Summary
    from fixgate.cli.terminal import Terminal
    from fixgate.core.request import Request
    from fixgate.store.home import Home


@terminal_command
@click.argument("path", default=".")
@options.project_options
@options.candidate_options
@options.run_options
@click.option("--patch", metavar="FILE", help="Start from this patch, in place of the model's first attempt.")
@click.option("--write-repro", is_flag=True, help="Have the model write a reproduction even though other tests fail.")
@click.option("--incident", metavar="ID", help="The incident's id, which names the branch.")
@click.option("--service", metavar="NAME", help="The service in which it happened.")
@click.option("--suspected-cause", metavar="TEXT", help="A hint for the model.")
@click.option(
    "--export",
    type=click.Choice(["apply", "branch", "pr"]),
    multiple=True,
    help="Also write the approved fix into PATH, to a new branch, or to a pull request. Repeatable.",
)
@click.option("--base", metavar="[OWNER:]BRANCH", help="What the pull request goes into (the source's branch).")
def fix(terminal: "Terminal", path: str, thread: str | None, save: Path | None, yes: bool, **fields: Any) -> int:
    """Fix the failing tests or the reported bug of the project at PATH, a folder or a git URL."""
    from fixgate.cli.session import Session

    session = Session(terminal)
    request = make_request(repo=path, require_push=yes and "pr" in fields["export"], **fields)
    return session.conclude(session.start(request, thread, save), yes)


@terminal_command
@click.argument("sample", required=False)
@click.option("--live", is_flag=True, help="Call the configured model instead of replaying.")
@click.option("--list", "listing", is_flag=True, help="Show the samples.")
@options.sandbox_option
@options.run_options
def demo(terminal: "Terminal", sample: str | None, listing: bool, yes: bool, **fields: Any) -> int:
    """Run the whole flow on a sample, with replayed model replies."""
    from fixgate.cli.session import Session
    from fixgate.core.samples import DEFAULT_SAMPLE, samples

    if listing:
        rows = [{"name": name, "description": found.description} for name, found in samples().items()]
        terminal.table({"samples": rows}, [list(row.values()) for row in rows])
        return 0
    session, thread, save = Session(terminal), fields.pop("thread"), fields.pop("save")
    request = make_request(sample=sample or DEFAULT_SAMPLE, **fields)
    session.can_revise = bool(request.live or request.replay)
    # Only our own sample with our own replies is safe to run outside a sandbox unasked.
    fall_back = not (request.live or request.replay or fields["sandbox"])
    return session.conclude(session.start(request, thread, save, fall_back), yes)


@terminal_command
@click.argument("path", default=".")
@options.project_options
def diagnose(terminal: "Terminal", path: str, **fields: Any) -> int:
    """Reproduce the failure at PATH, sort the results and rank the suspects."""
    from fixgate.api import judge
    from fixgate.store.home import Home

    with (home := Home()).at_work():
        summary = judge.diagnose(home, make_request(repo=path, **fields))
    terminal.review(summary)
    return terminal.outcome(summary)


@terminal_command
@click.argument("path", default=".")
@click.option("--patch", metavar="FILE", type=Path, help="A patch, which is not yet applied to PATH.")
@click.option("--receipt", metavar="FILE", type=Path, help="A receipt, whose fix may or may not be applied to PATH.")
@click.option("--base", metavar="REF", help="Judge what PATH adds to its merge base with this branch or commit.")
@options.project_options
@options.candidate_options
@options.evidence_option
@options.model_options
def verify(
    terminal: "Terminal", path: str, patch: Path | None, receipt: Path | None, base: str | None, **fields: Any
) -> int:
    """Judge anyone's patch or branch against the project at PATH, or check a receipt again."""
    from fixgate.store.home import Home

    _check_verify_options(patch, receipt, base, fields)
    save, request = fields.pop("save"), make_request(repo=path, **fields)
    with (home := Home()).at_work():
        if file := patch or receipt:
            summary = _verify_file(home, request, file, bool(patch), save)
        else:
            summary = _verify_branch(home, request, base or "", save)
    terminal.review(summary)
    return terminal.outcome(summary)


def _check_verify_options(patch: Path | None, receipt: Path | None, base: str | None, fields: dict[str, Any]) -> None:
    from fixgate.core.errors import UsageError

    if sum(map(bool, (patch, receipt, base))) != 1:
        raise UsageError("Give either `--patch FILE` or `--receipt FILE`, or `--base REF` for a branch.")
    if fields["probe"] and receipt:
        raise UsageError("A receipt's scripts are run again with no model; leave out `--probe`, or give `--patch`.")
    if not fields["probe"] and any(fields[name] for name in ("model", "replay", "save", "max_cost", "max_tokens")):
        raise UsageError("`verify` calls a model only to probe; add `--probe`, or leave out the model's options.")
    if base and fields["repro"]:
        raise UsageError("A branch's own tests are its targets; add the test to the branch, and leave out `--repro`.")
    if base and fields["update_tests"]:
        raise UsageError("A branch may change any test, and is flagged if it weakens one; leave out `--update-tests`.")


def _verify_file(home: "Home", request: "Request", file: Path, is_patch: bool, save: Path | None) -> "Summary":
    from fixgate.api import judge

    if request.probe:
        from fixgate.api.prober import verify_and_probe

        return verify_and_probe(home, request, file, save)
    return (judge.verify_patch if is_patch else judge.verify_receipt)(home, request, file)


def _verify_branch(home: "Home", request: "Request", base: str, save: Path | None) -> "Summary":
    from fixgate.api.branch import verify_branch

    if request.probe:
        from fixgate.api.prober import verify_branch_and_probe

        return verify_branch_and_probe(home, request, base, save)
    return verify_branch(home, request, base)


@terminal_command
@click.argument("path", default=".")
@click.option("--force", is_flag=True, help="Write an existing file again, keeping its settings.")
@click.option("--installer", is_flag=True, help="Run the tests, and have a model propose a recipe if they cannot run.")
@options.settings_options
def init(terminal: "Terminal", path: str, force: bool, installer: bool, **fields: Any) -> int:
    """Write what is detected at PATH to its fixgate.toml."""
    from fixgate.api.init import write_config
    from fixgate.recipe.writing import as_inline
    from fixgate.store.home import Home

    file, values = write_config(Home(), make_request(repo=path, **fields), force, installer)
    rows = [["wrote", str(file)], *([key, as_inline(value)] for key, value in values.items())]
    terminal.table({"path": str(file), "settings": values}, rows)
    return 0


COMMANDS = (fix, demo, diagnose, verify, init)
