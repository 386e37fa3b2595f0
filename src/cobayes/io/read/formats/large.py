"""Long tables of votes in Parquet, too large to hold with 16 bytes or more for each text."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.formats import Source, check_cells, frames, is_path, source_name
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import files_name
from cobayes.memory import require_room_for_votes

ROWS = 20_000_000  # below this, memory matters less than the time that a dictionary takes


def load_large(sources: Sequence[Source], has_assessor: bool) -> Sheet | None:
    """Such files as one table whose texts are categories; None for any other sources."""
    paths = [Path(source).expanduser() for source in sources if is_path(source)]
    if len(paths) < len(sources) or not all(map(frames.is_parquet_file, paths)):
        return None
    name = files_name([source_name(source) for source in sources])
    with frames.reading_parquet(name):
        scans = [pl.scan_parquet(path, glob=False, hive_partitioning=False) for path in paths]
        schema = scans[0].collect_schema()
        roles = {role for column in schema for role in names.roles(column)}
        if (
            not (has_assessor or "assessor" in roles)
            or "relation" in roles  # the terms of triples are respelled as text
            or any(scan.collect_schema() != schema for scan in scans)
        ):
            return None
        count = (rows := pl.concat(scans)).select(pl.len()).collect().item()
        require_room_for_votes(count, name)
        if count < ROWS:
            return None
        table = rows.cast({pl.String: pl.Categorical}).collect(engine="streaming")
    sheet = Sheet(name, frames.to_polars(table, name), typed=True)
    check_cells(sheet)
    return sheet
