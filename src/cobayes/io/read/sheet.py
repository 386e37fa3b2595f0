"""One table on its way through the reader, with a record of what was done to it."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from cobayes.errors import InputError
from cobayes.io.write.spreadsheet import unguarded


@dataclass
class Sheet:
    name: str  # for messages
    frame: pl.DataFrame
    typed: bool = False  # from a data frame or Parquet, whose cells are exact
    may_have_exponents: bool = True  # a file's bytes show this quicker than its cells
    tab: str | None = None  # its name within a workbook, archive or document of several
    grid: pl.DataFrame | None = None  # all its cells, if the header was a guess
    tool: str | None = None  # whose nested document it was made from
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.name}: {problem}")

    def note(self, remark: str) -> None:
        self.notes.append(remark)

    def drop(self, reason: str, rows: pl.Expr) -> None:
        """Remove and count the rows where `rows` is true."""
        kept = self.frame.remove(rows)
        if kept.height < self.frame.height:
            self.dropped[reason] += self.frame.height - kept.height
            self.frame = kept

    def unguard(self) -> None:
        """Take off the apostrophes that `next` and `audit` put before what looks like a formula."""
        if not self.typed:
            texts = (cells for cells in self.frame if cells.dtype == pl.String)
            self.frame = self.frame.with_columns(map(unguarded, texts))

    def trim(self) -> None:
        """Strip the blanks around typed-in text. This costs as much as parsing it did."""
        texts = [] if self.typed else [cells for cells in self.frame if cells.dtype == pl.String]
        is_broad = len(texts) > self.frame.height  # then one look at all cells is quicker
        if texts and (not is_broad or pl.concat(texts).str.contains(r"^\s|\s$|^$").any()):
            text = pl.col(pl.String).str.strip_chars()
            self.frame = self.frame.with_columns(text.replace("", None))


def column(name: str) -> pl.Expr:
    """The column of exactly this name; `pl.col` would read "*" or "^a$" as a pattern."""
    return pl.col(f"^{pl.escape_regex(name)}$" if name == "*" or name[:1] == "^" else name)
