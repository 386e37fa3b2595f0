"""Votes as integer codes, grouped by item."""

from dataclasses import dataclass

from cobayes.compute import Ints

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

    @property
    def n_items(self) -> int:
        return len(self.starts) - 1
