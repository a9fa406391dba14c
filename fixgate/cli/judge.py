"""Commands that look at a project with no model and no thread."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fixgate.cli.options import evidence_option, make_request, project_options, settings_options, terminal_command

if TYPE_CHECKING:
    from fixgate.cli.terminal import Terminal


@click.command()
@click.argument("path", default=".")
@project_options
@terminal_command
def diagnose(terminal: "Terminal", path: str, **options: Any) -> int:
    """Reproduce the failure at PATH, sort the results and rank the suspects."""
    from fixgate.api import judge
    from fixgate.store.home import Home

    with (home := Home()).at_work():
        summary = judge.diagnose(home, make_request(repo=path, **options))
    terminal.review(summary)
    return terminal.outcome(summary)


@click.command()
@click.argument("path", default=".")
@click.option("--patch", metavar="FILE", type=Path, help="A patch, which is not yet applied to PATH.")
@click.option("--receipt", metavar="FILE", type=Path, help="A receipt, whose fix may or may not be applied to PATH.")
@project_options
@evidence_option
@terminal_command
def verify(terminal: "Terminal", path: str, patch: Path | None, receipt: Path | None, **options: Any) -> int:
    """Judge anyone's patch against the project at PATH, or check a receipt again."""
    from fixgate.api import judge
    from fixgate.core.errors import UsageError
    from fixgate.store.home import Home

    if not (file := patch or receipt) or (patch and receipt):
        raise UsageError("Give either `--patch FILE` or `--receipt FILE`.")
    with (home := Home()).at_work():
        summary = (judge.verify_patch if patch else judge.verify_receipt)(
            home, make_request(repo=path, **options), file
        )
    terminal.review(summary)
    return terminal.outcome(summary)


@click.command()
@click.argument("path", default=".")
@click.option("--force", is_flag=True, help="Write an existing file again, keeping its settings.")
@settings_options
@terminal_command
def init(terminal: "Terminal", path: str, force: bool, **options: Any) -> int:
    """Write what is detected at PATH to its fixgate.toml."""
    from fixgate.api.init import write_config
    from fixgate.store.home import Home

    file, values = write_config(Home(), make_request(repo=path, **options), force)
    rows = [["wrote", str(file)], *([key, str(value)] for key, value in values.items())]
    terminal.table({"path": str(file), "settings": values}, rows)
    return 0


COMMANDS = (diagnose, verify, init)
