"""Votes as integer codes, grouped by item."""

from dataclasses import dataclass, replace

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.model.maths.grouped import gather

UNKNOWN = -1
"""In an array of known answers, an item that has none."""


@dataclass(frozen=True)
class Votes:
    """Item j's votes are rows `starts[j]:starts[j + 1]`, by rising assessor, one each.

    The arrays are contiguous and writable, since numba compiles anew for any other kind.
    """

    starts: Ints  # (items + 1,) int64; an item may have no vote
    assessor: Ints  # (votes,) int32
    label: Ints  # (votes,) int32
    n_assessors: int
    n_classes: int
    confidence: Floats | None = None  # (votes,) float32; NaN where none was stated

    @property
    def n_items(self) -> int:
        return len(self.starts) - 1

    @property
    def per_item(self) -> Ints:
        return np.diff(self.starts)

    def rows(self, items: Ints) -> Ints:
        """The rows of the votes on `items`, in that order."""
        return gather(self.starts, items)[1]

    def take(self, items: Ints) -> "Votes":
        """The votes on `items`, which are numbered from 0 again."""
        return self.part(*gather(self.starts, items))

    def part(self, starts: Ints, rows: Ints | slice) -> "Votes":
        """The votes in `rows`, grouped into items by `starts`."""
        sure = None if self.confidence is None else self.confidence[rows]
        return Votes(
            starts, self.assessor[rows], self.label[rows], self.n_assessors, self.n_classes, sure
        )

    def where(self, kept: Bools) -> "Votes":
        """The votes that are `kept` [vote], on the same items."""
        return self.part(np.append(0, np.cumsum(kept))[self.starts], np.flatnonzero(kept))

    def relabelled(self, codes: Ints) -> "Votes":
        """With the new `codes` [label]. A vote whose code is negative goes."""
        label = codes.astype(np.int32)[self.label]
        return replace(self, label=label, n_classes=int(codes.max()) + 1).where(label >= 0)

    def cast(self) -> Ints:
        """[assessor, label] votes."""
        counts = np.zeros((self.n_assessors, self.n_classes), np.int64)
        _cast(self.assessor, self.label, counts)
        return counts

    def cast_by(self, group: Ints, n_groups: int) -> Ints:
        """[assessor, group] votes, given each item's `group`."""
        return replace(self, label=np.repeat(group, self.per_item), n_classes=n_groups).cast()

    def weigh(self, weight: Floats) -> Floats:
        """[item, label] the sum of `weight` [assessor] over those who gave that label."""
        sums = np.zeros((self.n_items, self.n_classes))
        _weigh(self.starts, self.assessor, self.label, weight, sums)
        return sums

    def counts(self) -> Floats:
        """[item, label] votes."""
        return self.weigh(np.ones(self.n_assessors))

    def credit(self, probabilities: Floats) -> Floats:
        """[2, assessor] the sums of p and p(1 − p), p being `probabilities` [item, their label]."""
        sums = np.zeros((2, self.n_assessors))
        _credit(self.starts, self.assessor, self.label, np.ascontiguousarray(probabilities), sums)
        return sums


def pair_agreement(counts: Floats) -> Floats:
    """For each row of `counts` [item, label] with two votes or more, its share of like pairs."""
    n_votes = counts.sum(axis=1)
    paired = n_votes > 1
    alike = np.einsum("jt,jt->j", counts, counts - 1)[paired]
    agreeing: Floats = alike / (n_votes * (n_votes - 1))[paired]
    return agreeing


@kernel
def _cast(assessors: Ints, labels: Ints, counts: Ints) -> None:
    for v in range(len(labels)):
        counts[assessors[v], labels[v]] += 1


@kernel
def _weigh(starts: Ints, assessors: Ints, labels: Ints, weight: Floats, sums: Floats) -> None:
    for j in range(len(sums)):
        for v in range(starts[j], starts[j + 1]):
            sums[j, labels[v]] += weight[assessors[v]]


@kernel
def _credit(starts: Ints, assessors: Ints, labels: Ints, belief: Floats, sums: Floats) -> None:
    for j in range(len(belief)):
        for v in range(starts[j], starts[j + 1]):
            p = belief[j, labels[v]]
            sums[0, assessors[v]] += p
            sums[1, assessors[v]] += p * (1.0 - p)
