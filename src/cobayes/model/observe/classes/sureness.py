"""What a vote's stated confidence says of whether its assessor knew.

It moves the log-odds of knowing about the assessor's own mean, by a slope that the other votes and
the known answers must bear out. So it sorts a judge's votes, and adds nothing to the judge's worth.
"""

from dataclasses import dataclass, replace

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.expertise import Messages
from cobayes.model.logodds import sigmoid
from cobayes.model.saving import saved
from cobayes.model.votes import Votes

_SLOPE_VAR = 1.0  # where confidence means anything, which it does as often as not
_FAINT = 0.2  # a slope that is not worth a mention
_FARTHEST = 2.5  # standard deviations


@saved
@dataclass(frozen=True)
class Sureness:
    """Each [assessor]."""

    mean: Floats  # of `_stretched` confidences
    spread: Floats
    slope: Floats  # in log-odds of knowing, for each standard deviation

    @classmethod
    def start(cls, votes: Votes) -> "Sureness":
        sums: Floats = np.zeros((3, votes.n_assessors))
        if votes.confidence is not None:
            stated = ~np.isnan(votes.confidence)
            x, who = _stretched(votes.confidence[stated]).astype(float), votes.assessor[stated]
            sums += [np.bincount(who, x**power, votes.n_assessors) for power in range(3)]
        n, total, squares = sums
        mean = total / n.clip(1)
        return cls(mean, np.sqrt((squares / n.clip(1) - mean**2).clip(1e-4)), 0 * mean)

    @property
    def heeded(self) -> Bools:
        return np.asarray(self.slope > _FAINT)

    def among(self, rows: Ints) -> "Sureness":
        """A newcomer, at -1, has yet to show anything."""
        return Sureness(self.mean[rows], self.spread[rows], self.slope[rows] * (rows >= 0))

    def standardised(self, assessor: Ints, confidence: Floats) -> Floats:
        """[vote] 0 where none is stated."""
        z = (_stretched(confidence) - self.mean[assessor]) / self.spread[assessor]
        return np.nan_to_num(z).clip(-_FARTHEST, _FARTHEST)

    def knowing(self, know: Floats, assessor: Ints, confidence: Floats | None) -> Floats:
        """[vote] the chance `know`, given the confidence."""
        if confidence is None or not self.slope.any():
            return know
        odds = know * np.exp(self.slope[assessor] * self.standardised(assessor, confidence))
        return np.asarray((odds / (odds + 1 - know)).clip(1e-6, 1 - 1e-6), know.dtype)

    def messages(self, votes: Votes, slope: Floats, information: Floats) -> Messages:
        """To the slopes, from each vote's `slope` and `information` on its log-odds of knowing."""
        if votes.confidence is None:
            return Messages(*np.zeros((2, 0)))
        z, size = self.standardised(votes.assessor, votes.confidence), len(self.slope)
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
