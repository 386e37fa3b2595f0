"""The tables about items and single votes."""

import numpy as np
import polars as pl

from cobayes.analysis import Analysis
from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.inputs import TRIPLE
from cobayes.model.logodds import sigmoid
from cobayes.model.shard import Shard
from cobayes.model.votes import UNKNOWN

_TIE = 1e-6
_DIFFICULTY_VOTES = 3.0  # pseudo-votes that pull an item's difficulty toward that of its like


def items_table(analysis: Analysis) -> pl.DataFrame:
    """One row an item in the order of its code, then any statements that were derived."""
    dataset, posterior = analysis.dataset, analysis.posterior
    table = _verdicts(
        analysis,
        dataset.items.select(name for name in ("item", *TRIPLE) if name in dataset.items),
        posterior.probabilities,
        pl.Series("votes", posterior.problem.shards.per_item),
    ).with_columns(known=dataset.known != UNKNOWN, difficulty=_difficulty(analysis))
    if not (analysis.options.derive and analysis.logic):
        return table
    derived = analysis.logic.derived()
    true = derived["probability"].to_numpy()[:, None]
    derived = _verdicts(
        analysis,
        derived.select(pl.concat_str(TRIPLE, separator=" ").alias("item"), *TRIPLE),
        np.where(np.arange(2) == dataset.true_class, true, 1 - true),
        pl.zeros(len(derived), pl.Int64, eager=True).alias("votes"),
    )
    # What is unlikely to follow may be true all the same, so it gets no verdict.
    follows = pl.lit(pl.Series(true[:, 0] > 0.5 + _TIE))
    derived = derived.with_columns(pl.when(follows).then(pl.col("label", "confidence")), tie=False)
    parts = table.with_columns(derived=False), derived.with_columns(known=False, derived=True)
    return pl.concat(parts, how="diagonal_relaxed")


def _verdicts(
    analysis: Analysis, names: pl.DataFrame, probabilities: Floats, votes: pl.Series
) -> pl.DataFrame:
    columns, size = np.empty(probabilities.shape[::-1]), len(probabilities)
    label, confidence, tie = np.empty(size, np.uint32), np.empty(size), np.empty(size, np.bool_)
    _decide(np.ascontiguousarray(probabilities), columns, label, confidence, tie)
    return names.with_columns(
        analysis.dataset.labels.gather(label).alias("label"),
        pl.Series("confidence", confidence),
        votes,
        pl.Series("tie", tie),
        *map(pl.Series, analysis.dataset.probability_columns, columns),
    )


@kernel
def _decide(
    probabilities: Floats, columns: Floats, label: Ints, confidence: Floats, tie: Bools
) -> None:
    """Of tied classes the first is the label, and all get exactly the same probability."""
    for j in range(len(probabilities)):
        best = total = leaders = 0.0
        for t in range(len(columns)):
            best = max(best, probabilities[j, t])
        first = len(columns)
        for t in range(len(columns)):
            leads = probabilities[j, t] >= best - _TIE
            leaders += leads
            total += leads * probabilities[j, t]
            first = min(first, t if leads else first)
        label[j], confidence[j], tie[j] = first, total / leaders, leaders > 1
        for t in range(len(columns)):
            leads = probabilities[j, t] >= best - _TIE
            columns[t, j] = confidence[j] if leads else probabilities[j, t]


def _difficulty(analysis: Analysis) -> Floats:
    """The probability that a typical assessor does not know the item."""
    shards, parameters = analysis.posterior.problem.shards, analysis.posterior.fit.parameters
    typical = (
        np.average(parameters.who.vectors.mean, 0, parameters.cast.sum(axis=1) + 1e-9)
        if len(parameters.cast)
        else np.zeros(1)
    )
    what = parameters.what.vectors.mean
    know = sigmoid(typical[0] + what[:, 0] + what[:, 1:] @ typical[1:])[parameters.profile]
    expected, found = shards.knowers.T
    surplus = (found - expected) / (shards.per_item + _DIFFICULTY_VOTES)
    return np.asarray(np.clip(1 - know - surplus, 0, 1))


def votes_table(analysis: Analysis) -> pl.DataFrame | None:
    """The votes that counted, by item, each with the probability that it was no guess."""
    dataset, shard = analysis.dataset, analysis.posterior.problem.shards
    if not isinstance(shard, Shard) or analysis.inputs.parts or not len(shard.votes.label):
        return None
    votes = shard.votes
    item = np.repeat(np.arange(votes.n_items, dtype=np.uint32), shard.per_item)
    cell = item * np.int64(votes.n_classes) + votes.label
    right = analysis.posterior.probabilities.take(cell)
    # The sweep's share of knowing among the ways to be right, at the calibrated chance of that.
    knew = shard.verdicts.knew / np.maximum(shard.verdicts.belief.take(cell), 1e-30) * right
    return pl.DataFrame(
        {
            "item": dataset.items["item"].gather(item),
            "assessor": dataset.assessors["assessor"].gather(votes.assessor),
            "label": dataset.labels.gather(votes.label),
            "right": right.astype(np.float32),
            "knew": np.minimum(knew, right).astype(np.float32),
        }
    )
