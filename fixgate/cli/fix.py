"""Commands that start a thread."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fixgate.cli.options import make_request, project_options, run_options, sandbox_option, terminal_command

if TYPE_CHECKING:
    from fixgate.cli.terminal import Terminal


@click.command()
@click.argument("path", default=".")
@project_options
@run_options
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
@click.option("--base", metavar="BRANCH", help="What the pull request goes into. By default, the source's branch.")
@terminal_command
def fix(terminal: "Terminal", path: str, thread: str | None, save: Path | None, yes: bool, **options: Any) -> int:
    """Fix the failing tests or the reported bug of the project at PATH, a folder or a git URL."""
    from fixgate.cli.session import Session

    session = Session(terminal)
    return session.conclude(session.start(make_request(repo=path, **options), thread, save), yes)


@click.command()
@click.argument("sample", required=False)
@click.option("--live", is_flag=True, help="Call the configured model instead of replaying.")
@click.option("--list", "listing", is_flag=True, help="Show the samples.")
@sandbox_option
@run_options
@terminal_command
def demo(
    terminal: "Terminal",
    sample: str | None,
    listing: bool,
    thread: str | None,
    save: Path | None,
    yes: bool,
    **options: Any,
) -> int:
    """Run the whole flow on a sample, with replayed model replies."""
    from fixgate.cli.session import Session
    from fixgate.core.samples import DEFAULT_SAMPLE, samples

    if listing:
        rows = [{"name": name, "description": found.description} for name, found in samples().items()]
        terminal.table({"samples": rows}, [list(row.values()) for row in rows])
        return 0
    session = Session(terminal)
    request = make_request(sample=sample or DEFAULT_SAMPLE, **options)
    session.can_revise = bool(request.live or request.replay)
    # Only our own sample with our own replies is safe to run outside a sandbox unasked.
    fall_back = not (request.live or request.replay or options["sandbox"])
    return session.conclude(session.start(request, thread, save, fall_back), yes)


COMMANDS = (fix, demo)
