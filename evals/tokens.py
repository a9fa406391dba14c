"""What Fixgate and mini-swe-agent send to one live model, on the same real bugs: `python -m evals.tokens`."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import click
import httpx

from evals.loopback import Loopback, Reply
from evals.release_pairs import Case, cases, materialize
from evals.speed.agents import Ours, Peer, peer_image
from fixgate.agent.providers.defaults import OPENAI
from fixgate.baseline.intake import capture_project
from fixgate.core.request import parse_request
from fixgate.core.settings import Settings
from fixgate.recipe.sandboxes import project_spec, sandboxes_of
from fixgate.store.home import Home

CASES = (
    "dotenv-backslashes", "jsonpatch-cli-bom", "mistune-include-crlf", "prettytable-link-width", "slugify-hard-cut",
    "tomlkit-out-of-order-key", "xmltodict-force-list-text",
)  # fmt: skip
ROLES = ("fixer", "prober", "peer")
GOALS = {("fixer",): 0.5, ("fixer", "prober"): 1.0}
PEER_ENV = {"PATH": "/opt/fixgate/env/bin:/usr/local/bin:/usr/bin:/bin", "PYTHONPATH": "/project/src:/project"}
WAIT_SECONDS = 1500
PEER_SETTINGS = (
    f"environment.env={json.dumps(PEER_ENV)}",
    'environment.interpreter=["bash", "-c"]',  # A login shell would reset PATH, and so hide pytest.
    f"model.model_kwargs.timeout={WAIT_SECONDS}",
)


class Meter(Loopback):
    """Passes each request for a chat completion on to its role's endpoint, and counts it."""

    def __init__(self, endpoints: Mapping[str, str]) -> None:
        super().__init__()
        self.endpoints, self.calls, self.sent = endpoints, Counter[str](), Counter[str]()
        self.first_round: Counter[str] | None = None
        """What had been sent when a probed fix first went back to the fixer."""

    def respond(self, request: BaseHTTPRequestHandler, data: bytes) -> Reply:
        if not request.path.endswith("/chat/completions"):
            return 404, {}, b"Not Found"
        body = json.loads(data)
        tools = {tool["function"]["name"] for tool in body.get("tools", [])}
        role = "peer" if "bash" in tools else "prober" if "finish_probing" in tools else "fixer"
        if role == "fixer" and self.calls["prober"] and self.first_round is None:
            self.first_round = self.sent.copy()
        self.calls[role] += 1
        # Spelt alike for both clients, which differ in their spaces and escapes.
        self.sent[role] += len(json.dumps(body, separators=(",", ":"), ensure_ascii=False).encode())
        headers = {name: request.headers[name] for name in ("authorization", "content-type")}
        reply = httpx.post(
            f"{self.endpoints[role]}/chat/completions", content=data, headers=headers, timeout=WAIT_SECONDS
        )
        return reply.status_code, {"content-type": "application/json"}, reply.content


def measure(case: Case, folder: Path, peer: Path, model: str, endpoints: Mapping[str, str]) -> Meter:
    materialize(case, source := folder / case.id)
    home = Home(Settings(home=folder / "home"))
    request = parse_request({"repo": str(source), "with": case.undeclared})
    environment = project_spec(sandboxes_of(home), request, capture_project(home, request).project).environment
    options = [f"--only={case.visible}", f"--model={model}", *(f"--with={each}" for each in case.undeclared)]
    with Meter(endpoints) as meter, peer_image(environment, source) as image, ThreadPoolExecutor() as pool:
        env = {**os.environ, "OPENAI_BASE_URL": f"{meter.origin}/v1", "FIXGATE_HOME": str(home.path)}
        env |= {"FIXGATE_MODEL_API": "chat", "FIXGATE_MODEL_SECONDS": str(WAIT_SECONDS)}
        other, task = Peer(peer, image, folder), f"Make the failing test {case.visible} pass by fixing the source."
        with other.command(task, model, *PEER_SETTINGS) as command:
            theirs = pool.submit(_run, command, env | other.env)
            ours = json.loads(_run([str(Ours.program), "fix", str(source), "--json", *options], env))
            theirs.result()
    cells = [f"{meter.calls[role]} calls, {meter.sent[role] / 1000:.1f} kB" for role in ROLES]
    click.echo(f"| {case.id} | {' | '.join(cells)} | {ours['status']} |")
    return meter


def totals(meters: Sequence[Meter]) -> Iterator[str]:
    sent = sum((meter.sent for meter in meters), Counter[str]())
    first = sum((meter.first_round or meter.sent for meter in meters), Counter[str]())
    if not sent["peer"]:
        raise click.ClickException("mini-swe-agent sent no request; check the endpoint and the key.")
    for roles, goal in GOALS.items():
        ratio, early = (sum(each[role] for role in roles) / sent["peer"] for each in (sent, first))
        result = f"{ratio:.2f} x, goal {goal:g} x, {'met' if ratio <= goal else 'missed'}"
        yield f"{' and '.join(roles)}: {result}; {early:.2f} x before any fix went back"


def _run(command: list[str], env: Mapping[str, str]) -> bytes:
    return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout


@click.command()
@click.argument("names", nargs=-1)
@click.option("--peer", type=click.Path(exists=True, path_type=Path), required=True, help="mini-swe-agent's `mini`.")
@click.option("--model", default=OPENAI.model)
@click.option("--base-url", envvar="OPENAI_BASE_URL", required=True, help="An endpoint for chat completions.")
@click.option("--endpoint", "own", multiple=True, metavar="CASE/ROLE=URL", help="Another, for one role in one case.")
@click.option("--jobs", default=1, type=click.IntRange(1))
def main(names: tuple[str, ...], peer: Path, model: str, base_url: str, own: tuple[str, ...], jobs: int) -> None:
    """NAMES are Python cases of evals/release_pairs.json. This spends money, with OPENAI_API_KEY."""
    known, urls = {case.id: case for case in cases()}, dict(each.split("=", 1) for each in own)
    if unknown := [name for name in names if name not in known]:
        raise click.UsageError(f"There is no case {unknown[0]}.")
    click.echo("| Bug | Fixer | Prober | mini-swe-agent | Fixgate's result |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:

        def one(name: str) -> Meter:
            endpoints = {role: urls.get(f"{name}/{role}", base_url).rstrip("/") for role in ROLES}
            return measure(known[name], Path(folder), peer.absolute(), model, endpoints)

        meters = list(pool.map(one, names or CASES))
    click.echo("\n".join(totals(meters)))


if __name__ == "__main__":
    main()
