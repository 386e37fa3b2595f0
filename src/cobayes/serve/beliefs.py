"""Items' rows as they stand now: the last fit, and the frozen model on what has come since."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cobayes.data.classes import Classes
from cobayes.data.text import as_text, retype
from cobayes.inputs import CONFIDENCE, Inputs
from cobayes.model.shard import Shard
from cobayes.model.votes import UNKNOWN
from cobayes.result.items import judged_table
from cobayes.serve.snapshot import Snapshot, Vote

Row = dict[str, Any]


class Standing(NamedTuple):
    """What is on the disk about one item."""

    item: str
    votes: dict[str, Vote]
    answer: str | None
    behind: int  # arrivals that the last fit lacks


def current_row(snapshot: Snapshot, now: Standing) -> Row:
    """Claims, rules and the like are in the fit alone, so its odds are moved and not replaced."""
    items, code = snapshot.result.items, snapshot.codes.get(now.item, snapshot.code(now.item))
    saved = {} if code is None else items.row(code, named=True)
    if not now.behind:
        return saved
    row = dict.fromkeys(items.columns) | saved | {"votes": len(now.votes), "known": False}
    if not saved:
        row["item"] = retype(pl.Series([now.item]), items.schema["item"])[0]
    classes = snapshot.result.summary["classes"]
    columns = [f"p_{name}" for name in classes]
    judged = _judged(snapshot, now.item, now.votes)
    row |= {name: judged[name] for name in row.keys() & judged.keys() - {"item", "votes"}}
    odds = np.array([judged[name] for name in columns])
    if saved and not saved["known"] and classes:
        before = _judged(snapshot, now.item, snapshot.votes(now.item))
        odds *= [saved[name] / max(before[name], 1e-300) for name in columns]
    if now.answer is not None:
        odds = np.arange(len(classes)) == Classes(tuple(classes)).find(now.answer)
        row |= {"known": True} | _values(snapshot, now.answer)
    if classes:
        p = odds / odds.sum()
        leaders = np.flatnonzero(p >= p.max() - 1e-6)
        row |= dict(zip(columns, p.tolist(), strict=True))
        label = snapshot.dataset.labels[int(leaders[0])]
        row |= {"label": label, "confidence": float(p.max()), "tie": len(leaders) > 1}
    return row


def _judged(snapshot: Snapshot, item: str, votes: dict[str, Vote]) -> Row:
    model, code = snapshot.result.model, snapshot.code(item)
    cast = list(votes.values()) or [Vote(None)]  # type: ignore[arg-type]
    names = {"assessor": list(votes) or ["?"], "label": [vote.label for vote in cast]}
    table = pl.DataFrame(
        {"item": [item] * len(cast)} | names, schema_overrides={"label": pl.String}
    )
    if any(vote.confidence is not None for vote in cast):
        table = table.with_columns(pl.Series(CONFIDENCE, [v.confidence for v in cast], pl.Float64))
    described = None if code is None else snapshot.dataset.items[code]
    if described is not None:
        described = described.with_columns(item=pl.lit(item))
    batch = model.schema.encode(Inputs(table, described))
    shard = Shard(batch.votes, np.full(1, UNKNOWN, np.int32))
    state = model.judge(batch, shard)
    return judged_table(batch.items, state, shard.per_item, shard.known).row(0, named=True)


def _values(snapshot: Snapshot, answer: str) -> Row:
    """Those of a rating that is known."""
    places = snapshot.result.model.schema.scale.places
    if places is None:
        return {}
    code = Classes(tuple(snapshot.labels)).find(answer)
    value = float(answer) if code is None else float(places[code])
    return dict.fromkeys(("value", "value_low", "value_high"), value)


def label_text(row: Row) -> str | None:
    """The label of a row, or its value."""
    if "label" not in row:
        return f"{row['value']:.4g}"
    return as_text(pl.Series([row["label"]]))[0]  # type: ignore[no-any-return]
