"""The receipt: what was fixed, how it was judged, and who approved it."""

import base64
import json
from typing import Any, Literal

from fixgate import __version__
from fixgate.core.project_plan import PlannedService
from fixgate.core.recipe import Origin
from fixgate.core.record import Record
from fixgate.core.request import Backend, ProjectSettings
from fixgate.core.review import Change, Credit, Decision, Diagnosis, Review, Submission, Usage, Verdict
from fixgate.core.task import Incident, Limits, Repro, Scope, Task
from fixgate.export.embedding import embedded
from fixgate.store.thread import Thread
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
    tag: str | None
    sample: str | None
    files: dict[str, Change]
    contents: dict[str, str]
    """In base64: uncommitted source and test files, and those that the fix changes as they were before it."""
    sparse: list[str] = []
    """Committed files, and folders with a final slash, that the sparse checkout did not have."""


class ReceiptTask(Record):
    hash: str
    text: str
    incident: Incident = Incident()
    repro: Repro | None = None
    """The reproduction test. Its content is among the candidate's files, or the source's."""
    targets: list[str]
    command: str
    settings: ProjectSettings
    scope: Scope
    backend: Backend
    limits: Limits
    hidden: str | None
    """The digest of the hidden checks. Their files are not in the receipt."""
    recipe: list[Origin] = []
    """For the reader. Checking a receipt takes `settings`, and detects the rest again."""
    recipe_notes: list[str] = []
    services: dict[str, PlannedService] = {}
    update_tests: bool = False
    update_dependencies: bool = False
    """Like `scope`, these two are repeated when the receipt is checked, and flagged."""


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
    credits: list[Credit] = []
    """Who edited the fix, or which patch it began as."""
    verdict: Verdict
    """As it was put before the approver."""
    reverification: Verdict
    """From one more fresh container, just before the export."""
    image: str
    approval: Decision
    usage: Usage
    models: dict[str, list[str]] = {}
    """The models that each role called."""

    def encode(self) -> bytes:
        # pydantic's own JSON would spoil a file's name that is not UTF-8.
        return json.dumps(self.model_dump(by_alias=True), indent=2).encode() + b"\n"


def make_receipt(thread: Thread, candidate: Workspace, review: Review, again: Verdict, approval: Decision) -> Receipt:
    task = thread.task
    files = {path: Change.model_validate(entry._asdict()) for path, entry in candidate.baseline.entries.items()}
    source = task.source.model_dump(include=set(ReceiptSource.model_fields))
    return Receipt(
        format=FORMAT,
        fixgate=__version__,
        **review.model_dump(include={"thread", "diff", "diagnosis", "submission", "credits", "verdict"}),
        digest=candidate.digest,
        source=ReceiptSource(**source, files=files, contents=_contents(task, candidate)),
        task=ReceiptTask(
            **task.model_dump(include={"text", "incident", "repro", "scope", "backend", "limits"}),
            **task.model_dump(include={"update_tests", "update_dependencies"}),
            hash=task.hash,
            targets=[target.id for target in task.policy.targets],
            command=task.plan.whole_command,
            settings=task.settings,
            recipe=task.plan.all_origins(),
            recipe_notes=task.plan.notes,
            services=task.plan.services,
            hidden=task.hidden.digest if task.hidden else None,
        ),
        candidate={path: _file(candidate, path) for path in sorted(candidate.changes)},
        reverification=again,
        image=again.image,
        approval=approval,
        usage=thread.usage(),
        models=thread.models(),
    )


def _contents(task: Task, candidate: Workspace) -> dict[str, str]:
    files = candidate.original.files(sorted({*candidate.changes, *embedded(task.source, candidate.changes)}))
    return {file.path: base64.b64encode(file.data).decode() for file in files}


def schema() -> dict[str, Any]:
    """What `receipt.schema.json`, beside this file, must hold."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Receipt.model_json_schema()}


def _file(candidate: Workspace, path: str) -> ReceiptFile | None:
    if (entry := candidate.entry(path)) is None:
        return None
    return ReceiptFile(**entry._asdict(), base64=base64.b64encode(candidate.blobs.get(entry.sha)).decode())
