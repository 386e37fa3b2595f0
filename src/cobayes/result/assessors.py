"""The tables about assessors: track records, expertise by topic, traits and echoes."""

import numpy as np
import polars as pl

from cobayes.analysis import Analysis
from cobayes.compute import Floats
from cobayes.model.expertise import Vectors, Weights, sum_by
from cobayes.model.logodds import sigmoid
from cobayes.model.parameters import Parameters
from cobayes.model.track_record import track_record

_MOST_LEVELS = 100  # a column with more names things, not topics
_MOST_ROWS = 2_000_000  # of one column's expertise; past that, the busiest assessors are listed
# The factorised beliefs take the truth as known and the traits as the whole story.
_WIDENING, _UNEXPLAINED = 2.0, 0.1
_FAINT_TRAIT = 0.05  # the variance in log-odds below which a trait is not worth showing


def assessors_table(analysis: Analysis) -> pl.DataFrame:
    posterior, dataset = analysis.posterior, analysis.dataset
    parameters, shards = posterior.fit.parameters, posterior.problem.shards
    cast, n_votes = parameters.cast, parameters.cast.sum(axis=1)
    class_shares = (shards.per_item + 1e-9) @ posterior.probabilities
    right, unsure = shards.credit(posterior.probabilities)
    record = track_record(cast, right, unsure, class_shares / class_shares.sum())
    status = np.select([record.guessing < 0.05, record.guessing > 0.9], [1, 2])
    group = pl.Series(parameters.echoes.groups(len(cast)))
    habits = (cast / np.maximum(n_votes, 1)[:, None]).T
    return dataset.assessors.select("assessor").with_columns(
        pl.Series("votes", n_votes),
        pl.Series("accuracy", record.accuracy),
        pl.Series("accuracy_low", record.low),
        pl.Series("accuracy_high", record.high),
        pl.Series("p_guessing", record.guessing),
        pl.Series("status", ["unknown", "informative", "guessing"]).gather(status),
        pl.Series("knows", knows(parameters)),
        group.replace(0, None).alias("echo_group"),
        pl.Series("voice", parameters.weight),
        *map(pl.Series, (f"says_{name[2:]}" for name in dataset.probability_columns), habits),
    )


def knows(parameters: Parameters) -> Floats:
    """[assessor] the probability of knowing an average item."""
    average = (
        np.bincount(parameters.profile) @ parameters.what.vectors.mean / len(parameters.profile)
    )
    who = parameters.who.vectors.mean
    return sigmoid(who[:, 0] + average[0] + who[:, 1:] @ average[1:])


def expertise_table(analysis: Analysis) -> pl.DataFrame | None:
    """Each assessor's probability of knowing, on each level of the item columns in use."""
    parameters = analysis.posterior.fit.parameters
    busiest = np.argsort(-parameters.cast.sum(axis=1), kind="stable")
    parts = []
    for column in _topic_columns(parameters):
        assessors = np.sort(busiest[: _MOST_ROWS // len(column.levels)])
        s, s_var = (side[assessors] for side in parameters.who.vectors)
        z, z_var = _level_vectors(parameters, column)
        mean = s[:, :1] + z[:, 0] + s[:, 1:] @ z[:, 1:].T
        var = s_var[:, :1] + z_var[:, 0] + s_var[:, 1:] @ z.T[1:] ** 2 + s[:, 1:] ** 2 @ z_var.T[1:]
        margin = 1.96 * np.sqrt(_WIDENING * var + _UNEXPLAINED)
        names = analysis.dataset.assessors.select("assessor")[assessors]
        levels = pl.DataFrame({"column": column.name, "topic": column.levels})
        parts.append(
            names.join(levels, how="cross", maintain_order="left_right").with_columns(
                knows=sigmoid(mean).ravel(),
                knows_low=sigmoid(mean - margin).ravel(),
                knows_high=sigmoid(mean + margin).ravel(),
            )
        )
    return pl.concat(parts) if parts else None


def traits_table(analysis: Analysis) -> pl.DataFrame | None:
    """Assessors, topics and (if their ids are used) items as points in the shared space."""
    parameters, dataset = analysis.posterior.fit.parameters, analysis.dataset
    traits = active_traits(parameters)
    if not traits:
        return None
    points = [("assessor", dataset.assessors["assessor"], parameters.who.vectors.mean)]
    points += [
        (column.name, pl.Series(column.levels), _level_vectors(parameters, column).mean)
        for column in _topic_columns(parameters)
    ]
    if parameters.what.own_var is not None:
        points.append(("item", dataset.items["item"], parameters.what.vectors.mean))
    columns = ["bias", *(f"trait_{number + 1}" for number in range(len(traits)))]
    return pl.concat(
        pl.DataFrame({"kind": kind, "name": names.cast(pl.String)}).hstack(
            pl.DataFrame(vectors[:, [0, *traits]], columns, orient="row")
        )
        for kind, names, vectors in points
    )


def active_traits(parameters: Parameters) -> list[int]:
    """The columns of the vectors whose traits matter, the strongest first."""
    if not parameters.traits:
        return []
    who = np.average(parameters.who.vectors.mean**2, 0, parameters.cast.sum(axis=1))
    what = np.average(parameters.what.vectors.mean**2, 0, np.bincount(parameters.profile))
    strength = (who * what)[1:]
    ranked = np.argsort(-strength, kind="stable")
    return [int(1 + d) for d in ranked if strength[d] > _FAINT_TRAIT or not parameters.widened]


def echoes_table(analysis: Analysis) -> pl.DataFrame | None:
    """The pairs behind `echo_group`, each once."""
    parameters, ids = analysis.posterior.fit.parameters, analysis.dataset.assessors["assessor"]
    echoes = parameters.echoes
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


def _topic_columns(parameters: Parameters) -> list[Weights]:
    return [column for column in parameters.what.columns if len(column.levels) <= _MOST_LEVELS]


def _level_vectors(parameters: Parameters, column: Weights) -> Vectors:
    """The average item of each level."""
    items = np.bincount(parameters.profile)[:, None].astype(float)
    size = len(column.levels)
    total = np.maximum(sum_by(column.codes, items, size), 1)
    return Vectors(
        *(sum_by(column.codes, part * items, size) / total for part in parameters.what.vectors)
    )
