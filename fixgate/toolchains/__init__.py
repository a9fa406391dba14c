"""What Fixgate knows about each language and test runner."""
