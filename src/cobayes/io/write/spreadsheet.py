"""Tables that spreadsheets open, in which users' text must stay text."""

import json
from pathlib import Path

import polars as pl

# Text that already starts with apostrophes gets one more, so that `unguarded` is exact.
_FORMULA = r"^'*(\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^'*([+\-]+|[+\-](\d+[.,]?\d*|\.\d+)([eE][+\-]?\d+)?%?)$"


def _risky(text: pl.Series) -> pl.Series:
    return text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)


def guarded(text: pl.Series) -> pl.Series:
    """Put an apostrophe before what a spreadsheet would run. Numbers and bare signs stay."""
    if not text.str.contains(_FORMULA).any():
        return text
    return ("'" + text).zip_with(_risky(text), text).alias(text.name)


def unguarded(text: pl.Series) -> pl.Series:
    """The text that `guarded` was given."""
    return text.str.strip_prefix("'").zip_with(_risky(text), text)


def flat(column: pl.Series) -> pl.Series:
    """Numbers and truth values as they are, anything else as text."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    if column.dtype.is_nested() or column.dtype == pl.Object:
        cells = [
            None if cell is None else json.dumps(cell, default=str, ensure_ascii=False)
            for cell in column.to_list()
        ]
        return pl.Series(column.name, cells, pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return column.dt.to_string("iso") if column.dtype.is_temporal() else column.cast(pl.String)


def write_delimited(frame: pl.DataFrame, path: Path, separator: str) -> None:
    names = guarded(pl.Series(frame.columns, dtype=pl.String))
    columns = [guarded(c) if c.dtype == pl.String else c for c in map(flat, frame)]
    # Excel opens a CSV in the system's own encoding, unless it starts with a byte-order mark.
    texts = (cells for cells in (names, *columns) if cells.dtype == pl.String)
    needs_mark = separator == "," and any(
        cells.str.contains(r"[^\x00-\x7f]").any() for cells in texts
    )
    table = pl.DataFrame(dict(zip(names, columns, strict=True)))
    table.write_csv(path, separator=separator, include_bom=needs_mark)
