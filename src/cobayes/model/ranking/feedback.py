"""What matching by rating adds to the scores.

Where winners go on to meet stronger rivals, luck lifts an item and its rivals' level together. The
votes then seem to confirm the levels, and the ladder comes out too steep.
"""

import numpy as np

from cobayes.compute import Floats
from cobayes.model.observe.comparisons.kernel import WEIGHT
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.layer import Heard
from cobayes.model.ranking.network import centred
from cobayes.model.ranking.scores import Scores

_SURE = 3.5  # standard errors, from which the votes are taken to have chosen the rivals
_EXCESS, _DOUBT = 0.7, 0.8  # of the estimate: the mean and deviation of the true excess


def without_feedback(scores: Scores, ballots: Ballots, heard: Heard) -> Scores:
    level = centred(ballots.pairs.level(scores.mean), scores.group)
    shown = _surprise_by_rise(ballots, heard, level)
    if shown.sum() ** 2 <= _SURE**2 * len(shown) * shown.var():
        return scores
    information = heard.matches[:, WEIGHT] @ np.subtract(*level[ballots.ends.T]) ** 2
    excess = level * min(abs(shown.sum()) / information, 1)  # the newest vote may come first
    lowered = Scores(scores.mean - _EXCESS * excess, scores.uncertainty, scores.group)
    return lowered.widened(_DOUBT * excess[:, None])


def _surprise_by_rise(ballots: Ballots, heard: Heard, level: Floats) -> Floats:
    """[item] the sum of each vote's surprise, times how much its rivals' level rose after it."""
    turns = np.lexsort((ballots.row, ballots.time[ballots.row]))
    ends = ballots.ends[ballots.match[turns]]
    order = np.argsort(ends.ravel(), kind="stable")
    item, surprise = ends.ravel()[order], np.outer(heard.pull[turns], [1, -1]).ravel()[order]
    rival = centred(level[ends[:, ::-1].ravel()[order]], item)
    rise = centred(rival - 2 * np.cumsum(rival), item) / np.bincount(item)[item]
    return np.asarray(np.bincount(item, surprise * rise), float)
