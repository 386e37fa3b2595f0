"""Items that did better or worse as time went on."""

import numpy as np

from cobayes.compute import Floats
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.clusters import Residuals
from cobayes.model.ranking.layer import Layer

_SURE = 4.0  # standard errors
_LEAST = 0.3  # log-odds


def find_trends(ballots: Ballots, voices: Residuals, layer: Layer) -> Floats:
    """[item] how far its score rose from its early to its late votes; 0 unless that is clear."""
    time, size = ballots.time[ballots.row], ballots.pairs.n_items
    rows = np.flatnonzero(~np.isnan(time) & (voices.cluster >= 0))
    item, weight = voices.ends[rows].ravel(), np.repeat(voices.weight[rows], 2)
    precision = np.bincount(item, weight, size) + 1e-9

    def mean(values: Floats) -> Floats:
        return np.asarray(np.bincount(item, weight * values, size) / precision)

    late = np.repeat(time[rows] - time[rows[:1]], 2)
    late -= mean(late)[item]
    late /= np.sqrt(mean(late**2) + 1e-9)[item]
    # Against a standardised time, the slope is about as unsure as the score.
    pull = np.outer(voices.pull[rows], [1, -1]).ravel()
    slope = np.bincount(item, late * pull, size) / precision
    is_sure = slope**2 > _SURE**2 * np.maximum(1 / precision, layer.scores.variance)
    rise = 2 * layer.unit * slope
    return np.asarray(rise * is_sure * (abs(rise) > _LEAST))
