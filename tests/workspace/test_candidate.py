import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixgate.core.errors import Refused
from fixgate.core.request import ProjectSettings
from fixgate.workspace.baseline import EXECUTABLE, FILE, LINK, Entry
from fixgate.workspace.patch import make_diff, make_patch
from fixgate.workspace.scope import check_candidate, make_scope
from fixgate.workspace.tree import Workspace, candidate_digest
from support.projects import changed, git, repository, workspace

pytestmark = pytest.mark.fast

FILES = {
    "src/a.py": "a = 1\n",
    "src/b.py": "b = 1\n",
    "tests/data.txt": "x\n",
    "logo.png": b"\x89\0",
    "Makefile": "all:\n",
}


def check(candidate, **settings):
    check_candidate(make_scope(ProjectSettings(**settings), [], []), candidate)


def test_the_digest_depends_on_the_bytes_and_not_on_the_way_there(home):
    base = workspace(home, FILES)
    direct = changed(base, {"src/a.py": "a = 2\n", "src/c.py": ""})
    winding = changed(changed(base, {"src/c.py": "", "src/b.py": None}), {"src/b.py": "b = 1\n", "src/a.py": "a = 2\n"})
    assert direct.digest == winding.digest
    others = [
        base,
        changed(direct, {"src/c.py": "\n"}),
        direct.write("src/c.py", b"", EXECUTABLE),
        direct.delete("src/b.py"),
    ]
    assert len({direct.digest, *(other.digest for other in others)}) == 5


ENTRIES = st.none() | st.builds(Entry, st.sampled_from([FILE, EXECUTABLE]), st.sampled_from(["0" * 64, "1" * 64]))
CANDIDATES = st.tuples(st.sampled_from("01"), st.dictionaries(st.text('a"/,é\udce9', max_size=2), ENTRIES, max_size=2))


@given(CANDIDATES, CANDIDATES)
def test_two_candidates_share_a_digest_only_if_they_are_the_same(one, other):
    assert (candidate_digest(*one) == candidate_digest(*other)) == (one == other)
    assert candidate_digest(*one) == candidate_digest(one[0], dict(reversed(one[1].items())))


def test_the_digest_of_a_known_candidate_never_changes(home):
    candidate = changed(workspace(home, {"a": "1", "b": "2"}), {"a": "3", "b": None})
    assert candidate.digest == "1b6026e6776bb03ffef42f4b61c50218bf89f17a6d1a98c75595b0ece7ac1840"


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({}, "empty"),
        ({"tests/data.txt": "y\n"}, "tests/data.txt is protected"),
        ({"tests/data.txt": None}, "tests/data.txt is protected"),
        ({"Tests/new.py": ""}, "Tests/new.py is protected"),
        ({".github/workflows/ci.yml": ""}, "ci.yml is protected"),
        ({"src/c.bin": b"\0\1"}, "src/c.bin has binary content"),
        ({"logo.png": None}, "logo.png has binary content"),
        ({"src/big.py": "".join(f"x = {n}\n" for n in range(120_000))}, "1 MiB.*src/big.py"),
        ({"src/a.py/inner.py": ""}, "collides with src/a.py"),
        ({"src/A.py": ""}, "collides with src/a.py"),
        ({".git/hooks/pre-commit": ""}, "inside .git"),
        ({"../up.py": ""}, "outside the project"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_change_that_breaks_a_rule_is_refused_by_name(home, files, named):
    with pytest.raises(Refused, match=named):
        check(changed(workspace(home, FILES), files))


@pytest.mark.parametrize(
    ("mode", "named"), [(LINK, "src/a.py is a link"), (EXECUTABLE, "src/a.py would become executable")]
)
def test_new_links_and_executables_are_refused(home, mode, named):
    with pytest.raises(Refused, match=named):
        check(workspace(home, FILES).write("src/a.py", b"b.py", mode))


def test_adding_and_deleting_source_is_allowed_unless_a_setting_forbids_it(home):
    candidate = changed(workspace(home, FILES), {"src/c.py": "c = 1\n", "src/b.py": None})
    check(candidate)
    with pytest.raises(Refused, match=r"src/b\.py would be deleted"):
        check(candidate, existing_files_only=True)


def test_a_small_edit_of_a_large_file_is_a_small_change(home):
    large = "".join(f"x = {n}\n" for n in range(300_000))
    check(changed(workspace(home, {"a.py": large}), {"a.py": large + "y = 1\n"}))
    with pytest.raises(Refused, match="1 MiB"):
        check(changed(workspace(home, {"a.py": large}), {"a.py": ""}))


def test_allow_narrows_the_scope_and_only_a_spelled_out_name_opens_a_protected_file(home):
    base = workspace(home, FILES)
    check(changed(base, {"Makefile": "", "src/a.py": ""}), allow=["Makefile"])
    with pytest.raises(Refused, match=r"src/b\.py is out of scope"):
        check(changed(base, {"src/b.py": ""}), allow=["src/a.py"])
    with pytest.raises(Refused, match="protected"):
        check(changed(base, {"tests/data.txt": ""}), allow=["**"])


@pytest.mark.parametrize("changes", ["junk", {"a": 1}, {"../a": None}, {"a": {"mode": "100644", "sha": "0" * 64}}])
def test_changes_from_an_edited_state_are_checked(home, changes):
    with pytest.raises(Refused):
        Workspace.open(home.blobs, workspace(home, FILES).baseline.digest, changes)


@pytest.mark.parametrize("prefix", ["", "sub dir/"])
def test_git_applies_the_patch_byte_for_byte(home, tmp_path, prefix):
    before = {
        "crlf.py": b"a\r\nb\r\n",
        "no newline é.py": b"a",
        "l1.py": b"\xe9\n",
        "-u16": "a\n".encode("utf-16"),
        "old": b"x\n",
    }
    after = {
        "crlf.py": b"a\r\nc\r\n",
        "no newline é.py": b"b",
        "l1.py": b"\xe8\n",
        "-u16": "b\n".encode("utf-16"),
        "old": None,
    }
    after |= {"pkg/__init__.py": b""}
    repository(tmp_path, {prefix + name: data for name, data in before.items()})
    candidate = changed(workspace(home, before), after)
    git(tmp_path / prefix, "apply", stdin=make_patch(candidate, prefix))
    files = {name: tmp_path / prefix / name for name in after}
    assert {name: file.read_bytes() if file.exists() else None for name, file in files.items()} == after
    assert "+è" in make_diff(candidate)
    assert "+\ufeffb" in make_diff(candidate)
