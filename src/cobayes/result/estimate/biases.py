"""How far the answers of a random sample lie from the model's values, group by group.

A group with many answers speaks for itself. Smaller ones borrow strength: their biases are taken
to come from one distribution, whose spread is unknown and integrated out (Fay and Herriot).
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.intervals import Z, student

ENOUGH = 10
"""Answers from which a group borrows nothing."""

_RATIOS = np.geomspace(0.02, 8, 40)  # of the spread between groups to that within
_USUAL_RATIO = 1.0  # the scale of its half-Cauchy prior
_PRIOR_ANSWERS = 3.0  # that the expected variance is worth, lest a flawless sample be certain


class Biases(NamedTuple):
    """Group g's is `mean[g]`, give or take `own[g]`, plus `common[g]` times an error of all."""

    mean: Floats
    own: Floats  # a variance
    common: Floats
    noise: Floats  # the variance of one answer about its group's bias


def biases(gap: Floats, group: Ints, n_groups: int, expected: float) -> Biases:
    """From each answer's `gap` and `group`. `expected` is the model's variance of a gap.

    Variances are widened as Student's t would widen the interval.
    """
    n = np.bincount(group, minlength=n_groups)
    mean = np.bincount(group, gap, n_groups) / n.clip(1)
    squares = np.bincount(group, (gap - mean[group]) ** 2, n_groups)
    freedom = len(gap) - 1 + _PRIOR_ANSWERS

    ratio = _RATIOS[:, None] ** 2
    weight = n / (1 + n * ratio)  # [ratio, group] the precision of its mean, in units of noise
    total = weight.sum(axis=1, keepdims=True)
    centre = (weight * mean).sum(axis=1, keepdims=True) / total
    scatter = (weight * (mean - centre) ** 2).sum(axis=1, keepdims=True)
    noise = (squares.sum() + scatter + _PRIOR_ANSWERS * expected) / freedom
    fit = np.log1p(n * ratio).sum(axis=1) + np.log(total[:, 0]) + freedom * np.log(noise[:, 0])
    chance = np.exp((fit.min() - fit) / 2) * _RATIOS / (1 + (_RATIOS / _USUAL_RATIO) ** 2)
    chance /= chance.sum()

    borrowed = 1 / (1 + n * ratio)
    means = mean + borrowed * (centre - mean)
    pooled = chance @ means
    own = chance @ (noise * ratio * borrowed + (means - pooled) ** 2)
    common = np.sqrt(chance @ (noise * borrowed**2 / total))
    usual, wider = chance @ noise[:, 0], student(freedom) / Z

    alone = n >= ENOUGH
    theirs = (squares + _PRIOR_ANSWERS * expected) / (n - 1 + _PRIOR_ANSWERS)
    direct = theirs / n.clip(1) * (np.vectorize(student)(n - 1 + _PRIOR_ANSWERS) / Z) ** 2
    return Biases(
        np.where(alone, mean, pooled),
        np.where(alone, direct, own * wider**2),
        np.where(alone, 0, common * wider),
        np.where(alone, theirs, usual),
    )
