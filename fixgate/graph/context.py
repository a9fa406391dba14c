"""The graph's run-time context."""

from dataclasses import dataclass

from pydantic import ConfigDict


@dataclass
class Context:
    """Set by the caller of a run, so it can widen nothing."""

    __pydantic_config__ = ConfigDict(use_attribute_docstrings=True)

    approver: str | None = None
    """The name to record with an answer. A server records its own authenticated user instead."""
    automatic: bool = False
    """The answer is a program's, as with `--yes`, and cannot approve a flagged candidate."""
    answer_id: str | None = None
    """LangGraph replays an answer whose node failed. One that carries another id than this is dropped."""
