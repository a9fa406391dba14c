import pytest

from invoice import split_bill


def test_even_split():
    assert split_bill("30.00", ["ann", "bo"]) == {"ann": "15.00", "bo": "15.00"}


def test_no_cent_is_lost():
    assert split_bill("100.00", ["ann", "bo", "cy"]) == {"ann": "33.34", "bo": "33.33", "cy": "33.33"}


def test_somebody_must_pay():
    with pytest.raises(ValueError):
        split_bill("1.00", [])
