"""95% intervals for the share of each class among the items of each group.

The items are a finite population: the share is that of the items at hand, not of others like them.
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.expertise import sum_by
from cobayes.model.votes import UNKNOWN

LEAN = 4.0
"""Without known answers: the factor by which all items' odds may be off in the same direction."""

_Z = 1.96
_MADE_UP = 0.6  # the weight of each made-up answer
_SUSPECT = 4.5  # standard errors, which a random sample hardly ever reaches
_FEWEST_TO_JUDGE = 10  # known answers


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
    margin = _Z * np.sqrt(np.maximum(residual, 0) * unknown / (count * np.maximum(n, 1)))
    return _possible(share, centre - margin, centre + margin, hits, n, size)


def modelled(probabilities: Floats, known: Ints, group: Ints) -> Shares:
    """From `probabilities` [item, class] alone, allowing for chance and for a shared `LEAN`."""
    size = np.bincount(group)[:, None]
    p, q = probabilities, 1 - probabilities
    share, below, above, variance = (
        sum_by(group, values, len(size)) / size
        for values in (p, p / (p + q * LEAN), p / (p + q / LEAN), p * q)
    )
    chance = _Z * np.sqrt(variance / size)
    low, high = share - np.hypot(share - below, chance), share + np.hypot(above - share, chance)
    _, _, n, hits = _sample(known, group, p.shape[1])
    return _possible(share, low, high, hits, n, size)


def looks_random(predicted: Floats, known: Ints, group: Ints) -> bool:
    """Whether the known items are like the rest of their groups, in doubt and predicted class."""
    sample = known != UNKNOWN
    if np.count_nonzero(sample) < _FEWEST_TO_JUDGE:
        return True
    size = np.bincount(group)[:, None]
    n = np.bincount(group[sample], minlength=len(size))[:, None]
    traits = np.column_stack([np.sqrt(np.einsum("jt,jt->j", predicted, 1 - predicted)), predicted])
    gap = traits - (sum_by(group, traits, len(size)) / size)[group]
    variance = (sum_by(group, gap**2, len(size)) / size * n * (1 - n / size)).sum(axis=0)
    # One item's worth of slack keeps a rare class from raising the alarm.
    excess = np.abs(gap[sample].sum(axis=0)) - np.abs(gap).max(axis=0)
    return bool((excess <= _SUSPECT * np.sqrt(variance) + 1e-6).all())


def _sample(known: Ints, group: Ints, n_classes: int) -> tuple[Floats, Ints, Ints, Floats]:
    """The known items' answers [known, class] and groups; their number and sums by group."""
    sample, n_groups = known != UNKNOWN, int(group.max()) + 1
    answers = (known[sample, None] == np.arange(n_classes)).astype(float)
    n = np.bincount(group[sample], minlength=n_groups)[:, None]
    return answers, group[sample], n, sum_by(group[sample], answers, n_groups)


def _possible(
    share: Floats, low: Floats, high: Floats, hits: Floats, n: Ints, size: Ints
) -> Shares:
    """Keep to what the known answers leave open, with shares that add up to 1."""
    least, open_share = hits / size, 1 - n / size
    rest = np.maximum(share - least, 1e-12)
    share = least + open_share * rest / rest.sum(axis=1, keepdims=True)
    return Shares(share, np.clip(low, least, share), np.clip(high, share, least + open_share))
