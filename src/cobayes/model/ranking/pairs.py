"""Who met whom."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cobayes.compute import Floats, Ints, kernel, unsigned
from cobayes.model.maths.linking import lowest_linked

_MOST_STEPS = 12  # in search of a pattern that rivals share
_ABOVE_CHANCE, _SURELY_LOCAL = 0.05, 0.96  # of the correlation between rivals in that pattern


@dataclass(frozen=True)
class Pairs:
    ends: Ints  # [pair, 2] int32: its first and second item
    n_items: int

    @cached_property
    def group(self) -> Ints:
        """[item] items share a number if a chain of pairs links them. The largest group is 0."""
        leader = lowest_linked(self.ends[:, 0], self.ends[:, 1], self.n_items)
        sizes = np.bincount(leader, minlength=self.n_items)
        return np.argsort(np.argsort(-sizes, kind="stable"))[leader]

    @cached_property
    def n_rivals(self) -> Floats:
        """[item] at least 1."""
        return np.maximum(self.total(self._ones), 1)

    def group_mean(self, values: Floats, weights: Floats) -> Floats:
        """[item] the weighted mean of its group."""
        sums, totals = (np.bincount(self.group, w) for w in (values * weights, weights))
        return np.asarray((sums / totals)[self.group])

    def total(self, values: Floats, sign: float = 1.0) -> Floats:
        """[item] the sum of `values` [pair], times `sign` where it is the second."""
        sums = np.zeros(self.n_items)
        _add_to_ends(self.ends, values, sign, sums)
        return sums

    def of_rivals(self, values: Floats, weight: Floats) -> Floats:
        """[item] the sum of its rivals' `values`, each times their pair's `weight`."""
        sums = np.zeros(self.n_items)
        _gather(self.ends, weight, values, sums)
        return sums

    def matrix(self, weight: Floats) -> Floats:
        """[item, item] that of `of_rivals`."""
        size, (first, second) = self.n_items, self.ends.T
        met = np.bincount(first * size + second, weight, size * size).reshape(size, size)
        return np.asarray(met + met.T, float)

    def level(self, values: Floats) -> Floats:
        """[item] the mean of its rivals' `values`."""
        return self.of_rivals(values, self._ones) / self.n_rivals

    def level_matrix(self) -> Floats:
        return self.matrix(self._ones) / self.n_rivals[:, None]

    def are_local(self, n_votes: int) -> bool:
        """Whether items keep to their own circles, more than if so many votes were dealt at random.

        Taking `level` again and again leaves the pattern that rivals share most. In a random
        graph of degree d, they correlate by at most 2/√d in it (Friedman 2008).
        """
        weights = self.n_rivals
        chance = 2 / np.sqrt(2 * n_votes / np.count_nonzero(self.total(self._ones)))
        bound = min(chance + _ABOVE_CHANCE, _SURELY_LOCAL)
        pattern = np.random.default_rng(0).standard_normal(self.n_items)
        pattern -= self.group_mean(pattern, weights)
        for _ in range(_MOST_STEPS):
            last, near = pattern, self.level(pattern)  # the sum below drops patterns that alternate
            pattern = (near + self.level(near)) / (bound + bound**2)
            if (size := weights @ pattern**2) > weights @ last**2:
                return True
            if size < 1e-4 * weights.mean():  # less is left than any one pattern began with
                break
        return False

    @cached_property
    def _ones(self) -> Floats:
        return np.ones(len(self.ends))


@kernel
def _add_to_ends(ends: Ints, values: Floats, sign: float, sums: Floats) -> None:
    for pair in range(len(ends)):
        sums[unsigned(ends[pair, 0])] += values[pair]
        sums[unsigned(ends[pair, 1])] += sign * values[pair]


@kernel
def _gather(ends: Ints, weight: Floats, values: Floats, sums: Floats) -> None:
    for pair in range(len(ends)):
        first, second = unsigned(ends[pair, 0]), unsigned(ends[pair, 1])
        sums[first] += weight[pair] * values[second]
        sums[second] += weight[pair] * values[first]
