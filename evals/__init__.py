"""Data sets and benchmarks. Nothing here is part of the installed package."""
