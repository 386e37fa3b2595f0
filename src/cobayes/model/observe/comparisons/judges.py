"""Each judge's sharpness, tie band and biases, under priors that are learned from all judges."""

from dataclasses import dataclass, replace

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.logodds import sigmoid
from cobayes.model.observe.comparisons.kernel import BAND, BIASES, SHARPNESS
from cobayes.model.observe.comparisons.votes import TIE
from cobayes.model.saving import saved

_SIGNS = np.array([[1.0], [0.0], [-1.0]])  # of the sharpness of the informative, guessing, contrary
_SHARES = np.array([9.0, 0.5, 0.5])  # judges of each kind who are imagined beside the real ones
_BLUNT = 0.25  # the sharpness below which a judge is said to guess
_USUAL, _IMAGINED = 0.15, 3.0  # a parameter's variance among judges, as if seen in so many
_ROUNDS = 4  # of learning the priors, in each sweep
_HOLD, _MOST_STEP = 1.0, 1.0


@saved
@dataclass(frozen=True)
class Judges:
    """Tables are [parameter, judge], and hold the log of the band. The last judge is a newcomer."""

    mean: Floats
    variance: Floats
    centre: Floats  # [parameter] of the prior; for sharpness, that of the informative
    spread: Floats  # [parameter] its variance
    kinds: Floats  # [3, judge] the probabilities of being informative, guessing and contrary
    has_ties: bool

    @classmethod
    def start(cls, cast: Ints, n_columns: int, biases: Floats | float) -> "Judges":
        centre, ties = np.zeros(BIASES + n_columns), cast[:, TIE].sum() / (cast.sum() + 1)
        centre[SHARPNESS], centre[BAND] = 1.0, np.log(2 * np.arctanh(ties) + 1e-9)
        centre[BIASES:] = biases
        mean = np.repeat(centre[:, None], len(cast) + 1, axis=1)
        kinds = np.repeat(_SHARES[:, None] / _SHARES.sum(), len(cast) + 1, axis=1)
        return cls(mean, 0 * mean, centre, np.full(len(centre), _USUAL), kinds, bool(ties))

    @property
    def band(self) -> Floats:
        return np.asarray(np.exp(self.mean[BAND]) * self.has_ties)

    @property
    def table(self) -> Floats:
        """As the kernel takes it."""
        table = np.stack([self.mean.T, self.variance.T], axis=2)
        table[:, BAND, 0] = self.band
        return np.ascontiguousarray(table)

    @property
    def standing(self) -> tuple[Floats, Floats]:
        """[judge] the probabilities of guessing, and of being contrary."""
        scale = 1.7 / np.sqrt(self.variance[SHARPNESS] + 1e-9)  # a logistic for the normal
        blunt, contrary = (sigmoid((x - self.mean[SHARPNESS]) * scale) for x in (_BLUNT, -_BLUNT))
        return blunt - contrary, contrary

    def among(self, rows: Ints) -> "Judges":
        """Those at `rows`, where -1 is a newcomer."""
        rows = np.append(rows, -1)
        mean, variance, kinds = (part[:, rows] for part in (self.mean, self.variance, self.kinds))
        return replace(self, mean=mean, variance=variance, kinds=kinds)

    def biased(self, shared: Floats) -> "Judges":
        """With `shared` [column] added to everyone's biases."""
        step = np.append(np.zeros(BIASES), shared)
        return replace(self, mean=self.mean + step[:, None], centre=self.centre + step)

    def learn(
        self,
        counts: Floats,
        shared: Floats,
        n_votes: Ints,
        blur: Floats,
        fixed: Floats,
        pace: float,
    ) -> "Judges":
        """A Newton step on `Counts.judges`.

        What all judges have in common is learned with the scores: the biases move by `shared` on
        average, and the mean sharpness stays 1. `blur` [judge] is the variance that no number of
        votes takes from a sharpness. Those that are `fixed` [judge] are not NaN.
        """
        table = np.append(counts, np.zeros_like(counts[:1]), axis=0).transpose(1, 2, 0)
        slope, curve = table[:, 0].copy(), table[:, 1:].copy()
        free, own = np.isnan(np.append(fixed, np.nan)), np.arange(len(slope))
        upper = np.triu_indices(len(own), 1)
        curve[upper] = curve[upper[::-1]]
        heard = curve[own, own] + 1e-12

        # First a Gaussian posterior, in which the sharpness is only held near where it is.
        anchor = np.repeat(1 / self.spread[:, None], len(free), axis=1)
        anchor[SHARPNESS] = np.where(free, _HOLD, 1e9)
        slope[BAND:] -= anchor[BAND:] * (self.mean[BAND:] - self.centre[BAND:, None])
        curve[own, own] += anchor
        covariance = _inverses(curve)
        step, unsure = np.einsum("klj,lj->kj", covariance, slope), covariance[own, own]

        # Then its prior, a mixture, takes the place of that hold, and the rest follow.
        k = SHARPNESS
        learned = np.maximum(1 - unsure[k] * anchor[k], 1e-9) * free + 1e-9
        seen = self.mean[k] + step[k] / learned * free
        noise = unsure[k] / learned + np.append(blur, 0) + 1e9 * ~free
        reach = _MOST_STEP + 2 * np.sqrt(noise)
        common = np.clip(_unit(self.mean[k], seen, np.append(n_votes, 0) * learned), 0.5, 2)
        seen, noise = (
            np.clip(seen / common, self.mean[k] - reach, self.mean[k] + reach),
            noise / common**2,
        )
        centre, spread = self.centre.copy(), self.spread.copy()
        kinds, centre[k], spread[k] = _sort(seen, noise, self.kinds[:, -1], centre[k], spread[k])
        means, variances = _posterior(seen, noise, _SIGNS * centre[k], _spreads(spread[k]))
        sharpness = (kinds * means).sum(axis=0)
        doubt = (kinds * (variances + (means - sharpness) ** 2)).sum(axis=0) * free
        follows = covariance[k] / unsure[k]
        step += follows * ((common * sharpness - self.mean[k]) * free - step[k])
        step[k] = (sharpness - self.mean[k]) * free
        mean = self.mean + pace * step / np.maximum(np.abs(step).max(axis=0) / _MOST_STEP, 1)
        variance = unsure - follows**2 * unsure[k]

        for k in range(BAND, len(own)):
            learned = np.maximum(1 - variance[k] * anchor[k], 1e-9)
            seen = centre[k] + (self.mean[k] + step[k] - centre[k]) / learned
            prior = _prior(seen, variance[k] / learned, 1.0, centre[k], spread[k])
            mean[k] += (1 - learned) * (prior[0] - centre[k])
            centre[k], spread[k] = prior
        for k, wanted in enumerate(shared, BIASES):
            moved = wanted - np.average(mean[k] - self.mean[k], weights=heard[k])
            mean[k] += moved
            centre[k] += moved

        k = SHARPNESS
        unit = _unit(np.sign(mean[k]), mean[k], np.append(n_votes, 0) * free * np.abs(mean[k]))
        mean[k], variance[k] = np.where(free, mean[k] / unit, np.append(fixed, 0)), doubt / unit**2
        centre[k], spread[k] = centre[k] / unit, spread[k] / unit**2
        return replace(
            self, mean=mean, variance=variance, centre=centre, spread=spread, kinds=kinds
        )


def _unit(old: Floats, new: Floats, weights: Floats) -> float:
    """The slope of `new` on `old`."""
    return float(((weights * old) @ new + 1e-6) / ((weights * old) @ old + 1e-6))


def _inverses(matrices: Floats) -> Floats:
    """Of [row, column, judge], in place, by Gauss and Jordan. LAPACK is slow on many small ones."""
    for k in range(len(matrices)):
        pivot = 1 / matrices[k, k]
        row, column = matrices[k] * pivot, matrices[:, k].copy()
        matrices -= column[:, None] * row
        matrices[k], matrices[:, k], matrices[k, k] = row, -column * pivot, pivot
    return matrices


def _spreads(informative: float) -> Floats:
    return np.array([[informative], [(_BLUNT / 3) ** 2], [informative]])


def _sort(
    seen: Floats, noise: Floats, shares: Floats, centre: float, spread: float
) -> tuple[Floats, float, float]:
    """Each judge's kind, and the prior of the informative, which the contrary mirror."""
    total = noise + _spreads(spread)
    fit = -((seen - _SIGNS * centre) ** 2 / total + np.log(total)) / 2
    fit = np.exp(fit - fit.max(axis=0))
    telling = spread / (spread + noise) + _USUAL / (_USUAL + noise)
    for _ in range(_ROUNDS):
        kinds = fit * shares[:, None]
        kinds /= kinds.sum(axis=0)
        shares = kinds @ np.minimum(telling, 1) + _SHARES
        shares = shares / shares.sum()
    kinds = fit * shares[:, None]
    kinds /= kinds.sum(axis=0)
    mirrored = np.append(seen, -seen)
    return kinds, *_prior(mirrored, np.tile(noise, 2), kinds[::2].ravel(), 1.0, spread, _IMAGINED)


def _prior(
    seen: Floats,
    noise: Floats,
    share: Floats | float,
    centre: float,
    spread: float,
    held: float = 1e-3,
) -> tuple[float, float]:
    """The mean and variance of values that were `seen` through `noise`, by MacKay's iteration."""
    expected = centre
    for _ in range(_ROUNDS):
        trust = spread / (spread + noise)
        weight = share * trust
        centre = float((weight @ seen + held * expected) / (weight.sum() + held))
        squares = (weight * trust) @ (seen - centre) ** 2
        spread = float((squares + _IMAGINED * _USUAL) / (weight.sum() + _IMAGINED))
    return centre, spread


def _posterior(
    seen: Floats, noise: Floats, centre: Floats | float, spread: Floats | float
) -> tuple[Floats, Floats]:
    trust = spread / (spread + noise)
    return centre + trust * (seen - centre), trust * noise
