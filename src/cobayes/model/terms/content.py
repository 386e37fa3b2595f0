"""The items' text or numbers as one more source, which learns from the other items' votes.

It learns once the sweeps are over. Only where votes rarely meet does it join those of a second
fit, as the one thing that assessors can be checked against.
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.content import CONTENT, Reader, Scores
from cobayes.model.content.reading import Material, learn
from cobayes.model.evidence import CERTAIN
from cobayes.model.maths.logodds import softmax
from cobayes.model.shard import Shards
from cobayes.model.terms import Beliefs, Learned
from cobayes.model.terms.classifier import Classifier
from cobayes.model.terms.trusted import Trusted
from cobayes.model.terms.weighing import fading, fit_powers, heard, novelty, thinned, unexplained
from cobayes.model.tuning import Tuning

_POWER_SD = 3.0  # on scores of unit variance
_FLOOR = 0.05  # the share of items whose content misleads
# How many times sharper than the fit believes a lone vote may be.
_SHARPER = np.array([1, 1.3, 1.7, 2.2, 3, 4])
_GOOD, _SHARPER_SD = 2.3, 0.3  # that of a good judge, and the spread of the logarithm around it
_NOISY = 0.02  # a `_habit` that only assessors who are often wrong can have
_LONELY = 0.3  # the share of items with one vote, from which content must tell who is good
_INDEPENDENT = 0.5  # the least `Weights.new` at which it can
_KEYWORDS = 0.8  # of its weight, what content loses where each assessor has one label


class Weights(NamedTuple):
    """From the reader's scores to the term."""

    powers: Floats  # [block]
    shares: Floats  # [class] among the items that taught
    usual: Floats  # [class] their mean probability by content
    new: float  # from 0, where the votes are a function of the content, to 1
    caution: float  # what a lone vote's item divides the term by
    reach: float  # how much of what it says of an item without votes is believed


class Content:
    """A `Term`. Content that foretells nothing leaves `learned` empty, and changes nothing."""

    name, sets_prior, lesson = CONTENT, False, None

    def __init__(
        self, source: Material | tuple[Learned, Scores], shards: Shards, tuning: Tuning
    ) -> None:
        """From content to learn from, or frozen."""
        self._shards, self._cast, self._tuning = shards, shards.cast, tuning
        self._material = None if isinstance(source, tuple) else source
        self.learned: Learned = source[0] if isinstance(source, tuple) else {}
        self._scores = source[1] if isinstance(source, tuple) else None
        self.yardstick: Floats | None = None  # its term in the sweeps, if a second fit is due

    def update(self, beliefs: Beliefs) -> Floats | None:
        if beliefs.final and self._material:
            found, self._material = self._learn(self._material, beliefs), None
            if found:
                reader, self._scores, weights = found
                self.learned = {"reader": reader, **weights._asdict()}
        if not (beliefs.final and self._scores):
            return self.yardstick
        weights, votes = weights_of(self.learned), beliefs.per_item[:, None]
        reach = np.where(votes > 0, 1, weights.reach)
        term = np.log(by_content(weights, self._scores, reach) / weights.usual)
        weight = self._tuning.content_weight * fading(votes.clip(1) - 1, self._tuning.content_decay)
        term *= np.where(votes > 0, weights.new * weight / weights.caution ** (votes == 1), 1)
        if not beliefs.has_prior:  # the crowd's is fitted to explain votes, not to label items
            term += (votes == 0) * (np.log(weights.shares) - beliefs.prior)
        if Trusted.name in beliefs.terms:
            term[beliefs.terms[Trusted.name].any(axis=1)] = 0
        return np.asarray(term * self._scores.read[:, None])

    def _learn(self, material: Material, beliefs: Beliefs) -> tuple[Reader, Scores, Weights] | None:
        is_known = np.ptp(beliefs.votes, axis=1) >= CERTAIN
        rows: Ints = np.flatnonzero(is_known | (beliefs.per_item > 0))
        pooled = beliefs.prior + beliefs.votes + beliefs.terms.get(Trusted.name, 0)
        found = learn(material, rows, softmax(pooled[rows])) if len(rows) else None
        if not found:
            return None
        reader, scores = found
        rows = thinned(rows[scores.read[rows]], pooled.shape[1])
        is_open, raw = ~is_known[rows], (beliefs.prior + beliefs.likelihood)[rows]
        pooled, alone = pooled[rows], is_open & (beliefs.per_item[rows] == 1)
        sizes = scores.blocks[:, rows].std(axis=(1, 2)) + 1e-12
        sources = scores.blocks[:, rows] / sizes[:, None, None]
        # A classifier has read the same content, and what it says must not count twice.
        said = beliefs.terms[Classifier.name][rows] if Classifier.name in beliefs.terms else 0

        def fitted(sharper: float) -> tuple[Floats, float]:
            belief = softmax(pooled * sharper ** alone[:, None]) + 1e-12
            shares = belief.mean(axis=0)
            prior = np.log(shares) + said + np.zeros_like(belief)
            return fit_powers(prior, sources, belief / shares, mean=0, sd=_POWER_SD)

        habit, sharper = _habit(self._cast), 1.0
        if alone.any():
            sharper = _sharper(np.array([fitted(each)[1] for each in _SHARPER]))
        # Noisy crowds follow it on easy items too, and give themselves away by their habits.
        caution = 1 + (sharper - 1) ** 2 / (1 + (habit / _NOISY) ** 4)
        powers, belief = (
            fitted(max(min(caution, sharper), np.sqrt(sharper)))[0] / sizes,
            softmax(pooled),
        )
        stated = np.einsum("s,sjt->jt", powers * sizes, sources)
        new = min(1, 2 * novelty(stated[is_open], pooled[is_open], raw[is_open]))
        new *= 1 - _KEYWORDS * habit
        new *= 1 - heard(self._shards, scores.read, scores.blocks.sum(axis=0)[scores.read])
        # Content that only repeats the votes is no surer than they are.
        reach = new + (1 - new) * np.sqrt(max(1 - unexplained(belief), 0))
        shares = belief.mean(axis=0) + 1e-9
        usual = softmax(np.log(shares) + stated).mean(axis=0)
        weights = Weights(powers, shares, usual, new, caution, float(reach))
        if alone.mean() > _LONELY and new > _INDEPENDENT and self._cast.any(axis=1).sum() > 2:
            as_believed = weights._replace(powers=fitted(1)[0] / sizes)
            chances = by_content(as_believed, scores)
            self.yardstick = np.log(chances / chances[rows].mean(axis=0)) * scores.read[:, None]
        return reader, scores, weights


def weights_of(learned: Learned) -> Weights:
    return Weights(*(learned[name] for name in Weights._fields))


def by_content(weights: Weights, scores: Scores, reach: Floats | float = 1.0) -> Floats:
    """[item, class] probabilities, a share `reach` of the way from the usual ones."""
    said = softmax(np.log(weights.shares) + np.einsum("s,sjt->jt", weights.powers, scores.blocks))
    return np.asarray(weights.usual + (1 - _FLOOR) * reach * (said - weights.usual))


def _sharper(fits: Floats) -> float:
    """Lone votes cannot show how good they are, but how closely they follow the content can.

    `fits` are the log-likelihoods of `_SHARPER`.
    """
    fits = fits - (np.log(_SHARPER / _GOOD) / _SHARPER_SD) ** 2 / 2
    return float(softmax(fits[None])[0] @ _SHARPER)


def _habit(cast: Ints) -> float:
    """The share of the variance of a vote that lies in who cast it, beyond chance."""
    cast = cast[cast.any(axis=1)]
    n_votes, usual = cast.sum(axis=1), cast.sum(axis=0) / max(cast.sum(), 1)
    between = n_votes @ ((cast / n_votes[:, None] - usual) ** 2).sum(axis=1)
    beyond = between / max(usual @ (1 - usual), 1e-9) - (len(cast) - 1)
    return float(np.clip(beyond / max(cast.sum() - len(cast), 1), 0, 1))
