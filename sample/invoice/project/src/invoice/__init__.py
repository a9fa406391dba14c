from invoice.bill import split_bill

__all__ = ["split_bill"]
