"""A ranking on each topic."""

from dataclasses import replace

import numpy as np

from cobayes.model.observe.comparisons.kernel import flattened
from cobayes.model.observe.comparisons.observation import Design
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.fitting import Run, fit_layer
from cobayes.model.ranking.layer import Layer
from cobayes.model.ranking.network import centred
from cobayes.model.ranking.pairs import Pairs
from cobayes.model.ranking.scores import Scores

_SPREAD = 0.15  # the variance of an item over topics that is expected before any vote


def rank_topics(
    panel: Layer,
    ballots: Ballots,
    design: Design,
    overall: Scores,
    scale: float,
    is_corrected: bool,
    run: Run,
) -> Scores | None:
    """Each item on each topic is an item of its own, with its overall score as its prior."""
    n_topics, n_items = int(ballots.topic.max()) + 1, ballots.pairs.n_items
    if not n_topics:
        return None
    ballots = ballots.take(ballots.topic[ballots.match] >= 0)
    if not len(ballots.match):
        return None
    keys = np.maximum(ballots.topic, 0) * np.int64(len(ballots.pairs.ends)) + ballots.pair
    _, firsts, pair = np.unique(keys, return_index=True, return_inverse=True)
    ends = ballots.ends[firsts] + n_items * np.maximum(ballots.topic[firsts, None], 0)
    pairs = Pairs(ends.astype(np.int32), n_topics * n_items)
    ballots = replace(ballots, pairs=pairs, pair=pair.astype(np.int32))
    centre = np.tile(panel.scores.mean, n_topics)
    group = (np.arange(n_topics)[:, None] * (overall.group.max() + 1) + overall.group).ravel()
    spread = _SPREAD / float(flattened(panel.luck)) ** 2
    design = replace(design, pairs=pairs, centre=centre, spread=spread, luck=panel.luck)
    fitted = fit_layer(ballots, design, group, "Ranking by topic", run)
    own = fitted.layer.scores.times(scale * fitted.layer.unit / panel.unit)
    mean = np.tile(overall.mean, n_topics) + own.mean - scale * centred(centre, group)
    # What a topic borrows of the overall score comes with that score's error.
    borrowed = 1.0 if is_corrected else fitted.kept
    return replace(own, mean=mean).loosened(np.tile(overall.variance, n_topics) * borrowed**2)
