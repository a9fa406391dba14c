from invoice.money import allocate, format_cents, parse_cents


def split_bill(total, people):
    """Map each person to their share of a total such as "12.50"."""
    if not people:
        raise ValueError("nobody to pay")
    shares = allocate(parse_cents(total), len(people))
    return {person: format_cents(share) for person, share in zip(people, shares)}
