"""Cells that list records, such as `votes: [{judge, label}]`."""

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells.lists import repeat_members
from cobayes.io.read.formats import records
from cobayes.io.read.sheet import Sheet

_ANSWERS = ("response", "output", "summary")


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
        inner = inner.rename({name: f"{cells.name}.{name}" for name in inner.columns})
        lists = inner.group_by(pl.Series("", rows), maintain_order=True).all()
        every = pl.int_range(len(cells), eager=True).to_frame("")
        lists = every.join(lists, on="", how="left", maintain_order="left").drop("")
        sheet.frame = sheet.frame.drop(cells.name).with_columns(lists)


def _are_items(inner: pl.DataFrame) -> bool:
    """Whether the records show some text, and list records or labels that repeat."""
    is_shown = any(names.is_content(name) or names.key(name) in _ANSWERS for name in inner.columns)
    is_vote = any(names.rank(name, "assessor") in (0, 1, 2) for name in inner.columns)
    has_votes = any(
        records.holds_records(c) or (c.dtype == pl.List and repeat_members(c).any()) for c in inner
    )
    return is_shown and has_votes and not is_vote
