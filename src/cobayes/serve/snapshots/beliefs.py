"""Items' rows as they stand now: the last fit, and the frozen model on what has come since."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cobayes.data.labels.classes import Classes
from cobayes.data.text import as_text, retype
from cobayes.inputs import CONFIDENCE, Inputs
from cobayes.model.shard import Shard
from cobayes.model.votes import UNKNOWN
from cobayes.result.labels.items import judged_table
from cobayes.serve.snapshots.labels import Items, Part, Vote

Row = dict[str, Any]

_TIE, _TINY = 1e-6, 1e-30


class Standing(NamedTuple):
    """What is on the disk about one item."""

    item: str
    votes: dict[str, Vote]
    answer: str | None
    behind: int  # arrivals that the last fit lacks


def current_rows(snapshot: Items, standings: list[Standing]) -> list[Row]:
    """Empty for an item that the result does not have."""
    rows = {each.item: snapshot.part(each.item).row(each.item) for each in standings}
    for part in snapshot.parts:
        moved = [each for each in standings if each.behind and snapshot.part(each.item) is part]
        after = _judged(part, {each.item: each.votes for each in moved})
        before = _judged(part, {each.item: part.votes(each.item) for each in moved})
        rows |= {now.item: _moved(part, now, before[now.item], after[now.item]) for now in moved}
    return [rows[each.item] for each in standings]


def _moved(part: Part, now: Standing, before: Row, after: Row) -> Row:
    """Claims, rules and the like are in the fit alone, so its odds are moved and not replaced."""
    items, saved = part.result.items, part.row(now.item)
    row = {name: after.get(name, saved.get(name)) for name in items.columns}
    row["item"] = saved["item"] if saved else retype(pl.Series([now.item]), items["item"].dtype)[0]
    if now.answer is not None:
        row |= {"known": True} | _values(part, now.answer)
    if not (classes := part.result.summary["classes"]):
        return row
    columns = [f"p_{name}" for name in classes]
    odds = np.array([after[name] for name in columns])
    if now.answer is not None:
        odds = np.arange(len(classes)) == Classes(tuple(classes)).find(now.answer)
    elif saved and not saved["known"]:
        odds *= [(saved[name] + _TINY) / (before[name] + _TINY) for name in columns]
    p = odds / odds.sum()
    leaders = np.flatnonzero(p >= p.max() - _TIE)
    label = part.dataset.labels[int(leaders[0])]
    verdict = {"label": label, "confidence": float(p.max()), "tie": len(leaders) > 1}
    return row | verdict | dict(zip(columns, p.tolist(), strict=True))


def _judged(part: Part, votes: dict[str, dict[str, Vote]]) -> dict[str, Row]:
    """By item, from its votes and its columns alone."""
    if not votes:
        return {}
    nobody = {"?": (None, None)}  # keeps an item without votes in the batch
    rows = [(item, who, *vote) for item in votes for who, vote in (votes[item] or nobody).items()]
    codes = {item: code for item in votes if (code := part.code(item)) is not None}
    described = part.dataset.items[list(codes.values())]
    described = described.with_columns(pl.Series("item", list(codes), pl.String))
    model = part.result.model
    batch = model.schema.encode(Inputs(votes_table(rows), described if codes else None))
    shard = Shard(batch.votes, np.full(len(batch.items), UNKNOWN, np.int32))
    table = judged_table(batch.items, model.judge(batch, shard), shard.per_item, shard.known)
    return dict(zip(votes, table.to_dicts(), strict=True))


def votes_table(rows: Sequence[tuple[object, ...]]) -> pl.DataFrame:
    """From rows of item, assessor, label and confidence."""
    types = dict.fromkeys(("item", "assessor", "label"), pl.String) | {CONFIDENCE: pl.Float64}
    table = pl.DataFrame(rows, types, orient="row")
    return table if table[CONFIDENCE].count() else table.drop(CONFIDENCE)


def _values(part: Part, answer: str) -> Row:
    """Those of a rating that is known."""
    places = part.result.model.schema.scale.places
    if places is None:
        return {}
    code = Classes(tuple(part.labels)).find(answer)
    value = float(answer) if code is None else float(places[code])
    return dict.fromkeys(("value", "value_low", "value_high"), value)


def label_text(row: Row) -> str | None:
    """The label of a row, or its value."""
    if "label" not in row:
        return f"{row['value']:.4g}"
    return as_text(pl.Series([row["label"]]))[0]  # type: ignore[no-any-return]
