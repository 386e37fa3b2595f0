"""From a path or a data frame to sheets with named columns."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from cobayes.errors import InputError
from cobayes.io.read import limits, names
from cobayes.io.read.formats import delimited, files, frames, records, workbook
from cobayes.io.read.formats.header import Positional, with_header
from cobayes.io.read.sheet import Sheet
from cobayes.memory import require_memory

Source: TypeAlias = Any
"""A path ("-" is standard input), or a pandas, Polars or Arrow table."""

Sources: TypeAlias = Source | Sequence[Source] | None

Flatten: TypeAlias = Callable[[Any, Sheet], bool]
"""Makes a sheet of a nested document if it knows the document's kind, and says whether it did."""

_JSON_GROWTH = 7  # as Python's objects
_PATTERN = re.compile(r"\A\^.*\$\Z", re.DOTALL)


def source_list(sources: Sources) -> list[Source]:
    """One source or several. A list with a dict for each row is one."""
    if sources is None:
        return []
    several = isinstance(sources, list | tuple) and not frames.is_records(sources)
    return list(sources) if several else [sources]


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def source_name(source: Source) -> str:
    """What messages call a source."""
    if not is_path(source):
        return "the data frame"
    return "standard input" if os.fspath(source) == "-" else str(os.fspath(source))


def load(
    source: Source, positional: Positional = (), flatten: Flatten | None = None
) -> list[Sheet]:
    """The tables of a source that have rows: one, or the several of a workbook or an archive.

    With `positional` names, a text file or workbook may lack its header.
    """
    name = source_name(source)
    if frames.is_document(source):
        sheets = _tabulate(source, Sheet(name, pl.DataFrame(), typed=True), (), flatten)
    elif not is_path(source):
        sheets = [Sheet(name, frames.to_polars(source, name), typed=True)]
    elif frames.is_parquet_file(path := Path(source).expanduser()):
        sheets = [Sheet(name, frames.read_parquet(path, name), typed=True)]
        check_cells(sheets[0])
    else:
        sheets, members = [], files.read_members(os.fspath(source), name)
        for member, data in members.items():
            found = _parse(
                data, f"{name}, file {member!r}" if len(members) > 1 else name, positional, flatten
            )
            for sheet in found:
                if len(members) > 1:
                    sheet.tab = "/".join(filter(None, (Path(member).stem, sheet.tab)))
                if not _has_short_lines(data):
                    check_cells(sheet)
            sheets += found
    filled = [_with_usable_names(sheet) for sheet in sheets if min(sheet.frame.shape)]
    if not filled:
        raise InputError(f"{name}: there are no rows. Add some, or check that the export finished.")
    return filled


def _with_usable_names(sheet: Sheet) -> Sheet:
    """Polars would read a name such as `^a$` as a pattern, and loses an empty one."""
    if "" in (columns := sheet.frame.columns) or any(map(_PATTERN.fullmatch, columns)):
        sheet.frame = sheet.frame.clone()
        sheet.frame.columns = names.distinct(_PATTERN.sub(r"\g<0> (column)", n) for n in columns)
    return sheet


def _parse(data: bytes, name: str, positional: Positional, flatten: Flatten | None) -> list[Sheet]:
    if frames.is_parquet(data):
        return [Sheet(name, frames.read_parquet(data, name), typed=True)]
    if data.startswith(workbook.SIGNATURES):
        return [with_header(sheet, positional) for sheet in workbook.read_sheets(data, name)]
    sheet = Sheet(name, pl.DataFrame())
    data = files.to_utf8(data, sheet)
    sheet.may_have_exponents = b"+" in data and (b"E+" in data or b"e+" in data)
    if not records.is_json(data):
        ragged = delimited.read_cells(data, sheet, plain_quotes=bool(positional))
        return [with_header(sheet, positional, ragged=ragged)]
    if (flat := records.flat_lines(data)) is not None:
        return [replace(sheet, frame=flat)]
    require_memory(_JSON_GROWTH * len(data), f"{name}: reading it")
    with records.without_collecting():
        return _tabulate(records.parse(data.decode(), sheet), sheet, positional, flatten)


def _tabulate(
    document: Any, sheet: Sheet, positional: Positional, flatten: Flatten | None
) -> list[Sheet]:
    if flatten and flatten(document, sheet):
        return [sheet]
    tables, sheets = records.tables(document), []
    for key, rows in tables.items():
        one = sheet
        if len(tables) > 1:
            one = Sheet(f"{sheet.name}, under {key!r}", sheet.frame, sheet.typed, tab=key)
        sheets.append(one if records.tabulate(rows, one) else with_header(one, positional))
    return sheets


def _has_short_lines(data: bytes) -> bool:
    """Whether this is text whose cells end with their lines, and those well within the limit."""
    step = limits.CELL_BYTES // 2
    starts = range(0, len(data) - step, step)
    is_plain = b"\0" not in data[:1000] and b'"' not in data
    return is_plain and all(data.find(b"\n", start, start + step) >= 0 for start in starts)


def check_cells(sheet: Sheet) -> None:
    lengths = pl.col(pl.String).str.len_bytes(), pl.col(pl.Categorical).cat.len_bytes()
    for longest in sheet.frame.select(each.max() for each in lengths):
        if (longest.item() or 0) > limits.CELL_BYTES:
            raise sheet.error(
                f"a cell of column {longest.name[:40]!r} is longer than the limit of "
                f"{limits.CELL_BYTES // 10**6} MB. Shorten it, or remove the column."
            )
