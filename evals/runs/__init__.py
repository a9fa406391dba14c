"""Whole runs, scored through `langsmith.evaluate`: `python -m evals.runs`."""
