"""The model: its endpoint, its client, replays and budgets."""
