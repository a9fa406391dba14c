import gc
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fixgate.core.python_source import parse_module


@pytest.mark.fast
def test_threads_parse_at_once_though_the_collector_lets_them_take_turns():
    def take_turns(*_):
        time.sleep(0.001)

    source = "x = [(a + 1) * f(b) for a, b in c]\n" * 300
    gc.callbacks.append(take_turns)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert [len(tree.body) for tree in pool.map(parse_module, [source] * 8)] == [300] * 8
    finally:
        gc.callbacks.remove(take_turns)
