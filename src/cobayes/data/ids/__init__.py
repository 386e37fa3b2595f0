"""The ids of items and assessors: their codes, and those that are spelled amiss."""
