"""The last step to a task: its targets, its suspects and its hidden checks."""

from fixgate.core.activity import emit, together
from fixgate.core.results import WHOLE_SUITE
from fixgate.core.task import Draft, Task
from fixgate.core.text import clip, some
from fixgate.sandbox.bench import Bench, Site
from fixgate.sandbox.spare import warm
from fixgate.verify.hidden import judge_hidden_baseline
from fixgate.verify.mistakes import unrelated
from fixgate.verify.suspects import rank_suspects
from fixgate.verify.triage import Triage
from fixgate.workspace.baseline import Baseline

MAX_FAILURES = 20


def with_targets(site: Site, bench: Bench, draft: Draft, sorted_out: Triage, rank: bool) -> Task:
    task, workspace = draft.task, bench.workspace
    policy, failures = sorted_out.policy, sorted_out.failures[:MAX_FAILURES]
    emit("step", f"Reproduced: {some([target.id for target in policy.targets], 3)}")
    if failures[0].id == WHOLE_SUITE:
        emit("log", clip(failures[0].message, 600))  # No test's name says what failed.
    checks, names = Baseline.load(workspace.blobs, draft.hidden) if draft.hidden else None, task.settings.hidden_checks
    warm(lambda: site)
    suspects, hidden = together(
        lambda: rank_suspects(bench, task, sorted_out.report, failures) if rank else [],
        lambda: judge_hidden_baseline(site, workspace, checks, policy, names) if checks else None,
    )
    task = task.model_copy(update={"policy": policy, "failures": failures, "suspects": suspects, "hidden": hidden})
    if doubt := unrelated(task):
        emit("notice", f"{doubt} `--write-repro` starts from the report instead.")
    return task
