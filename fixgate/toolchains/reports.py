"""What all runners do alike: run a command, fetch its report, and account for a run that was cut short."""

import secrets
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fixgate.core.errors import NeedsHuman
from fixgate.core.results import WHOLE_SUITE, Case, Report, Strength
from fixgate.core.text import clip, plain
from fixgate.sandbox.bench import Bench
from fixgate.sandbox.protocol import Result, Watcher
from fixgate.toolchains.protocol import Run

MAX_REPORT_BYTES = 128 * 2**20
MAX_PRINTED_BYTES = 32 * 2**20
KILLED = 137
MESSAGE_CHARS = 4000
OUTPUT_CHARS = 12_000


@dataclass
class Parsed:
    cases: list[Case] = field(default_factory=list)
    started: bool = False
    complete: bool = False
    running: list[Case] = field(default_factory=list)
    """Tests that began and never ended."""


def tidy(message: object) -> str:
    return clip(plain(str(message or "")).strip(), MESSAGE_CHARS)


def report_path(bench: Bench) -> str:
    """A new name for each run, so that no earlier file can be taken for its report."""
    return f"{bench.sandbox.scratch}/report-{secrets.token_hex(8)}"


def execute(
    bench: Bench,
    run: Run,
    script: str,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    watcher: Watcher | None = None,
) -> Result:
    if bench.plan.folder != ".":
        script = f'cd ./{shlex.quote(bench.plan.folder)} && PATH="$PWD/node_modules/.bin:$PATH" || exit 127\n{script}'
    return bench.shell(script, args, run.seconds, env, run.silent_seconds, watcher)


def fetch(bench: Bench, path: str) -> bytes:
    data = bench.sandbox.read(path, MAX_REPORT_BYTES + 1) or b""
    if len(data) > MAX_REPORT_BYTES:
        message = f"The test report is over {MAX_REPORT_BYTES // 2**20} MiB; run fewer tests with `--test`."
        raise NeedsHuman("broken_environment", message)
    return data


class Printed:
    """All that a command prints, for runners whose report that is."""

    def __init__(self) -> None:
        self._data = bytearray()

    def add(self, data: bytes) -> None:
        self._data += data[: MAX_PRINTED_BYTES - len(self._data)]

    def text(self) -> str:
        return self._data.decode(errors="replace")


def cut_short(result: Result, blamed: Sequence[Case]) -> list[Case]:
    stopped, early = f"was stopped after {result.seconds:.0f} s", f"ended early (exit code {result.exit_code})"
    said = f"The run {stopped if result.timed_out else early}."
    if result.exit_code == KILLED and not result.timed_out:
        said += " It was killed, as happens when the sandbox runs out of memory (FIXGATE_MEMORY_MB)."
    kind = "hang" if result.timed_out else "crash"
    return [
        case.model_copy(update={"kind": kind, "message": tidy(f"{said}\n{case.message or result.output[-3000:]}")})
        for case in blamed
    ]


def conclude(bench: Bench, result: Result, parsed: Parsed, strength: Strength = "structured") -> Report:
    complete = parsed.complete and not parsed.running
    blamed = [] if complete else parsed.running or [Case(id=WHOLE_SUITE, outcome="failed")]
    cases = [*parsed.cases, *cut_short(result, blamed)]
    bench.look()
    return Report(
        cases=cases,
        complete=complete,
        started=parsed.started or result.timed_out,
        strength=strength,
        exit_code=result.exit_code,
        timed_out=result.timed_out,
        seconds=result.seconds,
        output=clip(plain(result.output), OUTPUT_CHARS),
        touched=sorted(bench.touched),
    )
