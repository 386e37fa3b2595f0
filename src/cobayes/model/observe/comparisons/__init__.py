"""Votes that say which of two items is better. See `docs/method/comparisons.md`."""
