"""What is run: the samples and the real bugs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from evals import release_pairs
from fixgate.core.git import Git
from fixgate.core.python_source import parse_module
from fixgate.core.samples import samples


@dataclass(frozen=True)
class Prepared:
    request: dict[str, Any]
    reference: bytes
    """The known fix, as a patch. Empty if there is none."""
    withheld: Path | None = None
    """Tests that the run knows nothing of. They grade its fix afterwards."""


@dataclass(frozen=True)
class Item:
    name: str
    prepare: Callable[[Path], Prepared]
    """Given an empty folder."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What a dataset in LangSmith holds of it: metadata only."""


def sample_items() -> Iterator[Item]:
    for name, sample in samples().items():
        prepared = Prepared({"sample": name}, (sample.folder / "reference.patch").read_bytes())
        yield Item(name, partial(_as_it_is, prepared), {"about": sample.description, "hidden": sample.hidden_checks})


def _as_it_is(prepared: Prepared, _: Path) -> Prepared:
    return prepared


def real_items() -> Iterator[Item]:
    for case in release_pairs.cases():
        facts = {"package": case.package, "old": case.old, "new": case.new, "hidden": withholdable(case)}
        yield Item(case.id, partial(prepare_real, case), facts)


def withholdable(case: release_pairs.Case) -> list[str]:
    """Hidden tests that are whole functions. One more row in the visible test's table cannot be taken out."""
    shown = case.visible.partition("[")[0]
    return [name for name in case.hidden if case.ecosystem == "pypi" and name.partition("[")[0] != shown]


def without_tests(source: bytes, names: Sequence[str]) -> bytes:
    """`names` are like `test_a` or `TestB::test_c`."""
    rows, spans = source.splitlines(keepends=True), []
    for name in set(names):
        found: list[Any] = [parse_module(source)]
        for part in name.split("::"):
            found = [node for holder in found for node in holder.body if getattr(node, "name", None) == part]
        if not found:
            raise LookupError(f"{name} is not a function of its own")
        spans += [(min(each.lineno for each in (node, *node.decorator_list)), node) for node in found]
    for first, node in sorted(spans, key=lambda span: -span[0]):
        # A class may have no other statement.
        rows[first - 1 : node.end_lineno] = [rows[node.lineno - 1][: node.col_offset] + b"pass\n"] * bool(
            node.col_offset
        )
    return b"".join(rows)


def prepare_real(case: release_pairs.Case, folder: Path) -> Prepared:
    project, hidden = folder / "project", withholdable(case)
    project.mkdir()
    reference = as_patch(project, release_pairs.materialize(case, project))
    for path in {name.partition("::")[0] for name in hidden}:
        whole = (project / path).read_bytes()
        (folder / "withheld" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "withheld" / path).write_bytes(whole)
        names = [name.partition("[")[0].partition("::")[2] for name in hidden if name.startswith(f"{path}::")]
        (project / path).write_bytes(without_tests(whole, names))
    only = [name for name in case.fail_to_pass if name not in hidden]
    request = {"repo": str(project), "only": only, "with": case.undeclared}
    return Prepared(request, reference, folder / "withheld" if hidden else None)


def as_patch(project: Path, files: dict[str, bytes]) -> bytes:
    """The folder is left as it was."""
    git = Git(project, user_config=False)
    for path, data in files.items():
        blob = git.line("hash-object", "-w", "--no-filters", "--stdin", stdin=data)
        mode = git.line("ls-files", "--stage", "--", path)[:6] or "100644"
        git.run("update-index", "--add", "--cacheinfo", mode, blob, path)
    patch = git.run("diff", "--cached", "--binary")
    git.run("reset", "--quiet")
    return patch
