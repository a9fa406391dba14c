"""The LangGraph API of a real `fixgate serve`, and of `langgraph dev`."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from evals.servers import serving
from fixgate.graph.build import ROUTES
from fixgate.store.home import Home
from support.projects import DIAGNOSE, FIX, SUBMIT, call, edit, replay, repository
from support.running import containers, eventually, fixgate

STUDIO = "https://smith.langchain.com"
# As on a busy machine, the next request arrives while the claim of the run that ended is still in the store.
SLOW_TO_DROP_CLAIMS = """
import time
from fixgate.cli.main import main
from fixgate.store.claims import Claims

remove = Claims.remove
Claims.remove = lambda *args: time.sleep(1) or remove(*args)
main()
"""


def gate(client, thread):
    return client.threads.get_state(thread)["tasks"][0]["interrupts"][0]["value"]


@pytest.mark.docker
def test_stream_read_fork_answer_and_delete(server, job):
    client = server.client
    thread = client.threads.create()["thread_id"]
    assert "no sample" in client.runs.wait(thread, "fix", input={"sample": "misspelt"})["message"]
    events = [part.data for part in client.runs.stream(thread, "fix", input=job([DIAGNOSE], [edit(), SUBMIT]), stream_mode="custom") if part.event == "custom"]  # fmt: skip
    assert {"step", "call", "result"} <= {event["kind"] for event in events}
    digest = gate(client, thread)["digest"]
    client.runs.wait(thread, "fix", command={"resume": {"decision": "approve", "digest": "0" * 64}})
    assert "not the digest" in gate(client, thread)["refusal"]

    client.runs.wait(thread, "fix", input={"sample": "invoice"})
    assert (gate(client, thread)["digest"], "either" in gate(client, thread)["refusal"]) == (digest, True)

    (before_edit,) = [state for state in client.threads.get_history(thread, limit=50) if state["next"] == ["edit"]]
    client.runs.wait(thread, "fix", checkpoint=before_edit["checkpoint"])
    assert (gate(client, thread)["digest"], gate(client, thread)["refusal"]) == (digest, None)

    answer = {"assistant_id": "fix", "command": {"resume": {"decisions": [{"type": "approve"}]}}}
    curl = ["curl", "-sS", "-H", f"Authorization: Bearer {server.token}", "-d", json.dumps(answer)]
    done = json.loads(subprocess.check_output([*curl, f"{server.url}/threads/{thread}/runs/wait"]))
    assert json.loads(Path(done["exports"]["receipt"]).read_text())["approval"]["by"] == "a holder of the API token"
    client.threads.delete(thread)
    assert (fixgate("show", thread).code, client.threads.search(ids=[thread])) == (2, [])


@pytest.mark.docker
def test_a_servers_fix_is_edited_through_the_api_and_from_the_terminal(server, job, tmp_path):
    client = server.client
    thread = client.threads.create()["thread_id"]
    client.runs.wait(thread, "fix", input=job())
    first = gate(client, thread)
    (patch := tmp_path / "mine.patch").write_text(first["diff"].replace("a + b", "a * b"))
    failed = fixgate("edit", thread, "--patch", patch)
    assert (failed.code, "failed verification" in failed.err, gate(client, thread)["digest"]) == (
        1,
        True,
        first["digest"],
    )
    answer = {"decision": "edit", "digest": first["digest"], "patch": first["diff"].replace("a + b", "b + a")}
    client.runs.wait(thread, "fix", command={"resume": answer})
    done = fixgate("approve", thread, "--digest", gate(client, thread)["digest"], "--json")
    assert json.loads(Path(done["exports"]["receipt"]).read_text())["credits"][0]["by"] == "a holder of the API token"


@pytest.mark.docker
@pytest.mark.parametrize("how", ["cancel", "delete"])
def test_the_running_command_stops(server, job, how):
    client, forever = server.client, call("run_command", command="python -c 'import time; time.sleep(999)'")
    thread = client.threads.create()["thread_id"]
    run = client.runs.create(thread, "fix", input=job([forever], FIX) | {"command_seconds": 999})
    eventually(lambda: client.threads.get_state(thread)["next"] == ["run_tools"] and containers(Home()), 200)
    client.runs.cancel(thread, run["run_id"]) if how == "cancel" else client.threads.delete(thread)
    eventually(lambda: not containers(Home()))
    if how == "cancel":
        eventually(lambda: "was stopped" in fixgate("show", thread, "--json")["message"])
    else:
        assert thread not in Home().ledger.threads()


@pytest.mark.docker
def test_an_approval_is_not_lost_behind_a_fork_that_stopped_half_way(server, job):
    client = server.client
    thread = client.threads.create()["thread_id"]
    client.runs.wait(thread, "fix", input=job())
    digest = gate(client, thread)["digest"]
    (earlier,) = [state for state in client.threads.get_history(thread, limit=50) if state["next"] == ["run_tools"]]
    client.runs.wait(thread, "fix", checkpoint=earlier["checkpoint"], interrupt_before=["verify"])
    assert fixgate("approve", thread, "--digest", digest, "--json")["status"] == "exported"


def test_the_drawing_and_the_schemas_are_complete(server):
    (assistant,) = server.client.assistants.search(graph_id="fix")
    edges = {
        (edge["source"], edge["target"])
        for edge in server.client.assistants.get_graph(assistant["assistant_id"])["edges"]
    }
    assert {(body.__name__, route) for body, routes in ROUTES.items() for route in routes} <= edges
    assert {source for source, target in edges if target == "needs_human"} == {each.__name__ for each in ROUTES} - {
        "needs_human"
    }
    schemas = server.client.assistants.get_schemas(assistant["assistant_id"])
    for name in ("input_schema", "output_schema", "context_schema"):
        assert {bool(field.get("description")) for field in schemas[name]["properties"].values()} == {True}


@pytest.mark.parametrize("path", ["/ok", "/info", "/docs", "/status", "/fix/x", "/review", "/threads/search", "/ui/x"])
def test_every_route_needs_the_token(server, path):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"x-auth-scheme": "langsmith"}, {"x-api-key": server.token}):
        assert {
            httpx.request(method, server.url + path, headers=headers).status_code for method in ("GET", "POST")
        } == {401}


def test_only_studio_is_another_origin_that_is_heard(http):
    statuses = [
        http.post("/threads", json={}, headers={"origin": origin}).status_code
        for origin in (STUDIO, "https://other.test", "null")
    ]
    asking = httpx.options(
        f"{http.base_url}/threads", headers={"origin": STUDIO, "access-control-request-method": "POST"}
    )
    assert (statuses, asking.headers["access-control-allow-origin"]) == ([200, 403, 403], STUDIO)


@pytest.mark.parametrize("region", ["eu", "apac", "aws", "azure"])
def test_studio_is_heard_from_every_region(http, region):
    origin, config = f"https://{region}.smith.langchain.com", Path(__file__).parents[2] / "langgraph.json"
    assert http.post("/threads", json={}, headers={"origin": origin}).headers["access-control-allow-origin"] == origin
    assert origin in json.loads(config.read_text())["http"]["cors"]["allow_origins"]


def test_every_body_meets_the_request_limit(http):
    thread = http.post("/threads", json={}).json()["thread_id"]
    for method, path in (("PATCH", f"/threads/{thread}"), ("POST", "/threads/search"), ("POST", "/assistants/count")):
        sizes = [http.request(method, path, json={"metadata": {"a": "x" * size}}).status_code for size in (1, 5 << 20)]
        assert sizes == [200, 413]


def test_an_empty_thread_has_nothing_to_resume(http):
    thread = http.post("/threads", json={}).json()["thread_id"]
    reply = http.post(f"/threads/{thread}/runs/wait", json={"assistant_id": "fix", "command": {"resume": True}})
    assert (reply.status_code, "nothing to resume" in reply.json()["detail"]) == (409, True)


@pytest.mark.docker
def test_a_named_answer_is_taken_after_a_revision_failed(server, job):
    client = server.client
    thread = client.threads.create()["thread_id"]
    digest = client.runs.wait(thread, "fix", input=job())["digest"]
    client.runs.wait(thread, "fix", command={"resume": {"decision": "revise", "feedback": "The replay ends here."}})
    answer = {"decision": "approve", "digest": digest, "name": "Ada\nL."}
    assert client.runs.wait(thread, "fix", command={"resume": answer})["status"] == "exported"
    assert fixgate("show", thread, "--json")["decisions"][-1]["by"] == "Ada L. (a holder of the API token)"


@pytest.mark.docker
def test_an_answer_is_not_lost_behind_the_claim_of_a_run_that_has_ended(tmp_path):
    job = {"repo": str(repository(tmp_path / "project")), "replay": replay(tmp_path, FIX)}
    env = {"FIXGATE_ALLOWED_ROOTS": str(tmp_path), "FIXGATE_API_TOKEN": "t"}
    with serving(tmp_path, env, (sys.executable, "-c", SLOW_TO_DROP_CLAIMS, "serve")) as server:
        client = server.client
        thread = client.threads.create()["thread_id"]
        answer = {"decision": "approve", "digest": client.runs.wait(thread, "fix", input=job)["digest"]}
        client.runs.wait(thread, "fix", command={"resume": {"decision": "revise", "feedback": "The replay ends here."}})
        assert client.runs.wait(thread, "fix", command={"resume": answer})["status"] == "exported"


def test_what_would_skip_the_gate_or_widen_trust_is_refused(http, job, root, tmp_path):
    thread, outside = http.post("/threads", json={}).json()["thread_id"], repository(tmp_path / "outside")
    (root / "link").symlink_to(outside)
    (root / "pointer").mkdir()
    (root / "pointer/.git").write_text(f"gitdir: {outside}/.git\n")
    inputs = [
        {name: str(place)}
        for name in ("repo", "hidden", "replay", "repro")
        for place in (outside, root / "link", f"{root}/../..", ".")
    ]
    inputs += [
        {"repo": url}
        for url in (
            outside.as_uri(),
            (root / "link").as_uri(),
            f"{root.as_uri()}/%2e%2e/%2e%2e",
            (root / "pointer").as_uri(),
            "http://localhost:9/a/b",
            "git@localhost:a/b",
        )
    ]
    inputs += [{"repo": str(root / "pointer"), "ref": "HEAD"}, {"sandbox": "local"}, {"allow_commands": ["sh"]}]
    runs = [{"input": job() | change} for change in inputs] + [
        {"command": {"goto": "export"}},
        {"command": {"resume": True, "update": {"digest": "x"}}},
        {"context": {"approver": "the boss"}},
        {"config": {"configurable": {"langgraph_auth_user": "the boss"}}},
        {"checkpoint": {"thread_id": "another"}},
        {"webhook": "http://127.0.0.1:9"},
    ]
    requests = [(f"/threads/{thread}/runs", {"assistant_id": "fix", **run}) for run in runs] + [
        (f"/threads/{thread}/state", {"values": {}, "as_node": "approve"}),
        (f"/threads/{thread}/commands", {}),
        ("/threads", {"supersteps": [{"updates": [{"values": {}, "as_node": "approve"}]}]}),
        ("/runs/batch", []),
        ("/assistants", {"graph_id": "fix", "context": {"approver": "the boss"}}),
    ]
    assert [(path, body) for path, body in requests if http.post(path, json=body).status_code != 403] == []
    assert http.get(f"/threads/{thread}/runs").json() == []


@pytest.mark.docker
@pytest.mark.long
def test_a_made_token_is_printed_and_a_thread_outlives_its_server(home, tmp_path):
    run_input = {"repo": str(repository(tmp_path / "project")), "replay": replay(tmp_path)}
    with serving(tmp_path, {"FIXGATE_ALLOWED_ROOTS": str(tmp_path)}) as server:
        token = re.search(rf"{server.url}/review\?token=(\S+)", server.log.read_text())[1]
        assert httpx.get(f"{server.url}/ok").status_code == 401
        assert fixgate("serve", "--port", server.url.rpartition(":")[2]).code == 2
        thread = httpx.post(
            f"{server.url}/fix", json={"id": "a", **run_input}, headers={"authorization": f"Bearer {token}"}
        ).json()["thread_id"]
        eventually(lambda: home.thread(thread).status.name == "awaiting_approval", 200)
    assert (
        fixgate("approve", thread, "--digest", fixgate("show", thread, "--json")["digest"], "--json")["status"]
        == "exported"
    )


@pytest.mark.docker
@pytest.mark.long
def test_langgraph_dev_blocks_nowhere_and_refuses_other_origins(model, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "langgraph.json", tmp_path)
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload", "--host", "127.0.0.1"]
    with serving(tmp_path, {}, command) as server:
        client, project = server.client, repository(tmp_path / "project")
        for headers in ({"origin": "https://other.test"}, {"host": "other.test"}):
            assert httpx.post(f"{server.url}/threads", json={}, headers=headers).status_code == 403
        model.say(FIX, FIX)
        thread = client.threads.create()["thread_id"]
        digest = client.runs.wait(thread, "fix", input={"repo": str(project)})["__interrupt__"][0]["value"]["digest"]
        approved = fixgate("approve", thread, "--digest", digest, "--json")
        assert client.threads.get_state(thread)["values"]["exports"] == approved["exports"] != {}

        own = fixgate("fix", project, "--json")["thread_id"]
        form = dict(re.findall(r'name="(digest|csrf)" value="(\w+)"', httpx.get(f"{server.url}/review/{own}").text))
        httpx.post(f"{server.url}/review/{own}", data={**form, "decision": "deny"}, timeout=60)
        eventually(lambda: fixgate("show", own, "--json")["status"] == "denied")
        assert "Blocking call" not in server.log.read_text()
