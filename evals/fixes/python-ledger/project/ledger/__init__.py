"""Share expenses between friends."""
