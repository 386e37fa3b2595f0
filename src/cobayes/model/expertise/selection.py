"""Which columns are worth a place in the expertise model.

A score test on the fit without them: how much likelier would the votes be if each level of a
column, or each assessor on each level, had a weight of their own?
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.expertise.features import Feature
from cobayes.model.expertise.sides import Messages, sum_by
from cobayes.model.maths.grouped import runs_of
from cobayes.model.shard import Shard
from cobayes.model.votes import Votes

_VARIANCES = (0.03, 0.1, 0.3, 1.0, 3.0)
LEAST_GAIN = 5.0  # in nats; chance gives a useless column as much about once in a thousand
_MOST_COLUMNS = 8
_POWER_STEPS = 4


class Cells(NamedTuple):
    """How each assessor departs from the others on each level of a column, where the two met."""

    assessor: Ints
    level: Ints
    slope: Floats
    information: Floats


def choose_item_columns(
    features: list[Feature], sample: Shard, items: Ints, most_traits: int
) -> tuple[list[Feature], Floats]:
    """The columns that tell who knows, and a start for their traits [level of each, trait].

    There are no traits unless assessors differ over the levels. `sample` holds the swept `items`.
    """
    votes, slope = sample.votes, sample.marks.slope.astype(np.float64)
    item = runs_of(votes.starts)
    item_slope = np.bincount(item, slope, votes.n_items)
    gains, interactions, cells = [], [], {}
    for feature in features:
        level = feature.codes[items]
        gain = _gain(np.bincount(level, item_slope), np.bincount(level, item_slope**2))
        cells[feature.name] = _cells(votes, slope, level[item], len(feature.levels))
        interactions.append(_gain(*cells[feature.name][2:]))
        gains.append(max(gain, interactions[-1]))
    chosen = _best(features, gains)
    sizes = [len(feature.levels) for feature in chosen]
    if max(interactions, default=0.0) <= LEAST_GAIN:
        return chosen, np.zeros((sum(sizes), 0))
    traits = min(most_traits, sum(sizes) - len(sizes))
    return chosen, _leading([cells[feature.name] for feature in chosen], sizes, traits)


def _cells(votes: Votes, slope: Floats, level: Ints, n_levels: int) -> Cells:
    centre = np.bincount(level, slope) / np.maximum(np.bincount(level), 1)
    rest, pairs = slope - centre[level], votes.assessor.astype(np.int64) * n_levels + level
    met = np.arange(votes.n_assessors * n_levels)
    if len(met) > len(pairs):
        met, pairs = np.unique(pairs, return_inverse=True)
    sums = (np.bincount(pairs, each, len(met)).astype(float) for each in (rest, rest**2))
    return Cells(met // n_levels, met % n_levels, *sums)


def _leading(columns: list[Cells], sizes: list[int], traits: int) -> Floats:
    """[level of each column, trait] the directions in which assessors differ most.

    Traits that start at random take four times the sweeps to find them.
    """
    firsts = np.cumsum([0, *sizes])
    shifted = (c._replace(level=c.level + first) for c, first in zip(columns, firsts, strict=False))
    assessor, level, slope, information = map(np.concatenate, zip(*shifted, strict=True))
    score = (slope / np.sqrt(information + 1))[:, None]
    points = np.random.default_rng(0).normal(size=(firsts[-1], traits))
    for _ in range(_POWER_STEPS):
        who = sum_by(assessor, score * points[level], 0)
        moved = sum_by(level, score * who[assessor], firsts[-1])
        moved = np.vstack([part - part.mean(axis=0) for part in np.split(moved, firsts[1:-1])])
        points, strength = np.linalg.qr(moved)
        points *= np.sign(strength.diagonal())
    return np.asarray(points * np.sqrt(firsts[-1]))


def choose_assessor_columns(features: list[Feature], messages: Messages) -> list[Feature]:
    """The columns that tell assessors' skills, given what the votes say of each one."""
    shift, precision = messages.shift[:, 0], messages.precision[:, 0]
    pull = shift - precision * shift.sum() / max(precision.sum(), 1e-9)
    gains = [_gain(np.bincount(f.codes, pull), np.bincount(f.codes, precision)) for f in features]
    return _best(features, gains)


def _gain(slope: Floats | Ints, information: Floats | Ints) -> float:
    return best_variance(slope, information)[0]


def best_variance(slope: Floats | Ints, information: Floats | Ints) -> tuple[float, float]:
    """The log Bayes factor for a Gaussian weight in each cell, and the variance that gives it."""
    return max(
        (float(np.sum(slope**2 / (information + 1 / var) - np.log1p(information * var)) / 2), var)
        for var in _VARIANCES
    )


def _best(features: list[Feature], gains: list[float]) -> list[Feature]:
    ranked = np.argsort(np.negative(gains), kind="stable")[:_MOST_COLUMNS]
    return [features[index] for index in ranked if gains[index] > LEAST_GAIN]
