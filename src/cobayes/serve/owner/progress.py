"""How far a campaign has come."""

from typing import Any

from cobayes.pipeline.arrivals import NOTE
from cobayes.result.labels.error_rate import describe_errors
from cobayes.serve.campaign import Campaign

_POINTS = 200  # of the history


def progress(campaign: Campaign) -> dict[str, Any]:
    """The votes are counted as they arrive. All else is as of the last fit."""
    snapshot, db = campaign.snapshot, campaign.reader
    summary = snapshot.result.summary
    query = "SELECT total(gain) FROM arrivals WHERE seq > ?"
    gain = int(db.execute(query, (campaign.through,)).fetchone()[0])
    fits = db.execute("SELECT * FROM fits WHERE votes <= ?", (summary["votes"],)).fetchall()
    is_ranked = snapshot.result.inputs.are_comparisons
    lines = snapshot.result.lines(None)
    table = snapshot.result.ranking if is_ranked else snapshot.result.items
    each = len(snapshot.form.items(""))  # a vote on tags is one on each
    return {
        "kind": snapshot.form.kind,
        "items": summary["items"] // each,
        "votes": (summary["votes"] + gain) // each,
        "arrived": (snapshot.arrived + gain) // each,
        "voted_items": int((table["votes"] > 0).sum()) // each,
        "known": summary["known"],
        "settled": snapshot.settled,
        "labels": snapshot.label_counts,
        "error": error_range(summary),
        "advice": campaign.router.plan.advice,
        "lines": [
            line for line in lines if summary["votes"] and line[0] != "Next" and line[1] != NOTE
        ],
        "history": list(map(dict, fits[::-1][:: 1 + len(fits) // _POINTS][::-1])),
        "fit": {
            "running": campaign.running,
            "behind": campaign.behind,
            "error": campaign.error or None,
        },
    }


def error_range(summary: dict[str, Any]) -> dict[str, Any] | None:
    if summary.get("error_rate_low") is None or not (summary["votes"] or summary["claims"]):
        return None
    return {
        "expected": summary["expected_error_rate"],
        **{name: summary[f"error_rate_{name}"] for name in ("low", "high", "basis")},
        "sample": summary["sample"],
        "wrong": summary["sample_wrong"],
        "text": ", ".join(describe_errors(summary)) + ".",
    }
