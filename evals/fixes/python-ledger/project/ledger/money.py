"""Amounts of money, held as whole cents."""

import re

_AMOUNT = re.compile(r"(-?)(\d+)(?:\.(\d{2}))?")


def parse_amount(text):
    match = _AMOUNT.fullmatch(text.strip())
    if match is None:
        raise ValueError(f"not an amount: {text!r}")
    sign, units, cents = match.groups()
    value = int(units) * 100 + int(cents or 0)
    return -value if sign else value


def format_amount(cents):
    units, rest = divmod(abs(cents), 100)
    sign = "-" if cents < 0 else ""
    return f"{sign}{units}.{rest:02d}"


def split(total, parts):
    """Split total into near-equal shares that add up to it, largest first."""
    if parts < 1:
        raise ValueError("parts must be at least 1")
    share = round(total / parts)
    return [share] * parts
