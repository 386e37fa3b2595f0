"""The table reader: any source in, a frame with standard column names out."""

from collections.abc import Mapping, Sequence

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE
from cobayes.io.read import names
from cobayes.io.read.cells.ids import read_ids
from cobayes.io.read.formats import Flatten, Source, load, source_name
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed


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
