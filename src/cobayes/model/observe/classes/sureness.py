"""What a vote's stated confidence says of whether its assessor knew.

It moves the log-odds of knowing about the assessor's own mean, by a slope that the other votes and
the known answers must bear out. So it sorts a judge's votes, and adds nothing to the judge's worth.
Each label has its own mean, or a judge who is surer of yes than of no would turn labels to yes.
"""

from dataclasses import dataclass, replace

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.expertise.sides import Messages
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.saving import saved
from cobayes.model.votes import Votes

_SLOPE_VAR = 1.0  # where confidence means anything, which it does as often as not
_FAINT = 0.2  # a slope that is not worth a mention
_FARTHEST = 2.5  # standard deviations


@saved
@dataclass(frozen=True)
class Sureness:
    """Each [assessor]."""

    mean: (
        Floats  # of `_stretched` confidences, and by label too where any is stated (from format 5)
    )
    spread: Floats
    slope: Floats  # in log-odds of knowing, for each standard deviation

    @classmethod
    def start(cls, votes: Votes) -> "Sureness":
        size, width = votes.n_assessors, votes.n_classes
        if votes.confidence is None:
            return cls(np.zeros(size), np.ones(size), np.zeros(size))
        stated = ~np.isnan(votes.confidence)
        cell = (votes.assessor * np.int64(width) + votes.label)[stated]
        x = _stretched(votes.confidence[stated]).astype(float)
        n, total, squares = (
            np.bincount(cell, x**power, size * width).reshape(size, width) for power in range(3)
        )
        n_votes = n.sum(axis=1).clip(1)
        own = (total.sum(axis=1) / n_votes)[:, None]
        gap = (total - n * own) / n.clip(1)
        # A label's gap counts as far as labels differ by more than the noise within them.
        between, cells = (n * gap**2).sum(), np.count_nonzero(n)
        noise = (squares - total**2 / n.clip(1)).sum() / max(n.sum() - cells, 1) + 1e-9
        effect = max(between - noise * (cells - np.count_nonzero(n.any(axis=1))), 0) / n_votes.sum()
        mean = own + gap * n * effect / (n * effect + noise)
        var = (squares - 2 * total * mean + n * mean**2).sum(axis=1) / n_votes
        return cls(mean, np.sqrt(var.clip(1e-4)), np.zeros(size))

    @property
    def heeded(self) -> Bools:
        return np.asarray(self.slope > _FAINT)

    def among(self, rows: Ints) -> "Sureness":
        """A newcomer, at -1, has yet to show anything."""
        return Sureness(self.mean[rows], self.spread[rows], self.slope[rows] * (rows >= 0))

    def standardised(self, votes: Votes) -> Floats:
        """[vote] 0 where none is stated."""
        assert votes.confidence is not None
        mean = self.mean[(votes.assessor, votes.label)[: self.mean.ndim]]
        z = (_stretched(votes.confidence) - mean) / self.spread[votes.assessor]
        return np.nan_to_num(z).clip(-_FARTHEST, _FARTHEST)

    def knowing(self, know: Floats, votes: Votes) -> Floats:
        """[vote] the chance `know`, given the confidence."""
        if votes.confidence is None or not self.slope.any():
            return know
        odds = know * np.exp(self.slope[votes.assessor] * self.standardised(votes))
        return np.asarray((odds / (odds + 1 - know)).clip(1e-6, 1 - 1e-6), know.dtype)

    def messages(self, votes: Votes, slope: Floats, information: Floats) -> Messages:
        """To the slopes, from each vote's `slope` and `information` on its log-odds of knowing."""
        if votes.confidence is None:
            return Messages(*np.zeros((2, 0)))
        z, size = self.standardised(votes), len(self.slope)
        sums = (
            np.bincount(votes.assessor, x, size) * 1.0 for x in (z * slope, z * z * information)
        )
        return Messages(*sums)

    def learn(self, messages: Messages, step: float = 1.0) -> "Sureness":
        """A Newton step, under a prior that a slope is either nil or Gaussian, and not below 0."""
        gradient, precision = messages
        if not len(gradient):
            return self
        shift, var = (gradient + precision * self.slope).clip(0), 1 / (precision + 1 / _SLOPE_VAR)
        evidence = (shift**2 * var + np.log(var / _SLOPE_VAR)) / 2
        target = sigmoid(evidence) * shift * var
        return replace(self, slope=self.slope + step * (target - self.slope))


def _stretched(confidence: Floats) -> Floats:
    """From 0.99 to 0.999 is a step, as is from 0.6 to 0.8."""
    return np.asarray(-np.log(1.01 - confidence))
