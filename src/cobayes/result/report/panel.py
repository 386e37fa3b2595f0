"""Data on the panel: what each assessor is worth, what they confuse, and who has changed."""

from typing import TYPE_CHECKING, Any

import polars as pl

from cobayes.data.text import as_text
from cobayes.result.panel.review import TOLERANCE, cheapest

if TYPE_CHECKING:
    from cobayes.result.result import Result

_MOST_ROWS, _MOST_DRIFTED = 100, 10
_MOST_CELLS, _MOST_GRIDS, _MOST_SLIPS = 400, 12, 5


def panel(result: "Result") -> dict[str, Any] | None:
    if len(worth := result.table("panel")) < 2:
        return None
    busiest = worth.filter(pl.col("votes") > 0).sort("votes", descending=True, maintain_order=True)
    rows = busiest.head(_MOST_ROWS).sort("loss", descending=True, maintain_order=True)
    return {
        "cheapest": cheapest(worth, result.summary["scale"], TOLERANCE),
        "rows": rows.to_dicts(),
        "has_costs": (worth["cost"] != worth["votes"]).any(),
        "most": rows["loss"].max() or 1,
        "confusions": _confusions(result, busiest["assessor"]),
        "drift": _drift(result.table("drift")),
    }


def _confusions(result: "Result", busiest: pl.Series) -> list[dict[str, Any]]:
    """For each of the busiest a grid of counts, if the labels are few, and the commonest slips."""
    table, summary = result.table("confusions"), result.summary
    if table.is_empty():
        return []
    labels = summary.get("levels", summary["classes"])
    fitting = _MOST_CELLS // len(labels) ** 2
    names = busiest.head(min(fitting, _MOST_GRIDS) if fitting > 3 else _MOST_GRIDS)
    table = table.filter(pl.col("assessor").is_in(names.implode()))
    table = table.with_columns(as_text(table["truth"]), as_text(table["label"]))
    by_name, found = table.rows_by_key("assessor", named=True), []
    for name in filter(by_name.__contains__, names):
        cells = {(row["truth"], row["label"]): row for row in by_name[name]}
        slips = sorted((c for c in by_name[name] if c["truth"] != c["label"]), key=_fewer)
        grid = [(truth, [cells.get((truth, said)) for said in labels]) for truth in labels]
        found.append(
            {"assessor": name, "grid": grid if fitting > 3 else [], "slips": slips[:_MOST_SLIPS]}
        )
    return found


def _fewer(cell: dict[str, Any]) -> float:
    return -float(cell["votes"])


def _drift(table: pl.DataFrame) -> dict[str, Any] | None:
    if table.is_empty():
        return None
    changed = table.filter(pl.col("drifted").any().over("assessor"))
    periods = changed.partition_by("assessor", maintain_order=True)
    return {"count": len(periods), "assessors": [own.to_dicts() for own in periods[:_MOST_DRIFTED]]}
