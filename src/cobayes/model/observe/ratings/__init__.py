"""Votes that are numbers on a scale."""

from cobayes.model.observe.ratings.kernel import Evidence
from cobayes.model.observe.ratings.observation import RatedVotes

__all__ = ["Evidence", "RatedVotes"]
