"""How much of an order is in doubt: the pairs of items that may be the wrong way round."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.ranking.scores import Scores

_MOST_PAIRS = 500_000  # to look at; past that, each stands for those at a like distance
_FEWEST_DISTANCES = 5


@dataclass(frozen=True)
class Order:
    scores: Scores
    first: Ints  # [pair] the item that is ahead
    second: Ints
    weight: Floats  # [pair] how many it stands for, times the chance that it matters

    @classmethod
    def of(cls, scores: Scores, top: int | None = None) -> "Order":
        """With `top`, a pair matters as far as one of its items may be among the first so many."""
        group, size = scores.group, len(scores.mean)
        ranked, longest = np.lexsort((-scores.mean, group)), int(np.bincount(group).max())
        distances = np.arange(1, longest)
        if size * longest > 2 * _MOST_PAIRS:
            count = max(_MOST_PAIRS // size, _FEWEST_DISTANCES)
            distances = np.unique(np.geomspace(1, longest - 1, count).round().astype(np.int64))
        stands_for = np.diff(np.r_[0.5, (distances[1:] + distances[:-1]) / 2, longest - 0.5])
        kind = np.repeat(np.arange(len(distances)), size - distances)
        place = np.arange(len(kind)) - np.r_[0, np.cumsum(size - distances)][kind]
        first, second = ranked[place], ranked[place + distances[kind]]
        weight = stands_for[kind] * (group[first] == group[second])
        if top is not None:
            chance = _chance_of_top(scores, ranked, top)
            weight *= np.maximum(chance[first], chance[second])
        kept = weight > 1e-4
        return cls(scores, first[kept], second[kept], weight[kept])

    @cached_property
    def _sd(self) -> Floats:
        return np.asarray(np.sqrt(self.scores.gap_variance(self.first, self.second) + 1e-12))

    @cached_property
    def _lead(self) -> Floats:
        """[pair] in standard deviations."""
        return np.asarray((self.scores.mean[self.first] - self.scores.mean[self.second]) / self._sd)

    @property
    def stakes(self) -> Floats:
        """[pair] how fast its chance of being wrong falls with the variance of its gap."""
        return np.asarray(self.weight * np.exp(-(self._lead**2) / 2) / self._sd)

    def errors(self, by: float = 0.0) -> float:
        """The pairs expected to be the wrong way round, `by` more than so much."""
        return float(self.weight @ _normal(-self._lead - by / self._sd))


def _normal(z: Floats) -> Floats:
    """The normal distribution function, to 0.0002."""
    return sigmoid(1.5976 * z * (1 + 0.044715 * z * z).clip(max=100))


def _chance_of_top(scores: Scores, ranked: Ints, top: int) -> Floats:
    """[item] that of passing the line between the last of the top and the next, in its group."""
    sizes = np.bincount(scores.group)
    ends = np.cumsum(sizes)
    last, after = (ranked[np.minimum(ends - sizes + top + n, ends - 1)] for n in (-1, 0))
    line = ((scores.mean[last] + scores.mean[after]) / 2)[scores.group]
    unsure = scores.variance + ((scores.variance[last] + scores.variance[after]) / 4)[scores.group]
    chance = _normal((scores.mean - line) / np.sqrt(unsure + 1e-12))
    return np.where(sizes[scores.group] <= top, 1.0, chance)
