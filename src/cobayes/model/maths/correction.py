"""Correct a term's log-odds by what answers and votes show, and doubt what they do not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cobayes.compute import Bools, Floats
from cobayes.model.evidence import ANSWER, CERTAIN
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.maths.regression import Effect, minimise


def doubted(log_odds: Floats, variance: Floats | float) -> Floats:
    """The log-odds of the mean probability, when they have this variance (MacKay 1992)."""
    return np.asarray(log_odds / np.sqrt(1 + np.pi * variance / 8))


@dataclass(frozen=True)
class Teachers:
    """The items that may correct a term. Other known answers may have been picked in any way."""

    sampled: Bools
    judged: Bools  # by evidence other than an answer

    def split(self, others: Floats) -> tuple[Floats, Floats]:
        """`others` as what teaches, and the part beside an answer that it is to be weighed with."""
        answered = abs(others) > ANSWER
        answer = np.sign(others) * CERTAIN * (answered & self.sampled)
        beside = np.clip(others - answer, -ANSWER, ANSWER) * (answer != 0)
        return answer + others * (self.judged & ~answered), beside


def added(effects: Sequence[Effect], weights: Sequence[Floats], size: int) -> Floats:
    """What the `effects` add to each of `size` items."""
    parts = (
        np.bincount(e.cell, w[e.level] * e.size, size)
        for e, w in zip(effects, weights, strict=True)
    )
    return np.asarray(np.sum(list(parts), axis=0), np.float64)


def learn(log_odds: Floats, evidence: Floats, effects: Sequence[Effect]) -> list[Floats]:
    """The likeliest weights of `effects` on `log_odds`, given each item's log likelihood ratio.

    This is `regress` for two classes, with answers that may be unsure and a sparse design.
    """
    taught = evidence != 0
    splits = np.cumsum([effect.n_levels for effect in effects])
    if not taught.any():
        return np.split(np.zeros(splits[-1]), splits[:-1])
    place, columns = np.cumsum(taught) - 1, []
    for effect, end in zip(effects, splits, strict=True):
        kept, size = taught[effect.cell], np.broadcast_to(effect.size, effect.cell.shape)
        columns.append(
            (place[effect.cell[kept]], end - effect.n_levels + effect.level[kept], size[kept])
        )
    row, column, value = map(np.concatenate, zip(*columns, strict=True))
    value = value * (np.bincount(column, value != 0)[column] > 1)  # one item shows no pattern
    ridge = np.repeat([effect.spread**-2.0 for effect in effects], np.diff(splits, prepend=0))
    offset, evidence = log_odds[taught], evidence[taught]

    def loss(weights: Floats) -> tuple[float, Floats]:
        before = offset + np.bincount(row, weights[column] * value, len(offset))
        fit = np.logaddexp(0, before + evidence) - np.logaddexp(0, before) - np.maximum(evidence, 0)
        excess = sigmoid(before) - sigmoid(before + evidence)
        slope = np.bincount(column, excess[row] * value, len(ridge)) + ridge * weights
        return float((ridge * weights**2).sum() / 2 - fit.sum()), slope

    curvature = ridge + np.bincount(column, value**2 * sureness(evidence)[row], len(ridge)) / 8
    return np.split(minimise(loss, np.zeros(len(ridge)), curvature), splits[:-1])


def sureness(evidence: Floats) -> Floats:
    """The part of an answer that each log likelihood ratio is worth."""
    return np.asarray(np.tanh(evidence / 2) ** 2)
