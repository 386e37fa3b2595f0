"""A frame as an Excel workbook.

XlsxWriter makes the workbook and its header. Polars makes the rows' XML, which takes XlsxWriter
twenty times as long. Text is always a string cell, so nothing in it can run.
"""

import io
import re
import zipfile
from pathlib import Path

import polars as pl

from cobayes.errors import InputError
from cobayes.io.write.spreadsheet import flat

EXCEL_ROWS = 1_048_575  # below the header
EXCEL_COLUMNS = 16_384
EXCEL_CELL = 32_767

_SHEET = "xl/worksheets/sheet1.xml"
_CELLS = 1 << 18  # made at a time
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


def check_excel(frame: pl.DataFrame, name: object) -> None:
    """Refuse what Excel would cut off."""
    texts = [pl.Series(frame.columns, dtype=pl.String), *map(flat, frame)]
    longest = max(
        t.str.len_chars().fill_null(0).to_numpy().max(initial=0)
        for t in texts
        if t.dtype == pl.String
    )
    for size, most, unit in (
        (frame.height, EXCEL_ROWS, "rows"),
        (frame.width, EXCEL_COLUMNS, "columns"),
        (longest, EXCEL_CELL, "characters in one cell"),
    ):
        if size > most:
            raise InputError(
                f"{name}: {size:,} {unit}, but Excel holds {most:,}; write CSV or Parquet instead"
            )


def write_excel(frame: pl.DataFrame, path: Path) -> None:
    from xlsxwriter.utility import xl_col_to_name, xl_range

    letters = [xl_col_to_name(place) for place in range(frame.width)]
    header = pl.DataFrame([frame.columns], letters, orient="row")
    body = pl.DataFrame(dict(zip(letters, map(_storable, frame), strict=True)))
    step = _CELLS // max(frame.width, 1)
    with (
        zipfile.ZipFile(_empty_workbook(frame.columns)) as empty,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in empty.namelist():
            if name != _SHEET:
                book.writestr(name, empty.read(name))
        before, after = empty.read(_SHEET).decode().split("<sheetData/>")
        extent = xl_range(0, 0, len(frame), max(frame.width - 1, 0))
        before = re.sub('(?<=<dimension ref=")[^"]+', extent, before)
        is_huge = 100 * frame.height * frame.width + 7 * body.estimated_size() > zipfile.ZIP64_LIMIT
        with book.open(_SHEET, "w", force_zip64=is_huge) as sheet:
            sheet.write(f"{before}<sheetData>".encode() + _rows(header, 1))
            for start in range(0, len(body), step):
                sheet.write(_rows(body.slice(start, step), start + 2))
            sheet.write(f"</sheetData>{after}".encode())


def _empty_workbook(names: list[str]) -> io.BytesIO:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(names):
            sheet.set_column(place, place, min(max(len(name) + 2, 12), 40))
    return content


def _storable(column: pl.Series) -> pl.Series:
    column = flat(column)
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any():
        return column.cast(pl.String)  # Excel keeps 15 digits of a number
    return column.fill_nan(None) if column.dtype.is_float() else column


def _rows(frame: pl.DataFrame, first: int) -> bytes:
    """The XML of rows from number `first`, whose columns are named by their letters."""
    row = pl.col("row")
    cells = (
        pl.concat_str(pl.lit(f'<c r="{name}'), row, *_content(pl.col(name), dtype), pl.lit("</c>"))
        for name, dtype in frame.schema.items()
    )
    parts = pl.lit('<row r="'), row, pl.lit('">'), *cells, pl.lit("</row>")
    numbered = frame.with_row_index("row", first).cast({"row": pl.String})
    xml = numbered.select(pl.concat_str(parts, ignore_nulls=True).str.join().cast(pl.Binary))
    return bytes(xml.item())


def _content(cell: pl.Expr, dtype: pl.DataType) -> tuple[pl.Expr, ...]:
    """What follows a cell's address. It is null for an empty cell, which is then left out."""
    if dtype == pl.String:
        # Text that looks like an escape has its underscore escaped.
        text = cell.str.replace_all("_(x[0-9a-fA-F]{4})", "_x005F_$1").str.replace_many(_ESCAPES)
        return pl.lit('" t="inlineStr"><is><t xml:space="preserve">'), text, pl.lit("</t></is>")
    if dtype == pl.Boolean:
        return pl.lit('" t="b"><v>'), cell.cast(pl.UInt8), pl.lit("</v>")
    number = pl.concat_str(pl.lit('"><v>'), cell, pl.lit("</v>"))
    if not dtype.is_float():
        return (number,)
    return (pl.when(cell.is_infinite()).then(pl.lit('" t="e"><v>#NUM!</v>')).otherwise(number),)
