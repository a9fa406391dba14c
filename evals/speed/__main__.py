import os
import platform
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import click

from evals.calc import DIAGNOSE, EDIT, SUBMIT, call, project
from evals.speed.agents import Ours, Peer, Timing, peer_image, timed
from evals.speed.environment import first_environment
from evals.speed.suites import long_suite
from fixgate.baseline.intake import capture_project
from fixgate.core.request import Request
from fixgate.core.settings import Settings
from fixgate.recipe.sandboxes import project_spec, sandboxes_of
from fixgate.store.home import Home

PYTEST = "/opt/fixgate/env/bin/python -m pytest -q"
PEER_SCRIPT = ("ls -R", "cat calc.py", PYTEST, "sed -i 's/a - b/a + b/' calc.py", PYTEST)
CALLS = 40
PARTS = ("peer", "scale", "long", "suite", "environment")


FIX, TEST = [DIAGNOSE, EDIT, SUBMIT], [call("run_tests")]
SCRIPT = ([call("list_files")], [call("read_file", path="calc.py")], TEST, [DIAGNOSE, EDIT], TEST, [SUBMIT])
# Each call differs from the last, or it would be taken for a model that repeats itself.
COMMANDS = [f"head -c {size} calc.py" for size in range(1, CALLS + 1)]


@dataclass(frozen=True)
class Row:
    measure: str
    value: float
    unit: str
    goal: float
    against: float | None = None
    """What the goal is a multiple of. Without it, the goal is a bound."""

    def __str__(self) -> str:
        figure = self.value / self.against if self.against else self.value
        other, goal = (
            (f"{self.against:.3g} {self.unit}", f"{self.goal:g} x")
            if self.against
            else ("", f"{self.goal:g} {self.unit}")
        )
        cells = [self.measure, f"{self.value:.3g} {self.unit}", other, f"{figure:.2f} x" if self.against else "", goal]
        return f"| {' | '.join(cells)} | {'met' if figure <= self.goal else '**missed**'} |"


def in_turn(rounds: int, ours: Callable[[], Timing], peer: Callable[[], Timing]) -> tuple[list[Timing], list[Timing]]:
    """After one run of each that fills the caches."""
    pairs = [(ours(), peer()) for _ in range(rounds + 1)][1:]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def middle(timings: list[Timing], figure: str) -> float:
    return float(statistics.median(getattr(each, figure) for each in timings))


def against_the_peer(ours: Ours, peer: Peer, small: Path, rounds: int) -> Iterator[Row]:
    mine, theirs = in_turn(rounds, lambda: ours.fix(small, SCRIPT), lambda: peer.fix(PEER_SCRIPT))
    yield Row("Start to the gate, verified", middle(mine, "seconds"), "s", 0.45, middle(theirs, "seconds"))
    edits = [[call("edit_file", path="notes.txt", old=f"line {at} of", new=f"row {at} of")] for at in range(CALLS)]
    kinds = {
        "A read": (
            0.2,
            [*([call("read_file", path="notes.txt", start=at + 1, end=at + 2)] for at in range(CALLS)), FIX],
        ),
        "An edit": (0.2, [[DIAGNOSE], *edits, FIX]),
        "A command": (0.4, [*([call("run_command", command=each)] for each in COMMANDS), FIX]),
    }
    calls = [
        [peer.fix(COMMANDS).turn_ms(), *(ours.fix(small, turns).turn_ms() for _, turns in kinds.values())]
        for _ in range(rounds)
    ]
    their_call, *our_calls = map(statistics.median, zip(*calls, strict=True))
    for (name, (goal, _)), our_call in zip(kinds.items(), our_calls, strict=True):
        yield Row(name, our_call, "ms", goal, their_call)
    yield Row("Peak memory", middle(mine, "peak_mib"), "MiB", 0.6, middle(theirs, "peak_mib"))
    mine, theirs = in_turn(
        rounds, lambda: timed([ours.program, "--help"]), lambda: timed([peer.program, "--help"], env=peer.env)
    )
    yield Row("`--help`", middle(mine, "seconds"), "s", 0.5, middle(theirs, "seconds"))


def first_sandbox(folder: Path) -> float:
    with tempfile.TemporaryDirectory() as state:
        home, request, started = Home(Settings(home=Path(state))), Request(repo=str(folder)), time.perf_counter()
        captured = capture_project(home, request).project
        sandboxes = sandboxes_of(home)
        with closing(sandboxes.open(project_spec(sandboxes, request, captured), captured.workspace)):
            return time.perf_counter() - started


def at_scale(ours: Ours, folder: Path) -> Iterator[Row]:
    medium, large = project(folder / "medium", 2000), project(folder / "large", 20_000)
    yield Row(
        "Capture and first sandbox: 20,000 files against 2,000", first_sandbox(large), "s", 12, first_sandbox(medium)
    )
    turns = [*([call("run_command", command=each)] for each in COMMANDS[:15]), FIX]
    yield Row("A command at 20,000 files", ours.fix(large, turns).turn_ms(), "ms", 300)


def long_run(ours: Ours, small: Path) -> Iterator[Row]:
    timing = ours.fix(
        small, [*([call("read_file", path="notes.txt", start=at + 1, end=at + 40)] for at in range(499)), FIX]
    )
    with closing(sqlite3.connect(ours.home / "checkpoints.sqlite")) as db:
        size = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
    yield Row("Checkpoints of 500 steps", size / 1e6, "MB", 20)
    yield Row(
        "The last 20 of 500 steps against the first 20",
        timing.turn_ms(slice(-20, None)),
        "ms",
        2,
        timing.turn_ms(slice(20)),
    )


def on_a_long_suite(folder: Path) -> Iterator[Row]:
    costs = long_suite(folder)
    yield Row("An unrelated slow test up to the export, with one bad attempt", costs.first_runs, "runs", 2)
    yield Row("The same in a second thread on that source", costs.second_runs, "runs", 1)
    yield Row("Start to export on that suite, against one plain run", costs.seconds, "s", 2.3, costs.plain_seconds)


def against_pip(folder: Path) -> Iterator[Row]:
    ours, pip = first_environment(folder / "environment")
    yield Row("A first Python environment, against `pip install`", ours, "s", 0.5, pip)


@click.command()
@click.option("--peer", type=click.Path(exists=True, path_type=Path), required=True, help="mini-swe-agent's `mini`.")
@click.option("--rounds", default=5, type=click.IntRange(1), help="Runs of each agent, of which the median counts.")
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Some of the measures.")
def main(peer: Path, rounds: int, only: tuple[str, ...]) -> None:
    """Print the table of speed goals."""
    click.echo(f"{os.cpu_count()} cores, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}\n")
    click.echo("| Measure | Fixgate | Against | Ratio | Goal, at most | |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, ours = project(folder / "small"), Ours(folder / "home")
        home, request = Home(Settings(home=ours.home)), Request(repo=str(small))
        with peer_image(
            project_spec(sandboxes_of(home), request, capture_project(home, request).project).environment, small
        ) as image:
            parts = {
                "peer": against_the_peer(ours, Peer(peer.absolute(), image, folder), small, rounds),
                "scale": at_scale(ours, folder),
                "long": long_run(Ours(folder / "long"), small),
                "suite": on_a_long_suite(folder),
                "environment": against_pip(folder),
            }
            for row in (row for part in only or parts for row in parts[part]):
                click.echo(row)


if __name__ == "__main__":
    main()
