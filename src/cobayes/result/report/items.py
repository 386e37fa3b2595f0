"""Data on single items: the doubtful ones with their waterfalls, and conflicts with the rules."""

from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from cobayes.inputs import TRIPLE
from cobayes.result.ask.stakes import Stakes, stakes_of
from cobayes.result.explanation.explanation import verdicts
from cobayes.result.explanation.steps import bars, fold, steps
from cobayes.result.explanation.wording import short_name
from cobayes.result.labels.error_rate import SETTLED

if TYPE_CHECKING:
    from cobayes.result.result import Result

_MOST_ITEMS, _MOST_TO_CHECK, _MOST_CONFLICTS = 100, 500, 100
_MOST_STEPS = 12  # of one kind on one item
_ALL_STEPS = 1200  # on the page
_ALL_VOTES = 50_000  # that are put into words before most are folded away
_MOST_FEATURES, _MOST_RIVALS = 8, 5


def doubtful(result: "Result") -> dict[str, Any] | None:
    """The least sure items that have evidence, with waterfalls; then the rest of those to check."""
    items, terms = result.items, result.table("terms")
    evidence = [
        pl.col(name) != 0
        for name in ("claims", "rules", "graph", "classifier", "content")
        if name in terms
    ]
    heard = terms.select(pl.any_horizontal(pl.lit(items["votes"] > 0), *evidence)).to_series()
    table = items.select("confidence", "known").with_row_index("code")
    table = table.with_columns(terms["ballots"], heard=heard).head(result.summary["items"])
    unsettled = table.filter(pl.col("confidence") < SETTLED)
    chosen = table.filter("heard", ~pl.col("known")).bottom_k(
        _MOST_ITEMS, by=["confidence", "code"]
    )
    chosen = chosen.sort("confidence", "code")
    before = pl.col("ballots").cast(pl.Int64).cum_sum() - pl.col("ballots")
    codes = chosen.filter(before < _ALL_VOTES)["code"].to_list()
    rows = _waterfalls(result, codes) if codes else []
    to_check, share = _to_check(result) if len(unsettled) else ([], 0.0)
    explained = set(codes[: len(rows)])
    rest = [code for code in to_check if code not in explained]
    rows += [row | _headline(row) for row in verdicts(result, rest)] if rest else []
    for row, code in zip(rows, codes[: len(explained)] + rest, strict=True):
        row["to_check"] = code in to_check
    if not rows:
        return None
    return {
        "rows": rows,
        "explained": len(explained),
        "to_check": len(to_check),
        "share": share,
        "unheard": len(unsettled) - unsettled["heard"].sum(),
    }


def _to_check(result: "Result") -> tuple[list[int], float]:
    """As many of an expert's questions as hold half of the errors, and the share that they hold."""
    items, linked = result.items.head(result.summary["items"]), result.table("stakes")
    if len(linked):
        from cobayes.result.ask.planning import plan_for_stranger

        codes = plan_for_stranger(_MOST_TO_CHECK, Stakes.of_table(linked), 1.0).item
    else:  # the planner's own order where no rule links items, without compiling it
        beliefs = items.select(f"p_{name}" for name in result.summary["classes"])
        runs = beliefs.iter_slices(2**20 // beliefs.width)
        each = [stakes_of(run.to_numpy(order="c").astype(float), None).bits for run in runs]
        bits = pl.DataFrame({"bits": np.concatenate(each)}).with_row_index("code")
        first = bits.filter(pl.col("bits") > 0).bottom_k(
            _MOST_TO_CHECK, by=[-pl.col("bits"), "code"]
        )
        codes = first.sort(-pl.col("bits"), "code")["code"].to_numpy()
    errors = 1 - items["confidence"].to_numpy()
    held = np.cumsum(np.append(0, errors[codes])) / errors.sum()
    count = min(int(np.searchsorted(held, 0.5)), len(codes))
    return codes[:count].tolist(), float(held[count])


def _waterfalls(result: "Result", codes: list[int]) -> list[dict[str, Any]]:
    table = steps(result, codes)
    tallies: dict[int, Counter[str]] = {code: Counter() for code in codes}
    counts = table.drop_nulls("vote").group_by("code", "vote", maintain_order=True).len()
    for code, vote, count in counts.iter_rows():
        tallies[code][vote] = count
    by_item = fold(table, _MOST_STEPS).rows_by_key("code", named=True)
    rows, room = [], _ALL_STEPS
    for code, verdict in zip(codes, verdicts(result, codes), strict=True):
        if (room := room - len(by_item[code])) < 0:
            break
        kinds, weights = ([step[key] for step in by_item[code]] for key in ("kind", "log_odds"))
        *drawn, total = bars(kinds, weights)
        features = dict(islice(verdict["features"].items(), _MOST_FEATURES))
        rows.append(
            verdict
            | {
                **_headline(verdict),
                "features": features,
                "longest": max(features, key=lambda name: len(features[name]), default=None),
                "tally": tallies[code].most_common(),
                "steps": list(zip(by_item[code], drawn, strict=True)),
                "total": total,
            }
        )
    return rows


def _headline(verdict: dict[str, Any]) -> dict[str, str]:
    """The item's `title`, and a `gist` of it: its statement, or else its longest cell."""
    item, features = verdict["item"], verdict["features"]
    if not set(TRIPLE) <= features.keys():
        longest = max(features.values(), key=len, default="")
        return {"title": item, "gist": longest if any(map(str.isalpha, longest)) else ""}
    triple = [features[name] for name in TRIPLE]
    statement = " · ".join(map(short_name, triple))
    if item == " ".join(triple):
        return {"title": statement, "gist": ""}
    return {"title": item, "gist": statement}


def conflicts(result: "Result") -> dict[str, Any] | None:
    """First the conflicts that stay most open: where the second statement is likeliest."""
    table = result.conflicts
    if table.is_empty():
        return None
    groups = table.group_by("conflict").agg(pl.len(), second=pl.col("probability").top_k(2).min())
    chosen = groups.sort("second", "conflict", descending=[True, False]).head(_MOST_CONFLICTS)
    members = table.filter(pl.col("conflict").is_in(chosen["conflict"].implode()))
    members = members.sort("probability", descending=True, maintain_order=True)
    shown = members.group_by("conflict").head(_MOST_RIVALS).rows_by_key("conflict", named=True)
    return {
        "count": len(groups),
        "rows": [(shown[key], size - len(shown[key])) for key, size, _ in chosen.iter_rows()],
    }
