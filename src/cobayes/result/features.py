"""What the user said about some items: their triple, text and other columns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from cobayes.data.statements import has_triples
from cobayes.data.text import as_text
from cobayes.inputs import TRIPLE
from cobayes.io.vectors import is_vector
from cobayes.result.given import respelled

if TYPE_CHECKING:
    from cobayes.result.result import Result


def features_of(result: "Result", codes: Sequence[int]) -> list[dict[str, str]]:
    """For these rows of `result.items`, the cells that are neither empty nor vectors, as text."""
    items, given = result.items[codes], result.inputs.items
    parts = [items.select(TRIPLE).to_dicts()] if has_triples(items) else []
    if given is not None and has_triples(given) and has_triples(items):
        unnamed = given.filter(pl.col("item").is_null()) if "item" in given else given
        parts.append(_look_up(items, unnamed, TRIPLE))
    if given is not None and "item" in given:
        if not all(rows := _look_up(items, given, ["item"])):
            ids = respelled(given["item"], result.items["item"])
            rows = _look_up(items, given.with_columns(item=ids), ["item"])
        parts.append(rows)
    return [
        {
            name: str(value)
            for part in parts
            for name, value in part[row].items()
            if name != "item" and value is not None and _is_worth_showing(str(value))
        }
        for row in range(len(codes))
    ]


def _is_worth_showing(cell: str) -> bool:
    return cell.lower() not in ("", "nan") and not is_vector(cell)


def _look_up(items: pl.DataFrame, table: pl.DataFrame, key: Sequence[str]) -> list[dict[str, Any]]:
    """For each of `items`, the last row of `table` that has its `key`."""
    wanted, keys = (
        pl.select(pl.concat_str([as_text(side[name]) for name in key], separator="\t")).to_series()
        for side in (items, table)
    )
    hits = keys.is_in(wanted.implode()).fill_null(False)
    rows = table.filter(hits).to_dicts()
    found = dict(zip(keys.filter(hits), rows, strict=True))
    return [found.get(name, {}) for name in wanted]
