"""95% intervals for the share of each class among the items of each group.

The items are a finite population: the share is that of the items at hand, not of others like them.
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.expertise.sides import sum_by
from cobayes.model.maths.intervals import Z
from cobayes.model.votes import UNKNOWN

_MADE_UP = 0.6  # the weight of each made-up answer


class Shares(NamedTuple):
    """Each [group, class]."""

    share: Floats
    low: Floats
    high: Floats


def powered(predicted: Floats, known: Ints, group: Ints) -> Shares:
    """Prediction-powered, from `known` answers that are a random sample of their group.

    The known answers' mean is moved by λ times the gap between the `predicted` [item, class] of
    all items and of the known ones. λ minimises the variance, so useless predictions do no harm,
    and is shared by the groups.

    For the interval, each group gains made-up answers for and against each class, at the top and
    the bottom prediction. A rare class or a flawless sample then still leaves room for doubt.
    """
    size = np.bincount(group)[:, None]
    mean = sum_by(group, predicted, len(size)) / size
    gap = predicted - mean[group]
    likely, unlikely = predicted.max(axis=0) - mean, predicted.min(axis=0) - mean

    answers, sample, n, hits = _sample(known, group, predicted.shape[1])
    gap, made_up = gap[known != UNKNOWN], _MADE_UP * (n > 0)
    seen_gaps = sum_by(sample, gap, len(size))
    count, positives = n + 4 * _MADE_UP, hits + 2 * made_up
    gaps = seen_gaps + 2 * made_up * (likely + unlikely)
    products = sum_by(sample, gap * answers, len(size)) + made_up * (likely + unlikely)
    squares = sum_by(sample, gap**2, len(size)) + 2 * made_up * (likely**2 + unlikely**2)
    covariation, spread = products - positives * gaps / count, squares - gaps**2 / count
    power = covariation.sum(axis=0) / (spread.sum(axis=0) + 1e-9)

    residual = positives * (1 - positives / count) - 2 * power * covariation + power**2 * spread
    share, unknown = (hits - power * seen_gaps) / np.maximum(n, 1), 1 - n / size
    centre = share + unknown * ((positives - power * gaps) / count - share)
    margin = Z * np.sqrt(np.maximum(residual, 0) * unknown / (count * np.maximum(n, 1)))
    return Shares(share, centre - margin, centre + margin)


def modelled(readings: list[Floats], group: Ints, margin: float) -> Shares:
    """Around several `readings` [item, class], widened by chance and by `margin` in log-odds."""
    size = np.bincount(group)[:, None]
    means = np.clip([sum_by(group, reading, len(size)) / size for reading in readings], 0, 1)
    share, least, most, factor = means[0], means.min(axis=0), means.max(axis=0), np.exp(margin)
    below, above = least / (least + (1 - least) * factor), most / (most + (1 - most) / factor)
    chance = Z * np.sqrt(sum_by(group, readings[0] * (1 - readings[0]), len(size))) / size
    return Shares(
        share, share - np.hypot(share - below, chance), share + np.hypot(above - share, chance)
    )


def combined(parts: Shares, size: Ints, independent: Bools, group: Ints) -> Shares:
    """Of groups, from their parts. The errors of parts that are not `independent` add up."""
    weight = (size / np.bincount(group, size)[group])[:, None]
    share, apart = sum_by(group, weight * parts.share, group[-1] + 1), independent[:, None]
    below, above = (
        np.sqrt(sum_by(group, (gap * apart) ** 2, len(share)))
        + sum_by(group, gap * ~apart, len(share))
        for gap in (weight * (parts.share - parts.low), weight * (parts.high - parts.share))
    )
    return Shares(share, np.maximum(share - below, 0), np.minimum(share + above, 1))


def _sample(known: Ints, group: Ints, n_classes: int) -> tuple[Floats, Ints, Ints, Floats]:
    """The known items' answers [known, class] and groups; their number and sums by group."""
    sample, n_groups = known != UNKNOWN, int(group.max()) + 1
    answers = (known[sample, None] == np.arange(n_classes)).astype(float)
    n = np.bincount(group[sample], minlength=n_groups)[:, None]
    return answers, group[sample], n, sum_by(group[sample], answers, n_groups)


def possible(shares: Shares, known: Ints, group: Ints) -> Shares:
    """Keep to what the `known` answers leave open, with shares that add up to 1."""
    (share, low, high), size = shares, np.bincount(group)[:, None]
    _, _, n, hits = _sample(known, group, share.shape[1])
    least, open_share = hits / size, 1 - n / size
    rest = np.maximum(share - least, 1e-12)
    share = least + open_share * rest / rest.sum(axis=1, keepdims=True)
    return Shares(share, np.clip(low, least, share), np.clip(high, share, least + open_share))
