"""Whom to keep on a panel."""
