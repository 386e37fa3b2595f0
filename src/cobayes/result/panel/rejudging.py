"""The loss without some assessors, in full: the frozen model judges the items again."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cobayes.compute import Bools, Floats
from cobayes.data.schema import Batch
from cobayes.model.maths.grouped import runs_of
from cobayes.model.shard import Shard, sample_items
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, reader_of, scores_of
from cobayes.result.labels.model import Model

_VOTES = 30_000  # that are judged again; a larger input lends an evenly spread sample


class Rejudging:
    """A loss is the accuracy lost, or for numbers a share of the values' variance."""

    def __init__(self, analysis: Analysis, model: Model) -> None:
        per_item = analysis.shards.per_item
        items = sample_items(per_item, max(_VOTES, int(per_item.max())), fewest=1)
        self._votes = votes = analysis.shards.take(items).votes
        self._batch = Batch(
            analysis.dataset.items[items], analysis.dataset.assessors,
            np.arange(votes.n_assessors), votes, Counter(), model.schema.scale.places,
        )  # fmt: skip
        self._model, self._unknown = model, np.full(len(items), UNKNOWN, np.int32)
        reader, shard = reader_of(model.fit, model.ratings), Shard(votes, self._unknown)
        self._scores = scores_of(reader, self._batch.items, shard, analysis.inputs.embeddings)
        self._whole = model.judge(self._batch, shard, self._scores)

    def without_all(self, assessors: Sequence[int]) -> float:
        return float(self._losses(np.isin(self._votes.assessor, assessors)).mean())

    def without_each(self, assessors: Sequence[int]) -> Floats:
        """Items are judged apart, so one pass can leave out a different assessor from each."""
        votes, losses = self._votes, np.zeros(self._votes.n_assessors)
        item = runs_of(votes.starts)
        theirs = np.isin(votes.assessor, assessors)
        so_far = np.append(0, np.cumsum(theirs))
        turn = (so_far[1:] - so_far[votes.starts[item]]) * theirs
        for number in range(1, turn.max(initial=0) + 1):
            gone = turn == number
            np.add.at(losses, votes.assessor[gone], self._losses(gone)[item[gone]])
        return np.asarray(losses[list(assessors)] / max(votes.n_items, 1))

    def _losses(self, gone: Bools) -> Floats:
        """[item] without the votes that are `gone`."""
        rest, whole = self._votes.where(~gone), self._whole
        batch = self._batch._replace(votes=rest)
        part = self._model.judge(batch, Shard(rest, self._unknown), self._scores)
        if whole.posterior and part.posterior:
            beliefs, fewer = whole.posterior.probabilities[:], part.posterior.probabilities[:]
            chosen = np.take_along_axis(beliefs, fewer.argmax(axis=1)[:, None], axis=1)
            return np.asarray(beliefs.max(axis=1) - chosen[:, 0])
        assert whole.values and part.values and whole.ratings
        crowd = whole.ratings.crowd
        var = (crowd.var * crowd.units.spread**2)[whole.values.criterion]
        return np.asarray((whole.values.value - part.values.value) ** 2 / var)
