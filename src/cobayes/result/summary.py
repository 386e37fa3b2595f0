"""The headline figures of a result."""

from typing import Any

import numpy as np
import polars as pl

from cobayes.analysis import Analysis
from cobayes.encode.text import as_text
from cobayes.result.agreement import krippendorff_alpha
from cobayes.result.assessors import active_traits

SETTLED = 0.95
"""The confidence from which an item counts as settled."""

_UNSETTLED = 0.01  # a change in the last sweep that is worth a warning


def summarise(analysis: Analysis, items: pl.DataFrame, assessors: pl.DataFrame) -> dict[str, Any]:
    """Plain values, as JSON holds them. Derived statements count only in `derived`."""
    dataset, fit = analysis.dataset, analysis.posterior.fit
    derived, items = len(items) - len(dataset.items), items.head(len(dataset.items))
    parameters, classifier = fit.parameters, analysis.posterior.problem.context.classifier
    confidence = items["confidence"].to_numpy()
    groups = assessors.drop_nulls("echo_group").group_by("echo_group").agg("assessor")
    counts = analysis.posterior.problem.shards.weigh(np.ones(len(assessors)))
    alpha, undefined = krippendorff_alpha(counts)
    notes = list(dataset.notes)
    if parameters.cast.any() and items["votes"].max() == 1 and not items["known"].any():
        notes.append("No item has two votes, so nobody could be checked: add votes or --known.")
    if fit.change > _UNSETTLED and not analysis.options.sweeps:
        notes.append(f"The fit had not settled after {fit.sweeps} sweeps; raise --sweeps.")
    return {
        "votes": int(parameters.cast.sum()),
        "claims": 0 if analysis.inputs.claims is None else len(analysis.inputs.claims),
        "items": len(items),
        "derived": derived,
        "assessors": len(assessors),
        "classes": as_text(dataset.labels).to_list(),
        "true_class": dataset.true_class,
        "known": int(items["known"].sum()),
        "dropped": {reason: rows for reason, rows in dataset.dropped.items() if rows},
        "settled": int(np.count_nonzero(confidence >= SETTLED)),
        "ties": int(items["tie"].sum()),
        "expected_error_rate": float(1 - confidence.mean()),
        "krippendorff_alpha": alpha,
        "alpha_undefined_because": undefined,
        "guessing_assessors": int((assessors["status"] == "guessing").sum()),
        "echo_groups": [as_text(ids).to_list() for ids in groups.sort("echo_group")["assessor"]],
        "model": analysis.options.model,
        "item_columns": [column.name for column in parameters.what.columns],
        "assessor_columns": [column.name for column in parameters.who.columns],
        "traits": len(active_traits(parameters)),
        "dependence": parameters.dependence,
        "classifier_power": classifier.power if classifier else None,
        "rules": analysis.logic is not None,
        "sweeps": fit.sweeps,
        "notes": notes,
    }
