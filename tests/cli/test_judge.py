import tomllib

import pytest

from fixgate.core.samples import samples
from fixgate.store.home import Home
from fixgate.workspace.applying import apply_patch
from fixgate.workspace.capture import capture
from fixgate.workspace.tree import Workspace
from support.projects import BROKEN, CALC, FIXED, TARGET, git, replay, repository, workspace, write
from support.running import fixgate

PATCH = "--- a/calc.py\n+++ b/calc.py\n@@ -1,3 +1,3 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n \n"


def verify(folder, patch, *options):
    file = write(folder.parent / "patches", {"p": patch}) / "p"
    return fixgate("verify", folder, "--patch", file, "--sandbox", "local", "--json", *options)


def test_verify_judges_a_patch_with_no_model_and_no_thread(home, tmp_path):
    project = write(tmp_path / "project", CALC)
    good, bad = verify(project, PATCH), verify(project, PATCH.replace("a + b", "a * b"))
    assert (good.code, good["status"], good["targets"]) == (0, "verified", [TARGET])
    assert (bad.code, bad["status"], bad["verification"]["passed"]) == (1, "rejected", False)
    assert ("Installing" in bad.err, home.ledger.threads(), (project / "calc.py").read_text()) == (False, [], BROKEN)


def test_a_project_in_a_sub_folder_takes_a_patch_from_the_root(tmp_path):
    root = repository(tmp_path / "root", {f"libs/calc/{name}": text for name, text in CALC.items()})
    patch = git(write(root, {"libs/calc/calc.py": FIXED}), "diff")
    git(root, "checkout", ".")
    assert (
        verify(root / "libs" / "calc", patch)["digest"] == verify(root / "libs" / "calc", PATCH)["digest"] is not None
    )


@pytest.mark.parametrize(
    ("patch", "code", "said"),
    [
        (PATCH.replace("a - b", "a / b"), 1, "does not apply"),
        (PATCH + "--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n", 1, "does not apply"),
        ("just words\n", 2, "holds no patch"),
    ],
)
def test_a_patch_that_cannot_be_used_says_why(tmp_path, patch, code, said):
    ran = verify(write(tmp_path / "project", CALC), patch)
    assert (ran.code, said in ran["message"]) == (code, True)


@pytest.mark.parametrize(
    "saved",
    [
        PATCH.replace("\n", "\r\n").encode("utf-16"),
        PATCH.replace("\n", "\r\n").encode(),
        PATCH.encode("utf-8-sig"),
        f"\n{PATCH}\n\n".encode(),
        PATCH.removesuffix("\n").replace("a/calc", "calc").replace("b/calc", "calc").encode(),
    ],
)
def test_a_patch_reads_the_same_however_it_was_saved(home, saved):
    assert apply_patch(workspace(home, CALC), saved).read("calc.py") == FIXED.encode()


def test_diagnose_reports_the_targets(tmp_path):
    ran = fixgate(
        "diagnose",
        write(tmp_path, {**CALC, "calc.py": BROKEN.replace("a - b", "a / 0")}),
        "--sandbox",
        "local",
        "--json",
    )
    assert (ran.code, ran["status"], ran["targets"]) == (0, "reproduced", [TARGET])
    assert ran["suspects"][0].items() >= {"path": "calc.py", "line": 2, "symbol": "add"}.items()


def test_init_writes_what_is_detected_and_overwrites_nothing_unasked(no_engine, tmp_path):
    write(
        tmp_path, {"package.json": '{"scripts": {"test": "nyc tape \\"t/*.js\\""}}', "t/a.test.js": 'require("tape")'}
    )
    assert fixgate("init", tmp_path, "--with", "extra").code == 0
    written = (tmp_path / "fixgate.toml").read_text()
    assert tomllib.loads(written) == {"toolchain": "node", "test": "tape 't/*.js'", "with": ["extra"]}
    assert (fixgate("init", tmp_path).code, fixgate("init", tmp_path, "--force").code) == (2, 0)
    assert (tmp_path / "fixgate.toml").read_text() == written.replace(" # from package.json", "")


def test_init_shows_the_settings_as_toml(no_engine, tmp_path):
    settings = 'test = "pytest"\nsetup = ["make db"]\n[services.db]\nimage = "postgres:16"\nenv = {A = "b"}\n'
    shown = fixgate("init", write(tmp_path, {"a.py": "", "fixgate.toml": settings}), "--force").out
    rows = dict(row.split(maxsplit=1) for row in shown.splitlines() if not row.startswith("*"))
    assert (rows["setup"], rows["services"]) == ('["make db"]', '{db = {image = "postgres:16", env = {A = "b"}}}')


def test_the_samples_are_listed_and_their_reference_patches_apply(home):
    assert [row["name"] for row in fixgate("demo", "--list", "--json")["samples"]] == [
        "cli-flags",
        "duration",
        "invoice",
        "prices",
    ]
    for sample in samples().values():
        files = {
            str(path.relative_to(sample.project)): path.read_bytes()
            for path in sample.project.rglob("*")
            if path.is_file()
        }
        assert len(apply_patch(workspace(home, files), (sample.folder / "reference.patch").read_bytes()).changes) == 1


@pytest.mark.parametrize("attribute", ["text eol=crlf", "ident", "working-tree-encoding=ISO-8859-1"])
def test_a_file_that_the_checkout_converts_is_fixed_patched_and_committed(tmp_path, attribute):
    start = "# coding: latin-1\n# $Id$ café\n"
    origin = repository(tmp_path / "origin", {**CALC, "calc.py": start + BROKEN})
    git(write(origin, {".gitattributes": f"calc.py {attribute}\n"}), "add", ".gitattributes")
    git(origin, "commit", "-qm", "convert")
    git(tmp_path, "clone", "-q", "origin", "project")
    project, options = tmp_path / "project", ("--sandbox", "local", "--export", "branch", "--yes", "--json")
    assert (project / "calc.py").read_bytes() != (start + BROKEN).encode()
    exports = fixgate("fix", project, "--replay", replay(tmp_path), *options)["exports"]
    assert git(project, "cat-file", "blob", f"{exports['branch']}:calc.py").decode() == start + FIXED
    own = git(project, "diff", "HEAD", exports["branch"])
    git(project, "apply", exports["patch"])
    fixed = (project / "calc.py").read_bytes()
    git(project, "checkout", "-q", ".")
    source = capture(Home(), project)
    patched = apply_patch(Workspace.open(Home().blobs, source.baseline), own, "", source.conversions)
    assert (patched.read("calc.py"), b"a + b" in fixed) == (fixed, True)
