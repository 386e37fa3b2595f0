"""Which comparisons to ask for next, and of whom."""
