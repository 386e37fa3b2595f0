"""What is believed of the items' scores."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.intervals import Z
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe.comparisons.kernel import flattened
from cobayes.model.saving import saved


@saved
@dataclass(frozen=True)
class Scores:
    """Only the scores of one group can be compared. Each is relative to its group's mean."""

    mean: Floats  # [item]
    uncertainty: Floats  # the covariance [item, item], or for many items its diagonal
    group: Ints

    @property
    def covariance(self) -> Floats | None:
        return self.uncertainty if self.uncertainty.ndim > 1 else None

    @property
    def variance(self) -> Floats:
        return self.uncertainty if self.covariance is None else self.covariance.diagonal()

    def gap_variance(self, first: Ints, second: Ints) -> Floats:
        shared = 0.0 if self.covariance is None else self.covariance[first, second]
        total = self.variance[first] + self.variance[second] - 2 * shared
        return np.asarray(np.maximum(total, 0) * (first != second))

    def beats(self, item: int, other: int) -> float:
        """The share of the wins, for scores in log-odds."""
        gap, variance = self._gap(item, other)
        return float(sigmoid(gap * flattened(variance)))

    def is_better(self, item: int, other: int) -> float:
        gap, variance = self._gap(item, other)
        return NormalDist().cdf(gap / (variance + 1e-300) ** 0.5)

    def _gap(self, item: int, other: int) -> tuple[float, float]:
        variance = self.gap_variance(np.array(item), np.array(other))
        return float(self.mean[item] - self.mean[other]), float(variance)

    def times(self, unit: float) -> "Scores":
        return replace(self, mean=unit * self.mean, uncertainty=unit**2 * self.uncertainty)

    def stretched(self, factor: Floats) -> "Scores":
        """With each item's error multiplied by its `factor`."""
        both = factor**2 if self.covariance is None else np.outer(factor, factor)
        return replace(self, uncertainty=self.uncertainty * both)

    def widened(self, loading: Floats) -> "Scores":
        """With further errors, which move the scores by the columns of `loading` [item, error]."""
        more = (loading**2).sum(axis=1) if self.covariance is None else loading @ loading.T
        return replace(self, uncertainty=self.uncertainty + more)

    def loosened(self, variance: Floats) -> "Scores":
        """With a further error of each item's own."""
        more = variance if self.covariance is None else np.diag(variance)
        return replace(self, uncertainty=self.uncertainty + more)

    def ranks(self) -> tuple[Ints, Ints, Ints]:
        """Within its group: each item's rank, and the best and worst that the votes allow.

        The best counts the items that are surely ahead, and the worst those not surely behind.
        """
        group, sizes = self.group, np.bincount(self.group)
        margin = Z * np.sqrt(self.variance)
        stride = np.ptp(self.mean) + 2 * margin.max() + 1  # which keeps the groups apart
        place = (self.mean + group * stride).round(9)
        ends = np.cumsum(sizes)[group]
        order = np.argsort(place)

        def ahead(others: Floats, ours: Floats) -> Ints:
            below = np.empty(len(ours), np.int64)
            below[order] = np.searchsorted(np.sort(others), ours[order], "right")
            return np.asarray(ends - below)

        rank = 1 + ahead(place, place)
        if self.covariance is None:  # surely, if their intervals do not overlap
            low, high = place - margin, place + margin
            return rank, 1 + ahead(low, high), np.maximum(ahead(high, low), rank)
        first, second = np.ogrid[: len(group), : len(group)]
        leads = place[first] - place[second] > Z * np.sqrt(self.gap_variance(first, second))
        leads &= group[first] == group[second]
        return rank, 1 + leads.sum(axis=0), sizes[group] - leads.sum(axis=1)
