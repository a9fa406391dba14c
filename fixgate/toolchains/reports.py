"""What all runners do alike: run a command, fetch its report, and account for a run that was cut short."""

import secrets
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from fixgate.core.errors import FixgateError
from fixgate.core.results import WHOLE_SUITE, Case, Report, Strength
from fixgate.core.settings import current_settings
from fixgate.core.text import clip, plain
from fixgate.sandbox.bench import Bench
from fixgate.sandbox.protocol import KILLED, Result, Watcher
from fixgate.toolchains.protocol import Run

MESSAGE_CHARS = 4000
OUTPUT_CHARS = 12_000


class PastLimit(FixgateError):
    """A report that is too large or too deep to be read. Half a report would pass for a crash."""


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
    return next(fetch_all(bench, [path]))


def fetch_all(bench: Bench, paths: Sequence[str]) -> Iterator[bytes]:
    most = current_settings().max_report_mb
    room = most * 2**20
    for path in paths:
        data = bench.sandbox.read(path, room + 1) or b""
        if (room := room - len(data)) < 0:
            raise PastLimit(f"The test report is over {most} MiB; run less, or raise FIXGATE_MAX_REPORT_MB.")
        yield data


class Printed:
    """What a command prints, for runners whose report that is."""

    def __init__(self) -> None:
        self._data, self._size, self._most = bytearray(), 0, current_settings().max_printed_mb

    def add(self, data: bytes) -> None:
        self._data += data[: self._most * 2**20 - len(self._data)]
        self._size += len(data)

    def start(self) -> str:
        """All of it, or as much as is kept."""
        return self._data.decode(errors="replace")

    def whole(self) -> str:
        if self._size > len(self._data):
            raise PastLimit(f"The tests print over {self._most} MiB of TAP; run less, or raise FIXGATE_MAX_PRINTED_MB.")
        return self.start()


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
