"""What matching by rating adds to the scores.

Where winners go on to meet stronger rivals, luck lifts an item and its rivals' level together. The
votes then seem to confirm the levels, and the ladder comes out too steep.
"""

import numpy as np

from cobayes.compute import Floats
from cobayes.model.observe.comparisons.kernel import PULL, WEIGHT
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.layer import Heard
from cobayes.model.ranking.network import centred
from cobayes.model.ranking.pairs import Pairs
from cobayes.model.ranking.scores import Scores

_SURE = 3.5  # standard errors, from which the order shows that the votes chose the rivals
_STRAYING = 1.3  # the least variance of items about their levels without that; luck alone gives 1
_EXCESS, _DOUBT = 0.7, 0.8  # of the estimate: the mean and deviation of the true excess


def without_feedback(scores: Scores, ballots: Ballots, heard: Heard) -> Scores:
    level = centred(ballots.pairs.level(scores.mean), scores.group)
    share = _by_order(ballots, heard, level) or _by_calm(ballots, heard, scores.mean - level)
    excess = level * min(share, 1)
    lowered = Scores(scores.mean - _EXCESS * excess, scores.uncertainty, scores.group)
    return lowered.widened(_DOUBT * excess[:, None])


def _by_order(ballots: Ballots, heard: Heard, level: Floats) -> float:
    """The excess as a share of `level`, by how the rivals' level rose after each surprise."""
    turns = np.lexsort((ballots.row, ballots.time[ballots.row]))
    ends = ballots.ends[ballots.match[turns]]
    order = np.argsort(ends.ravel(), kind="stable")
    item, surprise = ends.ravel()[order], np.outer(heard.pull[turns], [1, -1]).ravel()[order]
    rival = centred(level[ends[:, ::-1].ravel()[order]], item)
    rise = centred(rival - 2 * np.cumsum(rival), item) / np.bincount(item)[item]
    shown = np.bincount(item, surprise * rise)
    if shown.sum() ** 2 <= _SURE**2 * len(shown) * shown.var():
        return 0.0
    information = heard.matches[:, WEIGHT] @ np.subtract(*level[ballots.ends.T]) ** 2
    return float(abs(shown.sum()) / information)  # the newest vote may come first


def _by_calm(ballots: Ballots, heard: Heard, own: Floats) -> float:
    """The same where the order is lost: luck that moved a level no longer shows against it."""
    matches = Pairs(ballots.ends, len(own))
    pull, weight = heard.matches[:, [PULL, WEIGHT]].T.copy()
    surprise = matches.total(pull + weight * np.subtract(*own[ballots.ends.T]), -1.0)
    precision = matches.total(weight)
    squares = surprise[precision > 0] ** 2 / precision[precision > 0]
    return max(float(_STRAYING - np.sqrt(2 / len(squares)) - squares.mean()), 0.0)
