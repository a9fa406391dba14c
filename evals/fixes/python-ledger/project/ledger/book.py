"""Who paid what, and who owes what."""

from collections import defaultdict

from ledger.money import split


class Book:
    def __init__(self):
        self._balances = defaultdict(int)

    def add_expense(self, payer, total, people):
        shares = split(total, len(people))
        self._balances[payer] += total
        for person, share in zip(people, shares):
            self._balances[person] -= share

    def balance(self, person):
        return self._balances.get(person, 0)
