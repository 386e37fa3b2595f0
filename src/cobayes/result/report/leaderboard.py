"""Data on comparisons: the ranking, who beats whom, the topics and the judges' biases."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe.comparisons.votes import FIRST, SECOND
from cobayes.result.comparisons.tables import ELO_POINTS

if TYPE_CHECKING:
    from cobayes.result.comparisons.leaderboard import Leaderboard

_MOST_ROWS, _MOST_GROUPS, _MOST_RIVALS = 500, 5, 10
_MOST_TOPICS, _MOST_BY_TOPIC, _MOST_CONTROLS = 10, 40, 3
_ENDS = "", "_low", "_high"


def ranking(board: "Leaderboard") -> dict[str, Any]:
    """The largest groups, each with the ends of its own axis."""
    table = board.ranking.drop_nulls("score")
    groups = table.filter(pl.col("group") <= _MOST_GROUPS).partition_by("group")
    main = table.filter(group=1)
    return {
        "contenders": main.filter(rank_low=1)["item"].head(_MOST_ROWS).to_list(),
        "groups": [_group(each, _MOST_ROWS // len(groups)) for each in groups],
        "uncompared": board.ranking.filter(pl.col("score").is_null())["item"].head(100).to_list(),
    }


def _group(table: pl.DataFrame, most: int) -> dict[str, Any]:
    rows = table.head(most).select("item", "votes", "wins", "ties", "^(rank|elo)(_low|_high)?$")
    low, high = rows["elo_low"].to_numpy().min(), rows["elo_high"].to_numpy().max()
    step = 10 ** np.floor(np.log10((high - low) / 2 + 1))
    low, high = step * np.floor(low / step), step * (np.floor(high / step) + 1)
    return {
        "size": len(table),
        "rows": _along(rows, "elo", low, high).to_dicts(),
        "axis": (low, high),
    }


def _along(table: pl.DataFrame, name: str, low: float, high: float) -> pl.DataFrame:
    """With the figure and its interval as places from 0 to 1 on an axis."""
    places = (((pl.col(name + end) - low) / (high - low)).clip(0, 1) for end in _ENDS)
    return table.with_columns(pl.concat_list(places).alias(f"{name}_bar"))


def wins(board: "Leaderboard") -> dict[str, Any]:
    """For each two leaders, the share that the first would win, and did."""
    ids = board.ranking.filter(group=1)["item"].head(_MOST_RIVALS)
    rows, scores, votes = board.model.rows("items", ids), board.model.scores, board.matches.votes
    size = len(rows)
    place = np.full(len(scores.mean), size)
    place[rows] = np.arange(size)
    first, second = place[votes.ends].T
    cell = (first * (size + 1) + second)[votes.match]
    met, won = (
        np.bincount(cell, weight, (size + 1) ** 2).reshape(size + 1, -1)
        for weight in (None, (SECOND - votes.label) / (SECOND - FIRST))
    )
    met, won = met + met.T, won + (met - won).T
    cells = [
        [
            {
                "share": scores.beats(item, other),
                "is_sure": abs(scores.is_better(item, other) - 0.5) > 0.475,
                "votes": met[row, column],
                "won": won[row, column] / max(met[row, column], 1),
            }
            for column, other in enumerate(rows)
        ]
        for row, item in enumerate(rows)
    ]
    return {"rows": list(zip(ids, cells, strict=True))}


def topics(board: "Leaderboard") -> dict[str, Any] | None:
    """The leaders on the busiest topics."""
    if (table := board.table("topics")).is_empty():
        return None
    busiest = table.group_by("topic").agg(pl.col("votes").sum())
    names = busiest.sort("votes", "topic", descending=[True, False])["topic"][:_MOST_TOPICS].sort()
    leaders = board.ranking.filter(group=1).head(_MOST_BY_TOPIC)
    table = table.filter(pl.col("topic").is_in(names.implode()), group=1).drop_nulls("elo")
    table = table.with_columns(heat=pl.col("elo").rank().over("topic") / pl.len().over("topic"))
    cells = table.join(leaders, "item", "semi").sort("topic").rows_by_key("item", named=True)
    return {"names": names.to_list(), "rows": [(item, cells[item]) for item in leaders["item"]]}


def judges(board: "Leaderboard") -> dict[str, Any] | None:
    """Those who are flagged, and the busiest of the others; the sharpest first."""
    table = board.assessors.filter(pl.col("votes") > 0)
    if table.is_empty():
        return None
    is_flagged = pl.col("status").is_in(["guessing", "contrary", "trusted"])
    is_flagged |= pl.col("echo_group").is_not_null()
    table = table.sort("votes", descending=True, maintain_order=True)
    kept = is_flagged & (is_flagged.cum_sum() <= _MOST_ROWS // 2)
    table = table.sort(kept, descending=True, maintain_order=True).head(_MOST_ROWS)
    controls = list(board.summary["controls"])[:_MOST_CONTROLS]
    table = table.with_columns(
        *(pl.Series(f"side{end}", sigmoid(table[f"side{end}"].to_numpy())) for end in _ENDS),
        *(table[f"bias_{name}"] * ELO_POINTS for name in controls),
    )
    sharpness = table["sharpness"].to_numpy()
    axis = min(np.floor(sharpness.min() + 0.25), 0), max(np.ceil(sharpness.max()), 2)
    table = _along(_along(table, "sharpness", *axis), "side", 0, 1)
    rows = table.sort("sharpness", descending=True, maintain_order=True).to_dicts()
    return {"rows": rows, "axis": axis, "controls": controls}


def facts(board: "Leaderboard") -> list[tuple[str, str]]:
    lines = board.lines("DIR")
    return [line for line in lines if line[0] not in ("Leaders", "Ranks", "Next")][:30]


SECTIONS: list[tuple[str, str, Callable[[Any], object]]] = [
    ("ranking", "Ranking", ranking),
    ("wins", "Who beats whom", wins),
    ("topics", "Topics", topics),
    ("judges", "Judges", judges),
    ("facts", "About", facts),
]
"""As those of `page`, but `leaderboard.html` shows them all."""
