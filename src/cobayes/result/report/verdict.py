"""Data on the result as a whole: how much is settled, and whether its confidence holds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.model.maths.intervals import wilson
from cobayes.result.labels.error_rate import SETTLED, describe_errors
from cobayes.result.labels.summary import safest

if TYPE_CHECKING:
    from cobayes.result.result import Result

_BANDS = [("Settled", SETTLED), ("Likely", 0.8), ("Leaning", 0.6), ("Open", 0.0)]
_MOST_LABELS = 6


def overview(result: "Result") -> dict[str, Any]:
    listed = result.summary["items"]  # derived statements come after these
    confidence = result.items["confidence"].head(listed).to_numpy()
    labels = result.table("terms")["label"].head(listed).value_counts()
    labels = labels.sort("count", "label", descending=[True, False])
    return {
        "bands": [
            band | {"count": len(rows), "errors": (1 - confidence[rows]).sum()}
            for band, rows in _bands(confidence)
        ],
        "errors": describe_errors(result.summary),
        "safest": safest(result.summary),
        "labels": [
            (result.summary["classes"][code], n) for code, n in labels[:_MOST_LABELS].rows()
        ],
        "other_labels": labels["count"][_MOST_LABELS:],
        "guessing": result.assessors.filter(pl.col("status") == "guessing")
        .sort("votes", descending=True, maintain_order=True)["assessor"]
        .to_list(),
    }


def calibration(result: "Result") -> dict[str, Any] | None:
    """On the sample, by the model's belief without each one's own answer."""
    checks = result.table("checks")
    if checks.is_empty():
        return None
    confidence, credit = checks["confidence"].to_numpy(), checks["credit"].to_numpy()
    return _held(confidence, credit) | {
        "bands": [
            band | _held(confidence[rows], credit[rows])
            for band, rows in _bands(confidence)
            if len(rows)
        ],
    }


def _bands(confidence: Floats) -> Iterator[tuple[dict[str, Any], Ints]]:
    upper = None
    for name, lower in _BANDS:
        rows = np.flatnonzero((confidence >= lower) & (confidence < (upper or np.inf)))
        yield {"name": name, "lower": lower, "upper": upper}, rows
        upper = lower


def _held(confidence: Floats, credit: Floats) -> dict[str, float]:
    """The share that was promised and the share that was right, with Wilson's 95% interval."""
    right = float(credit.mean())
    low, high = wilson(right, len(credit))
    said = float(confidence.mean())
    return {"count": len(credit), "said": said, "right": right, "low": low, "high": high}
