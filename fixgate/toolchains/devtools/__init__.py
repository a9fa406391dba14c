"""Formatters, linters, checkers and file generators."""
