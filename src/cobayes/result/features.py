"""What the user said about some items: their triple, text and other columns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from cobayes.encode.statements import has_triples
from cobayes.encode.text import as_text
from cobayes.inputs import TRIPLE

if TYPE_CHECKING:
    from cobayes.result.result import Result


def features_of(result: "Result", codes: Sequence[int]) -> list[dict[str, str]]:
    """For these rows of `result.items`, the cells that are not empty, as text."""
    items, given = result.items[codes], result.inputs.items
    triples = items.select(TRIPLE).to_dicts() if has_triples(items) else [{} for _ in codes]
    rows: list[dict[str, Any]] = triples
    if given is not None:
        for key in (TRIPLE, ("item",)):
            if set(key) <= set(given.columns) & set(items.columns):
                # A triple names a row only where no id does.
                named = "item" in given and key == TRIPLE
                table = given.filter(pl.col("item").is_null()) if named else given
                wanted, keys = _key(items, key), _key(table, key)
                hits = keys.is_in(wanted.implode()).fill_null(False)
                cells = table.filter(hits).drop(
                    "item", *TRIPLE[: 3 * has_triples(table)], strict=False
                )
                found = dict(zip(keys.filter(hits), cells.to_dicts(), strict=False))
                rows = [row | found.get(name, {}) for row, name in zip(rows, wanted, strict=True)]
    return [
        {name: str(value) for name, value in row.items() if value not in (None, "")} for row in rows
    ]


def _key(table: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    parts = pl.DataFrame([as_text(table[name]) for name in columns])
    return parts.select(pl.concat_str(columns, separator="\t")).to_series()
