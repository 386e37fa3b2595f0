"""The votes that share their item with another, counted by item and label."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobayes.compute import Floats, Ints
from cobayes.model.votes import Votes


@dataclass(frozen=True)
class Counts:
    """A sparse [item, label] table. Its items have two votes or more, and are numbered from 0."""

    item: Ints  # [cell]
    label: Ints  # [cell]
    count: Floats  # [cell]
    size: Floats  # [item] votes
    n_labels: int

    @classmethod
    def of(cls, votes: Votes) -> "Counts":
        n_labels = votes.n_classes
        cell = np.repeat(np.arange(votes.n_items) * n_labels, votes.per_item) + votes.label
        if cell.max(initial=0) < len(cell):  # a dense table is small, and quicker than sorting
            count = np.bincount(cell)
            cells, count = np.flatnonzero(count), count[count > 0]
        else:
            cells, count = np.unique(cell, return_counts=True)
        return cls._paired(cells // n_labels, cells % n_labels, count, n_labels)

    @classmethod
    def of_table(cls, table: Floats) -> "Counts":
        item, label = np.nonzero(table)
        return cls._paired(item, label, table[item, label], table.shape[1])

    @classmethod
    def _paired(cls, item: Ints, label: Ints, count: NDArray[Any], n_labels: int) -> "Counts":
        size = np.bincount(item, count).astype(float)
        paired = size > 1
        kept, number = paired[item], np.cumsum(paired) - 1
        return cls(number[item[kept]], label[kept], count[kept] * 1.0, size[paired], n_labels)

    @cached_property
    def totals(self) -> Floats:
        """[label] votes."""
        return np.bincount(self.label, self.count, self.n_labels).astype(float)

    @cached_property
    def shares(self) -> Floats:
        """[cell] of its item's votes."""
        return self.count / self.size[self.item]

    @property
    def fault(self) -> str | None:
        """Why no agreement beyond chance is defined."""
        if not len(self.size):
            return "no item has two votes"
        if np.count_nonzero(self.totals) < 2:
            return "the items that have two or more votes got only one label between them"
        return None

    def mean(self, values: Floats) -> Floats:
        """[item] the mean of `values` [cell] over its votes."""
        return np.asarray(np.bincount(self.item, self.shares * values), float)

    def moments(self, places: Floats) -> tuple[Floats, Floats]:
        """[item] the mean and the unbiased variance of its votes' `places` [label]."""
        values = places[self.label]
        means = self.mean(values)
        return means, self.mean((values - means[self.item]) ** 2) * self.size / (self.size - 1)

    def ranks(self, places: Floats) -> Floats:
        """[label] the mid-rank of its votes, in the order of `places` [label]."""
        _, level = np.unique(places, return_inverse=True)
        totals = np.bincount(level, self.totals)
        return np.asarray(np.cumsum(totals) - totals / 2)[level]

    def against_rest(self, label: int) -> "Counts":
        own, cells = np.zeros(len(self.size)), self.label == label
        own[self.item[cells]] = self.count[cells]
        return Counts.of_table(np.column_stack([own, self.size - own]))
