import pytest

from ledger.money import Money, parse_amount
from ledger.statement import balance, read_entries


def test_plain_amount():
    assert parse_amount("12.50") == Money(1250)


def test_negative_amount():
    assert parse_amount(" -3.07 ") == Money(-307)


def test_words_are_rejected():
    with pytest.raises(ValueError):
        parse_amount("twelve")


def test_grouped_amount():
    assert parse_amount("1,000.00") == Money(100000)


def test_balance():
    assert balance("refund;20.00\n\nlunch;-7.25") == Money(1275)


def test_large_entries_are_listed():
    entries = read_entries("salary;2,480.75\ncoffee;-3.20")
    assert [name for name, _ in entries] == ["salary", "coffee"]
