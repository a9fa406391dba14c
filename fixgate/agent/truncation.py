"""Noticing a server that cuts a long prompt without saying so, as Ollama does, from the tokens that it counts."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from fixgate.agent.messages import Message

SMALLEST_CONTEXT = 1024
"""A lower count is more likely a server that does not really count."""
_WORD = re.compile(r"[^\W_]+")


class PromptSize(NamedTuple):
    words: int
    """No tokenizer makes much fewer tokens than this. Replies are left out, as servers may drop their thoughts."""
    tokens: int
    """As the server counted, or 0."""
    left_out: int = 0
    """How many earlier replies Fixgate did not send as such."""


def count_words(view: Sequence[Message], tools: Sequence[dict[str, Any]]) -> int:
    texts = [json.dumps(tools), *(message["content"] for message in view if message["role"] != "assistant")]
    return sum(map(_words_in, texts))


@lru_cache(maxsize=256)  # Each request repeats nearly all of the last.
def _words_in(text: str) -> int:
    return len(_WORD.findall(text))


def was_cut(size: PromptSize, earlier: Sequence[PromptSize]) -> bool:
    """The count is too low for the words, or has not grown with them since a prompt that this one extends."""
    return 0 < size.tokens < size.words * 2 / 3 or any(_stalled(each, size) for each in earlier)


def _stalled(before: PromptSize, now: PromptSize) -> bool:
    added, comparable = now.words - before.words, before.left_out == now.left_out
    counts = min(now.tokens, before.tokens) >= SMALLEST_CONTEXT
    return comparable and counts and added >= 100 and now.tokens - before.tokens < added / 2
