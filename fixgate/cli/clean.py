"""Commands that remove things."""

from typing import TYPE_CHECKING

import click

from fixgate.cli.options import terminal_command

if TYPE_CHECKING:
    from fixgate.cli.terminal import Terminal


@click.command()
@click.argument("thread")
@terminal_command
def delete(terminal: "Terminal", thread: str) -> int:
    """Forget a thread. Its exports stay."""
    import asyncio

    from fixgate.api.threads import Threads

    asyncio.run(Threads(listener=terminal.event).delete(thread))
    terminal.table({"thread_id": thread, "deleted": True}, [[f"Deleted thread {thread}."]])
    return 0


@click.command()
@terminal_command
def gc(terminal: "Terminal") -> int:
    """Remove the containers, images and stored files that no thread needs."""
    from fixgate.api.gc import collect
    from fixgate.store.home import Home

    collected = collect(Home())
    terminal.table(collected.model_dump(), [[collected.message]])
    return 0


COMMANDS = (delete, gc)
