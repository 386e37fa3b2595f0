"""Tables and exports in, tidy frames out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from cobayes.inputs import Inputs

Source = Any

__all__ = ["Source", "read_inputs", "read_labels", "read_numbers", "read_table", "source_name"]


def source_name(source: Source) -> str:
    return str(source) if isinstance(source, str | Path) else "the table"


def read_table(
    source: Source,
    columns: Sequence[str] = (),
    *,
    optional: Sequence[str] = (),
    headerless: bool = False,
) -> pl.DataFrame:
    """The table, with `columns` and those of `optional` it has under their standard names."""
    from cobayes.errors import InputError

    if isinstance(source, pl.DataFrame):
        frame = source
    elif not isinstance(source, str | Path):
        frame = pl.from_pandas(source) if hasattr(source, "iloc") else pl.DataFrame(source)
    elif not Path(source).is_file():
        raise InputError(f"{source}: no such file. Check the path.")
    elif str(source).endswith(".parquet"):
        frame = pl.read_parquet(source)
    elif headerless:
        frame = pl.read_csv(
            source, infer_schema=False, separator="\t", has_header=False, quote_char=None
        )
        frame = frame.rename(dict(zip(frame.columns, [*columns, *optional], strict=False)))
    else:
        frame = pl.read_csv(source, infer_schema=False)
    for column in columns:
        usual = {"item": "task", "assessor": "worker"}.get(column)
        if column not in frame.columns and usual in frame.columns:
            frame = frame.rename({usual: column})
        if column not in frame.columns:
            raise InputError(f"{source_name(source)}: no column {column!r}. Add it.")
    return frame


def read_numbers(
    column: pl.Series, name: str, *, between: tuple[float, float] | None = None
) -> pl.Series:
    """The column as Float64; `name` is its file, for the error."""
    return column.cast(pl.Float64)


def read_labels(source: Source) -> pl.DataFrame:
    """`item` or a triple, and `label`."""
    return read_table(source, ["label"])


def _features(source: Source) -> pl.DataFrame:
    frame = read_table(source)
    for column in frame.drop("item", "assessor", "subject", "relation", "object", strict=False):
        if column.cast(pl.Float64, strict=False).null_count() == column.null_count():
            frame = frame.with_columns(column.cast(pl.Float64))
    return frame


def read_inputs(
    votes: Source | Sequence[Source] | None = None,
    *,
    items: Source | None = None,
    assessors: Source | None = None,
    known: Source | None = None,
    prior: Source | None = None,
    claims: Source | None = None,
    item: str | None = None,
    assessor: str | None = None,
    label: str | None = None,
) -> Inputs:
    """Every table under its standard column names."""
    files = [] if votes is None else votes if isinstance(votes, list | tuple) else [votes]
    given = dict(
        votes=files[0] if files else None,
        items=items,
        assessors=assessors,
        known=known,
        prior=prior,
        claims=claims,
    )
    tables = [read_table(f, ["assessor", "label"]) for f in files]
    tables = [t.rename({"task": "item"}, strict=False) for t in tables]
    said = (
        None if claims is None else read_table(claims, ["source", "subject", "relation", "object"])
    )
    if said is not None and "confidence" in said.columns:
        said = said.cast({"confidence": pl.Float64})
    return Inputs(
        votes=pl.concat(tables) if tables else None,
        items=None if items is None else _features(items),
        assessors=None if assessors is None else _features(assessors),
        known=None if known is None else read_labels(known),
        prior=None
        if prior is None
        else read_table(prior, ["label", "probability"]).cast({"probability": pl.Float64}),
        claims=said,
        names={role: source_name(s) for role, s in given.items() if s is not None},
    )
