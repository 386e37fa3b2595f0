"""Columns of ids and labels: joining, splitting and stacking them."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from cobayes.inputs import TRIPLE
from cobayes.io.read import names
from cobayes.io.read.formats import records
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.table import whole

JOINT = "#"  # between an item's id and its question or option
_ANSWERS = ("response", "output", "summary")
_LIST = re.compile(r"\[(?!\[[^\[\],]+\]\]$)")  # a judge's `[[4]]` is none


def joined(parts: Sequence[pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return parts[0]
    texts = [pl.lit(part.cast(pl.String).str.strip_chars().fill_null("")) for part in parts]
    return pl.select(pl.concat_str(texts, separator=JOINT)).to_series()


def refined(table: pl.DataFrame, part: pl.Expr) -> pl.DataFrame:
    """`table` with each item replaced by one part of it, which is no longer the item's triple."""
    triple = [name for name in TRIPLE if name in table.columns]
    item = joined([table[name] for name in (["item"] if "item" in table.columns else triple)])
    item = item.cast(pl.String).str.strip_chars()
    return table.drop(triple).with_columns(item=pl.concat_str(item, part, separator=JOINT))


def unrefined(ids: pl.Series, parts: Iterable[str]) -> pl.Series:
    """The ids without an ending that names one of these questions or options."""
    endings = "|".join(map(pl.escape_regex, parts))
    return ids.cast(pl.String).str.replace(f"({JOINT}({endings}))+$", "") if endings else ids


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
    if any(cell and _LIST.match(cell) for cell in cells.head(50).to_list()):
        texts = cells.drop_nulls().unique()
        lists = list(map(records.written_list, texts))
        if None not in lists:
            places = cells.replace_strict(texts, range(len(texts)), return_dtype=pl.UInt32)
            return as_list_column(cells.name, lists).gather(places)
    if split and cells.str.contains(split, literal=True).any():
        return cells.str.split(split)
    return cells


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


def spread_records(sheet: Sheet) -> None:
    """`votes: [{judge, label}]` becomes the parallel lists `votes.judge` and `votes.label`.

    Records that list votes of their own are items, and get a row each.
    """
    for cells in filter(records.holds_records, sheet.frame):
        rows, nested = records.unnest(sheet, cells.name)
        if not any(nested):
            continue
        inner = records.to_frame(nested, sheet)
        if _are_items(inner):
            outer = sheet.frame.drop(cells.name)[rows]
            own = {name: f"{cells.name}_{name}" for name in inner.columns if name in outer}
            sheet.frame = outer.with_columns(inner.rename(own)) if outer.width else inner
            spread_records(sheet)
            return
        inner = inner.rename(f"{cells.name}.{{}}".format)
        lists = inner.group_by(pl.Series("", rows), maintain_order=True).all()
        every = pl.int_range(len(cells), eager=True).to_frame("")
        lists = every.join(lists, on="", how="left", maintain_order="left").drop("")
        sheet.frame = sheet.frame.drop(cells.name).with_columns(lists)


def _are_items(inner: pl.DataFrame) -> bool:
    """Whether the records show some text, and list records or labels that repeat."""

    def lists_votes(cells: pl.Series) -> bool:
        is_list = cells.dtype == pl.List
        return is_list and bool((cells.list.n_unique() < cells.list.len()).any())

    is_shown = any(names.is_content(name) or names.key(name) in _ANSWERS for name in inner.columns)
    is_vote = any(names.rank(name, "assessor") in (0, 1, 2) for name in inner.columns)
    has_votes = any(lists_votes(cells) or records.holds_records(cells) for cells in inner)
    return is_shown and has_votes and not is_vote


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
