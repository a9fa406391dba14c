"""What a response cost, read from its body before anything else is made of it."""

import json
import math
from contextlib import suppress
from typing import Any

from fixgate.core.data import dig
from fixgate.core.review import Usage

BYTES_A_TOKEN = 4


def spending(sent: int, received: bytes, model: str) -> Usage | None:
    """None for a response with neither a reply nor a count. Where a reply has no count, its size stands in."""
    try:
        body = json.loads(received)
    except (ValueError, RecursionError):
        return None
    counted, reply = dig(body, "usage"), dig(body, "choices") or dig(body, "output")
    tokens = Usage(
        calls=1,
        input_tokens=_number(counted, "prompt_tokens", "input_tokens"),
        cached_tokens=_number(
            dig(counted, "prompt_tokens_details") or dig(counted, "input_tokens_details"), "cached_tokens"
        ),
        output_tokens=_number(counted, "completion_tokens", "output_tokens"),
    )
    if not tokens.input_tokens + tokens.output_tokens:
        sizes = {"input_tokens": sent // BYTES_A_TOKEN, "output_tokens": len(json.dumps(reply)) // BYTES_A_TOKEN}
        return Usage(calls=1, **sizes) if reply else None
    billed = dig(counted, "cost")
    known = isinstance(billed, int | float) and 0 <= billed < math.inf
    return tokens.model_copy(update={"cost_usd": billed if known else price(str(dig(body, "model") or model), tokens)})


def _number(counted: Any, *keys: str) -> int:
    values = [dig(counted, key) for key in keys]
    return next((int(value) for value in values if isinstance(value, int | float) and 0 < value < 1e12), 0)


def price(model: str, tokens: Usage) -> float | None:
    """By the model that answered. An unknown price stays unknown, never zero."""
    import genai_prices

    with suppress(LookupError, ValueError):
        usage = genai_prices.Usage(
            input_tokens=tokens.input_tokens, cache_read_tokens=tokens.cached_tokens, output_tokens=tokens.output_tokens
        )
        return float(genai_prices.calc_price(usage, model.rpartition("/")[2]).total_price)
    return None
