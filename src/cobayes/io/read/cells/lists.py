"""Cells that list several values, and stacking tables of which some have such cells."""

import re
from collections.abc import Sequence

import polars as pl

from cobayes.io.read.cells.numbers import whole
from cobayes.io.read.formats import records

_LIST = re.compile(r"\[(?!\[[^\[\],]+\]\]$)")  # a judge's `[[4]]` is none


def read_choices(cells: pl.Series, split: str | None = None) -> pl.Series:
    """Labels as they are, or as lists where some cell holds several."""
    if isinstance(cells.dtype, pl.Array):
        cells = cells.arr.to_list()
    if isinstance(cells.dtype, pl.List):
        if cells.dtype.inner.is_float():
            return cells.list.eval(
                pl.element().fill_nan(None).cast(pl.String).str.strip_suffix(".0")
            )
        if cells.dtype.inner.is_nested():
            return as_list_column(cells.name, cells.to_list())
        return cells.cast(pl.List(pl.String))
    if split and cells.dtype in (pl.Categorical, pl.Enum):
        cells = cells.cast(pl.String)
    if cells.dtype != pl.String:
        return whole(cells)
    if _are_written_lists(cells, is_expected=bool(split)):
        texts = cells.drop_nulls().unique()
        places = cells.replace_strict(texts, range(len(texts)), return_dtype=pl.UInt32)
        return as_list_column(cells.name, [_members(text, split) for text in texts]).gather(places)
    if split and cells.str.contains(split, literal=True).any():
        return cells.str.split(split)
    return cells


def _are_written_lists(cells: pl.Series, is_expected: bool) -> bool:
    """Whether most of the first cells are lists as JSON or Python writes them; if expected, any."""
    if is_expected:
        cells = cells.filter(cells.str.starts_with("["))
    first = (cells.drop_nulls() if cells.head(50).has_nulls() else cells).head(50).to_list()
    lists = sum(records.written_list(cell) is not None for cell in first if _LIST.match(cell))
    return 2 * lists > len(first)


def _members(cell: str, split: str | None) -> list[object] | None:
    if (written := records.written_list(cell)) is not None or not cell.strip():
        return written
    return [*cell.split(split)] if split else [cell]


def repeat_members(lists: pl.Series) -> pl.Series:
    """Which lists hold a value twice, as an item's votes may, and one answer's options never do."""
    return lists.list.n_unique() < lists.list.len()


def as_list_column(name: str, lists: Sequence[Sequence[object] | None]) -> pl.Series:
    """Lists of text; a member that is itself a list stays JSON."""
    texts = [each and list(map(records.as_text, each)) for each in lists]
    return pl.Series(name, texts, dtype=pl.List(pl.String))


def as_lists(labels: pl.Series) -> pl.Series:
    """Each label as a list of one. A missing label stays missing, as an empty list is an answer."""
    if labels.dtype == pl.List:
        return labels
    text = pl.lit(labels.cast(pl.String))
    lists = pl.select(pl.when(text.is_not_null()).then(pl.concat_list(text)))
    return lists.to_series().alias(labels.name)


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Tables one below another. A column whose type differs between them becomes text."""
    tables = [table for table in tables if table.height] or tables[:1]
    if len(tables) == 1:
        return tables[0]
    types: dict[str, set[pl.DataType]] = {}
    for table in tables:
        for name, dtype in table.schema.items():
            types.setdefault(name, set()).add(dtype)
    mixed = {
        n for n, kinds in types.items() if len(kinds) > 1 and not all(k.is_integer() for k in kinds)
    }

    def unified(cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.List or cells.name not in mixed:
            return cells
        return as_lists(cells) if pl.List(pl.String) in types[cells.name] else cells.cast(pl.String)

    if mixed:
        tables = [pl.DataFrame([unified(cells) for cells in table]) for table in tables]
    return pl.concat(tables, how="diagonal_relaxed", rechunk=True)
