"""Comparisons as codes, grouped by match: an unordered pair of items on one prompt."""

from dataclasses import dataclass

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.votes import Votes

FIRST, TIE, SECOND = range(3)
"""The labels: which of its match's items a vote prefers, in whatever order they were shown."""


@dataclass(frozen=True, kw_only=True)
class PairVotes(Votes):
    """Its "items" are matches, on which an assessor may have several votes."""

    pair: Ints  # (votes,) int32: a row of `Pairs`
    columns: Floats  # (votes, column) float32, in favour of the first: its side, then any controls
    weight: Floats  # (votes,) float32: the share of a voice
    joins: Bools  # (votes,) whether it shares that voice with the vote before it

    def part(self, starts: Ints, rows: Ints | slice) -> "PairVotes":
        return PairVotes(
            starts, self.assessor[rows], self.label[rows], self.n_assessors, self.n_classes,
            pair=self.pair[rows], columns=self.columns[rows], weight=self.weight[rows],
            joins=self.joins[rows],
        )  # fmt: skip
