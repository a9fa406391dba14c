"""Imported at every start of the environment's Python. Puts the workspace's project ahead of the dependencies."""

import gc
import os
import site
import sys


def _add_project(scratch: str) -> None:
    before = list(sys.path)
    site.addsitedir(os.path.join(scratch, "site"))
    added = [entry for entry in sys.path if entry not in before]
    here = os.path.dirname(os.path.abspath(__file__))
    at = before.index(here) if here in before else len(before)
    sys.path[:] = before[:at] + added + before[at:]


# The default serves a test that starts Python with an empty environment.
_add_project(os.environ.get("FIXGATE_SCRATCH", "/fixgate"))
if os.environ.get("FIXGATE_STARTING_PYTEST"):
    gc.disable()  # Until the plugin is loaded: a tenth of pytest's start goes to collecting nothing.
if os.environ.get("FIXGATE_UNITTEST") and os.environ.get("FIXGATE_ORDERS"):
    __import__("fixgate_unittest")
