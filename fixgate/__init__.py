"""Fixgate turns a failing test into a fix that was verified independently and approved by a person."""

__version__ = "0.1.0"
