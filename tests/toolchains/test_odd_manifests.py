"""A manifest that parses may still hold anything at any key. It gives a plan, or a sentence."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fixgate.core.errors import FixgateError
from support.projects import plan_of

WORDS = ["", ".", "..", "/", "*", "!", "[", "a", "a\\", "a>=1", "^1.x", "1 - 2", "9" * 5000, "file:a", "-r a", "jest {a,b", "npm test", "cd .. && tap", "test"]  # fmt: skip
KEYS = ["a", "test", "name", "version", "path", "git", "extras", "python", "markers", "source", "include-group", "dependencies", "packages", "features"]  # fmt: skip
VALUES = st.recursive(
    st.sampled_from([*WORDS, 0, 1.5, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=5,
)
PLACES = {
    "pyproject.toml": """project project.name project.dynamic project.dependencies project.optional-dependencies project.requires-python
        project.classifiers dependency-groups dependency-groups.test build-system build-system.requires build-system.backend-path
        tool.poetry tool.poetry.dependencies tool.poetry.dependencies.a tool.poetry.extras tool.poetry.group.test tool.uv.sources
        tool.uv.workspace.members tool.hatch.envs.test tool.pdm.dev-dependencies tool.tox.env_run_base.deps tool.pytest
        tool.pytest.ini_options.addopts tool.pytest.ini_options.required_plugins""",
    "uv.lock": "package packages",
    "Pipfile": "packages packages.a dev-packages",
    "Pipfile.lock": "default default.a develop",
    "package.json": """name main scripts scripts.test scripts.pretest scripts.build workspaces workspaces.packages dependencies
        dependencies.a devDependencies engines engines.node packageManager jest mocha""",
}


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(inner)}" for key, inner in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def manifest(name, place, value):
    if name not in ("package.json", "Pipfile.lock"):
        return f"{place} = {as_toml(value)}"
    for key in reversed(place.split(".")):
        value = {key: value}
    return json.dumps(value)


@pytest.mark.parametrize("name", PLACES)
@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), value=VALUES)
def test_any_value_at_any_key_gives_a_plan_or_a_sentence(home, name, data, value):
    test = {"a.test.js": "require('node:test')"} if name == "package.json" else {"test_a.py": ""}
    files = {name: manifest(name, data.draw(st.sampled_from(PLACES[name].split())), value), **test}
    try:
        assert plan_of(home, files).whole_command
    except FixgateError as refusal:
        assert str(refusal)
