import json
import os
import secrets
import shutil
from contextlib import closing

import pytest

from fixgate.core.errors import NeedsHuman
from fixgate.core.project_plan import Recipe
from fixgate.core.task import Limits
from fixgate.sandbox.docker import DockerBackend
from fixgate.sandbox.dockerfile.ignore import build_context
from fixgate.sandbox.dockerfile.needs import build_failure, needs_buildkit, refuse_privileges
from fixgate.workspace.baseline import FILE, File
from support.projects import changed, workspace
from support.running import builder

IMAGE = os.environ.get("FIXGATE_BASE_IMAGE") or "python:3.12-slim"
RECIPE = Recipe(base_image=IMAGE, dockerfile="Dockerfile", inputs=["Dockerfile"])
PATHS = ["a.md", "A.MD", "docs/b.md", "docs/keep.md", "x/y/node_modules/z/i.js", "#c", "v1", "va", "*"]


@pytest.mark.fast
@pytest.mark.parametrize(
    ("rules", "dropped"),
    [
        ("*.md", ["a.md"]),
        ("**/*.md\n!docs/keep.md", ["a.md", "docs/b.md"]),
        ("!docs/keep.md\n/docs/", ["docs/b.md", "docs/keep.md"]),
        ("node_modules", []),
        ("\ufeff**/node_modules \r\n", ["x/y/node_modules/z/i.js"]),
        ("#c\n.\n", []),
        ("v[^0-9]", ["va"]),
        ("\\*", ["*"]),
        ("*\n!docs", [path for path in PATHS if not path.startswith("docs")]),
    ],
)
def test_the_ignore_file_is_read_as_docker_reads_it(rules, dropped):
    files = [*(File(path, FILE, b"") for path in [*PATHS, "Dockerfile"]), File(".dockerignore", FILE, rules.encode())]
    kept = [file.path for file in build_context("Dockerfile", files)]
    assert [file.path for file in files if file.path not in kept] == dropped


@pytest.mark.fast
def test_a_dockerfiles_own_ignore_file_replaces_the_shared_one():
    texts = {"a": "", "b": "", ".dockerignore": "a", "ci/Dockerfile.dockerignore": "b"}
    context = build_context("ci/Dockerfile", [File(path, FILE, text.encode()) for path, text in texts.items()])
    assert [(file.path, file.data) for file in context[:2]] == [("a", b""), (".dockerignore", b"b")]


@pytest.mark.fast
@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("# syntax=docker/dockerfile:1\nFROM a", True),
        ("FROM a\nrun \\\n # why\n  --mount=type=cache,target=/c true", True),
        ("FROM a\nRUN <<EOF\ntrue\nEOF", True),
        ("FROM a\nRUN python3 - <<-'END'\nEND", True),
        ("FROM a\nCOPY --from=b --chmod=755 x y", True),
        ("FROM a\nCOPY --link x y", True),
        ("FROM --platform=$BUILDPLATFORM a", True),
        ("FROM a\nARG TARGETARCH", True),
        ("FROM a\n# syntax=late\n# RUN --mount\nCOPY --from=b --chown=1 x y\nRUN echo --mount $((1<<2))", False),
    ],
)
def test_what_needs_buildkit(text, needs):
    assert needs_buildkit(text) == needs


@pytest.mark.fast
@pytest.mark.parametrize("flag", ["--network=host", "--mount=type=tmpfs,target=/t \\\n --security=insecure"])
def test_a_dockerfile_gets_no_privilege(flag):
    with pytest.raises(NeedsHuman, match="never granted"):
        refuse_privileges("Dockerfile", f"FROM a\nRUN {flag} true\n")


@pytest.mark.fast
@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("ERROR: failed to solve: secret a not found: not found", "needs a secret"),
        ("rpc error: code = Unknown desc = unset ssh forward key default", "or an ssh agent"),
        ("dockerfile parse error line 3: unknown instruction: TRUE", "update an old engine"),
        ("ERROR: BuildKit is enabled but the buildx component is missing or broken.", "no buildx plugin"),
    ],
)
def test_a_build_that_lacks_something_says_what(said, cause):
    assert cause in str(build_failure("Dockerfile", said))


def built(home, files, script):
    backend = DockerBackend(home)
    with closing(backend.start(builder(home, backend).ensure(RECIPE, files), Limits())) as sandbox:
        return sandbox.run(["sh", "-c", script], 60).output.split()


@pytest.mark.docker
def test_ignored_files_stay_out_and_a_changed_ignore_file_builds_again(home):
    dockerfile = f"FROM {IMAGE}\nCOPY . /{(name := secrets.token_hex())}"
    files = workspace(home, {"Dockerfile": dockerfile, "a": "", "b": "", ".dockerignore": "a\nDockerfile"})
    assert built(home, files, f"ls /{name}") == ["b"]
    assert built(home, changed(files, {".dockerignore": "b\nDockerfile"}), f"ls /{name}") == ["a"]


@pytest.mark.docker
def test_buildkit_builds_without_the_users_proxy_password(home, tmp_path, monkeypatch):
    # Debian's docker command has BuildKit in it, where a newer one needs the buildx plugin.
    if shutil.which("docker", path="/usr/bin"):
        monkeypatch.setenv("PATH", f"/usr/bin:{os.environ['PATH']}")
    config = {"credsStore": "gone", "proxies": {"default": {"httpProxy": "http://me:hunter2@127.0.0.1:9"}}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    steps = f"COPY --chmod=751 a /a\nRUN --mount=type=cache,target=/c env >/seen # {secrets.token_hex()}"
    files = workspace(home, {"Dockerfile": f"FROM {IMAGE}\n{steps}", "a": ""})
    assert built(home, files, "stat -c %a /a; grep -c hunter2 /seen") == ["751", "0"]


@pytest.mark.docker
def test_buildkit_without_a_docker_command_is_named(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NeedsHuman, match="needs BuildKit, but there is no docker command"):
        built(home, workspace(home, {"Dockerfile": f"FROM {IMAGE}\nCOPY --link . /{secrets.token_hex()}"}), "")
