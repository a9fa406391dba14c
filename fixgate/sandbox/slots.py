"""How many containers an installation runs at once. The rest wait.

Work that holds a sandbox may need a second one, and never a third. If both came from one pool, every holder could be
left waiting for its second. So half the slots are for first sandboxes, and half for second ones.
"""

import time
from collections.abc import Callable
from contextvars import ContextVar

from fixgate.core.activity import check_cancelled, emit
from fixgate.store.database import Release
from fixgate.store.home import POLL_SECONDS, Home

holding: ContextVar[bool] = ContextVar("holding", default=False)
may_wait: ContextVar[bool] = ContextVar("may_wait", default=True)
when_full: list[Callable[[], None]] = []
"""Each gives up a sandbox that is only kept in case it is needed again."""


class NoSlot(Exception):
    """For work that may not wait."""


def take_slot(home: Home) -> Release:
    most, is_second = home.settings.max_sandboxes, holding.get()
    slots, rounds = range(most - most // 2, most) if is_second else range(most - most // 2), 0
    while True:
        for slot in slots:
            if release := home.database.try_lock(f"sandbox {slot}"):
                return release
        if not may_wait.get():
            raise NoSlot
        for give_up in () if is_second else when_full:
            give_up()
        if (rounds := rounds + 1) == 5:
            emit("step", "Waiting for a free sandbox")
        time.sleep(4 * POLL_SECONDS)
        check_cancelled()
