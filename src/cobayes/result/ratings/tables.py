"""The columns that ratings add to a result's tables, and the tables of numeric votes."""

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.criteria import CRITERION
from cobayes.data.schema import Schema
from cobayes.inputs import TRIPLE
from cobayes.model.maths.intervals import Z, student
from cobayes.model.observe.ratings import RatedVotes
from cobayes.model.values import Values, chance_var, interval
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis

VALUES = "value", "value_low", "value_high"


def value_columns(schema: Schema, crowd: RatedVotes, values: Values) -> list[pl.Series]:
    columns = list(map(pl.Series, VALUES, (values.value, *interval(values, crowd))))
    if schema.criteria:
        columns.append(pl.Series(CRITERION, schema.criteria).gather(values.criterion))
    return columns


def values_table(
    items: pl.DataFrame, schema: Schema, crowd: RatedVotes, values: Values, votes: Ints, known: Ints
) -> pl.DataFrame:
    return pl.DataFrame(
        [
            *(items.get_column(name) for name in ("item", *TRIPLE) if name in items.columns),
            *value_columns(schema, crowd, values),
            pl.Series("votes", votes),
            pl.Series("known", known != UNKNOWN),
        ]
    )


def habit_columns(analysis: Analysis) -> list[pl.Series]:
    """Leniency and noise are in the votes' units. Each criterion has its own three columns."""
    crowd = analysis.rated[0].crowd
    (leniency, slope, noise), spread = crowd.raters, crowd.units.spread[:, None]
    habits = {
        "leniency": spread * (leniency + (slope - 1) * crowd.mean[:, None]),
        "range": slope,
        "noise": spread * np.sqrt(noise),
    }
    suffixes = [f"_{name}" for name in analysis.state.schema.criteria] or [""]
    return [
        pl.Series(name + suffix, np.where(crowd.cast[c] > 0, habit[c], np.nan), nan_to_null=True)
        for c, suffix in enumerate(suffixes)
        for name, habit in habits.items()
    ]


def knows(crowd: RatedVotes) -> Floats:
    """[assessor] over all criteria."""
    return np.asarray(np.average(crowd.knows, 0, crowd.cast + 1e-9))


def votes_table(analysis: Analysis) -> pl.DataFrame | None:
    """Each vote beside what its assessor would usually say of that item."""
    if not analysis.at_hand:
        return None
    dataset, votes = analysis.dataset, analysis.dataset.votes
    item = np.repeat(np.arange(votes.n_items, dtype=np.uint32), votes.per_item)
    usual, noise, _ = _usual_votes(analysis, item, votes.assessor)
    crowd = analysis.rated[0].crowd
    surprise = (crowd.places[votes.label] - usual) / noise
    if crowd.sureness:
        surprise *= np.sqrt(crowd.firmness(votes))
    return pl.DataFrame(
        {
            "item": dataset.items["item"].gather(item),
            "assessor": dataset.assessors["assessor"].gather(votes.assessor),
            "label": dataset.labels.gather(votes.label),
            "expected": usual.astype(np.float32),
            "surprise": surprise.astype(np.float32),
        }
    )


def predicted_votes(analysis: Analysis, item: Ints, assessor: Ints) -> list[pl.Series]:
    """The vote to expect, and the range that holds 95% of such votes."""
    ratings, values = analysis.rated
    (usual, noise, slope), crowd = _usual_votes(analysis, item, assessor), ratings.crowd
    _, spread, low, high = (part[values.criterion[item]] for part in crowd.units)
    doubt = slope * spread * np.sqrt(chance_var(ratings, values)[item])
    if crowd.sureness:  # the vote may be a sure one or not
        noise *= np.exp(crowd.sureness.slope[assessor] ** 2 / 4)
    margin = np.hypot(student(crowd.tuning.tail) * noise, Z * doubt)
    ends = ((usual + side * margin).clip(low, high) for side in (0, -1, 1))
    return list(map(pl.Series, VALUES, ends))


def _usual_votes(analysis: Analysis, item: Ints, assessor: Ints) -> tuple[Floats, Floats, Floats]:
    """For each pair the vote to expect, with its assessor's noise and range."""
    ratings, values = analysis.rated
    leniency, slope, noise = ratings.crowd.raters
    centre, spread = (part[:, None] for part in ratings.crowd.units[:2])
    rater = values.criterion[item] * np.int64(slope.shape[1]) + assessor
    offset, theirs = centre * (1 - slope) + spread * leniency, slope.take(rater)
    usual = offset.take(rater) + theirs * values.by_crowd[item]
    return usual, (spread * np.sqrt(noise)).take(rater), theirs
