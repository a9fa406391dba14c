from itertools import cycle
from signal import SIGKILL

import pytest

from evals.kills import NODES, SIGNALS, Kill, survive

PLACES = ["created", *(f"node:{name}" for name in NODES[:3]), "command", *(f"node:{name}" for name in NODES[3:])]


@pytest.mark.docker
@pytest.mark.parametrize("first", [0, pytest.param(1, marks=pytest.mark.slow), pytest.param(2, marks=pytest.mark.slow)])
def test_a_thread_that_is_killed_in_every_node_and_during_a_command_loses_nothing(tmp_path, first):
    signals = cycle(SIGNALS[first:] + SIGNALS[:first])
    kills = [Kill(next(signals), place) for place in PLACES]
    digest, hits = survive(tmp_path, iter([*kills, Kill(SIGKILL, "write:1")]), seconds=60)
    assert [kill for kill in kills if kill not in hits] == []
    assert b"a + b" in (tmp_path / f"home/outbox/t/fix-{digest[:12]}.patch").read_bytes()
