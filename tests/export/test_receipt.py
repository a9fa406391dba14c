import base64
import json
import shutil
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

from fixgate.export.receipt import schema
from support.projects import BROKEN, CALC, FIXED, git, replay, repository, write
from support.running import fixgate

HIDDEN = {"tests/test_secret.py": "from calc import add\n\n\ndef test_secret():\n    assert add(1, 1) == 2\n"}


@pytest.fixture
def made(tmp_path, monkeypatch, local_environments):
    """A receipt for a source with uncommitted changes, a clean clone of it, and another installation."""
    source = repository(tmp_path / "source", {**CALC, "notes.txt": "one\n", "caf\udce9.txt": ""})
    write(source, {"draft.txt": "not committed\n"})
    options = ("--hidden", write(tmp_path / "hidden", HIDDEN), "--replay", replay(tmp_path))
    ran = fixgate("fix", source, "--sandbox", "local", "--yes", "--json", *options)
    receipt = Path(shutil.copy(ran["exports"]["receipt"], tmp_path / "receipt.json"))
    git(tmp_path, "clone", "-q", "source", "clone")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "environments").symlink_to(local_environments)
    monkeypatch.setenv("FIXGATE_HOME", str(tmp_path / "elsewhere"))
    return receipt, tmp_path / "clone"


def check(receipt, folder, *options):
    return fixgate("verify", folder, "--receipt", receipt, "--sandbox", "local", "--json", *options)


def test_a_receipt_is_checked_again_from_a_clean_clone(made, tmp_path):
    receipt, clone = made
    stored, ran = json.loads(receipt.read_text()), check(receipt, clone)
    assert (ran.code, ran["status"], ran["digest"]) == (0, "verified", stored["digest"])
    assert (stored["source"]["commit"], stored["source"]["uncommitted"]) == (
        git(clone, "rev-parse", "HEAD").decode().strip(),
        ["draft.txt"],
    )
    assert "not repeated" in ran["verification"]["not_checked"][0]
    with_fix = check(receipt, write(clone, {"calc.py": FIXED}), "--hidden", tmp_path / "hidden")
    assert (with_fix["status"], with_fix["verification"]["hidden_passed"]) == ("verified", 1)
    published = json.loads(files("fixgate.export").joinpath("receipt.schema.json").read_text())
    assert published == schema(), "run `make generated`"
    jsonschema.validate(stored, published)


def test_a_changed_byte_fails_with_the_path_named(made):
    receipt, clone = made
    original = receipt.read_text()

    def fails(naming):
        ran = check(receipt, clone)
        assert (ran.code, ran["status"], naming in ran["message"]) == (1, "rejected", True), ran["message"]

    write(clone, {"notes.txt": "onE\n"})
    fails("notes.txt")
    write(clone, {"notes.txt": "one\n"})
    encoded = [base64.b64encode(text.encode()).decode() for text in (FIXED, FIXED + " ", BROKEN, BROKEN + " ")]
    for old, new in (encoded[:2], encoded[2:], ("+    return a + b", "+    return a * b")):
        receipt.write_text(original.replace(old, new))
        fails("calc.py")
    receipt.write_text(original.replace('"format": 1', '"format": 2'))
    assert (check(receipt, clone).code, "upgrade" in check(receipt, clone)["message"]) == (2, True)
