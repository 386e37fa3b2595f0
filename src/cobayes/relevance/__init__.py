"""Relevance scores from 0 to 7 for the triples of type-like relations."""
