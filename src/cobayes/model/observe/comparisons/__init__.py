"""Votes that say which of two items is better. `docs/comparisons.md` has the model."""
