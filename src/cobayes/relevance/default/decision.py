"""From a distribution over 0..7 to one score and its summaries."""

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.relevance.measures import TOLERANCE
from cobayes.relevance.tables import TOP

MISS, DISORDER = 2.0, 3.0  # the cost of a miss and of a subject's tau, in points of difference

_SCORES = np.arange(TOP + 1)
_GAP = np.abs(_SCORES[:, None] - _SCORES)
_INTERVAL = 0.8


def summarise(chances: Floats, group: Ints) -> pl.DataFrame:
    """The table that users see. `group` numbers the runs of candidates that belong together."""
    low, high = _interval(chances)
    return pl.DataFrame(
        {
            "score": decide(chances, group),
            "expected": chances @ _SCORES,
            "low": low,
            "high": high,
            "dissent": chances @ np.minimum(_SCORES, TOP - _SCORES),
            **{f"chance_{score}": chances[:, score] for score in _SCORES},
        }
    )


def decide(chances: Floats, group: Ints) -> Ints:
    """The scores of low expected loss under all three of the Cup's measures at once."""
    loss = chances @ (_GAP + MISS * (_GAP > TOLERANCE))
    scores: Ints = loss.argmin(1)
    _, start, size = np.unique(group, return_index=True, return_counts=True)
    for count in np.unique(size[size > 1]):
        rows = start[size == count, None] + np.arange(count)
        scores[rows] = _improve_order(chances[rows], loss[rows], scores[rows])
    return scores


def _interval(chances: Floats) -> tuple[Ints, Ints]:
    """The shortest range of scores with enough probability, and of those the likeliest."""
    low, high = np.triu_indices(TOP + 1)
    mass = chances @ ((low <= _SCORES[:, None]) & (_SCORES[:, None] <= high))
    best = np.where(mass >= _INTERVAL, high - low - mass / 2, np.inf).argmin(1)
    return low[best], high[best]


def _improve_order(chances: Floats, loss: Floats, scores: Ints) -> Ints:
    """Coordinate descent, on all subjects with the same number of candidates at once."""
    count = chances.shape[1]
    weight = DISORDER / (count * (count - 1) / 2)
    broken_tie = 1 if count == 2 else 0.5  # a lone tied pair is also all that tau divides by
    below = chances.cumsum(2) - chances
    for _ in range(3):
        for i in range(count):
            own = chances[:, i, :, None]
            higher, tied = below @ own, chances @ own  # that i is truly above, or level with, each
            lower = 1 - higher - tied
            other = scores[:, :, None]
            cost = np.where(other < _SCORES, lower, higher) + broken_tie * tied
            cost = np.where(other == _SCORES, (higher + lower) / 2, cost)
            scores[:, i] = (loss[:, i] + weight * (cost.sum(1) - cost[:, i])).argmin(1)
    return scores
