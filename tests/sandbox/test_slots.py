import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fixgate.api.notebook import start
from support.running import containers


@pytest.mark.docker
@pytest.mark.slow
def test_threads_that_each_need_two_sandboxes_share_two_and_all_finish(home, monkeypatch):
    monkeypatch.setenv("FIXGATE_MAX_SANDBOXES", "2")
    with ThreadPoolExecutor() as pool:
        runs, most = [pool.submit(start, sample="invoice", quiet=True) for _ in range(3)], 0
        while not all(run.done() for run in runs):
            most = max(most, sum(each["State"] == "running" for each in containers(home)))
            time.sleep(0.1)
    assert ([run.result().status for run in runs], 1 <= most <= 2) == (["awaiting_approval"] * 3, True)
