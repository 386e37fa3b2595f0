"""What each assessor confuses, and how their votes change over time."""

import numpy as np
import polars as pl

from cobayes.compute import Bools
from cobayes.model.expertise.sides import sum_by
from cobayes.model.maths.grouped import runs_of
from cobayes.model.shard import sample_items
from cobayes.pipeline.analysis import Analysis
from cobayes.result.labels.drift import beyond_chance, change

_PERIODS, _FEWEST_VOTES = 4, 15  # of one assessor, and in one of them
_LARGE = 0.3  # a change in `surprise` that is worth saying
_AT_ONCE = 1_000_000  # votes times classes
_FAINT = 0.005  # of a vote


def confusions_table(analysis: Analysis, most_cells: int) -> pl.DataFrame:
    """`assessor, truth, label, votes, share`, of the busiest assessors that `most_cells` hold."""
    if analysis.is_numeric or not analysis.at_hand:
        return pl.DataFrame()
    dataset, beliefs = analysis.dataset, analysis.posterior.probabilities
    votes, k = dataset.votes, len(dataset.labels)
    busiest = np.argsort(-analysis.shards.cast.sum(axis=1), kind="stable")
    listed = np.sort(busiest[: max(most_cells // k**2, 1)])
    place = np.full(votes.n_assessors, -1)
    place[listed] = np.arange(len(listed))
    votes = votes if len(listed) == len(place) else votes.where(place[votes.assessor] >= 0)
    item = runs_of(votes.starts)
    cell, sums = place[votes.assessor] * k + votes.label, np.zeros((len(listed) * k, k))
    for start in range(0, len(item), step := _AT_ONCE // k):
        rows = slice(start, start + step)
        sums += sum_by(cell[rows], beliefs.take(item[rows], axis=0), len(sums))
    counts = sums.reshape(-1, k, k).transpose(0, 2, 1)
    who, truth, label = np.nonzero(counts > _FAINT)
    return pl.DataFrame(
        {
            "assessor": dataset.assessors["assessor"].gather(listed[who]),
            "truth": dataset.labels.gather(truth),
            "label": dataset.labels.gather(label),
            "votes": counts[who, truth, label],
            "share": counts[who, truth, label] / counts.sum(axis=2)[who, truth],
        }
    )


def drift_table(analysis: Analysis, judged: pl.DataFrame, most_votes: int | None) -> pl.DataFrame:
    """Each assessor's `judged` votes in up to four periods, with how `right` they seem.

    For numbers it has their `surprise`: how far above their own habit they rate, in units of
    their noise. `drifted` marks a period that differs surely from their others. Past
    `most_votes`, an evenly spread sample stands for all.
    """
    given, dataset = analysis.inputs.votes, analysis.dataset
    if given is None or not {"item", "time"} <= set(given.columns) or judged.is_empty():
        return pl.DataFrame()
    codebook, votes = dataset.codebook, dataset.votes
    name = "surprise" if "surprise" in judged else "right"
    given = given.select("item", "assessor", "time")
    if most_votes and len(given) > most_votes:
        given = given[sample_items(np.ones(len(given), np.int64), most_votes, fewest=1)]
    item, who = codebook.items.find(given["item"]), codebook.assessors.find(given["assessor"])
    keys = runs_of(votes.starts) * votes.n_assessors + votes.assessor
    theirs = np.where(who < 0, -1, item.astype(np.int64) * votes.n_assessors + who)
    row = np.searchsorted(keys, theirs).clip(max=len(keys) - 1)
    times = given.select("time", row=row).filter(keys[row] == theirs).group_by("row").max()
    table = judged.select("assessor", name)[times["row"]].with_columns(times["time"]).drop_nulls()
    score, own = pl.col(name).cast(pl.Float64), pl.col("assessor")
    periods = (pl.len() // _FEWEST_VOTES).clip(1, _PERIODS)
    period = ((pl.col("time").rank("min") - 1) * periods // pl.len() + 1).over(own)
    table = table.group_by(own, period=period).agg(
        pl.col("time").min().alias("start"),
        pl.col("time").max().alias("end"),
        pl.len().alias("votes"),
        score.mean().round(6),
        squares=score.var(ddof=0) * pl.len(),
    )
    table = table.sort("assessor", "period")
    return table.drop("squares").with_columns(drifted=_drifted(table, name))


def _drifted(periods: pl.DataFrame, name: str) -> Bools:
    """[period] whether its mean of the column `name` differs from that of its assessor's others."""
    n, mean = pl.col("votes").cast(pl.Float64), pl.col(name)
    sums = periods.select(each.sum().over("assessor") for each in (n, mean * n, pl.col("squares")))
    total, summed, squares = sums.to_numpy().T
    votes, own = periods.select(n, mean).to_numpy().T
    rest = total - votes
    others = (summed - own * votes) / rest.clip(1)
    if name == "right":
        return change(others, own, rest, votes) > 0
    error = np.sqrt(np.maximum(squares / total, 1) * (1 / votes + 1 / rest.clip(1e-9)))
    least = np.maximum(_LARGE, beyond_chance(rest > 0) * error)
    return np.asarray(np.abs(own - others) > least)
