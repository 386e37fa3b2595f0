"""The loss without each assessor, in full: the frozen model judges the items again without them."""

from collections import Counter

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.data.schema import Batch
from cobayes.model.shard import Shard, sample_items
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, State
from cobayes.result.model import Model

_VOTES = 30_000  # that are judged again; a larger input lends an evenly spread sample


def losses(analysis: Analysis, model: Model, assessors: Ints) -> Floats:
    """The accuracy that the whole panel expects to lose; for numbers, a share of variance."""
    dataset, items = analysis.dataset, sample_items(analysis.shards.per_item, _VOTES, fewest=1)
    votes, described = analysis.shards.take(items).votes, dataset.items[items]
    everyone, places = np.arange(votes.n_assessors), model.schema.scale.places

    def without(m: int) -> State:
        rest = votes.where(votes.assessor != m)
        batch = Batch(described, dataset.assessors, everyone, rest, Counter(), places)
        return model.judge(batch, Shard(rest, np.full(len(items), UNKNOWN, np.int32)))

    whole = without(-1)
    return np.array([_loss(whole, without(m)) for m in assessors.tolist()])


def _loss(whole: State, part: State) -> float:
    if whole.posterior and part.posterior:
        beliefs, fewer = whole.posterior.probabilities[:], part.posterior.probabilities[:]
        chosen = np.take_along_axis(beliefs, fewer.argmax(axis=1)[:, None], axis=1)
        return float(beliefs.max(axis=1).mean() - chosen.mean())
    assert whole.values and part.values and whole.ratings
    crowd = whole.ratings.crowd
    var = (crowd.var * crowd.units.spread**2)[whole.values.criterion]
    return float(np.mean((whole.values.value - part.values.value) ** 2 / var))
