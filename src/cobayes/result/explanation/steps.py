"""The steps of the waterfalls of some items, from a result's saved tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.model.evidence import CERTAIN
from cobayes.result.explanation import wording

if TYPE_CHECKING:
    from cobayes.result.result import Result

DECISIVE = CERTAIN / 2
"""From this weight on, a step settles the matter and has no meaningful length."""

_CODE, _KIND, _WEIGHT = pl.col("code"), pl.col("kind"), pl.col("log_odds")
_ROUNDING = 1e-10
_NOUNS = {"vote": "votes", "claim": "claims", "rule": "rules"}


def steps(result: "Result", codes: Sequence[int]) -> pl.DataFrame:
    """`code, kind, name, vote, log_odds, why`, in order. An item's rows add up to its verdict."""
    terms, reasons = result.table("terms"), result.table("reasons")
    chosen = terms.with_row_index("code").with_columns(
        end=pl.col("ballots").cast(pl.Int64).cum_sum()
    )[codes]
    counts = chosen["ballots"].cast(pl.Int64).to_numpy()
    rows = np.repeat(chosen["end"].to_numpy() - counts.cumsum(), counts) + np.arange(counts.sum())
    ballots = result.table("ballots")[rows].with_columns(code=np.repeat(chosen["code"], counts))
    reasons = reasons.filter(_CODE.is_in(codes))
    named = [wording.votes(result, ballots, chosen)] if len(ballots) else []
    named += [wording.reasons(result, reasons)] if len(reasons) else []

    # What a term's named steps leave of it is a step of its own, so that nothing goes missing.
    names = [name for name in terms.columns if name not in ("label", "runner_up", "ballots")]
    rest = chosen.unpivot(names, index="code", variable_name="term", value_name="whole")
    parts = pl.concat(
        [
            ballots.select("code", _WEIGHT.cast(pl.Float64), term=pl.lit("votes")),
            reasons.select("code", "log_odds", pl.col("term").cast(pl.String)),
        ]
    )
    parts = parts.group_by("code", "term").agg(part=_WEIGHT.sum(), parts=pl.len())
    rest = rest.join(parts, on=["code", "term"], how="left").fill_null(0)
    rest = rest.with_columns(log_odds=pl.col("whole") - pl.col("part"))
    rest = rest.filter((_WEIGHT.abs() > _ROUNDING) | (pl.col("term") == "prior"))

    table = pl.concat(
        [*named, wording.remainders(result, rest).with_columns(place=1)], how="diagonal_relaxed"
    )
    order = sorted(names, key=lambda name: name == "answer")
    table = table.sort(
        "code",
        pl.col("term").cast(pl.Enum(order)),
        pl.col("place").fill_null(0),
        -_WEIGHT,
        maintain_order=True,
    )
    return table.select("code", "kind", "name", "vote", "log_odds", "why")


def fold(table: pl.DataFrame, most: int) -> pl.DataFrame:
    """Keep each item's `most` strongest steps of a kind, and add up the others on each side."""
    table = table.with_row_index("place")
    weak = _KIND.is_in(list(_NOUNS)) & (
        _WEIGHT.abs().rank("ordinal", descending=True).over("code", "kind") > most
    )
    table = table.with_columns(weak=weak, side=_WEIGHT > 0)
    weak = pl.col("weak") & (pl.col("weak").sum().over("code", "kind", "side") > 1)
    folded = table.filter(weak).group_by("code", "kind", "side")
    side = pl.when("side").then(pl.lit("in favour")).otherwise(pl.lit("against"))
    more = folded.agg(pl.col("place").min(), _WEIGHT.sum(), pl.len()).with_columns(
        name=pl.format("{} more {} {}", wording.count(pl.col("len")), _KIND.replace(_NOUNS), side),
        why=pl.lit("Each is weaker than those shown."),
    )
    table = pl.concat([table.filter(~weak), more], how="diagonal").sort("place")
    return table.drop("place", "weak", "side", "len")


def positions(log_odds: Floats) -> Floats:
    """Where the running total stands on an axis from 0 to 1: at the start, then after each step."""
    totals = np.append(0, np.cumsum(log_odds))
    decided = np.append(False, np.cumsum(np.abs(log_odds) >= DECISIVE) > 0)
    low, high = min(totals[~decided].min(), -0.5), max(totals[~decided].max(), 0.5)
    room = (high - low) / 2  # for steps that run off the scale
    totals = np.clip(totals, low - room, high + room)
    low, high = min(low, totals.min()), max(high, totals.max())
    return np.asarray((totals - low) / (high - low))


def weight_text(log_odds: float) -> str:
    return "decisive" if abs(log_odds) >= DECISIVE else f"{round(log_odds, 2) + 0.0:+,.2f}"
