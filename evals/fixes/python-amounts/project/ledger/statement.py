"""Statements hold one 'description;amount' entry per line."""
from .money import Money, parse_amount


def read_entries(text):
    entries = []
    for line in text.splitlines():
        if not line.strip():
            continue
        description, _, raw = line.partition(";")
        amount = parse_amount(raw)
        entries.append((description.strip(), amount))
    return entries


def balance(text):
    return sum((amount for _, amount in read_entries(text)), Money(0))
