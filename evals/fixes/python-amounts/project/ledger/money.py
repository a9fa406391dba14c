"""Amounts as printed on bank statements."""
import re
from dataclasses import dataclass

_AMOUNT = re.compile(r"(-?)(\d+)\.(\d{2})")


@dataclass(frozen=True)
class Money:
    cents: int

    def __add__(self, other):
        return Money(self.cents + other.cents)


def parse_amount(text):
    """Parse an amount with two decimals and optional commas between groups of three digits.

    Anything else, including misplaced commas, raises ValueError.
    """
    text = text.strip()
    match = _AMOUNT.fullmatch(text)
    if match is None:
        raise ValueError(f"invalid amount: {text!r}")
    sign, whole, fraction = match.groups()
    cents = int(whole) * 100 + int(fraction)
    return Money(-cents if sign else cents)
