"""Whatever a parser is given, it answers or refuses with a sentence."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fixgate.api.html.diff import file_diffs
from fixgate.core.errors import FixgateError, Refused
from fixgate.core.request import parse_request
from fixgate.graph.model.messages import replied
from fixgate.graph.model.replay import load_replies
from fixgate.graph.model.spending import spending
from fixgate.graph.model.written_calls import with_written_calls
from fixgate.server.incidents import read_incident
from fixgate.toolchains import shell
from fixgate.toolchains.node.script import choose_invocations
from fixgate.toolchains.python.requirements import poetry_specifier, read_file
from fixgate.tools.skills import skills
from fixgate.verify.mistakes import reported_errors
from fixgate.workspace.config import parse_config
from fixgate.workspace.loose_patch import apply_file, parse_patch
from fixgate.workspace.paths import clean_path
from support.projects import workspace

PIECES = [
    *"\n\r\t '\"\\{}[]()<>=,:;&|$#@*^~!-./0a\0é", "[" * 3000, "9" * 5000, "..", "*** Begin Patch\n", "*** Update File: a\n", "*** Add File: ",
    "*** End Patch", "--- a/a\n+++ b/a\n", "@@ -1 +1 @@\n", "@@ -", "diff --git ", "<tool_call>", '{"name": "read_file", "arguments": ', "read_file(",
    "<function=", "test = ", "only = [", '{"format": 1, "messages": [', '{"usage": {"prompt_tokens": ', "---\nname: ", "description: ", "-r ", "-e ",
    "jest ", "node --test ", "npm run ", "cd ", "https://", "git@", "file://", '  File "a", line 1\n', "Error: ",
]  # fmt: skip
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def replay_of(home, text):
    (home.path / "replay.json").write_text(text)
    return load_replies(home.path / "replay.json")


PARSERS = {
    "settings": lambda _, text: parse_config(text.encode()),
    "replay": replay_of,
    "patch": lambda home, text: [apply_file(workspace(home, {"a": "a\n"}), file) for file in parse_patch(text)],
    "diff": lambda _, text: list(
        file_diffs(f"diff --git a/a b/a\n@@ -1 +1 @@\n+{text.replace('diff --git', '')}", [], [])
    ),
    "calls": lambda _, text: with_written_calls(replied(text, []), 0),
    "usage": lambda _, text: spending(0, text.encode(), "x"),
    "shell": lambda _, text: (shell.operator(text), shell.parts(text), shell.words(text), shell.leading_folder(text)),
    "script": lambda home, text: choose_invocations(workspace(home, {"package.json": "{}"}), text),
    "requirements": lambda home, text: (read_file(workspace(home, {"r.txt": text}), "r.txt"), poetry_specifier(text)),
    "skill": lambda home, text: skills(workspace(home, {"SKILL.md": f"---\n{text}\n---\n"})),
    "request": lambda _, text: parse_request({"repo": text, "ref": text[-5:] or None}),
    "incident": lambda _, text: read_incident({"id": "a", "repository": text, text: text}),
    "trace": lambda _, text: reported_errors(text),
}


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=TEXTS)
def test_a_parser_answers_or_refuses(home, name, text):
    try:
        PARSERS[name](home, text)
    except FixgateError as refusal:
        assert str(refusal)


@given(st.lists(st.sampled_from(["..", ".", "/", "a", ".git", ".GIT.", " "])).map("".join))
def test_no_path_leads_outside_the_workspace_or_into_git(path):
    with suppress(Refused):
        assert not {"", "..", ".git"} & set(clean_path(path).lower().split("/"))
