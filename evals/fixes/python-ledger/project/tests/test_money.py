import pytest

from ledger.money import format_amount, parse_amount, split


def test_parse_amount():
    assert parse_amount("12.50") == 1250
    assert parse_amount("-3") == -300


def test_split_one_cent_over():
    assert split(1000, 3) == [334, 333, 333]


def test_split_several_cents_over():
    assert split(2503, 5) == [501, 501, 501, 500, 500]


def test_split_evenly():
    assert split(1200, 4) == [300, 300, 300, 300]


def test_split_needs_a_part():
    with pytest.raises(ValueError):
        split(100, 0)


def test_format_amount():
    assert format_amount(-705) == "-7.05"
