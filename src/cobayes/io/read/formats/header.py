"""From a grid of cells to a table: find the header, and remove the rows that are not data."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TypeAlias

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.sheet import Sheet, column
from cobayes.io.wording import listed

Positional: TypeAlias = Sequence[str]
"""The names of the columns of a file that may have no header."""

_FIGURE = re.compile(r"(grand)?totals?|sum|mean|average|median|min|max|count|sd|std(dev)?|stdev")
_FIGURES = 8  # rows of them at most
_Row: TypeAlias = list[str]  # the cells that are not blank


def with_header(sheet: Sheet, positional: Positional, *, ragged: bool = False) -> Sheet:
    """Turn the sheet's grid into a table. `ragged` says that its rows differed in length."""
    sheet.frame = sheet.grid = grid = _without_blanks(sheet.frame)
    if not grid.height:
        return sheet
    top = [[cell.strip() for cell in row if cell and cell.strip()] for row in grid.head(30).rows()]
    place = _named_row(top, positional) if positional else _header_row(top)
    if place is None:
        start = above = next((i for i, row in enumerate(top) if len(row) > 1), 0)
        header = [*positional, *[None] * grid.width][: grid.width]
    else:
        start, above, header = place + 1, place, list(grid.row(place))
    if above and place is not None:
        header = _with_groups(header, grid.row(place - 1))
    if above:
        sheet.dropped["above the header"] += above

    body = grid.slice(start)
    body.columns = names.distinct(header)
    blank = [
        name for name, cell in zip(body.columns, header, strict=True) if not (cell or "").strip()
    ]
    body = body.drop(
        name for name in blank if not body[name].str.strip_chars().str.len_bytes().sum()
    )
    sheet.frame = body
    if ragged and body.width and (last := body.columns[-1]) in blank and body[last].has_nulls():
        row = body.filter(column(last).is_not_null()).row(0)
        raise sheet.error(
            f"the row {listed(filter(None, row))} has more cells than the table has columns. "
            "Put quotes around a cell that holds the separator."
        )
    if place is not None and body.height:
        _drop_repeated_headers(sheet, [cell for cell in header if (cell or "").strip()], blank)
        _drop_units(sheet)
        _drop_comments(sheet)
    _drop_totals(sheet)
    return sheet


def without_header(sheet: Sheet) -> Sheet:
    """The sheet with every row as data, and its columns called by their places."""
    if sheet.grid is None:
        return sheet
    frame = sheet.grid.clone()
    frame.columns = names.distinct([None] * frame.width)
    return replace(sheet, frame=frame, dropped=Counter(), notes=list(sheet.notes))


def _without_blanks(grid: pl.DataFrame) -> pl.DataFrame:
    """Drop empty rows and columns. A column without gaps shows at no cost that there are none."""
    grid = grid.drop(cells.name for cells in grid if cells.null_count() == grid.height)
    if grid.width > 1 and not grid.to_series(1).has_nulls():
        return grid
    filled = pl.any_horizontal(pl.all().str.contains(r"\S"))
    return grid.filter(filled) if grid.width else grid


def _header_row(top: list[_Row]) -> int:
    """The header comes after any titles, and no later than the first row that fills the table."""
    starts = [names.key(row[0]) if len(row) > 2 else "" for row in top]
    if "respondentid" in starts:  # SurveyMonkey's, which has many gaps
        return starts.index("respondentid")
    widest = max(map(len, top))
    full = next((i for i, row in enumerate(top) if len(set(row)) == widest > 2), len(top))
    rows = top[: full + 1]
    known = [len({min(found) for cell in row if (found := names.roles(cell))}) for row in rows]
    wide = [i for i, row in enumerate(rows) if len(row) >= max(widest - 1, min(widest, 2))]
    first = wide[0] if wide else 0
    best = known.index(max(known))
    # A class may be called "item", so one usual name counts only at the start of a row.
    if known[best] > 1 or (known[best] and names.roles(rows[best][0]) and best in wide):
        return best
    return first


def _with_groups(header: list[str | None], above: Sequence[str | None]) -> list[str | None]:
    """Names that repeat under merged cells, such as each rater's, get those cells' text."""
    groups = pl.Series(above, dtype=pl.String).forward_fill()
    repeated = {name for name, count in Counter(header).items() if name and count > 1}
    whole = [
        f"{group} {name}" if group and name in repeated else name
        for group, name in zip(groups, header, strict=True)
    ]
    return whole if len(set(whole)) > len(set(header)) else header


def _named_row(top: list[_Row], positional: Positional) -> int | None:
    """The header of a file that may have none. "Person" or "type" alone may well be data."""
    for place, row in enumerate(top):
        usual = all(any(names.rank(c, role) is not None for c in row) for role in positional[:2])
        standard = [names.key(cell) for cell in row if names.key(cell) in positional]
        if len(row) > 1 and (standard or (usual and all(map(names.roles, row[:3])))):
            return place
        if len(row) > 1 and len(row) >= len(top[-1]):
            break
    return None


def _drop_repeated_headers(sheet: Sheet, header: list[str | None], blank: list[str]) -> None:
    """`cat *.csv` leaves each file's header in the middle."""
    named = [name for name in sheet.frame.columns if name not in blank]
    if len(named) > 1 and (sheet.frame[named[-1]] == header[-1]).any():
        same = [column(name) == cell for name, cell in zip(named, header, strict=True)]
        sheet.drop(
            "repeated header",
            pl.all_horizontal(same[1:]) & column(named[0]).str.ends_with(header[0] or ""),
        )


def _drop_units(sheet: Sheet) -> None:
    """Drop a first row of nothing but dashes or percent signs."""
    if all(
        re.fullmatch(r"[-–:%\s]*", cell or "") for row in sheet.frame.head(1).rows() for cell in row
    ):
        sheet.frame = sheet.frame.slice(1)


def _drop_comments(sheet: Sheet) -> None:
    if sheet.frame.width > 2 and sheet.frame.to_series(1).has_nulls():
        first, *rest = sheet.frame.columns
        is_alone = pl.all_horizontal(column(name).is_null() for name in rest)
        sheet.drop("comment", column(first).str.starts_with("# ") & is_alone)


def _drop_totals(sheet: Sheet) -> None:
    """Drop the last rows if each is called after a figure, and the first is a true sum or mean."""
    titles = (next(filter(None, row), "") for row in reversed(sheet.frame.tail(_FIGURES).rows()))
    count = len(list(takewhile(_FIGURE.fullmatch, map(names.key, titles))))
    if count and _ends_in_total(sheet.frame.head(sheet.frame.height - count + 1)):
        sheet.frame = sheet.frame.head(-count)
        sheet.dropped["totals row"] += count


def _ends_in_total(frame: pl.DataFrame) -> bool:
    if frame.height < 3:
        return False
    last = [(name, cell) for name, cell in frame.row(-1, named=True).items() if cell]
    is_new = len(last) == 1 < frame.width  # a sum of labels may happen to be a label
    for name, _ in last[1:]:
        numbers = frame[name].str.replace(",", ".").cast(pl.Float64, strict=False)
        above, figure = numbers[:-1].drop_nulls().to_list(), numbers[-1]
        summaries = (sum(above), sum(above) / len(above)) if len(above) > 1 else ()
        if figure is None or not any(math.isclose(figure, s, rel_tol=0.02) for s in summaries):
            return False
        is_new |= figure not in above
    return is_new
