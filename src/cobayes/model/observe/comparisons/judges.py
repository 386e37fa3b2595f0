"""Each judge's sharpness, tie band and biases, under priors that are learned from all judges."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe.comparisons.kernel import BAND, BIASES, SHARPNESS
from cobayes.model.observe.comparisons.votes import TIE
from cobayes.model.saving import saved

_USUAL, _IMAGINED = 0.15, 3.0  # a parameter's variance among judges, as if seen in so many
_BLUNT, _BLUNTEST = 0.25, 0.1  # a guesser's sharpness is below the first; if well known, the second
FEWEST_VOTES = 5  # from fewer, a Gaussian says nothing true of a judge
_PANEL = 10  # so few judges are no sample of a crowd, and define the unit themselves
_ROUNDS = 4  # of learning the priors, in each sweep
_HELD = 0.1  # judges, whose band is imagined to be `Crowd.band`
_MOST_STEP = 1.0
_MOST_SPREAD = 4.0  # judges whose votes are all foregone would raise a variance for ever


class Crowd(NamedTuple):
    """What is given of each [judge], the newcomer included."""

    n_votes: Ints
    blur: Floats  # the variance that no number of votes takes from their sharpness
    fixed: Floats  # their sharpness, or NaN if it is to be learned
    band: float  # the log of the one that would give as many ties among equals


@saved
@dataclass(frozen=True)
class Judges:
    """Tables are [parameter, judge], and hold the log of the band. The last judge is a newcomer."""

    mean: Floats
    variance: Floats
    pliable: Floats  # [judge] how far their sharpness moves with the slope that one vote gives it
    centre: Floats  # [parameter] of the prior
    spread: Floats  # [parameter] its variance
    has_ties: bool

    @classmethod
    def start(cls, cast: Ints, n_columns: int) -> "Judges":
        centre = np.zeros(BIASES + n_columns)
        centre[SHARPNESS], centre[BAND] = 1.0, plain_band(cast)
        mean = np.repeat(centre[:, None], len(cast) + 1, axis=1)
        spread = np.full_like(centre, _USUAL)
        return cls(mean, 0 * mean, 0 * mean[0], centre, spread, bool(cast[:, TIE].any()))

    @property
    def band(self) -> Floats:
        return np.asarray(np.exp(self.mean[BAND]) * self.has_ties)

    @property
    def table(self) -> Floats:
        """As the kernel takes it."""
        table = np.stack([self.mean.T, self.variance.T], axis=2)
        table[:, BAND, 0], table[:, SHARPNESS, 1] = self.band, self.pliable
        return np.ascontiguousarray(table)

    @property
    def standing(self) -> tuple[Floats, Floats]:
        """[judge] the probabilities of guessing, and of being contrary."""
        mean, error = self.mean[SHARPNESS], np.sqrt(self.variance[SHARPNESS] + 1e-9)
        bound = np.clip(5 * error, _BLUNTEST, _BLUNT)
        blunt, contrary = (sigmoid(1.7 * (x - mean) / error) for x in (bound, -bound))
        return blunt - contrary, contrary

    def scale_error(self, n_votes: Ints) -> float:
        """By what share the unit of sharpness, and so every score, differs in another crowd."""
        sharpness, variance = np.abs(self.mean[SHARPNESS, :-1]), self.variance[SHARPNESS, :-1]
        shares = (n_votes * sharpness / (n_votes @ sharpness + 1e-9)) ** 2
        is_crowd = max(1 - _PANEL * shares.sum(), 0)
        return float(np.sqrt(is_crowd * shares @ ((sharpness - 1) ** 2 + variance)))

    def among(self, rows: Ints) -> "Judges":
        """Those at `rows`, where -1 is a newcomer."""
        rows = np.append(rows, -1)
        mean, variance = self.mean[:, rows], self.variance[:, rows]
        return replace(self, mean=mean, variance=variance, pliable=self.pliable[rows])

    def unpooled(self, rows: Ints) -> "Judges":
        """As `among`, where the first stands for many, of each of whom little is known."""
        judges = self.among(rows)
        judges.variance[:, :-1][:, rows == 0] += self.spread[:, None]
        return judges

    def biased(self, shared: Floats) -> "Judges":
        """With `shared` [column] added to everyone's biases."""
        step = np.append(np.zeros(BIASES), shared)
        return replace(self, mean=self.mean + step[:, None], centre=self.centre + step)

    def learn(self, counts: Floats, crowd: Crowd, pace: float) -> "Judges":
        """A share `pace` of a Newton step on `Counts.judges`.

        What all judges have in common is learned with the scores. So the biases keep their mean,
        and the sharpness its unit: that of the judges who are heard most.
        """
        table = np.append(counts, np.zeros_like(counts[:1]), axis=0).transpose(1, 2, 0)
        slope, curve, own = table[:, 0].copy(), table[:, 1:].copy(), np.arange(len(table))
        upper = np.triu_indices(len(own), 1)
        curve[upper] = curve[upper[::-1]]
        heard, free = curve[own, own] + 1e-12, np.isnan(crowd.fixed)
        is_seen = crowd.n_votes >= FEWEST_VOTES
        told = free & is_seen

        anchor = np.repeat(1 / self.spread[:, None], len(free), axis=1)
        anchor[SHARPNESS, ~told] = 1e9
        slope[BAND:] -= anchor[BAND:] * (self.mean[BAND:] - self.centre[BAND:, None])
        curve[own, own] += anchor
        covariance = _inverses(curve)
        step, unsure = np.einsum("klj,lj->kj", covariance, slope), covariance[own, own]
        learned = np.maximum(1 - unsure * anchor, 1e-9)
        centre, spread = self.centre.copy(), self.spread.copy()

        # The sharpness was only held near where it is. It gets its prior, and the rest follow.
        k, was = SHARPNESS, self.mean[SHARPNESS]
        moved, noise = step[k] / learned[k] * told, unsure[k] / learned[k] * told + 1e9 * ~told
        # What all would gain is the scores' to learn, but for what comes of their being unsure.
        common = (was * moved - self.pliable) @ (told / noise) / (was**2 @ (told / noise) + 1e-6)
        seen, blurred = was + moved - common * was, noise + crowd.blur
        centre[k], spread[k] = _prior(seen, blurred, told, 1.0, spread[k], 1.0)
        trust = spread[k] / (spread[k] + blurred)
        aim = centre[k] + trust * (seen - centre[k])
        follows = covariance[k] / unsure[k] * told
        weights = crowd.n_votes * free
        unit = (weights @ aim**2 + 1e-6) / (weights @ np.abs(aim) + 1e-6)
        step += follows * (aim / unit - was - step[k])
        step[k], centre[k] = (aim / unit - was) * free, centre[k] / unit
        mean = self.mean + pace * step / np.maximum(np.abs(step).max(axis=0) / _MOST_STEP, 1)
        mean[k] = np.where(free, mean[k], crowd.fixed)
        variance = unsure - follows**2 * unsure[k]
        variance[k] = trust * blurred * free
        pliable = variance[k] * noise / blurred * told

        for k in range(BAND, len(own)):
            learned = np.maximum(1 - variance[k] * anchor[k], 1e-9)
            seen = centre[k] + (self.mean[k] + step[k] - centre[k]) / learned
            expected, held = (crowd.band, _HELD) if k == BAND else (centre[k], 1e-3)
            usual, spread[k] = _prior(
                seen, variance[k] / learned, is_seen, expected, spread[k], held
            )
            moved = pace * np.clip(usual - centre[k], -_MOST_STEP, _MOST_STEP)
            mean[k], centre[k] = mean[k] + (1 - learned) * moved, centre[k] + moved
            if k >= BIASES:
                moved = np.average(mean[k] - self.mean[k], weights=heard[k])
                mean[k], centre[k] = mean[k] - moved, centre[k] - moved
        return Judges(mean, variance, pliable, centre, spread, self.has_ties)


def plain_band(cast: Ints) -> float:
    return float(np.log(2 * np.arctanh(cast[:, TIE].sum() / (cast.sum() + 1)) + 1e-9))


def _prior(
    seen: Floats, noise: Floats, telling: Bools, expected: float, spread: float, held: float
) -> tuple[float, float]:
    """The mean and variance of values that were `seen` through `noise`, by MacKay's iteration.

    The mean is `held` to the `expected` one as if by so many values. Only the `telling` ones
    bear on the variance.
    """
    for _ in range(_ROUNDS):
        trust = spread / (spread + noise)
        centre = float((trust @ seen + held * expected) / (trust.sum() + held))
        trust *= telling
        squares = trust**2 @ (seen - centre) ** 2
        spread = min((squares + _IMAGINED * _USUAL) / (trust.sum() + _IMAGINED), _MOST_SPREAD)
    return centre, spread


def _inverses(matrices: Floats) -> Floats:
    """Of [row, column, judge], in place, by Gauss and Jordan. LAPACK is slow on many small ones."""
    for k in range(len(matrices)):
        pivot = 1 / matrices[k, k]
        row, column = matrices[k] * pivot, matrices[:, k].copy()
        matrices -= column[:, None] * row
        matrices[k], matrices[:, k], matrices[k, k] = row, -column * pivot, pivot
    return matrices
