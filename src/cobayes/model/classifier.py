"""A classifier's probabilities as one more source, whose reliability is learned."""

import numpy as np

from cobayes.compute import Floats
from cobayes.model.logodds import softmax

_FLOOR = 1e-4
_POWER_SD = 1.0  # around 1, which takes the classifier at its word


class Classifier:
    """Its term is `power` times the log of its probabilities over their mean."""

    def __init__(self, probabilities: Floats) -> None:
        """`probabilities` is [item, class], with NaN in the rows that it has not seen."""
        seen = ~np.isnan(probabilities).any(axis=1)
        floored = np.maximum(probabilities[seen], _FLOOR)
        self._ratio = np.zeros_like(probabilities)
        self._ratio[seen] = np.log(floored / floored.mean(axis=0))
        self.power = 1.0

    def update(self, prior: Floats, others: Floats) -> Floats:
        """Move `power` toward what best predicts the likelihood `others`, and return the term."""
        ratio = self._ratio
        before, after = (softmax(prior + self.power * ratio + more) for more in (0.0, others))
        expected, found = (np.einsum("jt,jt->j", p, ratio) for p in (before, after))
        slope = found - expected
        pull = slope.sum() - (self.power - 1) / _POWER_SD**2
        spreads = (np.einsum("jt,jt,jt->", p, ratio, ratio) for p in (before, after))
        curvature = (next(spreads) - expected @ expected) - (next(spreads) - found @ found)
        step = pull / (max(curvature, slope @ slope) + 1 / _POWER_SD**2)
        self.power = float(np.clip(self.power + step, self.power / 2, self.power * 2))
        return self.power * ratio
