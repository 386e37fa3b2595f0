"""The summary's figures on the values of ratings, and the same in words."""

from typing import Any

import numpy as np
import polars as pl

from cobayes.io.wording import counted
from cobayes.pipeline.analysis import Analysis

_FEWEST_ANSWERS = 10  # of each criterion, from which a sample outweighs the panels' range


def value_figures(analysis: Analysis, items: pl.DataFrame) -> dict[str, Any]:
    """Each margin is the median half width of the intervals that are open."""
    values, sample = analysis.rated[1], analysis.sample
    known, criteria = analysis.dataset.known, analysis.state.schema.criteria
    half = ((items["value_high"] - items["value_low"]) / 2).to_numpy()[: len(known)]
    errors = values.blind - values.value
    rows: list[dict[str, Any]] = []
    for c, name in enumerate(criteria or [None]):
        own = values.criterion == c
        is_open, seen = own & (values.sd > 0), errors[own & sample.answered]
        rows.append(
            {
                "criterion": name,
                "margin": _rounded(np.median(half[is_open])) if is_open.any() else 0.0,
                "sample": len(seen),
                "sample_rmse": _rounded(np.sqrt(np.mean(seen**2))) if len(seen) else None,
            }
        )
    vouched = (sample.stratum >= 0) | (values.sd == 0)
    enough = vouched.all() and min(row["sample"] for row in rows) >= _FEWEST_ANSWERS
    basis = "sample" if enough else "sample and panels" if sample.answered.any() else "panels"
    return {"values": rows, "value_basis": basis if values.sd.any() else "known answers"}


def _rounded(number: float) -> float:
    return float(f"{number:.6g}")


def describe_values(summary: dict[str, Any]) -> str:
    if "values" not in summary:
        return ""
    margins = (
        f"±{figure(row['margin'])}" + f" for {row['criterion']}" * (row["criterion"] is not None)
        for row in summary["values"][:6]
    )
    answers = counted(summary["sample"], "random answer")
    rests_on = {
        "known answers": "as every answer is known",
        "panels": "going by what real panels have shown",
        "sample": f"going by {answers}",
        "sample and panels": f"going by real panels, and by {answers} as far as they reach",
    }
    return f"a typical 95% interval is {', '.join(margins)}, {rests_on[summary['value_basis']]}"


def figure(number: float, margin: float | None = None) -> str:
    """With the decimals that show two digits of `margin`, or else of the number."""
    size = abs(number if margin is None else margin)
    return (
        f"{number:z,.{int(np.clip(1 - np.floor(np.log10(size)), 0, 12))}f}"
        if size
        else f"{number:g}"
    )
