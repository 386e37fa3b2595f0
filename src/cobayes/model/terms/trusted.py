"""Assessors who define what is right, and yet sometimes slip.

How often they slip is read from how often they disagree with each other, never from the crowd.
On their items, everything else counts only as far as it foretells their votes.
"""

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.evidence import CERTAIN
from cobayes.model.maths.logodds import softmax
from cobayes.model.terms import Beliefs, Learned
from cobayes.model.votes import UNKNOWN, pair_agreement

_SLIP, _SLIP_ITEMS = 0.03, 10.0  # until so many items with two trusted votes say otherwise
_ANCHOR = 0.25 * CERTAIN  # log-odds in the sweeps, where the crowd is still too sure of itself
_POWERS = np.linspace(0, 1, 21)
_MOST_ITEMS = 5000


class Trusted:
    """A `Term`, from the trusted votes' `counts` [item, class]."""

    name, sets_prior, lesson = "trusted", False, None

    def __init__(self, counts: Floats, learned: Learned | None = None) -> None:
        self._counts, self._frozen = counts, learned is not None
        self._items = np.flatnonzero(counts.any(axis=1))
        self.learned = learned or {"slip": _slip(counts[self._items]), "power": 1.0}
        self.teaches = True  # whether the crowd is judged by these votes

    @property
    def labels(self) -> Ints:
        """[item] the one that most of them gave, or `UNKNOWN`."""
        return np.where(self._counts.any(axis=1), self._counts.argmax(axis=1), UNKNOWN)

    def update(self, beliefs: Beliefs) -> Floats:
        counts, term = self._counts[self._items], np.zeros_like(self._counts)
        if not beliefs.final:
            term[self._items] = (
                self.teaches * _ANCHOR * (counts == counts.max(axis=1, keepdims=True))
            )
            return term
        slip = self.learned["slip"]
        theirs = counts * np.log((1 - slip) / slip * (counts.shape[1] - 1))
        rest = (beliefs.prior + beliefs.votes)[self._items]
        is_open = np.ptp(beliefs.votes[self._items], axis=1) < CERTAIN
        if not self._frozen:
            self.learned = {"slip": slip, "power": _power(rest[is_open], theirs[is_open])}
        term[self._items] = theirs + (self.learned["power"] - 1) * rest * is_open[:, None]
        return term


def _slip(counts: Floats) -> float:
    """The rate at which two who slip to any other class would agree as often as these do."""
    n_classes, agreeing = counts.shape[1], pair_agreement(counts)
    usual = (1 - _SLIP) ** 2 + _SLIP**2 / (n_classes - 1)
    agreement = (agreeing.sum() + _SLIP_ITEMS * usual) / (len(agreeing) + _SLIP_ITEMS)
    know = np.sqrt(max((agreement * n_classes - 1) / (n_classes - 1), 0.01))
    return max(float((1 - know) * (n_classes - 1) / n_classes), _SLIP / 10)


def _power(rest: Floats, theirs: Floats) -> float:
    """The posterior mean of the power of `rest` that best foretells the trusted votes."""
    step = 1 + len(rest) // _MOST_ITEMS
    rest, chance = rest[::step], softmax(theirs[::step])
    fit = np.array([np.log((softmax(p * rest) * chance).sum(axis=1)).sum() for p in _POWERS])
    return float(softmax(fit[None])[0] @ _POWERS)
