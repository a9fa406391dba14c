"""Records, settings, errors and the git wrapper."""
