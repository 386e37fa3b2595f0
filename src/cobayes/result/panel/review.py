"""Managing a panel: confusions, drift over time, and what each assessor's votes are worth."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.result.panel.records import confusions_table, drift_table

if TYPE_CHECKING:
    from cobayes.result.result import Result

PANEL_TABLES = "panel", "confusions", "drift"
TOLERANCE = 0.01

_MOST_CELLS, _WRITTEN_CELLS = 5_000_000, 10_000  # of the confusions: see `confusions_table`
_WRITTEN_VOTES, _WRITTEN_CLASSES, _TIMED_VOTES = 2_000_000, 30, 150_000
_SMALL = 10  # assessors, each of whose losses is large enough to be always found in full


def panel_table(result: "Result", name: str, tolerance: float | None = None) -> pl.DataFrame:
    """One of `PANEL_TABLES`. Without a `tolerance` it is for a folder, and must be quick."""
    from cobayes.result.panel.dropping import worth_table

    analysis, summary = result.analysis, result.summary
    if analysis.inputs.anonymous or not summary["votes"]:
        return pl.DataFrame()
    is_written = tolerance is None
    if is_written and len(summary["classes"]) > _WRITTEN_CLASSES:
        return pl.DataFrame()
    if name == "panel":
        if tolerance is not None:
            return worth_table(analysis, result.model, tolerance, in_full=True)
        try:
            return worth_table(analysis, result.model, TOLERANCE, summary["assessors"] <= _SMALL)
        except InputError:  # a column of costs that are no numbers must not stop a fit
            return pl.DataFrame()
    if is_written and summary["votes"] > _WRITTEN_VOTES:
        return pl.DataFrame()
    if name == "drift":
        return drift_table(analysis, result.votes, _TIMED_VOTES if is_written else None)
    return confusions_table(analysis, _WRITTEN_CELLS if is_written else _MOST_CELLS)


@dataclass(frozen=True, repr=False)
class PanelReview:
    """Each table is worked out when first used. One that does not apply is empty."""

    result: "Result"
    tolerance: float

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < 1:
            raise InputError(f"--tolerance is {self.tolerance:g}; give a share such as 0.01")
        if self.result.assessors.is_empty() or not self.result.summary["votes"]:
            raise InputError("a panel needs votes by named assessors")

    def table(self, name: str) -> pl.DataFrame:
        return panel_table(self.result, name, self.tolerance)

    @cached_property
    def confusions(self) -> pl.DataFrame:
        """`assessor, truth, label, votes, share`. An item counts for a truth by its probability."""
        return self.table("confusions")

    @cached_property
    def drift(self) -> pl.DataFrame:
        """Each assessor's votes in up to four periods. `drifted` marks one unlike their others."""
        return self.table("drift")

    @cached_property
    def value(self) -> pl.DataFrame:
        """`assessor, votes, cost, loss, keep`: the loss without each, and the cheapest panel."""
        return self.table("panel")

    def __repr__(self) -> str:
        lines = [
            cheapest(self.value, self.result.summary["scale"], self.tolerance),
            "Losses are the model's own expectation against the whole panel; audit a smaller one.",
        ]
        if len(self.drift) and len(drifted := self.drift.filter("drifted")):
            names = as_text(drifted["assessor"].unique(maintain_order=True))
            lines.append(f"Changed over time: {', '.join(names.head(10))}.")
        return "\n".join(lines)


def cheapest(table: pl.DataFrame, scale: str, tolerance: float) -> str:
    kept = table.filter("keep")
    unit = "the variance of the values" if scale == "numeric" else "the accuracy"
    cost = float(kept["cost"].sum()) / float(table["cost"].sum())
    return (
        f"The cheapest panel found keeps {len(kept):,} of {len(table):,} assessors, at "
        f"{cost:.0%} of the cost, and should lose at most {tolerance:.1%} of {unit}."
    )
