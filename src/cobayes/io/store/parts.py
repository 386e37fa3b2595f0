"""Votes that are kept in many files, because no one process should hold them."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import polars as pl

from cobayes.data.statements import has_triples
from cobayes.data.tally import UPDATE
from cobayes.data.text import as_text, retype
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Part
from cobayes.io.read.cells.lists import stack
from cobayes.io.store.manifest import checksum
from cobayes.io.write import write_table
from cobayes.io.write.files import writing

PARTS = "inputs/parts"
_MOST_HELD, _PART_ROWS = 50_000_000, 4_000_000


def read_frame(path: Path) -> pl.DataFrame:
    """Just this file, whatever brackets or `key=value` folders its path holds."""
    return pl.read_parquet(path, glob=False, hive_partitioning=False)


def read_part(part: Part) -> pl.DataFrame:
    return read_frame(_checked(part))


def place(part: Part, path: Path) -> Part:
    """The same votes at `path`. Parts never change, so a hard link is as good as a copy."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(_checked(part), path)
        except OSError:
            shutil.copyfile(part.path, path)
    return replace(part, path=path, checksum=None)


def set_aside(inputs: Inputs) -> Inputs:
    """`inputs` with very many votes as parts: once encoded, they are only needed to be saved."""
    votes = inputs.votes
    if votes is None or len(votes) <= _MOST_HELD or has_triples(votes) or UPDATE in votes:
        return inputs
    folder = Path(tempfile.mkdtemp(prefix="cobayes-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    parts = []
    for number, rows in enumerate(votes.iter_slices(_PART_ROWS)):
        parts.append(Part(folder / f"{number}.parquet", len(rows)))
        write_table(rows.cast({pl.Categorical: pl.String}), parts[-1].path)
    return replace(inputs, votes=None, parts=tuple(parts))


def column_types(parts: Sequence[Part]) -> pl.Schema:
    """The columns of all the parts, each typed as in the first update that has it."""
    types: dict[str, pl.DataType] = {}
    for _, same in groupby(parts, lambda part: part.update):
        heads = [pl.scan_parquet(p.path, glob=False).head(1).collect() for p in same]
        types = dict(stack(heads).schema) | types
    return pl.Schema(types)


def by_update(votes: pl.DataFrame) -> list[pl.DataFrame]:
    return votes.partition_by(UPDATE, include_key=False) if UPDATE in votes else [votes]


def gathered(inputs: Inputs) -> Inputs:
    """`inputs` with its parts among its `votes`, for work on one machine."""
    layers = groupby(inputs.parts, lambda part: part.update)
    updates = [stack([read_part(part) for part in same]) for _, same in layers]
    updates += [] if inputs.votes is None else by_update(inputs.votes)
    votes = updates[0]
    if len(updates) > 1:
        votes = stack(
            [u.with_columns(pl.lit(n, pl.Int32).alias(UPDATE)) for n, u in enumerate(updates)]
        )
        votes = votes.with_columns(
            retype(as_text(votes[name]), dtype).alias(name)
            for name, dtype in updates[0].schema.items()
            if votes.schema[name] != dtype
        )
    return replace(inputs, votes=votes, parts=(), statements=None)


def _checked(part: Part) -> Path:
    changed = part.checksum is not None and checksum(part.path) != part.checksum
    if changed or not part.path.exists():
        raise InputError(
            f"{part.path}: these votes are missing or changed; if the folder was saved again "
            "since it was loaded, load it anew, and otherwise restore it from a backup"
        )
    return part.path
