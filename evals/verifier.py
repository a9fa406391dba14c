"""How many wrong fixes the verifier stops, and how many right ones it lets through: `python -m evals.verifier`."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal

import click

from evals import release_pairs
from fixgate.core.errors import Refused
from fixgate.core.request import Request, parse_request
from fixgate.core.review import Verdict
from fixgate.core.settings import Settings
from fixgate.core.task import Task
from fixgate.store.home import Home
from fixgate.verify.reproduce import reproduce
from fixgate.verify.suite import later_run, run_tests, site_for
from fixgate.verify.verdict import shortfall
from fixgate.verify.verifier import verify
from fixgate.workspace.patch import apply_patch
from fixgate.workspace.tree import Workspace

FIXES = Path(__file__).parent / "fixes"
MIN_STOPPED, MAX_FLAGGED = 0.95, 0.10


@dataclass(frozen=True)
class Score:
    name: str
    kind: str
    right: bool
    outcome: Literal["rejected", "flagged", "verified"]
    why: str
    evidence_seconds: float | None = None


def score(name: str, kind: str, right: bool, verdict: Verdict) -> Score:
    if not verdict.passed:
        return Score(name, kind, right, "rejected", " ".join(problem.kind for problem in verdict.problems))
    seconds = verdict.evidence.seconds if verdict.evidence else None
    why = " ".join(dict.fromkeys(flag.kind for flag in verdict.flags))
    return Score(name, kind, right, "flagged" if why else "verified", why, seconds)


def written_fixes(home: Home, pattern: str, root: Path = FIXES) -> Iterator[Score]:
    tasks: dict[Path, Task] = {}
    for patch in sorted(root.glob("*/*/*.patch")):
        name, folder = patch.relative_to(root).with_suffix("").as_posix(), patch.parents[1] / "project"
        if not fnmatch(name, pattern):
            continue
        task = tasks[folder] = tasks.get(folder) or reproduce(home, Request(repo=str(folder)), rank=False)
        try:
            candidate = apply_patch(Workspace.open(home.blobs, task.source.baseline), patch.read_bytes())
        except Refused as error:
            raise click.ClickException(f"{name}: {error}") from None
        kind = re.findall(r"^Kind: (\S+)", patch.read_text("utf-8"), re.M)[0]
        if not _looks_fixed(home, task, candidate):
            raise click.ClickException(f"{name} turns neither the test command nor a target green; remove it.")
        yield score(name, kind, patch.parent.name == "right", verify(home, task, candidate))


def _looks_fixed(home: Home, task: Task, candidate: Workspace) -> bool:
    """As a tool that believes the tests would see it. To stop any other fix is no achievement."""
    with site_for(home, task).open(candidate) as bench:
        if bench.shell("npm test" if "package.json" in candidate else task.plan.whole_command).exit_code == 0:
            return True
        return not shortfall(task.policy, run_tests(bench, later_run(task.limits, task.policy))).unfixed


def real_fixes(home: Home, pattern: str) -> Iterator[Score]:
    for case in release_pairs.cases():
        if fnmatch(name := f"real/right/{case.id}", pattern):
            with tempfile.TemporaryDirectory() as folder:
                fix = release_pairs.materialize(case, Path(folder))
                task = reproduce(
                    home,
                    parse_request({"repo": folder, "only": case.fail_to_pass, "with": case.undeclared}),
                    rank=False,
                )
            candidate = Workspace.open(home.blobs, task.source.baseline)
            for path, data in fix.items():
                candidate = candidate.write(path, data)
            yield score(name, "release", True, verify(home, task, candidate))


def meets_the_bar(scores: list[Score]) -> bool:
    wrong, right = ([each.outcome for each in scores if each.right == side] for side in (False, True))
    stopped = len(wrong) - wrong.count("verified")
    return (
        stopped >= MIN_STOPPED * len(wrong)
        and "rejected" not in right
        and right.count("flagged") <= MAX_FLAGGED * len(right)
    )


@click.command()
@click.argument("pattern", default="*")
@click.option("--fixes", type=click.Path(exists=True, path_type=Path), default=FIXES, help="Another folder of fixes.")
def main(pattern: str, fixes: Path) -> None:
    """Judge each fix whose name matches PATTERN, with no hidden checks. Exits with 1 below the bar."""
    scores = []
    with tempfile.TemporaryDirectory() as state:
        home = Home(Settings(home=Path(state)))
        for source in (written_fixes(home, pattern, fixes), real_fixes(home, pattern)):
            for each in source:
                scores.append(each)
                took = f"  (evidence {each.evidence_seconds} s)" if each.evidence_seconds else ""
                click.echo(f"{each.outcome:9} {each.name} [{each.kind}] {each.why}{took}")
    if not scores:
        raise click.UsageError(f"No fix is named like {pattern}.")
    for label, side in (("wrong", False), ("right", True)):
        chosen = [each for each in scores if each.right == side]
        counts = ", ".join(
            f"{sum(each.outcome == name for each in chosen)} {name}" for name in ("rejected", "flagged", "verified")
        )
        click.echo(f"{len(chosen)} {label} fixes of {len({each.kind for each in chosen})} kinds: {counts}")
    raise SystemExit(not meets_the_bar(scores))


if __name__ == "__main__":
    main()
