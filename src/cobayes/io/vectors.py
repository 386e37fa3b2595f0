"""Cells that each hold a vector, such as an embedding: as a list, or written out as text."""

import re

import polars as pl

FEWEST_ENTRIES = 8

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_WRITTEN = rf"^[\s\[({{]*(?:{_NUMBER}[\s,;]+){{{FEWEST_ENTRIES - 1},}}{_NUMBER}[\s,\])}}]*$"
_LOOKED_AT = 100  # cells


def holds_vectors(cells: pl.Series) -> bool:
    """Whether nearly all filled cells hold the same number of numbers, and not just a few."""
    cells = cells.gather(cells.is_not_null().arg_true().gather_every(1 + len(cells) // _LOOKED_AT))
    if cells.dtype == pl.String:
        cells = cells.filter(cells != "")
        if not (cells.str.contains(_WRITTEN).sum() > 0.9 * len(cells)):
            return False
    elif not isinstance(cells.dtype, pl.List | pl.Array) or cells.dtype.inner.is_nested():
        return False
    sizes = as_vectors(cells).list.drop_nulls().list.len()
    sizes = sizes.filter(sizes > 0)
    usual = sizes.mode().sort().last() or 0
    return bool(usual >= FEWEST_ENTRIES and (sizes == usual).sum() > 0.9 * len(sizes))  # type: ignore[operator]


def is_vector(cell: str) -> bool:
    return bool(re.match(_WRITTEN, cell))


def as_vectors(cells: pl.Series) -> pl.Series:
    """Lists of float32, with a null for an entry that is no number."""
    if not cells.dtype.is_nested():
        cells = cells.cast(pl.String).str.extract_all(_NUMBER)
    return cells.cast(pl.List(pl.Float32), strict=False)
