"""JSON and JSON Lines. Numbers stay the text they were written as, so long ids stay whole."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any

import polars as pl

from cobayes.read import limits, names
from cobayes.read.sheet import Sheet

_DECODER = json.JSONDecoder(
    parse_int=str,
    parse_float=lambda text: text.removesuffix(".0"),  # pandas writes ids beside a gap as floats
    parse_constant=lambda _: None,
    strict=False,
)
_BLANKS = re.compile(r"\s*")


def is_json(data: bytes) -> bool:
    return bool(re.match(rb'\s*(//.*\s*)?(\{\s*["}]|\[\s*[\[{"\]])', data))


def read_json(data: bytes, sheet: Sheet) -> bool:
    """Set `sheet.frame`; return whether its columns are named, as lists of cells' are not."""
    if (flat := _flat_lines(data)) is not None:
        sheet.frame = flat
        return True
    values = parse(data.decode(), sheet)
    return tabulate(values[0] if len(values) == 1 else values, sheet)


def _flat_lines(data: bytes) -> pl.DataFrame | None:
    """JSON Lines of plain values under the first line's keys, which Polars reads much faster."""
    if not (start := re.match(rb"(\{.*\})\r?\n\{", data)) or re.search(rb":\s*[\[{]", data):
        return None
    with suppress(ValueError, RecursionError, pl.exceptions.PolarsError):
        keys = list(json.loads(start[1]))
        is_whole = data.count(b'":') == sum(data.count(f'"{key}":'.encode()) for key in keys) > 0
        if is_whole and keys == names.distinct(keys):
            return pl.read_ndjson(data, schema=dict.fromkeys(keys, pl.String))
    return None


def parse(text: str, sheet: Sheet) -> list[Any]:
    """The JSON values in `text`, one after another."""
    values, place, text = [], 0, text.strip()
    try:
        while place < len(text):
            value, place = _DECODER.raw_decode(text, place)
            values.append(value)
            place = _BLANKS.match(text, place).end()  # type: ignore[union-attr]
    except json.JSONDecodeError as error:
        raise sheet.error(
            f"is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}). "
            "Correct it there, or export it again."
        ) from None
    except RecursionError:
        raise _too_deep(sheet) from None
    return values


def tabulate(document: Any, sheet: Sheet) -> bool:
    """As `read_json`, for a parsed document: records, rows, columns or a mapping by id."""
    if isinstance(document, Mapping):
        document = _unwrap(document)
    if all(isinstance(row, list) for row in document):
        cells = zip_longest(*document)
        sheet.frame = pl.DataFrame({str(i): list(map(as_text, c)) for i, c in enumerate(cells)})
        sheet.frame = sheet.frame.cast(pl.String)
        return False
    if not all(isinstance(row, dict) for row in document):
        raise sheet.error('is not a list of records. Write each row as {"item": …, "label": …}.')
    sheet.frame = to_frame(document, sheet)
    return True


def _unwrap(document: Mapping[Any, Any]) -> list[Any]:
    """The rows of a document that is one object."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    has_names = any(
        names.roles(str(name)) & {"item", "label", "subject", "assessor"} for name in document
    )
    lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    is_record = has_names and any(not isinstance(value, list | dict) for value in values)
    if is_record and (len(values) < 30 or lists):
        return [dict(document)]
    if len(lists) == 1:
        return lists[0]
    if has_names and all(isinstance(value, list) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip_longest(*values)]
    if has_names and all(isinstance(value, dict) for value in values):
        rows = dict.fromkeys(chain.from_iterable(values))
        return [{name: cells.get(row) for name, cells in document.items()} for row in rows]
    if all(isinstance(value, dict) for value in values):
        return [{"key": name} | value for name, value in document.items()]
    return [{"key": name, "value": value} for name, value in document.items()]


def to_frame(records: Sequence[Any], sheet: Sheet, depth: int = 0) -> pl.DataFrame:
    """A row for each record. Objects become columns named `outer.inner`."""
    keys = dict.fromkeys(chain.from_iterable(records))
    if len(keys) * len(records) > limits.SHEET_CELLS:
        raise sheet.error(
            f"its records have {len(keys):,} different keys, too many for a table. "
            "Give one record a vote, with the keys item, assessor and label."
        )
    columns = [
        cells
        for name in keys
        for cells in to_columns(str(name), [record.get(name) for record in records], sheet, depth)
    ]
    return pl.DataFrame(dict(zip(names.distinct(c.name for c in columns), columns, strict=True)))


def to_columns(name: str, cells: list[Any], sheet: Sheet, depth: int = 0) -> list[pl.Series]:
    """Cells as text, or as lists of text. A list of records stays JSON, for `unnest`."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str}:
        return [_series(name, cells, pl.String())]
    if kinds & {list, dict}:
        _check_nesting(cells, sheet, depth)
    if kinds == {dict}:
        inner = to_frame([cell or {} for cell in cells], sheet, depth + 1)
        return [cells.alias(f"{name}.{cells.name}") for cells in inner]
    members = chain.from_iterable(cell for cell in cells if isinstance(cell, list))
    if list in kinds and not any(isinstance(member, list | dict) for member in members):
        lists = (cell if cell is None or isinstance(cell, list) else [cell] for cell in cells)
        texts = [cell and list(map(as_text, cell)) for cell in lists]
        return [_series(name, texts, pl.List(pl.String))]
    return [_series(name, list(map(as_text, cells)), pl.String())]


def _series(name: str, cells: list[Any], dtype: pl.DataType) -> pl.Series:
    try:
        return pl.Series(name, cells, dtype=dtype)
    except (UnicodeError, TypeError):  # text that was cut in the middle of an emoji
        whole = json.dumps(cells, ensure_ascii=False).encode(errors="replace")
        return pl.Series(name, json.loads(whole), dtype=dtype)


def unnest(sheet: Sheet, name: str) -> tuple[list[int], list[dict[str, Any]]]:
    """The records listed in a column's cells, and the row that each is from."""
    cells = sheet.frame[name].to_list()
    if sheet.frame[name].dtype == pl.String:
        cells = [parse(cell, sheet)[0] if cell and cell[0] == "[" else None for cell in cells]
    pairs = [
        (i, each) for i, cell in enumerate(cells) for each in cell or () if isinstance(each, dict)
    ]
    return [row for row, _ in pairs], [record for _, record in pairs]


def holds_records(cells: pl.Series) -> bool:
    if cells.dtype == pl.String:
        first = cells[0] if len(cells) else ""
        if first in (None, "[]"):
            first = cells.filter(cells != "[]").first()
        return bool(re.match(r'\[\s*\{\s*"', str(first)))
    return isinstance(cells.dtype, pl.List) and cells.dtype.inner == pl.Struct


def as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value).removesuffix(".0")


def _check_nesting(level: list[Any], sheet: Sheet, depth: int) -> None:
    for _ in range(depth, limits.NESTING):
        nested = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, list | dict)
        )
        if not (level := list(chain.from_iterable(nested))):
            return
    raise _too_deep(sheet)


def _too_deep(sheet: Sheet) -> Exception:
    return sheet.error(
        f"is nested deeper than the limit of {limits.NESTING} levels. Give a flat list of records."
    )
