"""The command that starts the server."""

from typing import TYPE_CHECKING

import click

from fixgate.cli.options import terminal_command
from fixgate.cli.signals import leave_signals_alone

if TYPE_CHECKING:
    from fixgate.cli.terminal import Terminal


@click.command()
@click.option("--port", metavar="N", type=click.IntRange(1, 65535), default=2024, help="On loopback (2024).")
@click.option("--jobs", metavar="N", type=click.IntRange(1, 200), default=10, help="Runs at a time (10).")
@terminal_command
def serve(terminal: "Terminal", port: int, jobs: int) -> int:
    """Serve the LangGraph API, POST /fix and the review page."""
    import sys
    from contextlib import redirect_stdout

    from fixgate.core.activity import emit
    from fixgate.server.serve import HOST, announce_when_ready, prepare, run
    from fixgate.store.home import Home

    home, url = Home(), f"http://{HOST}:{port}"
    token = prepare(home, port)
    facts = {
        "review": f"{url}/review{f'?token={token}' if token else ''}",
        "api": url,
        "token": token or "as in FIXGATE_API_TOKEN",
        "folders": home.settings.allowed_roots or "none; FIXGATE_ALLOWED_ROOTS names those that callers may use",
    }
    terminal.table(facts, [list(pair) for pair in facts.items()])
    emit("step", "Starting the server")
    announce_when_ready(port)
    leave_signals_alone()
    with redirect_stdout(sys.stderr):
        run(home, port, jobs, token)
    return 0


COMMANDS = (serve,)
