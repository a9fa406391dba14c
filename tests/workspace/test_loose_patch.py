from functools import reduce

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fixgate.core.errors import Refused
from fixgate.workspace.loose_patch import apply_file, parse_patch
from fixgate.workspace.patch import make_patch
from support.projects import changed, workspace

TWICE = "def a():\r\n    return 1\r\n\r\ndef b():\r\n    return 1\r\n"
contents = st.none() | st.lists(st.sampled_from(["a", "b", "", "  c", "-- x", "@@", "é"]), max_size=12).map("\n".join)


def patched(base, text):
    return reduce(apply_file, parse_patch(text), base)


def test_the_enveloped_form_adds_deletes_updates_and_moves(home):
    patch = "*** Begin Patch\n*** Add File: n.py\n+x\n*** Delete File: old\n*** Update File: a.py\n*** Move to: b.py\n@@ def b():\n-return 1\n+return 2\n*** End Patch\n"
    after = patched(workspace(home, {"a.py": TWICE, "old": ""}), patch)
    assert {file.path: file.data for file in after.files()} == {"n.py": b"x\n", "b.py": TWICE.encode()[:-3] + b"2\r\n"}


def test_a_unified_diff_may_have_wrong_counts(home):
    after = patched(
        workspace(home, {"a.py": TWICE}),
        "--- a.py\n+++ a.py\n@@ -9,7 +9,1 @@\n def a():\n-    return 1\n+    return 2\n",
    )
    assert after.read("a.py") == TWICE.replace("1", "2", 1).encode()


@pytest.mark.parametrize(
    ("patch", "said"),
    [
        ("*** Update File: a.py\n-    return 1\n+    return 2\n*** End Patch", "at lines 2, 5"),
        ("*** Update File: a.py\n-    return 1\n", "cut off"),
        ("*** Add File: a.py\n+x\n*** End Patch", "exists already"),
        ("*** Add File: ../x\n+x\n*** End Patch", "outside the project"),
        ("please fix it", "no patch"),
    ],
)
def test_a_patch_that_is_unclear_is_refused(home, patch, said):
    with pytest.raises(Refused, match=said):
        patched(workspace(home, {"a.py": TWICE}), patch)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(contents, contents, st.sampled_from(["a.txt", "a b/é.txt"]))
def test_any_diff_of_gits_gives_the_same_files(home, before, after, name):
    base = workspace(home, {} if before is None else {name: before})
    wanted = changed(base, {name: after})
    assert not wanted.changes or patched(base, make_patch(wanted).decode()).digest == wanted.digest
