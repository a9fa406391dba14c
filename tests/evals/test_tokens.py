import json

import httpx
import pytest

from evals.scripted import ModelServer, completion
from evals.tokens import ROLES, Meter, totals

pytestmark = pytest.mark.fast

TOOLS = {"fixer": "submit", "prober": "finish_probing", "peer": "bash"}


def request(role, size):
    body = {"tools": [{"function": {"name": TOOLS[role]}}], "padding": ""}
    return body | {"padding": "x" * (size - len(json.dumps(body, separators=(",", ":"))))}


def metered(*calls):
    with ModelServer() as model, Meter(dict.fromkeys(ROLES, model.url)) as meter:
        for role, size in calls:
            (model.prober if role == "prober" else model).say(completion())
            url, headers = f"{meter.origin}/v1/chat/completions", {"authorization": f"Bearer {model.key}"}
            httpx.post(
                url,
                content=json.dumps(request(role, size), indent=2),
                headers=headers | {"content-type": "application/json"},
            ).raise_for_status()
    return meter


def test_bytes_are_counted_by_role_and_apart_until_a_fix_goes_back():
    right_at_once = metered(("peer", 1000), ("fixer", 100), ("fixer", 200), ("prober", 100))
    sent_back = metered(
        ("fixer", 300), ("prober", 200), ("fixer", 600), ("prober", 100), ("fixer", 200), ("peer", 1000)
    )
    assert list(totals([right_at_once, sent_back])) == [
        "fixer: 0.70 x, goal 0.5 x, missed; 0.30 x before any fix went back",
        "fixer and prober: 0.90 x, goal 1 x, met; 0.45 x before any fix went back",
    ]
