import os
import re
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from fixgate.core.settings import Settings
from fixgate.core.task import Limits
from support.running import fixgate_process

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_reference_is_the_generated_one():
    generated = subprocess.check_output([sys.executable, ROOT / "scripts/write-reference"], text=True)
    assert (ROOT / "docs/reference.md").read_text() == generated, "run `make generated`"


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_every_test_that_a_page_names_exists(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists() and (not anchor or anchor in anchors(file)), f"{target}#{anchor}"
    tests = "".join(path.read_text() for path in ROOT.glob("tests/*/test_*.py"))
    assert [name for name in re.findall(r"`(test_\w{20,})`", page.read_text()) if f"def {name}" not in tests] == []


def test_every_setting_is_documented():
    fields = (Settings.model_fields | Limits.model_fields).items()
    names = {field.validation_alias or f"FIXGATE_{name.upper()}" for name, field in fields} - {"FIXGATE_SERVED"}
    assert [name for name in names if f"`{name}`" not in (ROOT / "docs/usage.md").read_text()] == []


def test_a_shell_completes_commands_and_options():
    def completions(words):
        env = {"_FIXGATE_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return fixgate_process(env=os.environ | env).out.split()

    assert (completions("fixgate app"), completions("fixgate fix --export b")) == (["plain,approve"], ["plain,branch"])


def test_a_terminal_has_colour_unless_it_is_not_wanted_and_a_log_has_no_escapes():
    def on_a_terminal(**env):
        plain = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        return pexpect.run(f"{sys.executable} -m fixgate show none", env=plain | {"TERM": "xterm", **env})

    assert [b"31m" in shown for shown in (on_a_terminal(), on_a_terminal(NO_COLOR="1"))] == [True, False]
    assert "\x1b" not in fixgate_process("show", "none").err
