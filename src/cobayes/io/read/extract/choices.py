"""Multi-select answers: each option of an item becomes a yes/no item of its own."""

from collections.abc import Sequence

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import JOINT
from cobayes.io.read import limits
from cobayes.io.read.cells.ids import refined
from cobayes.io.read.cells.lists import as_lists
from cobayes.io.read.cells.spelling import OPPOSITE, distinct_labels, label_key
from cobayes.io.wording import listed


def tidy(table: pl.DataFrame) -> pl.DataFrame:
    """`table` with its labels as lists of text without blanks."""
    option = pl.element().str.strip_chars()
    return table.with_columns(as_lists(table["label"]).list.eval(option.filter(option != "")))


def is_multiple(table: pl.DataFrame) -> bool:
    return table["label"].dtype == pl.List and bool((tidy(table)["label"].list.len() > 1).any())


def single(table: pl.DataFrame) -> pl.DataFrame:
    """Lists that never hold two labels are a single choice."""
    if table["label"].dtype != pl.List:
        return table
    return tidy(table).with_columns(pl.col("label").list.first())


def is_per_option(table: pl.DataFrame) -> bool:
    """Whether the table is already as the results have it: `item#option`, and yes or no."""
    if "item" not in table or table.schema.get("label") == pl.List:
        return False
    is_divided = table["item"].cast(pl.String).str.contains(JOINT, literal=True).all()
    labels = distinct_labels(table["label"]) if "label" in table and is_divided else []
    return bool(is_divided) and all(label_key(label) in OPPOSITE for label in labels)


def options(tables: Sequence[pl.DataFrame], name: str, earlier: Sequence[str] = ()) -> list[str]:
    """Every option that was chosen anywhere, as the first table to have it most often spells it."""
    found = {option.lower(): option for option in earlier}
    for table in tables:
        counts = tidy(table)["label"].explode().drop_nulls().value_counts()
        for option in counts.sort("count", "label", descending=[True, False])["label"]:
            found.setdefault(option.lower(), option)
    if len(found) > limits.OPTIONS:
        raise InputError(
            f"{name}: the answers hold {len(found):,} options, such as "
            f"{listed(list(found.values())[:3])}; the limit is {limits.OPTIONS:,}. "
            "If this is free text, name another column with --label."
        )
    return sorted(found.values())


def per_option(table: pl.DataFrame, options: Sequence[str]) -> pl.DataFrame:
    """A row for each row and option. A `label` says whether that option was chosen, or is null."""
    option, each = pl.col(JOINT), pl.DataFrame({JOINT: options}, {JOINT: pl.String})
    if "label" not in table.columns:
        return refined(table.join(each, how="cross"), option).drop(JOINT)
    chosen = pl.col("label").list.eval(pl.element().str.to_lowercase())
    rows = tidy(table).with_columns(chosen).join(each, how="cross")
    answer = pl.col("label").list.contains(option.str.to_lowercase())
    label = pl.when(answer).then(pl.lit("yes")).when(~answer).then(pl.lit("no"))
    return refined(rows.with_columns(label=label), option).drop(JOINT)


def for_new_options(table: pl.DataFrame, old: str, new: Sequence[str]) -> pl.DataFrame:
    """Rows like those of the `old` option for `new` ones, which none of these answers chose."""
    ending = f"{JOINT}{old}"
    item = pl.col("item").cast(pl.String)
    rows = table.filter(item.str.ends_with(ending)).with_columns(item.str.strip_suffix(ending))
    if "label" in rows:
        nothing = pl.when(pl.col("label").is_not_null()).then(pl.lit([], pl.List(pl.String)))
        rows = rows.with_columns(label=nothing)
    return per_option(rows, new)
