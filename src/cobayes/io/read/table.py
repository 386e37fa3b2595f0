"""The table reader: any source in, a frame with standard column names out."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.io.read import names
from cobayes.io.read.formats import Flatten, Source, load, source_name
from cobayes.io.read.sheet import Sheet, listed


def read_table(
    source: Source,
    columns: Sequence[str] = (),
    *,
    optional: Sequence[str] = (),
    headerless: bool = False,
) -> pl.DataFrame:
    """Read a table, giving `columns` and those of `optional` that it has their standard names.

    Other columns stay as they are. Cells of text files and workbooks are trimmed text, or null.
    With `headerless` the file may lack a header, and then has these columns in this order;
    quotes between its tabs are plain characters.
    """
    wanted = [*columns, *optional]
    sheet = open_sheet(source, wanted, positional=wanted if headerless else ())
    found = locate(sheet, wanted)
    if headerless:
        for role, name in zip(columns, sheet.frame.columns, strict=False):
            if role not in found and name not in found.values():
                found[role] = name
    standardise(sheet, found, required=columns)
    return sheet.frame


def open_sheet(
    source: Source,
    wanted: Sequence[str],
    positional: Sequence[str] = (),
    flatten: Flatten | None = None,
) -> Sheet:
    """The source's table, trimmed; of a workbook, the sheet with most of the `wanted` columns."""
    sheets = load(source, positional, flatten)

    def fit(sheet: Sheet) -> tuple[int, bool]:
        columns = sheet.frame.columns
        usual = sum(any(names.rank(c, role) is not None for c in columns) for role in wanted)
        return usual, sheet.frame.width > 1

    best = max(map(fit, sheets))
    sheets = [sheet for sheet in sheets if fit(sheet) == best]
    if len(sheets) > 1 and best[0]:
        raise InputError(
            f"{source_name(source)}: its parts {listed(sheet.tab for sheet in sheets)} could "
            "each be the table. Save the right one as a file of its own."
        )
    sheets[0].trim()
    return sheets[0]


def locate(sheet: Sheet, wanted: Sequence[str], found: Mapping[str, str] = {}) -> dict[str, str]:
    """Extend `found` with the column for each `wanted` role that has one."""
    found = dict(found)
    for role in wanted:
        # A standard name is never another role's stand-in: `source` is no assessor among claims.
        others = [c for c in sheet.frame.columns if names.key(c) in set(wanted) - {role}]
        if role not in found and (name := names.find(sheet, role, [*found.values(), *others])):
            found[role] = name
    return found


def locate_triple(sheet: Sheet) -> dict[str, str]:
    """All three columns of a triple or none, as `subject` alone may be a school subject."""
    columns = sheet.frame.columns
    whole = all(any(names.rank(c, role) is not None for c in columns) for role in TRIPLE)
    found = locate(sheet, TRIPLE) if whole else {}
    return found if len(found) == len(TRIPLE) else {}


def standardise(sheet: Sheet, found: Mapping[str, str], required: Sequence[str] = ()) -> None:
    """Rename the `found` columns to their roles."""
    for role in required:
        if role not in found:
            raise names.missing(sheet, role)
        if not sheet.frame[found[role]].count():
            raise sheet.error(f"the column {found[role]!r} is empty in every row. Fill it in.")
    displaced = {role: f"{role} (unused)" for role in found if role in sheet.frame.columns}
    sheet.frame = sheet.frame.rename(displaced | {name: role for role, name in found.items()})
    for role in found.keys() & {"item", "assessor"}:
        sheet.frame = sheet.frame.with_columns(read_ids(sheet, sheet.frame[role]))


def read_ids(sheet: Sheet, ids: pl.Series) -> pl.Series:
    """Undo what a trip through floats did to whole numbers, or refuse where it lost digits."""
    if ids.dtype.is_nested():
        raise sheet.error(f"column {ids.name!r} holds lists. Give one id in each cell.")
    if ids.dtype.is_float():
        if ((ids.abs() > 2**53) & ids.is_finite()).any():
            raise _rounded(sheet, ids.name, str(ids.abs().max()))
        return whole(ids)
    if sheet.typed or ids.dtype != pl.String:
        return ids
    spread = map(ids.item, range(0, len(ids), len(ids) // 100 + 1))
    first = set(filter(None, [*ids.head(100), *spread, *ids.tail(1)]))
    if any(re.fullmatch(r"\d(\.\d+)?(E\+\d\d|e\+(1[6-9]|2\d))", text) for text in first):
        raise _rounded(sheet, ids.name, max(first, key=lambda text: "+" in text))
    long = [text for text in first if re.fullmatch(r"[1-9]\d{17,30}", text)]
    if len(long) > 2 and all(text.endswith("000") or float(text) == int(text) for text in long):
        raise _rounded(sheet, ids.name, min(long))
    if first and all(re.fullmatch(r"-?\d+\.0", text) for text in first):
        stripped = ids.str.strip_suffix(".0")
        return ids if stripped.str.contains(".", literal=True).any() else stripped
    return ids


def whole(values: pl.Series) -> pl.Series:
    """Floats as integers if all are whole: pandas turns integers beside a gap into floats."""
    if not values.dtype.is_float():
        return values
    values = values.fill_nan(None)
    integers = values.cast(pl.Int64, strict=False)
    return integers if integers.eq_missing(values).all() else values


def _rounded(sheet: Sheet, name: str, example: str) -> Exception:
    return sheet.error(
        f"the ids in column {name!r}, such as {example}, were stored as numbers and lost their "
        "last digits. Export them again, with the column formatted as text."
    )
