"""The receipt: what was fixed, how it was judged, and who approved it."""

import base64
import json
from typing import Literal

from fixgate import __version__
from fixgate.core.record import Record
from fixgate.core.request import Backend, ProjectSettings
from fixgate.core.review import Change, Decision, Diagnosis, Review, Submission, Usage, Verdict
from fixgate.core.task import Limits, Scope, Task
from fixgate.workspace.tree import Workspace

FORMAT: Literal[1] = 1


class ReceiptSource(Record):
    baseline: str
    """The digest of `files`."""
    prefix: str
    """The project's folder within its repository."""
    commit: str | None
    uncommitted: list[str]
    """Paths whose captured bytes were not the commit's."""
    sample: str | None
    files: dict[str, Change]


class ReceiptTask(Record):
    hash: str
    text: str
    targets: list[str]
    command: str
    settings: ProjectSettings
    scope: Scope
    backend: Backend
    limits: Limits
    hidden: str | None
    """The digest of the hidden checks. Their files are not in the receipt."""


class ReceiptFile(Change):
    base64: str


class Receipt(Record):
    format: Literal[1]
    fixgate: str
    """The version that wrote it."""
    thread: str
    digest: str
    source: ReceiptSource
    task: ReceiptTask
    candidate: dict[str, ReceiptFile | None]
    """Each changed file, whole. Null marks a deleted one."""
    diff: str
    diagnosis: Diagnosis | None
    submission: Submission
    verdict: Verdict
    """As it was put before the approver."""
    reverification: Verdict
    """From one more fresh container, just before the export."""
    image: str
    approval: Decision
    usage: Usage

    def encode(self) -> bytes:
        return json.dumps(self.model_dump(mode="json", by_alias=True), indent=2).encode() + b"\n"


def make_receipt(
    task: Task, candidate: Workspace, review: Review, again: Verdict, approval: Decision, usage: Usage
) -> Receipt:
    files = {path: Change.model_validate(entry._asdict()) for path, entry in candidate.baseline.entries.items()}
    return Receipt(
        format=FORMAT,
        fixgate=__version__,
        thread=review.thread,
        digest=candidate.digest,
        source=ReceiptSource(**task.source.model_dump(exclude={"path", "tag"}), files=files),
        task=ReceiptTask(
            hash=task.hash,
            text=task.text,
            targets=[target.id for target in task.policy.targets],
            command=task.plan.whole_command,
            settings=task.settings,
            scope=task.scope,
            backend=task.backend,
            limits=task.limits,
            hidden=task.hidden.digest if task.hidden else None,
        ),
        candidate={path: _file(candidate, path) for path in sorted(candidate.changes)},
        diff=review.diff,
        diagnosis=review.diagnosis,
        submission=review.submission,
        verdict=review.verdict,
        reverification=again,
        image=again.image,
        approval=approval,
        usage=usage,
    )


def _file(candidate: Workspace, path: str) -> ReceiptFile | None:
    if (entry := candidate.entry(path)) is None:
        return None
    return ReceiptFile.model_validate(
        {**entry._asdict(), "base64": base64.b64encode(candidate.blobs.get(entry.sha)).decode()}
    )
