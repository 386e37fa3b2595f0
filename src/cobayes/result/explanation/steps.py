"""The steps of the waterfalls of some items, from a result's saved tables."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from cobayes.model.evidence import CERTAIN
from cobayes.result.explanation import wording

if TYPE_CHECKING:
    from cobayes.result.result import Result

_CODE, _KIND, _WEIGHT = pl.col("code"), pl.col("kind"), pl.col("log_odds")
_CERTAIN_KINDS = ["prior", "rule", "known answer"]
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
    has_prior = ~_CODE.is_in(reasons.filter(term="derived")["code"].implode())
    rest = rest.filter((_WEIGHT.abs() > _ROUNDING) | (pl.col("term") == "prior") & has_prior)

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


class Bar(NamedTuple):
    """On an axis from 0 to 1."""

    start: float
    end: float
    weight: str


def bars(kinds: Sequence[str], log_odds: Sequence[float]) -> list[Bar]:
    """One for each step of an item, and one for the total. A certainty runs off the scale."""
    decisive = np.isin(kinds, _CERTAIN_KINDS) & (np.abs(log_odds) >= CERTAIN / 3)
    totals = np.append(0, np.cumsum(log_odds))
    open_totals = totals[: 1 + np.count_nonzero(decisive.cumsum() == 0)]
    low, high = min(open_totals.min(), -0.5), max(open_totals.max(), 0.5)
    places = np.clip(totals, low - (high - low) / 2, high + (high - low) / 2)
    low, high = min(low, places.min()), max(high, places.max())
    ends = ((places - low) / (high - low)).tolist()
    spans = [*pairwise(ends), (ends[0], ends[-1])]
    flags = [*decisive, decisive.any() and totals[-1] >= CERTAIN / 3]
    return [
        Bar(*span, "decisive" if flag else f"{round(weight, 2) + 0.0:+,.2f}")
        for span, weight, flag in zip(spans, [*log_odds, totals[-1]], flags, strict=True)
    ]
