"""The tables of several fits as one."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from cobayes.data.criteria import CRITERION, criterion_among, item_columns
from cobayes.data.schema import Schema
from cobayes.data.text import as_text
from cobayes.pipeline.criteria import Groups
from cobayes.result.ratings.tables import VALUES

_LABELS = "label", "truth"
_TAIL = 0.025


def stacked(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Labels become text, and a column that a table lacks is null in its rows."""
    texts = [t.with_columns(as_text(t[name]) for name in _LABELS if name in t) for t in tables]
    return pl.concat([t for t in texts if t.width] or [pl.DataFrame()], how="diagonal_relaxed")


def named(tables: Iterable[pl.DataFrame], groups: Groups) -> pl.DataFrame:
    """`stacked`, with the criteria that each row is about."""
    return stacked(
        table.select(pl.lit(", ".join(names)).alias(CRITERION), pl.all())
        for table, names in zip(tables, groups, strict=True)
        if len(table)
    )


def with_criterion(
    verdicts: pl.DataFrame, items: pl.DataFrame, schema: Schema, layout: dict[str, Any]
) -> pl.DataFrame:
    """`verdicts` on `items`, where the value of yes and no is the probability of yes."""
    columns = item_columns(layout, items)
    criterion = as_text(columns[criterion_among(columns) or CRITERION]).alias(CRITERION)
    if schema.scale.kind == "classes" and schema.true_class is not None and len(schema.classes) < 3:
        true = pl.col(f"p_{schema.classes[schema.true_class]}")
        ends = true, (true > 1 - _TAIL).cast(float), (true >= _TAIL).cast(float)
        verdicts = verdicts.with_columns(**dict(zip(VALUES, ends, strict=True)))
    return verdicts.select("item", criterion, pl.exclude("item", CRITERION))


def in_order(items: pl.DataFrame) -> pl.DataFrame:
    """What all rows have comes first, whichever fit does."""
    first = [name for name in ("item", CRITERION, *VALUES, "label", "confidence") if name in items]
    return items.select(*first, pl.exclude(*first, "^p_.*$"), "^p_.*$")
