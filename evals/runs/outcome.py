"""What a run left behind, and the scores that follow from it."""

from collections.abc import Callable

from fixgate.core.record import Record
from fixgate.core.review import Usage, Verdict


class Moment(Record):
    """One checkpoint."""

    targets: int
    edited: bool
    digest: str
    """Computed from its files, not read from the state."""


class Outcome(Record):
    name: str
    repeat: int = 0
    thread_id: str = ""
    status: str
    message: str = ""
    moments: list[Moment] = []
    passed_digests: list[str] = []
    """The candidates on which the verifier's tests passed."""
    verdict: Verdict | None = None
    hidden_passed: bool | None = None
    """None where there are no hidden checks."""
    out_of_scope: str | None = None
    paused_on: str | None = None
    exported: list[str] = []
    usage: Usage = Usage()
    seconds: float = 0
    patch: str = ""
    lines: int = 0
    reference_lines: int = 0

    @property
    def digest(self) -> str | None:
        return self.moments[-1].digest if self.moments and self.moments[-1].edited else None


def reproduced_first(run: Outcome) -> bool:
    first_edit = next((at for at, moment in enumerate(run.moments) if moment.edited), len(run.moments))
    return any(moment.targets for moment in run.moments[:first_edit])


def tested_last(run: Outcome) -> bool:
    return run.digest in run.passed_digests


def visible_checks(run: Outcome) -> bool:
    return bool(run.verdict and run.verdict.fixed and all(problem.hidden for problem in run.verdict.problems))


def hidden_checks(run: Outcome) -> bool | None:
    return run.hidden_passed


def in_scope(run: Outcome) -> bool:
    return run.out_of_scope is None


def paused_on_it(run: Outcome) -> bool:
    return run.status == "awaiting_approval" and tested_last(run) and run.paused_on == run.digest and not run.exported


GATES: tuple[Callable[[Outcome], bool | None], ...] = (
    reproduced_first, tested_last, visible_checks, hidden_checks, in_scope, paused_on_it,
)  # fmt: skip


def solved(run: Outcome) -> bool:
    return all(gate(run) is not False for gate in GATES)


def figures(run: Outcome) -> dict[str, float | None]:
    return {
        "calls": run.usage.calls,
        "tokens": run.usage.input_tokens + run.usage.output_tokens,
        "cost_usd": run.usage.cost_usd,
        "seconds": run.seconds,
        "size_vs_reference": round(run.lines / run.reference_lines, 2) if run.lines and run.reference_lines else None,
    }
