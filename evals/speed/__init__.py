"""Fixgate against mini-swe-agent, on one machine and one scripted model: `python -m evals.speed`."""
