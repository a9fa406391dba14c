"""The life of a thread. LangGraph is imported late, so that reading the ledger stays quick."""

import asyncio
import getpass
import importlib
import secrets
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Literal

from fixgate.api.summary import Summary, summarize
from fixgate.core.activity import Listener, blocking, listening
from fixgate.core.errors import FixgateError, NeedsHuman, Refused, Unavailable, UsageError
from fixgate.core.request import Request
from fixgate.graph.context import Context
from fixgate.graph.gate import read_answer
from fixgate.store.home import Home
from fixgate.store.thread import OPENING, REVIEW, Thread


class Threads:
    """Each method returns where the thread stands, or raises a FixgateError."""

    def __init__(self, home: Home | None = None, listener: Listener | None = None) -> None:
        self.home = home or Home()
        self.listener = listener

    @staticmethod
    def new_id() -> str:
        return secrets.token_hex(4)

    def show(self, thread_id: str) -> Summary:
        return summarize(self.home.known_thread(thread_id))

    def all(self) -> list[Summary]:
        return [summarize(self.home.thread(thread_id)) for thread_id in self.home.ledger.threads()]

    async def start(self, request: Request, thread_id: str | None = None, save: Path | None = None) -> Summary:
        from fixgate.graph.opening import open_thread

        thread = self.home.thread(self.new_id() if thread_id is None else thread_id)
        save_as = _writable(save) if save else None
        async with self._writing(thread, wait=False):
            if thread.get(OPENING):
                raise UsageError(f"Thread {thread.id} exists; use `fixgate resume {thread.id}`, or choose another id.")
            await blocking(open_thread, self.home, thread, request, holder="cli", save=save_as)
            try:
                await self._go_on(thread)
            except UsageError:
                if not thread.captured:
                    self.home.ledger.delete(thread.id)
                raise
        return summarize(thread)

    async def resume(self, thread_id: str) -> Summary:
        thread = self.home.known_thread(thread_id)
        async with self._writing(thread, wait=False):
            status = thread.standing.status
            # With no task the cause may have been mended. With a review there is a candidate to go back to.
            retry = status == "needs_human" and (not thread.captured or thread.last(REVIEW))
            if status in ("running", "error") or retry:
                await self._go_on(thread)
        return summarize(thread)

    async def answer(
        self,
        thread_id: str,
        decision: Literal["approve", "deny", "revise"],
        digest: str | None = None,
        feedback: str = "",
        automatic: bool = False,
    ) -> Summary:
        thread = self.home.known_thread(thread_id)
        # Read before waiting for the lock: an answer without a digest is about what stood when it was given.
        review = thread.last(REVIEW)
        if digest is None and review and decision != "approve":
            digest = review.digest
        async with self._writing(thread, wait=True):
            review, status = thread.last(REVIEW), thread.standing.status
            if review is None or status not in (
                "awaiting_approval",
                {"approve": "exported", "deny": "denied"}.get(decision),
            ):
                raise Refused(
                    f"Thread {thread.id} is {status.replace('_', ' ')}, not waiting; see `fixgate show {thread.id}`."
                )
            feedback = read_answer(
                {"decision": decision, "digest": digest, "feedback": feedback}, review.digest
            ).feedback
            if status == "awaiting_approval":
                await self._answer(
                    thread, {"decision": decision, "digest": review.digest, "feedback": feedback}, automatic
                )
        return summarize(thread)

    async def delete(self, thread_id: str) -> None:
        """Its exports stay in the outbox."""
        thread = self.home.known_thread(thread_id)
        async with self._writing(thread, wait=False):
            if self.home.checkpoints.exists():
                from fixgate.api.driver import checkpoints

                async with checkpoints(self.home) as saver:
                    await saver.adelete_thread(thread.id)
            self.home.hand_over(thread.id).unlink(missing_ok=True)
            self.home.ledger.delete(thread.id)

    async def _go_on(self, thread: Thread) -> None:
        if thread.opening.holder != "cli":
            from fixgate.api.remote import send

            await send(thread, None)
        elif await self._reproduce(thread):
            from fixgate.api.driver import driving

            async with driving(self.home, thread, self.listener) as driver:
                await driver.go_on()

    async def _reproduce(self, thread: Thread) -> bool:
        """The first node's work, done while LangGraph is being imported. The node then finds it in the ledger."""
        from fixgate.export.handover import hand_over
        from fixgate.graph.opening import freeze_task

        modules = ["fixgate.api.driver", *([] if thread.opening.replay else ["fixgate.graph.model.client"])]
        loading = asyncio.create_task(asyncio.to_thread(lambda: [importlib.import_module(name) for name in modules]))
        try:
            await blocking(freeze_task, self.home, thread)
        except NeedsHuman as error:
            thread.stand("needs_human", str(error), error.reason, error.detail)
            hand_over(self.home, thread)
            return False
        finally:
            await loading
        return True

    async def _answer(self, thread: Thread, value: dict[str, str], automatic: bool) -> None:
        if thread.opening.holder != "cli":
            from fixgate.api.remote import send

            await send(thread, value)
            return
        from fixgate.api.driver import driving

        async with driving(self.home, thread, self.listener) as driver:
            await driver.answer(value, Context(approver=_user(), automatic=automatic))

    @asynccontextmanager
    async def _writing(self, thread: Thread, wait: bool) -> AsyncIterator[None]:
        """One thread has one writer at a time."""
        busy = f"Another process is working on thread {thread.id}"
        lock = self.home.lock(
            f"thread {thread.id}", f"{busy}; waiting for it", "" if wait else f"{busy}; let it finish."
        )
        with ExitStack() as stack, listening(self.listener):
            await blocking(stack.enter_context, lock)
            try:
                yield
            except FixgateError as error:
                if thread.get(OPENING):
                    error.thread_id = thread.id
                    if isinstance(error, Unavailable) and thread.opening.holder == "cli":
                        thread.stand("error", str(error), detail=error.detail)
                raise


def _writable(path: Path) -> str:
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise UsageError(f"The run cannot be saved as {path}; name a file in a folder that exists.")
    return str(path.resolve())


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "an unnamed user"
