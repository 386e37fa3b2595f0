"""One way to read a sheet, with the votes that it gives."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from cobayes.io.read.cells import profile
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.table import locate_triple

ENOUGH = 10  # rows or items, below which a pattern may be chance


@dataclass
class Reading:
    sheet: Sheet
    layout: Layout
    votes: pl.DataFrame
    is_sole: bool = True  # no other votes come before these or with them
    classes: list[str] = field(default_factory=list)

    @property
    def is_unnamed(self) -> bool:
        return "assessor" not in self.votes if self.layout.compares else self.layout.is_unnamed

    @cached_property
    def item(self) -> list[str]:
        triple = {} if self.layout.tool else locate_triple(self.sheet)
        return [*(self.layout.item or ()), *triple.values()]

    @property
    def label(self) -> list[str]:
        return list(self.layout.label or ())

    @cached_property
    def others(self) -> list[str]:
        """The columns that the layout leaves out. A tool's own are accounted for."""
        used = {*self.layout.columns(), *self.item}
        return [] if self.layout.tool else [n for n in self.sheet.frame.columns if n not in used]

    @cached_property
    def rows(self) -> pl.DataFrame:
        """A part of the sheet, for the tests to look at."""
        frame = self.sheet.frame
        if self.layout.form in ("wide", "survey", "counts") and not self.others:
            return profile.some_rows(frame)
        return profile.some_items(frame, self.item) if self.others else frame.head(profile.ROWS)

    @cached_property
    def some_votes(self) -> pl.DataFrame:
        """Some votes of most assessors, however the table is sorted."""
        height, half = self.votes.height, profile.ROWS // 4
        return self.votes[
            sorted({*range(min(height, half)), *range(0, height, height // half + 1)})
        ]
