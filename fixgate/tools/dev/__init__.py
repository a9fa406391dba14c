"""The dev pipeline: reading, editing, formatting, linting and checking in one round trip."""
