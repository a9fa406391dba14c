"""Files that run inside the sandbox, on the project's own Python (3.8 or later), with nothing of Fixgate there."""
