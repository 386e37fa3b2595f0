"""Statistics that carry each item's influence, so that any formula of them has a standard error."""

from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats


@dataclass(frozen=True)
class Statistic:
    """Arithmetic follows the chain rule: the delta method, with items as the sampled units."""

    value: float
    influence: Floats  # [item] the derivative by that item's weight; these add up to 0

    @classmethod
    def mean(cls, values: Floats, weights: Floats | None = None) -> "Statistic":
        shares = np.full(len(values), 1 / len(values)) if weights is None else weights
        shares = shares / shares.sum()
        value = float((shares * values).sum())
        return cls(value, shares * (values - value))

    @property
    def error(self) -> float:
        n = len(self.influence)
        return float(np.sqrt(np.square(self.influence).sum() * n / max(n - 1, 1)))

    def __add__(self, other: "Statistic | float") -> "Statistic":
        if isinstance(other, Statistic):
            return Statistic(self.value + other.value, self.influence + other.influence)
        return Statistic(self.value + other, self.influence)

    def __sub__(self, other: "Statistic") -> "Statistic":
        return self + other * -1

    def __rsub__(self, other: float) -> "Statistic":
        return self * -1 + other

    def __mul__(self, factor: float) -> "Statistic":
        return Statistic(self.value * factor, self.influence * factor)

    def __truediv__(self, other: "Statistic") -> "Statistic":
        ratio = self.value / other.value
        return Statistic(ratio, (self.influence - ratio * other.influence) / other.value)
