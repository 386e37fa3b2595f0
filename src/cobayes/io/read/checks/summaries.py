"""No assessor is only the others' majority or mean, which would have their votes count twice."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.checks.reading import ENOUGH

_ITEMS, _VOTES = 1000, 50_000  # that are looked at
_BUSY = 0.04  # of a large table's votes: one who is on every item has at least so many
_DUE = 5  # misses; one who knows the truth has none where so many are due, once in 150 tables
_CANDIDATES = 3


def summarising_assessor(
    tables: Sequence[pl.DataFrame], earlier: Sequence[pl.DataFrame] = ()
) -> str | None:
    """Who, in these tables of votes, never differs from the others' majority or their mean.

    The others may have voted `earlier`. Whoever voted then has been let in, and stays.
    """
    if name := _summariser(tables):
        return name
    name = _summariser([*earlier, *tables]) if earlier else None
    return None if name and any(name in profile.as_text(t["assessor"]) for t in earlier) else name


def _summariser(tables: Sequence[pl.DataFrame]) -> str | None:
    tables = [
        t for t in tables if {"item", "assessor"} <= {*t.columns} and t["label"].dtype != pl.List
    ]
    if (votes := _some_votes(tables)) is None:
        return None
    votes = votes.filter(pl.len().over("item") > 2)
    number = votes["label"].cast(pl.Float64, strict=False)
    if (name := _majority(votes)) or number.has_nulls() or number.n_unique() <= 2:
        return name
    votes = votes.with_columns(number)
    return _mean(votes) or _whole_mean(votes)


def _some_votes(tables: Sequence[pl.DataFrame]) -> pl.DataFrame | None:
    """Whole items, as text. None if the votes are too few, or are a large crowd's."""
    count = sum(map(len, tables))
    if count < 3 * ENOUGH or (count > _VOTES and not _is_anyone_busy(tables, count)):
        return None
    if count > 5 * _ITEMS:
        ids = max(tables, key=len)["item"]
        ids = ids.gather_every(len(ids) // _ITEMS + 1).cast(pl.String)
        chosen = (
            t["item"].is_in(ids.cast(t["item"].dtype, strict=False).implode()) for t in tables
        )
        tables = [
            table.filter(rows).head(_VOTES) for table, rows in zip(tables, chosen, strict=True)
        ]
    texts = (pl.DataFrame(map(profile.as_text, t["item", "assessor", "label"])) for t in tables)
    return pl.concat(texts).drop_nulls().unique(["item", "assessor"], keep="last")


def _is_anyone_busy(tables: Sequence[pl.DataFrame], count: int) -> bool:
    random, people = np.random.default_rng(0), []
    for table in filter(len, tables):
        rows = random.integers(len(table), size=len(table) * _ITEMS // count)
        people.append(table["assessor"].gather(rows).cast(pl.String))
    return (pl.concat(people).unique_counts() > _BUSY * _ITEMS).any()


def _majority(votes: pl.DataFrame) -> str | None:
    """An expert may also side with every majority, but only as long as those are right.

    One who is called in to break ties makes the majority, so those items show nothing.
    """
    support = pl.col("support")
    votes = votes.with_columns(support=pl.len().over("item", "label"))
    top = support.max().over("item")
    votes = votes.with_columns(top=support == top)
    second = support.filter(~pl.col("top")).max().over("item")
    votes = votes.with_columns(
        leads=pl.col("top") & (pl.col("top").sum().over("item") == support),
        split=(top - 1 > second).fill_null(False),  # with a majority even without one of its votes
    )
    each = votes.group_by("assessor").agg(pl.col("leads").all(), pl.col("split").sum())
    each = each.filter("leads", pl.col("split") >= 3).sort("split", "assessor", descending=True)
    for name in each["assessor"].head(_CANDIDATES):
        if names.is_summary(name) or _misses_due(votes, name) >= _DUE:
            return str(name)
    return None


def _beside(votes: pl.DataFrame, name: str) -> pl.DataFrame:
    """The others' votes on the items of `name`, whose own label is the `truth`."""
    own = votes.filter(assessor=name).select("item", truth="label")
    return votes.filter(pl.col("assessor") != name).join(own, on="item")


def _misses_due(votes: pl.DataFrame, name: str) -> float:
    """On how many items the others' majority should be wrong, if `name` is always right."""
    others = _beside(votes, name)
    is_wrong = pl.col("label") != pl.col("truth")
    wrong = (is_wrong.sum().over("assessor") + 2 * is_wrong.mean()) / (
        pl.len().over("assessor") + 2
    )
    weight = ((1 - wrong) / wrong * (pl.col("label").n_unique() - 1)).log().clip(0)
    labels = (
        others.with_columns(weight=weight, wrong=is_wrong)
        .filter("split")
        .group_by("item", "label", "wrong")
    )
    odds = labels.agg(pl.col("weight").sum().clip(0, 500).exp())
    chance = pl.col("weight") / pl.col("weight").sum().over("item")
    return float(odds.select(chance.filter("wrong").sum()).item())


def _mean(votes: pl.DataFrame) -> str | None:
    """The mean of the others is also that of all. It may have lost some decimals."""
    label, spread = pl.col("label"), pl.col("spread")
    votes = votes.with_columns(
        gap=label - label.mean().over("item"), spread=label.std().over("item")
    )
    is_mean = (pl.col("gap").abs().max() < 0.1 * spread.mean()) & (pl.len() >= 2 * ENOUGH)
    each = votes.filter(spread > 0).group_by("assessor").agg(is_mean=is_mean)
    return min(each.filter("is_mean")["assessor"], default=None)


def _whole_mean(votes: pl.DataFrame) -> str | None:
    """An expert may also match the others' rounded mean, but only as long as that is right."""
    label, others = pl.col("label"), pl.len().over("item") - 1
    gap = label - (label.sum().over("item") - label) / others
    votes = votes.filter(others > 2)
    matches = votes.with_columns(matches=(gap.abs() <= 0.5) & (label == label.round()))
    each = matches.group_by("assessor").agg(pl.col("matches").all(), pl.len()).filter("matches")
    busiest = each.sort("len", "assessor", descending=True)["assessor"].head(_CANDIDATES)
    return next((name for name in busiest if _roundings_due(votes, name) >= _DUE), None)


def _roundings_due(votes: pl.DataFrame, name: str) -> float:
    """On how many items the others' mean should round wrong, if `name` is always right."""
    others = _beside(votes, name)
    error = pl.col("label") - pl.col("truth")
    variance = others.select(((error - error.mean().over("assessor")) ** 2).mean()).item() + 1e-9
    # The sum of their errors is a whole number, which must pass half their count.
    counts = others.group_by("item").len()["len"].value_counts().rows()
    return sum(n * math.erfc((k // 2 + 0.5) / math.sqrt(2 * k * variance)) for k, n in counts)
