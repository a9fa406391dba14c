from ledger.book import Book


def test_payer_is_owed_the_other_shares():
    book = Book()
    book.add_expense("ana", 3000, ["ana", "bo", "cy"])
    assert book.balance("ana") == 2000
    assert book.balance("bo") == -1000


def test_stranger_owes_nothing():
    assert Book().balance("dee") == 0
