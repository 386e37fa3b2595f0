"""What the engine gives for classes: all that it learned, and its beliefs about the items."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.logodds import fill_rows, softmax
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.saving import saved
from cobayes.model.shortlist import precision, rows_of
from cobayes.model.terms import Learned
from cobayes.model.trust.pool import Trust
from cobayes.model.trust.recalibration import Correction
from cobayes.model.tuning import Tuning
from cobayes.model.votes import UNKNOWN


@saved
@dataclass(frozen=True)
class Fit:
    """All that was learned. It can judge other items."""

    crowd: ClassVotes
    tuning: Tuning
    trust: Trust | None  # none in the paper's configurations
    correction: Correction | None
    class_prior: Floats | None  # the user's
    terms: dict[str, Learned]
    sweeps: int
    change: float  # in the last sweep: the mean over items, in probability
    prior_doubt: float = 0.0  # the share of `class_prior` that is tempered with the votes


@saved
@dataclass(frozen=True)
class Posterior:
    """What is believed of the items."""

    terms: dict[str, Floats]  # each [item, class], or one row for all; they add up to the belief
    known: Ints
    blind: Floats  # [known item, class] the probabilities without its own answer
    profile: Ints  # [item] its entity on the items' side of the expertise model
    surplus: Floats  # [item] how many more of its voters knew than were expected to

    def scores(self, rows: slice | Ints) -> Floats:
        """[item, class] the sum of the terms for some items."""
        total = reduce(np.add, (rows_of(term, rows) for term in self.terms.values()))
        return np.broadcast_to(total, (len(self.known[rows]), self.blind.shape[1]))

    @cached_property
    def probabilities(self) -> Floats:
        """[item, class]"""
        shape = len(self.known), self.blind.shape[1]
        probabilities = np.empty(shape, precision(*shape))
        fill_rows(probabilities, lambda rows: softmax(self.scores(rows)))
        known = np.flatnonzero(self.known != UNKNOWN)
        probabilities[known] = self.known[known, None] == np.arange(shape[1])
        return probabilities

    @property
    def sharpened(self) -> Floats:
        """[item, class] about what would be believed if the crowd shared no errors."""
        squares = self.probabilities**2
        squares /= np.einsum("jt->j", squares)[:, None]
        return squares
