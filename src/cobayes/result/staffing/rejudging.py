"""The loss without some assessors, in full: the frozen model judges the items again."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from cobayes.data.schema import Batch
from cobayes.model.shard import Shard, sample_items
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, State, reader_of, scores_of
from cobayes.result.model import Model

_VOTES = 30_000  # that are judged again; a larger input lends an evenly spread sample


def rejudged(analysis: Analysis, model: Model) -> Callable[[Sequence[int]], float]:
    """Without some assessors: the accuracy lost, or for numbers a share of the variance."""
    dataset, items = analysis.dataset, sample_items(analysis.shards.per_item, _VOTES, fewest=1)
    votes, described = analysis.shards.take(items).votes, dataset.items[items]
    everyone, places = np.arange(votes.n_assessors), model.schema.scale.places
    unknown, reader = np.full(len(items), UNKNOWN, np.int32), reader_of(model.fit, model.ratings)
    scores = scores_of(reader, described, Shard(votes, unknown), analysis.inputs.embeddings)

    def without(gone: Sequence[int]) -> State:
        rest = votes.where(~np.isin(votes.assessor, gone))
        batch = Batch(described, dataset.assessors, everyone, rest, Counter(), places)
        return model.judge(batch, Shard(rest, unknown), scores)

    whole = without([])
    return lambda gone: _loss(whole, without(gone))


def _loss(whole: State, part: State) -> float:
    if whole.posterior and part.posterior:
        beliefs, fewer = whole.posterior.probabilities[:], part.posterior.probabilities[:]
        chosen = np.take_along_axis(beliefs, fewer.argmax(axis=1)[:, None], axis=1)
        return float(beliefs.max(axis=1).mean() - chosen.mean())
    assert whole.values and part.values and whole.ratings
    crowd = whole.ratings.crowd
    var = (crowd.var * crowd.units.spread**2)[whole.values.criterion]
    return float(np.mean((whole.values.value - part.values.value) ** 2 / var))
