"""Commands that move an existing thread, or clean up."""

from typing import TYPE_CHECKING

import click

from fixgate.cli.options import terminal_command

if TYPE_CHECKING:
    from fixgate.cli.session import Session
    from fixgate.cli.terminal import Terminal

_optional_digest = click.option("--digest", metavar="D", help="Answer only if this is the digest that waits.")


def _session(terminal: "Terminal", thread: str) -> "Session":
    from fixgate.cli.session import Session

    terminal.thread = thread
    return Session(terminal)


@click.command()
@click.argument("thread")
@click.option("--digest", metavar="D", required=True, help="The reviewed digest, or its first 8 or more characters.")
@terminal_command
def approve(terminal: "Terminal", thread: str, digest: str) -> int:
    """Approve the candidate with this digest, and export it."""
    session = _session(terminal, thread)
    return session.conclude(session.run(session.threads.answer(thread, "approve", digest)))


@click.command()
@click.argument("thread")
@_optional_digest
@terminal_command
def deny(terminal: "Terminal", thread: str, digest: str | None) -> int:
    """Deny the waiting candidate, for good."""
    session = _session(terminal, thread)
    return session.conclude(session.run(session.threads.answer(thread, "deny", digest)))


@click.command()
@click.argument("thread")
@click.argument("feedback")
@_optional_digest
@terminal_command
def revise(terminal: "Terminal", thread: str, feedback: str, digest: str | None) -> int:
    """Send the waiting candidate back to the model, with FEEDBACK."""
    session = _session(terminal, thread)
    return session.conclude(session.run(session.threads.answer(thread, "revise", digest, feedback)))


@click.command()
@click.argument("thread")
@terminal_command
def resume(terminal: "Terminal", thread: str) -> int:
    """Go on after a crash, an outage or a failed export."""
    session = _session(terminal, thread)
    return session.conclude(session.run(session.threads.resume(thread)))


@click.command()
@click.argument("thread")
@terminal_command
def delete(terminal: "Terminal", thread: str) -> int:
    """Forget a thread. Its exports stay."""
    session = _session(terminal, thread)
    session.run(session.threads.delete(thread))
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


COMMANDS = (approve, deny, revise, resume, delete, gc)
