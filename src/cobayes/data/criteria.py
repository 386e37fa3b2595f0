"""The parts of a joined id, and the column that names what an item is rated for."""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from cobayes.data.text import as_text
from cobayes.inputs import JOINT, Inputs
from cobayes.io.read.cells.ids import joined

CRITERION = "criterion"
_CRITERIA = (CRITERION, "criteria", "aspect", "dimension", "metric", "attribute")
_SCORES = re.compile("score|rating|stars|grade|likert", re.IGNORECASE)


def item_columns(layout: dict[str, Any], items: pl.DataFrame) -> dict[str, pl.Series]:
    """The parts of the items' ids, and their own columns. `layout` is that of `Inputs`."""
    return _id_parts(layout, items["item"]) | items.drop("item").to_dict()


def criterion_among(columns: dict[str, pl.Series]) -> str | None:
    return next((name for name in columns if name.lower() in _CRITERIA), None)


def described_by_part(inputs: Inputs, earlier: Inputs | None) -> Inputs:
    """`inputs` with a row of `items` for each item, where they name only a part of its id.

    So a table of prompts describes each system's answer to them, on each criterion.
    """
    tables = [each.votes for each in (inputs, earlier) if each and each.votes is not None]
    given, ids = inputs.items, pl.Series("item", dtype=pl.String)
    if given is None or not _id_parts(inputs.layout, ids) or "item" not in given:
        return inputs
    ids = pl.concat([ids, *(as_text(t["item"].unique()) for t in tables if "item" in t)]).unique()
    named, parts = as_text(given["item"]), [*_id_parts(inputs.layout, ids).values()]
    keys = [joined(parts[:n]) for n in range(len(parts), 0, -1)] + parts[1:]
    key = max(keys, key=lambda key: named.is_in(key.implode()).sum())
    if key is keys[0]:
        return inputs
    rows = pl.DataFrame({JOINT: key, "item": ids}).sort("item")
    rows = rows.join(given.drop("item").with_columns(named.alias(JOINT)), on=JOINT)
    return replace(inputs, items=rows.drop(JOINT))


def sign_of_scores(inputs: Inputs) -> str | None:
    """What the headers say, for when the votes are too few to show a scale."""
    headers = _first_layout(inputs.layout).get("label", ())
    if len(headers) == 1 and _SCORES.search(headers[0]):
        return f"their column is called {headers[0]}"
    if criterion_among(_id_parts(inputs.layout, pl.Series(dtype=pl.String))):
        return "they are numbers given for criteria"
    return None


def _first_layout(read: dict[str, Any]) -> dict[str, Any]:
    return read["tables"][0]["layout"] if "tables" in read else {}


def _id_parts(read: dict[str, Any], ids: pl.Series) -> dict[str, pl.Series]:
    """The reader joins the columns of --item, the names of several label columns, and options."""
    layout = _first_layout(read)
    names = list(layout.get("item") or ["item"])
    if layout.get("form") in ("long", "files") and len(layout.get("label", ())) > 1:
        names.append(CRITERION)
    names += ["option"] * ("options" in read)
    if len(names) < 2:
        return {}
    parts = as_text(ids).str.split(JOINT)  # from the end, as the first may hold the joint itself
    found = {name: parts.list.get(-n, null_on_oob=True) for n, name in enumerate(names[::-1], 1)}
    found[names[0]] = (
        parts.list.reverse().list.slice(len(names) - 1).list.reverse().list.join(JOINT)
    )
    return {name: found[name].alias(name) for name in names}
