"""JSON and JSON Lines. Numbers stay the text they were written as, so long ids stay whole."""

import ast
import gc
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, pairwise, zip_longest
from typing import Any

import numpy as np
import polars as pl

from cobayes.io.read import limits, names
from cobayes.io.read.sheet import Sheet

_DECODER = json.JSONDecoder(
    parse_int=str,
    parse_float=lambda text: text.removesuffix(".0"),  # pandas writes ids beside a gap as floats
    parse_constant=lambda _: None,
    strict=False,
)
KEY, VALUE = "key", "value"  # the columns of a mapping by id
# NumPy leaves out the commas, and wraps an inner list as `array([...], dtype=object)`.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|,\s*dtype=[^)]*|[\w.+-]+|\S""")
_NUMPY = re.compile(r"array|np\.\w+|,\s*dtype=.*")
_AS_PYTHON = {"nan": "None"}
_NESTED = re.compile(rb":\s*[\[{]")
_BLANKS = re.compile(r"\s*")


def is_json(data: bytes) -> bool:
    return bool(re.match(rb'\s*(//.*\s*)?(\{\s*["}]|\[\s*[\[{"\]])', data))


def flat_lines(data: bytes) -> pl.DataFrame | None:
    """JSON Lines of plain values under the first line's keys, which Polars reads much faster."""
    start = re.match(rb"(\{.*\})\r?\n\{", data)
    if not start or _NESTED.search(start[1]):
        return None
    with suppress(ValueError, pl.exceptions.PolarsError):
        keys = list(json.loads(start[1]))
        if not keys or keys != names.distinct(keys):
            return None
        frame = pl.read_ndjson(data, schema=dict.fromkeys(keys, pl.String))
        # A colon follows each key, so as many colons as cells leave no room for anything else.
        filled = sum(cells.count() for cells in frame)
        if (
            b"[" not in data
            and np.count_nonzero(np.frombuffer(data, np.uint8) == ord(":")) == filled
        ):
            return frame
        is_whole = data.count(b'":') == sum(data.count(f'"{key}":'.encode()) for key in keys) > 0
        return frame if is_whole and not _NESTED.search(data) else None
    return None


@contextmanager
def without_collecting() -> Iterator[None]:
    """JSON has no cycles, and looking for them while a document lives doubles the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def parse(text: str, sheet: Sheet) -> Any:
    """The JSON value in `text`, or a list of those that follow one another."""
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
    return values[0] if len(values) == 1 else values


def tables(document: Any) -> dict[str, Any]:
    """The lists of rows in a document, by the keys that lead to them."""
    if not isinstance(document, Mapping):
        return {"": document}
    listed = dict(_record_lists(document))
    return listed if listed and not _is_record(document) else {"": _rows(document)}


def _record_lists(envelope: Mapping[Any, Any], depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The lists of records in an envelope. A mapping by id, whose values are alike, is none."""
    lists = [v for v in envelope.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    parts = [v for v in envelope.values() if isinstance(v, dict)]
    alike = Counter(frozenset(each) for each in (*(rows[0] for rows in lists), *parts))
    if depth > 2 or max(alike.values(), default=0) > max(3, len(envelope) / 2):
        return
    for key, value in envelope.items():
        if any(value is rows for rows in lists):
            yield str(key), value
        elif isinstance(value, dict) and key != "schema" and alike[frozenset(value)] == 1:
            yield from ((f"{key}.{k}", rows) for k, rows in _record_lists(value, depth + 1))


def _is_record(document: Mapping[Any, Any]) -> bool:
    """Whether an object is one row: it names an item, an assessor or a label of its own."""
    roles = ("item", "assessor", "label")
    return any(
        not isinstance(value, list | dict) and not all(names.is_vague(str(k), r) for r in roles)
        for k, value in document.items()
    )


def tabulate(document: Any, sheet: Sheet) -> bool:
    """Set `sheet.frame` to rows; return whether its columns are named, as lists' are not."""
    if all(isinstance(row, list) for row in document):
        cells = zip_longest(*document)
        sheet.frame = pl.DataFrame({str(i): list(map(as_text, c)) for i, c in enumerate(cells)})
        sheet.frame = sheet.frame.cast(pl.String)
        return False
    if not all(isinstance(row, dict) for row in document):
        raise sheet.error('is not a list of records. Write each row as {"item": …, "label": …}.')
    sheet.frame = to_frame(document, sheet)
    return True


def _rows(document: Mapping[Any, Any]) -> list[Any]:
    """The rows of an object that is a record, a table by columns, or a mapping by id."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    has_names = any(
        names.roles(str(name)) & {"item", "label", "subject", "assessor"} for name in document
    )
    if all(isinstance(value, list) for value in values):
        lengths = set(map(len, values))
        flat = not any(value and isinstance(value[0], dict) for value in values)
        if has_names or (flat and len(lengths) == 1 and min(lengths) > len(values)):
            return [dict(zip(document, row, strict=True)) for row in zip_longest(*values)]
    elif all(isinstance(value, dict) for value in values):
        if not has_names:
            return [{KEY: name} | value for name, value in document.items()]
        rows = dict.fromkeys(chain.from_iterable(values))
        return [{name: cells.get(row) for name, cells in document.items()} for row in rows]
    elif has_names and (len(values) < 30 or _is_record(document)):
        return [dict(document)]
    return [{KEY: name, VALUE: value} for name, value in document.items()]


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
    return side_by_side(columns)


def side_by_side(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """A frame of columns whose names may be blank or repeated."""
    return pl.DataFrame(dict(zip(names.distinct(c.name for c in columns), columns, strict=True)))


def to_columns(name: str, cells: list[Any], sheet: Sheet, depth: int = 0) -> list[pl.Series]:
    """Cells as text, or as lists of text. A list of records stays JSON, for `unnest`."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str}:
        return [to_series(name, cells, pl.String())]
    if kinds & {list, dict}:
        _check_nesting(cells, sheet, depth)
    if kinds == {dict}:
        inner = to_frame([cell or {} for cell in cells], sheet, depth + 1)
        return [cells.alias(f"{name}.{cells.name}") for cells in inner]
    members = chain.from_iterable(cell for cell in cells if isinstance(cell, list))
    if list in kinds and not any(isinstance(member, list | dict) for member in members):
        lists = (cell if cell is None or isinstance(cell, list) else [cell] for cell in cells)
        texts = [cell and list(map(as_text, cell)) for cell in lists]
        return [to_series(name, texts, pl.List(pl.String))]
    return [to_series(name, list(map(as_text, cells)), pl.String())]


def to_series(name: str, cells: list[Any], dtype: pl.DataType) -> pl.Series:
    try:
        return pl.Series(name, cells, dtype=dtype)
    except (UnicodeError, TypeError):  # text that was cut in the middle of an emoji
        whole = json.dumps(cells, ensure_ascii=False).encode(errors="replace")
        return pl.Series(name, json.loads(whole), dtype=dtype)


def unnest(sheet: Sheet, name: str) -> tuple[list[int], list[dict[str, Any]]]:
    """The records listed in a column's cells, and the row that each is from."""
    cells = sheet.frame[name].to_list()
    if sheet.frame[name].dtype == pl.String:
        cells = [written_list(cell) for cell in cells]
    pairs = [
        (i, each) for i, cell in enumerate(cells) for each in cell or () if isinstance(each, dict)
    ]
    return [row for row, _ in pairs], [record for _, record in pairs]


def written_list(cell: str | None) -> list[Any] | None:
    """The list that JSON, Python or NumPy wrote into a cell."""
    if not cell or cell[0] != "[":
        return None
    with suppress(ValueError, RecursionError):
        return list(_DECODER.decode(cell))
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        parts = _TOKEN.findall(cell)
        parts = [part for part in parts if part[0] in "'\"" or not _NUMPY.fullmatch(part)]
        text = "".join(
            _AS_PYTHON.get(part, part) + "," * (part not in "[{(,:" and after not in "]}),:")
            for part, after in pairwise([*parts, "]"])
        )
        value = ast.literal_eval(text)
        return value if isinstance(value, list) else None
    return None


def are_ranked(cells: pl.Series) -> bool:
    """Whether the cells list records of a `value` and its `rank`."""
    if not holds_records(cells):
        return False
    first = cells.drop_nulls().head(20).to_list()
    lists = (written_list(cell) if isinstance(cell, str) else cell for cell in first)
    members = [member for each in lists for member in each or ()]
    return bool(members) and all(
        isinstance(m, dict) and m.keys() == {"value", "rank"} for m in members
    )


def holds_records(cells: pl.Series) -> bool:
    if cells.dtype == pl.String:
        first = cells[0] if len(cells) else ""
        if first in (None, "[]"):
            first = cells.filter(cells != "[]").first()
        return bool(re.match(r"\[\s*\{\s*[\"']", str(first)))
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
