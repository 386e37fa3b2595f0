"""Data on the labels that the items' content speaks against."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from cobayes.result.explanation.wording import content_clues
from cobayes.result.features import features_of

if TYPE_CHECKING:
    from cobayes.result.result import Result

_MOST_ITEMS = 50


def disputed(result: "Result") -> dict[str, Any] | None:
    if not result.summary.get("content") or result.disputed.is_empty():
        return None
    table, numbered = (
        result.disputed.head(_MOST_ITEMS),
        result.items.select("item").with_row_index(),
    )
    codes = table.join(numbered, on="item", maintain_order="left")["index"].to_numpy()
    labels, places = result.analysis.dataset.labels, np.arange(len(result.summary["classes"]))
    sides = (table[name].replace_strict(labels, places) for name in ("content_label", "label"))
    texts = (
        max((cell for cell in cells.values() if any(map(str.isalpha, cell))), key=len, default="")
        for cells in features_of(result, codes.tolist())
    )
    table = table.with_columns(
        pl.col("item", "label", "content_label").cast(pl.String),
        why=pl.Series(content_clues(result, codes, *(side.to_numpy() for side in sides))),
        text=pl.Series(texts),
    )
    return {"rows": table.to_dicts(), "count": len(result.disputed)}
