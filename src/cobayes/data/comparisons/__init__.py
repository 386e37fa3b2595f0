"""From tables of comparisons to `Ballots`, and the names of their codes."""
