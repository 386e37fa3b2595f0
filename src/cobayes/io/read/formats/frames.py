"""Typed tables: pandas, Polars, Arrow and Parquet."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from cobayes.errors import InputError
from cobayes.io.read import names
from cobayes.io.read.formats import records
from cobayes.io.read.sheet import Sheet
from cobayes.memory import require_memory

_FEW_ROWS = 50_000


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and b"\0" in data[:1000]


def is_parquet_file(path: Path) -> bool:
    try:
        if not path.is_file():  # a pipe can be read only once
            return False
        with path.open("rb") as file:
            return is_parquet(file.read(1000))
    except OSError:
        return False


def read_parquet(data: bytes | Path, name: str) -> pl.DataFrame:
    with reading_parquet(name):
        scan = pl.scan_parquet(data, glob=False, hive_partitioning=False)
        if (rows := scan.select(pl.len()).collect().item()) > _FEW_ROWS:
            top = scan.head(1000).collect()  # its size leaves out the 16 bytes that point to a text
            row = int(top.estimated_size()) // 1000 + 16 * top.dtypes.count(pl.String())
            require_memory(rows * row, f"{name}: reading it")
        return _flat(scan.collect())


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name}: cannot be read as Parquet ({error}). Write it again.") from None


def is_records(table: Any) -> bool:
    """Whether this is one table as a dict for each row, and not a list of tables."""
    if not isinstance(table, list) or not table or not all(isinstance(r, dict) for r in table):
        return False
    # A table as a dict of columns has no single values, and one by id has no usual names.
    cells = table[0].items()
    return any(names.roles(str(n)) and not isinstance(cell, list | dict) for n, cell in cells)


def is_document(table: Any) -> bool:
    return isinstance(table, Mapping) or is_records(table)


def to_polars(table: Any, name: str) -> pl.DataFrame:
    pandas = sys.modules.get("pandas")  # whoever has a pandas frame has imported pandas
    sheet = Sheet(name, pl.DataFrame())
    if pandas and isinstance(table, pandas.Series):
        table = (
            table.rename("value").rename_axis([n or "key" for n in table.index.names]).to_frame()
        )
    if pandas and isinstance(table, pandas.DataFrame):
        return _from_pandas(table, sheet)
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        return _flat(table)
    if hasattr(table, "__arrow_c_stream__"):
        return _flat(pl.DataFrame(table))
    raise InputError(
        f"cannot read a table from a {type(table).__name__}. "
        "Give a path, a pandas, Polars or Arrow table, or a list with a dict for each row."
    )


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    while structs := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    return frame


def _from_pandas(table: Any, sheet: Sheet) -> pl.DataFrame:
    """Column by column: `pl.from_pandas` needs pyarrow for text, and refuses mixed types."""
    index = table.index
    roles = {role for name in table.columns for role in names.roles(str(name))}
    # An unnamed index holds the ids only where no column does; numbers may just count the rows.
    has_ids = not roles if index.dtype.kind in "iu" else not roles & {"item", "assessor"}
    given = [
        (name or "index", index.get_level_values(level))
        for level, name in enumerate(index.names)
        if name not in table.columns and (name or has_ids)
    ]
    # A pivot's columns may be pairs such as ("label", "alice").
    given += [(n[-1] or n[0] if isinstance(n, tuple) else n, cells) for n, cells in table.items()]
    # Polars converts the columns of one Arrow table on all its threads.
    if arrow := [place for place, (_, cells) in enumerate(given) if _is_arrow(cells)]:
        arrays = {str(place): given[place][1].array.__arrow_array__() for place in arrow}
        converted = pl.DataFrame(sys.modules["pyarrow"].table(arrays))
        given = [(n, converted.get_column(str(i), default=c)) for i, (n, c) in enumerate(given)]
    return records.side_by_side(
        [c for name, cells in given for c in _columns(str(name), cells, sheet)]
    )


def _is_arrow(cells: Any) -> bool:
    return getattr(cells.dtype, "storage", None) == "pyarrow"


def _columns(name: str, cells: Any, sheet: Sheet) -> list[pl.Series]:
    if isinstance(cells, pl.Series):
        return _flat(cells.to_frame(name)).get_columns()
    array = cells.array
    if hasattr(array, "categories") and len(array.categories):
        codes = pl.Series(array.codes).replace(-1, None)
        return [part.gather(codes) for part in _columns(name, array.categories, sheet)]
    if _is_arrow(cells):
        return _columns(name, pl.Series(array.__arrow_array__()), sheet)
    if cells.dtype.kind == "M":
        return [pl.Series(name, cells.to_numpy("datetime64[us]"))]
    if cells.dtype.kind in "biuf":
        if not hasattr(cells.dtype, "numpy_dtype"):
            return [pl.Series(name, cells.to_numpy(), nan_to_null=True)]
        values = pl.Series(name, cells.to_numpy(cells.dtype.numpy_dtype, na_value=0))
        return [values.set(pl.Series(array.isna()), None)]
    try:  # looking for gaps costs as much as converting, so first hope that there are none
        return [pl.Series(name, array._ndarray.tolist(), dtype=pl.String)]
    except (TypeError, AttributeError, ValueError):
        objects = cells.to_numpy(object, na_value=None, copy=True).tolist()
    objects = [
        c.tolist() if hasattr(c, "tolist") else list(c) if isinstance(c, tuple | set) else c
        for c in objects
    ]
    if {type(cell) for cell in objects} - {type(None)} in ({bool}, {int}):
        return [pl.Series(name, objects)]
    return records.to_columns(name, objects, sheet)
