import os
import secrets
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import docker
import pytest

from fixgate.core.errors import SandboxLost, ServiceFailed
from fixgate.core.project_plan import PlannedService, ProjectPlan, Recipe
from fixgate.core.task import Limits
from fixgate.recipe.sandboxes import sandboxes_of
from fixgate.sandbox.reaper import OWNER_LABEL
from fixgate.sandbox.services import forwarder, readiness
from fixgate.sandbox.services.rules import check_cap, check_network, check_ports
from fixgate.sandbox.services.sockets import parse_sockets
from fixgate.store.home import Home
from support.projects import workspace
from support.running import containers, eventually

IMAGE = os.environ.get("FIXGATE_BASE_IMAGE") or "python:3.12-slim"
POSTGRES = {"image": "postgres:16", "env": {"POSTGRES_PASSWORD": "pw", "POSTGRES_USER": "app", "POSTGRES_DB": "shop"}}
REDIS = {"image": "redis:7"}
ASK_REDIS = """
import socket, sys
with socket.create_connection((sys.argv[1], int(sys.argv[2]))) as server:
    server.sendall(sys.argv[3].encode() + b"\\r\\n")
    print(server.recv(99).decode())
"""


def planned(**services):
    return {name: PlannedService(**service) for name, service in services.items()}


def prepare(home, services, base=IMAGE, **limits):
    plan = ProjectPlan(runner="any", command="true", toolchain="any", recipe=Recipe(base_image=base), services=services)
    return sandboxes_of(home).prepare("docker", plan, Limits(**limits), workspace(home, {}))


def opened(home, services, base=IMAGE, **limits):
    return closing(sandboxes_of(home).open(prepare(home, services, base, **limits), workspace(home, {"file": ""})))


def said(sandbox, script, *args):
    return sandbox.shell(script, args).output.strip()


def ask_redis(sandbox, host, port, command):
    return said(sandbox, 'python3 -c "$@"', ASK_REDIS, host, str(port), command)


def container_of(home, image):
    image_id = docker.from_env().api.inspect_image(image)["Id"]
    return next(each["Id"] for each in containers(home) if each["ImageID"] == image_id)


@pytest.fixture
def derive():
    """Makes an image from another, with other settings."""
    client, made = docker.from_env(), []

    def derived(base, *changes, script="true"):
        container = client.containers.create(base, entrypoint=["sh", "-c", script], network_mode="none")
        container.start()
        container.wait()
        made.append(container.commit("fixgate-test", secrets.token_hex(8), changes="\n".join(changes)))
        container.remove(v=True)
        return made[-1].id

    yield derived
    for image in made:
        image.remove(force=True, noprune=True)


@pytest.mark.docker
@pytest.mark.long
def test_postgres_and_redis_answer_by_name_and_mapped_port_and_start_empty_for_each_run(home):
    # `pg_isready` is content with the temporary server, which has no database yet. Perl forwards the ports here.
    services = planned(
        db=POSTGRES | {"ports": ["5433:5432"], "ready": "pg_isready"}, cache=REDIS | {"ports": ["80:6379"]}
    )
    psql = 'PGPASSWORD=pw psql -At -U app -h "$1" -p "$2" -c "$3" shop'
    redis = 'bash -c \'exec 3<>"/dev/tcp/$1/$2"; echo "$3" >&3; head -n 1 <&3\' - "$@"'
    with opened(home, services, base="postgres:16") as sandbox:
        for _ in range(2):
            sandbox.refresh()
            assert said(sandbox, psql, "db", "5432", "create table orders as select 7") == "SELECT 1"
            assert said(sandbox, psql, "localhost", "5433", "table orders") == "7"
            assert said(sandbox, redis, "cache", "6379", "INCR n") == ":1"
            assert said(sandbox, redis, "localhost", "80", "INCR n") == ":2"
            assert len(containers(home)) == 4
    eventually(lambda: not containers(home))


@pytest.mark.docker
def test_a_service_shares_the_loopback_and_nothing_else_and_its_end_is_not_a_test_failure(home):
    with opened(home, planned(cache=REDIS), memory_mb=256) as sandbox:
        service = docker.from_env().containers.get(container_of(home, "redis:7"))
        assert service.exec_run("ls /sys/class/net").output.split() == [b"lo"]
        assert service.exec_run("getent hosts cache").output.split()[0] == b"127.0.0.1"
        assert service.exec_run("stat -f -c %T /data").output.strip() == b"tmpfs"
        host = service.attrs["HostConfig"]
        assert (host["Privileged"], host["CapDrop"], host["Memory"], host["PidsLimit"]) == (False, ["ALL"], 2**28, 512)
        assert not (service.attrs["Mounts"] or host["PortBindings"] or host["Binds"])
        assert "redis" not in said(sandbox, "cat /proc/[0-9]*/comm; ls /data")
        assert sandbox.shell("false").exit_code == 1
        assert ask_redis(sandbox, "cache", 6379, "PING") == "+PONG"
        service.kill()
        with pytest.raises(SandboxLost, match="service cache ended"):
            ask_redis(sandbox, "cache", 6379, "PING")


@pytest.mark.docker
def test_an_image_with_no_shell_and_a_user_of_its_own_gets_ready_by_its_health_check(home, derive):
    image = derive(
        "redis:7",
        "USER redis",
        'ENTRYPOINT ["redis-server"]',
        'CMD ["--appendonly", "yes"]',
        "EXPOSE 1110",
        'HEALTHCHECK CMD ["redis-cli", "set", "checked", "1"]',
        script="rm /bin/sh",
    )
    with opened(home, planned(cache={"image": image})) as sandbox:
        assert ask_redis(sandbox, "cache", 6379, "EXISTS checked") == ":1"


@pytest.mark.docker
def test_a_temporary_server_on_the_service_s_own_port_is_not_taken_for_it(home, derive):
    start = """#!/bin/sh
redis-server --bind 127.0.0.1 & sleep 3; kill $!; wait
exec redis-server --bind 127.0.0.1 --requirepass real
"""
    image = derive("redis:7", 'ENTRYPOINT ["/start"]', script=f"echo '{start}' >/start; chmod +x /start")
    with opened(home, planned(cache={"image": image})) as sandbox:
        assert "NOAUTH" in ask_redis(sandbox, "cache", 6379, "PING")


@pytest.mark.docker
def test_a_slow_start_is_awaited_though_its_check_passes_and_a_neighbour_listens(home, derive, monkeypatch):
    monkeypatch.setattr(readiness, "SCRIPT_SECONDS", 0)
    script = "printf '#!/bin/sh\\nsleep 3; exec redis-server' >/start; chmod +x /start"
    slow = {"image": derive("redis:7", 'ENTRYPOINT ["/start"]', script=script), "ready": "true"}
    neighbour = {"image": IMAGE, "command": "python3 -m http.server 80", "ready": "true"}
    with opened(home, planned(cache=slow, web=neighbour)) as sandbox:
        assert ask_redis(sandbox, "cache", 6379, "PING") == "+PONG"


@pytest.mark.docker
@pytest.mark.parametrize(
    ("service", "message", "detail"),
    [
        ({"image": "postgres:16"}, "ended before it was ready", "POSTGRES_PASSWORD"),
        (REDIS | {"ready": "echo not yet; false"}, "not ready after 3 seconds", "not yet"),
        (REDIS | {"command": "redis-server 'open"}, "cannot be read", ""),
        ({"image": "Not An Image"}, "cannot get the image", ""),
    ],
)
def test_a_service_that_does_not_get_ready_is_named_with_its_last_words(home, service, message, detail):
    seconds = 3 if "ready" in service else 60
    with pytest.raises(ServiceFailed, match=message) as failure:
        opened(home, planned(db=service), command_seconds=seconds)
    assert (failure.value.service, detail in failure.value.detail) == ("db", True)
    eventually(lambda: not containers(home))


@pytest.mark.docker
def test_an_image_is_pinned_and_its_name_serves_when_that_one_is_gone(home):
    redis, postgres = (docker.from_env().api.inspect_image(name)["Id"] for name in ("redis:7", "postgres:16"))
    for before, after in [("", redis), (postgres, postgres), ("sha256:" + "0" * 64, redis)]:
        assert prepare(home, planned(cache=REDIS | {"image_id": before})).plan.services["cache"].image_id == after


@pytest.mark.docker
@pytest.mark.parametrize("spare_has", ["the same", "other services", "been used"])
def test_a_spare_serves_only_with_the_same_services_and_they_are_empty(home, spare_has):
    sandboxes, spec = sandboxes_of(home, "thread"), prepare(home, planned(cache=REDIS))
    other = replace(spec, plan=spec.plan.model_copy(update={"services": {}}))
    spare, future = sandboxes.pool.start(home, other if spare_has == "other services" else spec), Future()
    before = {each["Id"] for each in containers(home)}
    if spare_has == "been used":
        eventually(lambda: not spare.sandbox.run(["python3", "-c", ASK_REDIS, "cache", "6379", "INCR n"], 60).exit_code)
    future.set_result(spare)
    sandboxes.pool.spares.put("thread", future)
    with closing(sandboxes.open(spec, workspace(home, {"file": ""}))) as sandbox:
        assert ask_redis(sandbox, "cache", 6379, "INCR n") == ":1"
        kept = before & {each["Id"] for each in containers(home)}
    assert len(kept) == {"the same": 2, "other services": 0, "been used": 1}[spare_has]


@pytest.mark.docker
def test_services_count_against_the_cap_and_work_that_needs_two_sandboxes_finishes(monkeypatch):
    monkeypatch.setenv("FIXGATE_MAX_SANDBOXES", "5")
    home = Home()
    spec, files, sandboxes = prepare(home, planned(cache=REDIS)), workspace(home, {"file": ""}), sandboxes_of(home)

    def work():
        with closing(sandboxes.open(spec, files)), closing(sandboxes.open(spec, files, second=True)) as second:
            return ask_redis(second, "cache", 6379, "INCR n"), len(containers(home))

    with ThreadPoolExecutor() as pool:
        assert [run.result(120) for run in [pool.submit(work), pool.submit(work)]] == [(":1", 4)] * 2


@pytest.mark.docker
@pytest.mark.parametrize("with_reaper", [True, False])
def test_services_do_not_outlive_their_owner(home, with_reaper):
    script = f"""
from fixgate.core.project_plan import PlannedService
from fixgate.core.task import Limits
from fixgate.sandbox import owned
from fixgate.sandbox.docker import DockerBackend
from fixgate.store.home import Home
if not {with_reaper}:
    owned.owner = lambda _: "nobody"
services = {{"cache": PlannedService(image="redis:7", ports=["6380:6379"])}}
sandbox = DockerBackend(Home()).start({IMAGE!r}, Limits(), services)
sandbox.restart_services()
print(flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        # `fixgate gc` goes by the same labels.
        assert [bool(each["Labels"][OWNER_LABEL]) for each in containers(home)] == [True] * 3
        owner.kill()
    eventually(lambda: not containers(home))


@pytest.mark.docker
@pytest.mark.parametrize("program", forwarder.PROGRAMS)
def test_each_forwarder_carries_much_data_both_ways_and_passes_on_its_end(home, program):
    script = """
import socket, subprocess, sys, threading, time
listener = socket.create_server(("127.0.0.1", 7001))
def echo():
    with listener.accept()[0] as client:
        client.sendall(client.makefile("rb").read())
threading.Thread(target=echo, daemon=True).start()
subprocess.Popen(sys.argv[1:])
while (server := socket.socket()).connect_ex(("127.0.0.1", 7000)):
    time.sleep(0.05)
server.sendall(data := bytes(range(256)) * 20000)
server.shutdown(socket.SHUT_WR)
print(server.makefile("rb").read() == data)
"""
    with opened(home, {}) as sandbox:
        assert said(sandbox, 'python3 -c "$@"', script, program, *forwarder.PROGRAMS[program], "7000:7001") == "True"


@pytest.mark.fast
@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([], ["5433:5432"], "one and two both use the port 5432"),
        (["80:5432"], ["80:6379"], "one and two both use the port 80"),
        ([], ["80:81", "80:82"], "two uses the port 80 for two things"),
        ([], ["70000"], "names the port 70000"),
    ],
)
def test_ports_that_cannot_work_are_refused(first, second, message):
    services = planned(one={"image": "a", "ports": first}, two={"image": "b", "ports": second})
    with pytest.raises(ServiceFailed, match=message):
        check_ports(services, {"one": [5432], "two": [5432]})


@pytest.mark.fast
def test_the_service_that_was_only_detected_is_blamed_for_what_cannot_fit():
    services = planned(found=REDIS | {"required": False}, given=POSTGRES | {"ports": ["5433:5432"]})
    check_cap(services, 8)
    with pytest.raises(ServiceFailed, match="FIXGATE_MAX_SANDBOXES from 7 to 8") as failure:
        check_cap(services, 7)
    assert failure.value.service == "found"


@pytest.mark.fast
@pytest.mark.parametrize("network", ["host", "bridge"])
def test_services_are_refused_on_a_network_that_others_share(network):
    check_network({}, Limits(network=network))
    with pytest.raises(ServiceFailed, match="unset FIXGATE_NETWORK"):
        check_network(planned(cache=REDIS), Limits(network=network))


@pytest.mark.fast
def test_only_listening_sockets_count_as_open_ports():
    shown = """Tcp: RtoAlgorithm RtoMin RtoMax MaxConn ActiveOpens PassiveOpens
Tcp: 1 200 120000 -1 3 2
   0: 0100007F:6989 00000000:0000 0A 00000000:00000000
   1: 0100007F:9C40 0100007F:1538 01 00000000:00000000
   0: 00000000000000000000000000000000:1538 00000000000000000000000000000000:0000 0A 00000000:00000000
"""
    assert parse_sockets(shown) == ({27017, 5432}, {5432}, 3)
