"""Assessors who repeat each other: in pairs, or as a swarm that rarely meets."""
