"""Start, inspect and answer a thread."""
