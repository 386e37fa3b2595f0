"""From what ratings say of each item to its value, with an honest variance.

Raters share errors that their votes cannot show, so each value keeps a variance in proportion to
the usual noise, as much as real panels have needed. A random sample corrects value and variance.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.content import Foretold
from cobayes.model.expertise.features import Feature
from cobayes.model.expertise.shifts import Shift, learn_shifts, shifted
from cobayes.model.maths.intervals import Z, student
from cobayes.model.maths.logodds import sigmoid, softmax
from cobayes.model.observe.ratings import Evidence, RatedVotes
from cobayes.model.saving import saved
from cobayes.model.trust.pool import Trust
from cobayes.model.tuning import Tuning

_TRUSTED_NOISE = 0.1  # of the usual variance of a vote
_LEAST_LEFT = 0.1  # of the items' variance, whatever their features explain
_PRIOR_ANSWERS = 2.0  # that the variance without a sample is worth
_NEVER = 1e-9
_LOGISTIC = np.pi / np.sqrt(3)  # its standard deviation


@saved
class Line(NamedTuple):
    """What a sample showed, each by criterion."""

    weights: Floats  # [criterion, 4] of the columns of `Guess.design`
    covariance: Floats  # [criterion, 4, 4]
    stretch: Floats  # of the variance


@saved
@dataclass(frozen=True)
class Ratings:
    """All that was learned of ratings. It can judge other items."""

    crowd: RatedVotes
    shifts: tuple[Shift, ...]
    left: Floats  # [criterion] the variance of the values that the shifts leave
    line: Line | None
    sweeps: int
    content: Foretold | None = None


@saved
@dataclass(frozen=True)
class Values:
    """Each [item], in the votes' own units."""

    criterion: Ints
    value: Floats
    sd: Floats  # 0 where the answer is known
    blind: Floats  # the value without its own answer
    said: Floats  # the votes alone, not pulled toward the mean, and so fit to be averaged
    said_sd: Floats  # by chance alone
    rated: Floats | None = None  # by the crowd, whatever answers show: what its votes go by

    @property
    def by_crowd(self) -> Floats:
        return self.value if self.rated is None else self.rated


class Guess(NamedTuple):
    """Each [item], standardised, with no item's own answer."""

    mean: Floats
    var: Floats
    rated: Floats  # the mean by the model of ratings alone
    evidence: Evidence

    @property
    def design(self) -> Floats:
        gaps = self.evidence.plain - self.mean, self.rated - self.mean
        return np.column_stack([np.ones(len(self.mean)), self.mean, *gaps])


def item_shifts(
    crowd: RatedVotes, evidence: Evidence, criterion: Ints, features: list[Feature]
) -> tuple[tuple[Shift, ...], Floats]:
    """The columns whose levels differ in value, and `Ratings.left`."""
    pull = evidence.shift - evidence.precision * crowd.mean[criterion]
    shifts = learn_shifts(features, pull, evidence.precision, crowd.var[criterion])
    total = shifted(np.zeros(len(pull)), shifts, features)
    explained = np.bincount(criterion, total**2) / np.bincount(criterion).clip(1)
    return shifts, np.maximum(crowd.var - explained, _LEAST_LEFT * crowd.var)


def expected(ratings: Ratings, criterion: Ints, features: list[Feature]) -> Floats:
    """[item] the standardised value before any vote."""
    return shifted(ratings.crowd.mean[criterion], ratings.shifts, features)


def by_crowd(ratings: Ratings, evidence: Evidence, criterion: Ints, prior: Floats) -> Guess:
    crowd, left = ratings.crowd, ratings.left[criterion]
    var = 1 / (evidence.precision + 1 / left)
    mean = var * (evidence.shift + prior / left)
    shared = crowd.tuning.shared_noise**2 * crowd.noise + crowd.tuning.shared_range**2 * crowd.var
    return Guess(mean, var + shared[criterion], mean, evidence)


def with_trusted(guess: Guess, crowd: RatedVotes, criterion: Ints) -> Guess:
    anchor, anchors = guess.evidence[3:]
    precision = anchors / (_TRUSTED_NOISE * crowd.noise[criterion])
    var = 1 / (1 / guess.var + precision)
    return guess._replace(mean=guess.mean + var * precision * (anchor - guess.mean), var=var)


def standardised(crowd: RatedVotes, values: Floats, criterion: Ints) -> Floats:
    return np.asarray((values - crowd.units.centre[criterion]) / crowd.units.spread[criterion])


def on_levels(guess: Guess, crowd: RatedVotes, criterion: Ints) -> Floats:
    """[item, label] the probability of lying nearest to each level of the item's own scale."""
    order, units = np.argsort(crowd.places), crowd.units
    steps = crowd.places[order]
    cuts = standardised(crowd, ((steps[1:] + steps[:-1]) / 2)[:, None], criterion)
    below = sigmoid((cuts - guess.mean) * (_LOGISTIC / np.sqrt(guess.var)))
    if len(units.low) > 1:
        below[steps[1:, None] <= units.low[criterion]] = 0
        below[steps[:-1, None] >= units.high[criterion]] = 1
    return np.diff(below, axis=0, prepend=0, append=1)[np.argsort(order)].T


def blend(sharp: Floats, doubted: Floats, levels: Floats, trust: Trust, tuning: Tuning) -> Floats:
    """[item, label] log-probabilities on an ordinal scale.

    The model of classes, `sharp` in its logarithms, holds as far as its knowers know and the crowd
    is above doubt. Else there is the broad view that it shares, once `doubted`, with `on_levels`.
    """
    if tuning.breadth is None:  # a model saved in format 2
        return np.asarray(np.log(tuning.exact * np.exp(doubted) + (1 - tuning.exact) * levels))
    exact = min(trust.expert_know / np.sqrt(trust.doubt(tuning)), tuning.exact)
    broad = softmax(tuning.breadth * (doubted + np.log(levels + _NEVER)))
    return np.asarray(np.log(exact * softmax(sharp) + (1 - exact) * broad))


def from_levels(guess: Guess, beliefs: Floats, crowd: RatedVotes, criterion: Ints) -> Guess:
    """With the mean and the variance of `beliefs` [item, label]."""
    mean, squares = beliefs @ crowd.places, beliefs @ crowd.places**2
    var = (squares - mean**2).clip(1e-9) / crowd.units.spread[criterion] ** 2
    return guess._replace(mean=standardised(crowd, mean, criterion), var=var)


def conclude(
    ratings: Ratings, guess: Guess, criterion: Ints, answers: Floats | None, sampled: Bools | None
) -> tuple[Ratings, Values]:
    """Heed the sample, pin the `answers` that are not NaN, and go back to the votes' units."""
    crowd, (mean, var, _, evidence) = ratings.crowd, guess
    answer = np.full(len(mean), np.nan) if answers is None else answers
    if sampled is not None and sampled.any():
        gap = standardised(crowd, answer, criterion) - mean
        rows = [np.flatnonzero(sampled & (criterion == c)) for c in range(len(crowd.var))]
        design = guess.design
        lines = (_line(design[own], gap[own], var[own], crowd.tuning) for own in rows)
        ratings = replace(ratings, line=Line(*map(np.array, zip(*lines, strict=True))))
    if ratings.line:
        design, mean, var = guess.design, mean.copy(), var.copy()
        for c, (weights, covariance, stretch) in enumerate(zip(*ratings.line, strict=True)):
            own = (criterion == c) & (evidence.anchors == 0)
            mean[own] += design[own] @ weights
            var[own] = stretch * var[own] + (design[own] @ covariance * design[own]).sum(axis=1)

    centre, spread, low, high = (part[criterion] for part in crowd.units)
    blind, is_open = (centre + spread * mean).clip(low, high), np.isnan(answer)
    # A faint likelihood says little however it is scaled, so it keeps some of the prior.
    faint = _LEAST_LEFT / crowd.var[criterion]
    precision = np.maximum(evidence.precision, faint)
    said = (evidence.shift + (precision - evidence.precision) * guess.rated) / precision
    said, anchored = np.where(evidence.anchors > 0, evidence.anchor, said), evidence.anchors > 0
    chance = np.where(anchored, guess.var, 1 / (evidence.precision + faint))
    return ratings, Values(
        criterion,
        np.where(is_open, blind, answer),
        is_open * spread * np.sqrt(var),
        blind,
        centre + spread * said,
        spread * np.sqrt(chance),
        centre + spread * guess.rated,
    )


def chance_var(ratings: Ratings, values: Values) -> Floats:
    """[item] the standardised variance that more votes could remove."""
    c = values.criterion
    return np.asarray(
        1 / ((ratings.crowd.units.spread[c] / values.said_sd) ** 2 + 1 / ratings.left[c])
    )


def interval(values: Values, crowd: RatedVotes) -> tuple[Floats, Floats]:
    """[item] the ends of the 95% interval, within the scale."""
    value, margin, c = values.value, Z * values.sd, values.criterion
    low, high = np.maximum(value - margin, crowd.units.low[c]), value + margin
    return np.minimum(low, value), np.maximum(np.minimum(high, crowd.units.high[c]), value)


def _line(design: Floats, gap: Floats, var: Floats, tuning: Tuning) -> tuple[Floats, Floats, float]:
    """Bayesian regression of the answers' `gap` to the values, and its errors when left out."""
    if not len(gap):
        return np.zeros(4), np.zeros((4, 4)), 1.0
    spreads = [tuning.line_offset, tuning.line_slope, tuning.line_gap, tuning.line_gap]
    noise, n = var.mean(), len(gap)
    for _ in range(3):
        covariance = np.linalg.inv(design.T @ design / noise + np.diag(np.power(spreads, -2.0)))
        weights = covariance @ design.T @ gap / noise
        leverage = (design @ covariance * design).sum(axis=1) / noise
        squares = (gap - design @ weights) ** 2 / (1 - leverage)
        noise = (squares.sum() + _PRIOR_ANSWERS * var.mean()) / (n + _PRIOR_ANSWERS)
    stretch = ((squares / var).sum() + _PRIOR_ANSWERS) / (n + _PRIOR_ANSWERS)
    return weights, covariance, float(stretch * student(n + _PRIOR_ANSWERS) ** 2 / Z**2)
