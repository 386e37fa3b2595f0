"""What assessors are expected to say, as tables."""

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.ids.vocabulary import Vocabulary
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.model.observe.classes.prediction import confusion, knowing, predict_votes
from cobayes.pipeline.analysis import Analysis
from cobayes.result.labels.assessors import knows
from cobayes.result.ratings.tables import predicted_votes


def find(vocabulary: Vocabulary, ids: pl.Series) -> Ints:
    """The codes of `ids`, a column named item or assessor, which must all be in the result."""
    codes = vocabulary.find(as_text(ids))
    if (codes < 0).any():
        missing = ids[int(codes.argmin())]
        raise InputError(
            f"the result has no {ids.name} {missing!r}; check the spelling, or add it with "
            f"`cobayes update --{ids.name}s`"
        )
    return codes


def find_assessors(analysis: Analysis, ids: pl.Series) -> Ints:
    if analysis.inputs.anonymous:
        raise InputError("the votes have no names, so nothing is known of any one assessor")
    return find(analysis.dataset.codebook.assessors, ids)


def confusion_table(analysis: Analysis, ids: pl.Series) -> pl.DataFrame:
    """`assessor, truth`, and for each label the probability of that vote on an average item."""
    dataset, crowd = analysis.dataset, analysis.fit.crowd
    assessors = find_assessors(analysis, ids)
    tables = confusion(crowd, knows(analysis)[assessors], assessors)
    rows = dataset.assessors.select("assessor")[assessors]
    rows = rows.join(dataset.labels.to_frame("truth"), how="cross", maintain_order="left_right")
    columns = tables.reshape(-1, len(dataset.labels)).T
    return rows.with_columns(map(pl.Series, dataset.probability_columns, columns))


def predictions_table(analysis: Analysis, pairs: pl.DataFrame) -> pl.DataFrame:
    """For each `item, assessor`: the likeliest vote, the chance of knowing and of each label.

    For numbers: the `value` to expect, with a 95% range.
    """
    dataset = analysis.dataset
    items = find(dataset.codebook.items, pairs["item"])
    assessors = find_assessors(analysis, pairs["assessor"])
    ids = dataset.items["item"].gather(items), dataset.assessors["assessor"].gather(assessors)
    if analysis.is_numeric:
        return pl.DataFrame([*ids, *predicted_votes(analysis, items, assessors)])
    crowd = analysis.fit.crowd
    know = knowing(crowd, assessors, analysis.posterior.profile[items])
    chances = predict_votes(crowd, analysis.posterior.probabilities[items], assessors, know)
    return pl.DataFrame(
        [
            *ids,
            dataset.labels.gather(np.argmax(chances, axis=1)).alias("label"),
            pl.Series("knows", know),
            *map(pl.Series, dataset.probability_columns, chances.T),
        ]
    )
