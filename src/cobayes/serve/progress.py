"""How far a campaign has come."""

from typing import Any

from cobayes.result.error_rate import describe_errors
from cobayes.result.summary import summary_lines
from cobayes.serve.campaign import Campaign

_POINTS = 200  # of the history


def progress(campaign: Campaign) -> dict[str, Any]:
    """The votes are counted as they arrive. All else is as of the last fit."""
    snapshot, db = campaign.snapshot, campaign.reader
    summary = snapshot.result.summary
    query = "SELECT total(gain) FROM arrivals WHERE seq > ?"
    gain = int(db.execute(query, (campaign.through,)).fetchone()[0])
    fits = db.execute("SELECT * FROM fits WHERE votes <= ?", (summary["votes"],)).fetchall()
    lines = summary_lines(summary, str(campaign.folder))
    return {
        "kind": snapshot.form.kind,
        "items": summary["items"],
        "votes": summary["votes"] + gain,
        "arrived": snapshot.arrived + gain,
        "voted_items": int((snapshot.result.items["votes"] > 0).sum()),
        "known": summary.get("known", 0),
        "settled": summary.get("settled"),
        "labels": snapshot.label_counts,
        "error": error_range(summary),
        "advice": advice_of(campaign),
        "lines": [line for line in lines if line[0] != "Next"],
        "history": list(map(dict, fits[::-1][:: 1 + len(fits) // _POINTS][::-1])),
        "fit": {
            "running": campaign.running,
            "behind": campaign.behind,
            "error": campaign.error or None,
        },
    }


def advice_of(campaign: Campaign) -> dict[str, Any] | None:
    advice = campaign.router.plan.advice
    return {"stop": advice.stop, "text": str(advice)} if advice else None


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
