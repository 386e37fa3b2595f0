"""The tables about assessors: track records, expertise by topic, traits and echoes."""

import numpy as np
import polars as pl

from cobayes.compute import Floats, thread_map
from cobayes.model.echoes.pairs import Echoes
from cobayes.model.expertise.sides import Vectors, Weights, sum_by
from cobayes.model.maths.intervals import Z
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.observe.classes.sureness import Sureness
from cobayes.model.observe.ratings import RatedVotes
from cobayes.model.trust.track_record import TrackRecord, track_record
from cobayes.pipeline.analysis import Analysis
from cobayes.result.ratings import tables as rated

_MOST_LEVELS = 100  # a column with more names things, not topics
_MOST_ROWS = 2_000_000  # of one column's expertise; past that, the busiest assessors are listed
# The factorised beliefs take the truth as known and the traits as the whole story.
_WIDENING, _UNEXPLAINED = 2.0, 0.1
_FAINT_TRAIT = 0.05  # the variance in log-odds below which a trait is not worth showing


def assessors_table(analysis: Analysis) -> pl.DataFrame:
    table = _of_numbers(analysis) if analysis.is_numeric else _of_classes(analysis)
    if analysis.state.ratings:
        table = table.hstack(rated.habit_columns(analysis))
    return table.clear() if analysis.inputs.anonymous else table


def sureness_of(analysis: Analysis) -> Sureness | None:
    """None if no vote says how sure it is."""
    if analysis.dataset.votes.confidence is None:
        return None
    return (analysis.rated[0] if analysis.is_numeric else analysis.fit).crowd.sureness


def _confidence_weight(analysis: Analysis) -> list[pl.Series]:
    sureness = sureness_of(analysis)
    return [pl.Series("confidence_weight", sureness.slope)] if sureness else []


def _of_numbers(analysis: Analysis) -> pl.DataFrame:
    crowd = analysis.rated[0].crowd
    return analysis.dataset.assessors.select("assessor").with_columns(
        pl.Series("votes", crowd.cast.sum(axis=0).astype(np.int64)),
        *_standing(crowd, crowd.guessing, rated.knows(crowd)),
        *_confidence_weight(analysis),
    )


def _standing(crowd: ClassVotes | RatedVotes, guessing: Floats, know: Floats) -> list[pl.Series]:
    status = np.select([crowd.trusted, guessing < 0.05, guessing > 0.9], [3, 1, 2])
    return [
        pl.Series("p_guessing", guessing),
        pl.Series("status", ["unknown", "informative", "guessing", "trusted"]).gather(status),
        pl.Series("knows", know),
        pl.Series("echo_group", crowd.echoes.groups(len(know))).replace(0, None),
        pl.Series("voice", np.where(crowd.trusted, 1.0, crowd.voices.mean)),
    ]


def _of_classes(analysis: Analysis) -> pl.DataFrame:
    dataset, shards = analysis.dataset, analysis.shards
    crowd, cast, n_votes = analysis.fit.crowd, shards.cast, shards.cast.sum(axis=1)
    record = _record(analysis)
    guessing = record.guessing
    if analysis.state.ratings:  # one who misses the very level may still follow the values
        guessing = np.minimum(guessing, analysis.state.ratings.crowd.guessing)
    habits = (cast / np.maximum(n_votes, 1)[:, None]).T
    return dataset.assessors.select("assessor").with_columns(
        pl.Series("votes", n_votes),
        pl.Series("accuracy", record.accuracy),
        pl.Series("accuracy_low", record.low),
        pl.Series("accuracy_high", record.high),
        *_standing(crowd, guessing, knows(analysis)),
        *_confidence_weight(analysis),
        *map(pl.Series, (f"says_{name[2:]}" for name in dataset.probability_columns), habits),
    )


def _record(analysis: Analysis) -> TrackRecord:
    """Until a sample says how far errors are shared, it allows for much and for little."""
    shards, posterior, fit = analysis.shards, analysis.posterior, analysis.fit

    def record(beliefs: Floats) -> TrackRecord:
        shares = np.einsum("j,jt->t", (shards.per_item + 1e-9).astype(beliefs.dtype), beliefs)
        right, unsure = shards.credit(beliefs)
        return track_record(shards.cast, right, unsure, shares / shares.sum(), fit.crowd.assignment)

    if not fit.trust or fit.correction:
        return record(posterior.probabilities)
    doubting, trusting = thread_map(record, (posterior.probabilities, posterior.sharpened))
    return TrackRecord(
        (doubting.accuracy + trusting.accuracy) / 2,
        np.minimum(doubting.low, trusting.low),
        np.maximum(doubting.high, trusting.high),
        trusting.guessing,
    )


def knows(analysis: Analysis) -> Floats:
    """[assessor] the probability of knowing an average item."""
    crowd, items = analysis.fit.crowd, _items_by_profile(analysis)
    average = items @ crowd.what.vectors.mean / items.sum()
    who = crowd.who.vectors.mean
    return sigmoid(who[:, 0] + average[0] + who[:, 1:] @ average[1:])


def expertise_table(analysis: Analysis) -> pl.DataFrame | None:
    """Each assessor's probability of knowing, on each level of the item columns in use."""
    crowd = analysis.fit.crowd
    if analysis.inputs.anonymous:
        return None
    busiest = np.argsort(-crowd.cast.sum(axis=1), kind="stable")
    parts = []
    for column in _topic_columns(crowd):
        assessors = np.sort(busiest[: _MOST_ROWS // len(column.levels)])
        s, s_var = (side[assessors] for side in crowd.who.vectors)
        z, z_var = _level_vectors(analysis, column)
        mean = s[:, :1] + z[:, 0] + s[:, 1:] @ z[:, 1:].T
        var = s_var[:, :1] + z_var[:, 0] + s_var[:, 1:] @ z.T[1:] ** 2 + s[:, 1:] ** 2 @ z_var.T[1:]
        margin = Z * np.sqrt(_WIDENING * var + _UNEXPLAINED)
        names = analysis.dataset.assessors.select("assessor")[assessors]
        levels = pl.DataFrame({"column": column.name, "topic": column.levels})
        topic = column.codes.astype(np.int32)[analysis.posterior.profile]
        parts.append(
            names.join(levels, how="cross", maintain_order="left_right").with_columns(
                knows=sigmoid(mean).ravel(),
                knows_low=sigmoid(mean - margin).ravel(),
                knows_high=sigmoid(mean + margin).ravel(),
                votes=analysis.shards.cast_by(topic, len(column.levels))[assessors].ravel(),
            )
        )
    return pl.concat(parts) if parts else None


def traits_table(analysis: Analysis) -> pl.DataFrame | None:
    """Assessors, topics and (if their ids are used) items as points in the shared space."""
    crowd, dataset = analysis.fit.crowd, analysis.dataset
    traits = active_traits(analysis)
    if not traits or analysis.inputs.anonymous:
        return None
    points = [("assessor", dataset.assessors["assessor"], crowd.who.vectors.mean)]
    points += [
        (column.name, pl.Series(column.levels), _level_vectors(analysis, column).mean)
        for column in _topic_columns(crowd)
    ]
    if crowd.what.own_var is not None:
        points.append(("item", dataset.items["item"], crowd.what.vectors.mean))
    columns = ["bias", *(f"trait_{number + 1}" for number in range(len(traits)))]
    return pl.concat(
        pl.DataFrame({"kind": kind, "name": names.cast(pl.String)}).hstack(
            pl.DataFrame(vectors[:, [0, *traits]], columns, orient="row")
        )
        for kind, names, vectors in points
    )


def active_traits(analysis: Analysis) -> list[int]:
    """The columns of the vectors whose traits matter, the strongest first."""
    crowd = analysis.fit.crowd
    if not crowd.traits:
        return []
    who = np.average(crowd.who.vectors.mean**2, 0, crowd.cast.sum(axis=1))
    what = np.average(crowd.what.vectors.mean**2, 0, _items_by_profile(analysis))
    strength = (who * what)[1:]
    ranked = np.argsort(-strength, kind="stable")
    return [int(1 + d) for d in ranked if strength[d] > _FAINT_TRAIT or not crowd.extended]


def echoes_table(analysis: Analysis) -> pl.DataFrame | None:
    echoes = (analysis.rated[0] if analysis.is_numeric else analysis.fit).crowd.echoes
    return echo_pairs(echoes, analysis.dataset.assessors["assessor"])


def echo_pairs(echoes: Echoes, ids: pl.Series) -> pl.DataFrame | None:
    """The pairs behind `echo_group`, each once."""
    if not len(echoes.assessor):
        return None
    first, second = np.sort([echoes.assessor, echoes.partner], axis=0)
    pairs = pl.DataFrame(
        {
            "echo_group": echoes.groups(len(ids))[first],
            "assessor": ids.gather(first),
            "partner": ids.gather(second),
            "strength": echoes.strength,
        }
    )
    return pairs.group_by(pl.exclude("strength")).max().sort(pl.all())


def _items_by_profile(analysis: Analysis) -> Floats:
    size = len(analysis.fit.crowd.what.vectors.mean)
    return np.bincount(analysis.posterior.profile, minlength=size).astype(float)


def _topic_columns(crowd: ClassVotes) -> list[Weights]:
    return [column for column in crowd.what.columns if len(column.levels) <= _MOST_LEVELS]


def _level_vectors(analysis: Analysis, column: Weights) -> Vectors:
    """The average item of each level."""
    crowd, items = analysis.fit.crowd, _items_by_profile(analysis)[:, None]
    size = len(column.levels)
    total = np.maximum(sum_by(column.codes, items, size), 1)
    return Vectors(
        *(sum_by(column.codes, part * items, size) / total for part in crowd.what.vectors)
    )
