"""Why an item with numeric votes got its value."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from cobayes.data.features import Column
from cobayes.data.text import as_text
from cobayes.model.observe import Items
from cobayes.model.shard import Shard
from cobayes.model.values import expected
from cobayes.pipeline.analysis import Analysis
from cobayes.result.explanation.explanation import Explanation
from cobayes.result.ratings.figures import figure
from cobayes.result.words import printable

_MOST_VOTES = 20  # in print
_FAR = 0.5  # the weight below which a vote is called an outlier
_COLUMNS = {"kind": str, "name": str, "vote": str, "change": float, "why": str}

Step = tuple[str, str, str | None, float, str]


class ValueExplanation(Explanation):
    """A step a row: `kind, name, vote, change, total, why`. The changes add up to the value."""

    def _lines(self) -> Iterator[str]:
        verdict = self.verdict
        margin = (verdict["value_high"] - verdict["value_low"]) / 10 or None
        value, low, high = (figure(verdict[f"value{end}"], margin) for end in ("", "_low", "_high"))
        sure = "known" if verdict["known"] else f"95% between {low} and {high}"
        yield printable(f"{verdict['item']}: {value}, {sure}") + "\n"
        is_vote = pl.col("kind") == "vote"
        minor = is_vote & (
            (pl.col("change").abs() * is_vote).rank("ordinal", descending=True) > _MOST_VOTES
        )
        rows = self.filter(~minor).select("name", "vote", "change", "why").rows()
        if len(rest := self.filter(minor)):
            rows.append((f"{len(rest):,} more votes", None, rest["change"].sum(), ""))
        for name, vote, change, why in [*rows, ("total", None, verdict["value"], "")]:
            said = name if vote is None else f"{name} says {vote}"
            yield printable(f"{said:30} {figure(change, margin):>10}  {why}".rstrip())


def explain_value(analysis: Analysis, code: int, verdict: dict[str, Any]) -> ValueExplanation:
    """`verdict` is the item's row of `items`."""
    steps = list(_steps(analysis, code))
    blind = analysis.rated[1].blind[code]
    rest = blind - sum(step[3] for step in steps)
    if abs(rest) > 1e-9 * (1 + abs(blind)):
        if any(step[0] == "trusted" for step in steps):
            steps.append(("trusted", "trusted votes", None, rest, "They define the value."))
        elif analysis.rated[0].line:
            steps.append(("sample", "sample", None, rest, "What the random answers showed."))
        else:
            steps.append(("scale", "end of the scale", None, rest, "No vote goes beyond it."))
    if verdict["known"]:
        steps.append(("answer", "known answer", None, verdict["value"] - blind, "It is certain."))
    table = pl.DataFrame(steps, _COLUMNS, orient="row")
    table = table.insert_column(4, table["change"].cum_sum().alias("total"))
    return ValueExplanation.of(table, verdict=verdict, _steps=len(table))


def _steps(analysis: Analysis, code: int) -> Iterator[Step]:
    (ratings, values), dataset, schema = analysis.rated, analysis.dataset, analysis.state.schema
    crowd, criterion = ratings.crowd, values.criterion[code : code + 1]
    c, columns = int(criterion[0]), schema.item_columns
    centre, spread = crowd.units.centre[c], crowd.units.spread[c]
    prior = expected(ratings, criterion, schema.features(columns, dataset.items[code]))[0]
    yield "prior", "before any vote", None, centre + spread * prior, _like(columns)
    left = ratings.left[c]
    if ratings.content:
        from cobayes.result.explanation.clues import value_clues

        if found := value_clues(analysis, ratings.content, code):
            prior, left = prior + found[0], left * (1 - ratings.content.explained[c])
            yield "content", "content", None, spread * found[0], found[1]

    taken = analysis.shards.take(np.array([code]))
    shard = Shard(taken.votes, taken.known)
    shard.sweep(crowd, Items(criterion, np.ones((1, 1))))
    who, label, weight = shard.votes.assessor, shard.votes.label, shard.marked("weight")
    leniency, slope, noise = (part[c, who] for part in crowd.raters)
    said = (crowd.places[label] - centre) / spread - leniency
    precision = shard.marked("evidence")[0, 1] + 1 / left
    changes = spread * weight * slope * (said - slope * prior) / noise / precision
    lenient = spread * (leniency + (slope - 1) * crowd.mean[c])
    firm = crowd.firmness(shard.votes)
    names = as_text(dataset.assessors["assessor"].gather(who)).fill_null("a vote")
    for n, (name, vote) in enumerate(
        zip(names, as_text(dataset.labels.gather(label)), strict=True)
    ):
        if crowd.trusted[who[n]]:
            yield "trusted", name, vote, 0.0, "Is trusted: see below."
            continue
        margin, voice = spread * np.sqrt(noise[n]), crowd.voices.mean[who[n]]
        why = f"Usually {figure(abs(lenient[n]), margin)} {'above' if lenient[n] > 0 else 'below'}"
        why += f" the rest, give or take {figure(margin)}."
        why += " Seems to guess." * bool(crowd.guessing[who[n]] > 0.9)
        why += " Shares a voice with an echo." * bool(voice < 1)
        why += " An outlier, so it counts for less." * bool(weight[n] < _FAR * voice * firm[n])
        why += " Less sure than usual." * bool(firm[n] < _FAR)
        why += " Surer than usual." * bool(firm[n] > 1 / _FAR)
        yield "vote", name, vote, float(changes[n]), why


def _like(columns: tuple[Column, ...]) -> str:
    names = " and ".join(column.name for column in columns)
    return f"The mean of the items with its {names}." if names else "The mean of the items."
