from decimal import Decimal


def parse_cents(amount):
    return int(Decimal(amount) * 100)


def format_cents(cents):
    return f"{Decimal(cents) / 100:.2f}"


def allocate(cents, parts):
    """Divide an amount into near-equal whole numbers of cents."""
    sign = -1 if cents < 0 else 1
    share = abs(cents) // parts
    return [sign * share for _ in range(parts)]
