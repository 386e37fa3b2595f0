"""Item columns that were worked out from the votes, such as a majority label or a mean score.

As features they would have the votes confirm themselves.
"""

from collections.abc import Collection

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.features import MISSING_LEVEL
from cobayes.model.expertise.features import Feature
from cobayes.model.maths.grouped import runs_of
from cobayes.model.shard import Shards, sample_items
from cobayes.model.votes import Votes

_VOTES = 10_000
_MOST_LABELS = 12  # whose counts are among the summaries
_FEWEST = 20  # items with a disagreement, and changes of level that chance would bring
_OF_A_RESULT = {"confidence", "difficulty"}, {"value", "value_low", "value_high"}
_VERDICTS = {"label", "votes", "tie", "known"}.union(*_OF_A_RESULT)
_STRAYS = 0.01  # of those changes


def leaks(features: Collection[Feature], shards: Shards, places: Floats | None) -> list[str]:
    """The columns that are settled by one summary of an item's votes. `places` are of ratings."""
    names = [feature.name for feature in features]
    if any(marks <= set(names) for marks in _OF_A_RESULT):  # its table of items, given again
        own = [name for name in names if name in _VERDICTS]
        return own + leaks([f for f in features if f.name not in own], shards, places)
    if not features or len(items := sample_items(shards.per_item, _VOTES)) < _FEWEST:
        return []
    summaries = _summaries(shards.take(items).votes, places)
    if (summaries["agreement"] < 1).sum() < _FEWEST:
        return []
    # Equal summaries come in a random order, or a file's own runs would pass for theirs.
    shuffled = summaries.with_row_index("row").sample(fraction=1, shuffle=True, seed=0)
    orders = [
        items[shuffled.drop_nulls(name).sort(name, maintain_order=True)["row"].to_numpy()]
        for name in summaries.columns
    ]
    unvoted = np.flatnonzero(shards.per_item == 0)
    return [
        feature.name
        for feature in features
        if any(_are_grouped(feature.codes[order]) for order in orders)
        and {feature.levels[code] for code in np.unique(feature.codes[unvoted])} <= {MISSING_LEVEL}
    ]


def _summaries(votes: Votes, places: Floats | None) -> pl.DataFrame:
    """A row for each item. One with a tie has no majority."""
    item, label = runs_of(votes.starts), pl.col("label")
    number = votes.label if places is None else places[votes.label]
    table = pl.DataFrame({"item": item, "label": number})
    share = pl.col("len") / pl.col("len").sum()
    leaders = label.filter(share == share.max())
    of_labels = {
        f"{name} of {value}": size.filter(label == value).sum()
        for name, size in (("count", pl.col("len")), ("share", share))
        for value in np.unique(number)[:_MOST_LABELS]
    }
    counted = table.group_by("item", "label", maintain_order=True).len()
    summaries = counted.group_by("item", maintain_order=True).agg(
        majority=pl.when(leaders.len() == 1).then(leaders.first()),
        agreement=share.max(),
        purity=(share**2).sum().round(9),
        labels=pl.len(),
        **of_labels,
    )
    if places is not None:
        of_ratings = {"mean": label.mean(), "median": label.median(), "spread": label.std()}
        summaries = summaries.join(table.group_by("item").agg(**of_ratings), on="item")
    return summaries.sort("item").drop("item")


def _are_grouped(levels: Ints) -> bool:
    """Whether each level comes in about one run."""
    sizes = np.unique(levels, return_counts=True)[1]
    unavoidable = len(sizes) - 1
    by_chance = len(levels) - sizes @ sizes / max(len(levels), 1) - unavoidable
    changes = np.count_nonzero(levels[1:] != levels[:-1]) - unavoidable
    return bool(by_chance >= _FEWEST and changes <= _STRAYS * by_chance)
