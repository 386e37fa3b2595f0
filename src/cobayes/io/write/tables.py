"""A frame to a file, in the format that its suffix names."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from cobayes.errors import InputError
from cobayes.io.write.excel import check_excel, write_excel
from cobayes.io.write.files import atomic
from cobayes.io.write.spreadsheet import write_delimited


def _write_parquet(frame: pl.DataFrame, path: Path) -> None:
    try:
        frame.write_parquet(path, compression="snappy")
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk here
        raise OSError(str(error)) from error


_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".csv": partial(write_delimited, separator=","),
    ".tsv": partial(write_delimited, separator="\t"),
    ".xlsx": write_excel,
    ".parquet": _write_parquet,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".json": pl.DataFrame.write_json,
}


def check_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Refuse what `write_table` would refuse; for use before long work."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"{path}: unknown format; end the name with one of {', '.join(_WRITERS)}")
    if suffix == ".xlsx":
        check_excel(frame, Path(path).name)


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write CSV, TSV, Excel, Parquet, JSON Lines or JSON. The file appears whole or not at all."""
    check_table(frame, path)
    with atomic(path) as draft:
        _WRITERS[Path(path).suffix.lower()](frame, draft)
