"""The tables about items and single votes."""

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.data.schema import Schema
from cobayes.inputs import TRIPLE
from cobayes.model.engine import Posterior
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.observe.classes.guessing import guess
from cobayes.model.observe.classes.prediction import knowing
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis, State
from cobayes.result.ratings import tables as rated

_TIE = 1e-6
_DIFFICULTY_VOTES = 3.0  # pseudo-votes that pull an item's difficulty toward that of its like


def items_table(analysis: Analysis) -> pl.DataFrame:
    """One row an item in the order of its code, then any statements that were derived."""
    dataset, schema, per_item = analysis.dataset, analysis.state.schema, analysis.shards.per_item
    state = analysis.state
    table = judged_table(dataset.items, state, per_item, dataset.known, dataset.labels)
    if not (analysis.options.derive and analysis.logic):
        return table
    derived = analysis.logic.derived()
    true = derived["probability"].to_numpy()[:, None]
    names = derived.select(pl.concat_str(TRIPLE, separator=" ").alias("item"), *TRIPLE)
    probabilities = np.where(np.arange(2) == dataset.true_class, true, 1 - true)
    no_votes = np.zeros(len(derived), np.int64)
    derived = names.hstack(_verdicts(schema, dataset.labels, probabilities, no_votes))
    # What is unlikely to follow may be true all the same, so it gets no verdict.
    follows = pl.lit(pl.Series(true[:, 0] > 0.5 + _TIE))
    derived = derived.with_columns(pl.when(follows).then(pl.col("label", "confidence")), tie=False)
    parts = table.with_columns(derived=False), derived.with_columns(known=False, derived=True)
    return pl.concat(parts, how="diagonal_relaxed")


def judged_table(
    items: pl.DataFrame, state: State, per_item: Ints, known: Ints, labels: pl.Series | None = None
) -> pl.DataFrame:
    """Labels for classes, values for numbers, and both for levels."""
    schema, fit, ratings = state.schema, state.fit, state.ratings
    if not (fit and state.posterior):
        assert ratings and state.values
        return rated.values_table(items, schema, ratings.crowd, state.values, per_item, known)
    table = verdicts_table(items, schema, fit.crowd, state.posterior, per_item, labels)
    if ratings and state.values:
        return table.hstack(rated.value_columns(schema, ratings.crowd, state.values))
    return table


def verdicts_table(
    items: pl.DataFrame,
    schema: Schema,
    crowd: ClassVotes,
    posterior: Posterior,
    per_item: Ints,
    labels: pl.Series | None = None,
) -> pl.DataFrame:
    """`difficulty` is the probability that a typical assessor does not know the item."""
    labels = schema.labels if labels is None else labels
    typical, what = crowd.typical, crowd.what.vectors.mean
    know = sigmoid(typical[0] + what[:, 0] + what[:, 1:] @ typical[1:])[posterior.profile]
    difficulty = 1 - know - posterior.surplus / (per_item + _DIFFICULTY_VOTES)
    return pl.DataFrame(
        [
            *(items.get_column(name) for name in ("item", *TRIPLE) if name in items.columns),
            *_verdicts(schema, labels, posterior.probabilities, per_item),
            pl.Series("known", posterior.known != UNKNOWN),
            pl.Series("difficulty", difficulty.clip(0, 1)),
        ]
    )


def _verdicts(
    schema: Schema, labels: pl.Series, probabilities: Floats, votes: Ints
) -> list[pl.Series]:
    columns, size = np.empty(probabilities.shape[::-1], probabilities.dtype), len(probabilities)
    label, confidence, tie = np.empty(size, np.uint32), np.empty(size), np.empty(size, np.bool_)
    _decide(np.ascontiguousarray(probabilities), columns, label, confidence, tie)
    return [
        labels.slice(int(label[0]), 1) if size == 1 else labels.gather(label),
        *map(pl.Series, ("confidence", "votes", "tie"), (confidence, votes, tie)),
        *map(pl.Series, (f"p_{name}" for name in schema.classes), columns),
    ]


@kernel
def _decide(
    probabilities: Floats, columns: Floats, label: Ints, confidence: Floats, tie: Bools
) -> None:
    """Of tied classes the first is the label, and all get exactly the same probability."""
    for j in range(len(probabilities)):
        best = total = leaders = 0.0
        for t in range(len(columns)):
            best = max(best, probabilities[j, t])
        first = 0
        for t in range(len(columns)):
            leads = probabilities[j, t] >= best - _TIE
            leaders += leads
            total += leads * probabilities[j, t]
            first += leaders == 0  # sums stand in for branches, which could not be foreseen
        label[j], confidence[j], tie[j] = first, total / leaders, leaders > 1
        for t in range(len(columns)):
            share = 1.0 * (probabilities[j, t] >= best - _TIE)
            columns[t, j] = share * confidence[j] + (1.0 - share) * probabilities[j, t]


def votes_table(analysis: Analysis) -> pl.DataFrame | None:
    """The votes that counted, by item, each with the probability that it was no guess."""
    if analysis.is_numeric:
        return rated.votes_table(analysis)
    dataset, shards, posterior = analysis.dataset, analysis.shards, analysis.posterior
    if not (analysis.at_hand and shards.cast.any()):
        return None
    votes, crowd = dataset.votes, analysis.fit.crowd
    item = np.repeat(np.arange(votes.n_items, dtype=np.uint32), shards.per_item)
    right = posterior.probabilities.take(item * np.int64(votes.n_classes) + votes.label)
    know = knowing(crowd, votes.assessor, posterior.profile[item]).astype(np.float32)
    know = crowd.sureness.knowing(know, votes)
    classes = np.arange(votes.n_classes)
    lucky = guess(crowd.guessing, np.arange(votes.n_assessors)[:, None], classes, classes)
    lucky = lucky.astype(np.float32).take(votes.assessor * np.int64(len(classes)) + votes.label)
    knew = right * know / (know + (1 - know) * lucky)
    return pl.DataFrame(
        {
            "item": dataset.items["item"].gather(item),
            "assessor": dataset.assessors["assessor"].gather(votes.assessor),
            "label": dataset.labels.gather(votes.label),
            "right": right.astype(np.float32),
            "knew": knew.astype(np.float32),
        }
    )
