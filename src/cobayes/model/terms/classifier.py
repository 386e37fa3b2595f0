"""A classifier's probabilities as one more source, which cannot echo the votes.

Its power is the one that best foretells the votes, at most 1. That alone would reward a
classifier made from those votes, so it is scaled by what is new in it: an independent source can
follow the votes no more closely than the truth does. It stays out of the sweeps for that reason.
Nor is it new where its own labels are among the votes, as those of a judge or as accepted hints.
"""

import numpy as np

from cobayes.compute import Floats
from cobayes.model.evidence import CERTAIN
from cobayes.model.maths.logodds import softmax
from cobayes.model.shard import Shards
from cobayes.model.terms import Beliefs, Learned
from cobayes.model.terms.weighing import fading, fit_powers, heard, novelty, thinned
from cobayes.model.tuning import Tuning

_FLOOR = 1e-4


class Classifier:
    """A `Term`: the power times the log of its probabilities over their mean."""

    name, sets_prior, lesson = "classifier", False, None

    def __init__(
        self, probabilities: Floats, shards: Shards, tuning: Tuning, learned: Learned | None
    ) -> None:
        """`probabilities` is [item, class], with NaN in the rows that it has not seen."""
        self._seen = np.asarray(~np.isnan(probabilities).any(axis=1))
        self._stated = np.maximum(probabilities[self._seen], _FLOOR)
        self._shards, self._decay = shards, tuning.classifier_decay
        self.learned = learned or {f"mean {t}": p for t, p in enumerate(self._stated.mean(axis=0))}
        mean = [self.learned[f"mean {t}"] for t in range(probabilities.shape[1])]
        self._ratio = np.zeros_like(probabilities)
        self._ratio[self._seen] = np.log(self._stated / mean)

    def update(self, beliefs: Beliefs) -> Floats | None:
        if not beliefs.final:
            return None
        if "power" not in self.learned:
            self.learned = {**self.learned, **self._learn(beliefs)}
        power, new = self.learned["power"], self.learned["novelty"]
        weight = np.where(beliefs.per_item > 0, new * fading(beliefs.per_item, self._decay), 1.0)
        return np.asarray(power * weight[:, None] * self._ratio)

    def _learn(self, beliefs: Beliefs) -> Learned:
        prior = np.broadcast_to(beliefs.prior, self._ratio.shape)
        others = sum(beliefs.terms.values(), beliefs.likelihood)
        is_heard = self._seen & (np.ptp(others, axis=1) > 1e-9)
        rows = thinned(np.flatnonzero(is_heard), prior.shape[1])
        prior, ratio, others = prior[rows], self._ratio[rows], others[rows]
        power, _ = fit_powers(prior, ratio[None], softmax(others), mean=1, sd=1)
        voted = (beliefs.per_item[rows] > 0) & (np.ptp(others, axis=1) < CERTAIN)
        pooled, raw = ((prior + x)[voted] for x in (beliefs.votes[rows], beliefs.likelihood[rows]))
        stated = self._stated[(np.cumsum(self._seen) - 1)[rows[voted]]]
        new = novelty(stated, pooled, raw) * (1 - heard(self._shards, self._seen, self._stated))
        return {"power": float(np.clip(power[0], 0, 1)), "novelty": new}
