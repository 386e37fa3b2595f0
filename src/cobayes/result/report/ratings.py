"""Data on ratings: the values, the least sure of them, and the assessors' habits."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from cobayes.data.criteria import criterion_among, item_columns
from cobayes.result.ratings.figures import describe_values, figure

if TYPE_CHECKING:
    from cobayes.result.result import Result

_MOST_CRITERIA, _MOST_ITEMS, _MOST_ROWS, _BINS = 6, 100, 300, 10
_HABITS = "leniency", "range", "noise"


def values(result: "Result") -> dict[str, Any] | None:
    if not (names := _criteria(result)):
        return None
    return {
        "margins": describe_values(result.summary),
        "criteria": [_values(result, name, _MOST_ITEMS // len(names)) for name in names],
        "by": _grouping(result),
    }


def _grouping(result: "Result") -> str | None:
    """The column that divides the items into the fewest groups."""
    columns = item_columns(result.inputs.layout, result.items.select("item"))
    if result.inputs.items is not None:
        columns |= result.inputs.items.drop("item", strict=False).to_dict()
    columns.pop(criterion_among(columns) or "", None)
    sizes = {name: cells.n_unique() for name, cells in columns.items() if name[:1].isalpha()}
    few = [name for name, size in sizes.items() if 1 < size <= len(result.items) / 5]
    return min(few, key=sizes.__getitem__, default=None)


def habits(result: "Result") -> list[dict[str, Any]]:
    names = _criteria(result)
    tables = (_habits(result, name, _MOST_ROWS // len(names)) for name in names)
    return [table for table in tables if table["raters"]]


def _criteria(result: "Result") -> list[str | None]:
    return [each["criterion"] for each in result.summary.get("values", [])[:_MOST_CRITERIA]]


def _items(result: "Result", name: str | None) -> pl.DataFrame:
    return result.items if name is None else result.items.filter(criterion=name)


def _values(result: "Result", name: str | None, most: int) -> dict[str, Any]:
    items = _items(result, name)["item", "value", "value_low", "value_high", "votes", "known"]
    counts, edges = np.histogram(items["value"].to_numpy(), _BINS)
    step, width = edges[1] - edges[0], pl.col("value_high") - pl.col("value_low")
    widest = items.filter(~pl.col("known")).top_k(most, by=[width, "item"])
    return {
        "name": name,
        "bins": [
            (figure(low, step), figure(low + step, step), count, count / counts.max())
            for low, count in zip(edges, counts, strict=False)
        ],
        "items": len(items),
        "widest": widest.sort(width, "item", descending=[True, False]).to_dicts(),
        "step": step,
    }


def _habits(result: "Result", name: str | None, most: int) -> dict[str, Any]:
    columns = {f"{habit}{'' if name is None else '_' + name}": habit for habit in _HABITS}
    raters = result.assessors.select("assessor", "votes", "status", "echo_group", *columns)
    raters = raters.rename(columns).drop_nulls("noise")
    busiest = raters.sort("votes", descending=True, maintain_order=True).head(most)
    edges = np.histogram_bin_edges(_items(result, name)["value"].to_numpy(), _BINS)
    return {
        "name": name,
        "assessors": len(raters),
        "raters": busiest.sort("noise", maintain_order=True).to_dicts(),
        "step": edges[1] - edges[0],
    }
