"""What is lost without some assessors: the frozen model judges the items again without them."""

from collections import Counter

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats
from cobayes.data.schema import Batch
from cobayes.model.shard import Shard, sample_items
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, State
from cobayes.result.ask.questions import _staff
from cobayes.result.model import Model

_VOTES = 30_000  # that are judged again; a larger input lends an evenly spread sample
_MOST_TRIED = 100  # of the busiest assessors
_RETRIED = 3  # of the likeliest to go, after each one has gone


class Trials:
    def __init__(self, analysis: Analysis, model: Model) -> None:
        dataset, items = analysis.dataset, sample_items(analysis.shards.per_item, _VOTES, fewest=1)
        self._analysis, self._model, self._items = analysis, model, dataset.items[items]
        self._votes = dataset.votes.take(items)
        self._whole = self._judged(np.ones(len(dataset.assessors), np.bool_))

    def loss(self, kept: Bools) -> float:
        """The accuracy that the whole panel expects to lose; for numbers, a share of variance."""
        whole, part = self._whole, self._judged(kept)
        if whole.posterior and part.posterior:
            beliefs, fewer = whole.posterior.probabilities, part.posterior.probabilities
            chosen = np.take_along_axis(beliefs, fewer.argmax(axis=1)[:, None], axis=1)
            return float(beliefs.max(axis=1).mean() - chosen.mean())
        assert whole.values and part.values and whole.ratings
        crowd = whole.ratings.crowd
        var = (crowd.var * crowd.units.spread**2)[whole.values.criterion]
        return float(np.mean((whole.values.value - part.values.value) ** 2 / var))

    def table(self, tolerance: float) -> pl.DataFrame:
        """Greedily, whoever loses least for their cost goes, as long as `tolerance` allows."""
        dataset = self._analysis.dataset
        n_votes = np.bincount(dataset.votes.assessor, minlength=len(dataset.assessors))
        cost, everyone = n_votes * _staff(self._analysis, None, None).cost, np.arange(len(n_votes))
        busiest = np.argsort(-n_votes, kind="stable")[:_MOST_TRIED]
        queue, keep, lost = [m for m in busiest if n_votes[m]], n_votes > 0, 0.0
        alone: Floats = np.full(len(n_votes), np.nan)
        alone[queue] = [self.loss(everyone != m) for m in queue]
        rate = alone / cost.clip(1e-300)
        while queue and keep.sum() > 1:
            queue.sort(key=lambda m: rate[m])
            tried = {m: self.loss(keep & (everyone != m)) for m in queue[:_RETRIED]}
            for m, loss in tried.items():
                rate[m] = (loss - lost) / cost[m]
            queue = [m for m in queue if tried.get(m, 0) <= tolerance]
            if passing := [m for m in tried if m in queue]:
                gone = min(passing, key=lambda m: rate[m])
                queue.remove(gone)
                keep[gone], lost = False, tried[gone]
        table = {"votes": n_votes, "cost": cost, "loss": alone, "keep": keep}
        return dataset.assessors.select("assessor").hstack(pl.DataFrame(table, nan_to_null=True))

    def _judged(self, kept: Bools) -> State:
        votes = self._votes.where(kept[self._votes.assessor])
        assessors, places = self._analysis.dataset.assessors, self._model.schema.scale.places
        batch = Batch(self._items, assessors, np.arange(len(kept)), votes, Counter(), places)
        return self._model.judge(batch, Shard(votes, np.full(votes.n_items, UNKNOWN, np.int32)))
