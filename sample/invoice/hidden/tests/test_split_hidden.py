from decimal import Decimal

from invoice import split_bill

PEOPLE = list("abcdefg")
TOTALS = ["0.01", "0.06", "10.00", "99.99", "1234.56"]


def shares(total):
    return [Decimal(share) for share in split_bill(total, PEOPLE).values()]


def test_shares_always_add_up():
    for total in TOTALS:
        assert sum(shares(total)) == Decimal(total)


def test_shares_differ_by_at_most_a_cent():
    for total in TOTALS:
        assert max(shares(total)) - min(shares(total)) <= Decimal("0.01")


def test_a_refund_mirrors_its_charge():
    for total in TOTALS:
        assert shares(f"-{total}") == [-share for share in shares(total)]
