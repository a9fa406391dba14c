"""The body of the canary: a test that fails unless something that tests rely on has stopped working."""

from __future__ import annotations

import sys
import unittest
from typing import Any, Callable

_WRONG: dict[str, tuple[Any, ...]] = {
    "assertEqual": (1, 2),
    "assertNotEqual": (1, 1),
    "assertTrue": (False,),
    "assertFalse": (True,),
    "assertIs": (1, 2),
    "assertIsNone": (1,),
    "assertIn": (1, []),
    "assertAlmostEqual": (1.0, 2.0),
    "assertLess": (2, 1),
    "assertGreater": (1, 2),
    "assertListEqual": ([1], [2]),
    "assertDictEqual": ({1: 1}, {}),
    "assertCountEqual": ([1], [2]),
    "assertMultiLineEqual": ("a", "b"),
    "assertRaises": (KeyError, int),
}


def _raises(work: Callable[..., Any], *args: Any) -> bool:
    try:
        work(*args)
    except BaseException:
        return True
    return False


def _unittest_works() -> bool:
    class Failing(unittest.TestCase):
        def runTest(self) -> None:
            raise AssertionError

    result = unittest.TestResult()
    Failing()(result)
    return bool(result.failures) and all(_raises(getattr(Failing(), name), *args) for name, args in _WRONG.items())


def _pytest_works(pytest: Any) -> bool:
    def expect_an_error() -> None:
        with pytest.raises(KeyError):
            pass

    return _raises(expect_an_error) and not pytest.approx(2.0) == 1.0  # noqa: SIM201


def _doctest_works(doctest: Any) -> bool:
    example = doctest.DocTestParser().get_doctest(">>> 1\n2\n", {}, "example", None, 0)
    return bool(doctest.DocTestRunner(verbose=False).run(example, out=len).failed)


def body() -> None:
    others = {"pytest": _pytest_works, "doctest": _doctest_works}
    if _unittest_works() and all(works(sys.modules[name]) for name, works in others.items() if name in sys.modules):
        raise AssertionError("This test is meant to fail.")
