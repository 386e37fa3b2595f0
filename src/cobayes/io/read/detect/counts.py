"""Columns that stand for classes: they count an item's votes, or mark one vote's class."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile


def count_columns(frame: pl.DataFrame, candidates: Sequence[str]) -> list[str]:
    """The longest run of columns that count votes: they add up to a constant or to a total."""
    counts, values = {}, {}
    for name in candidates[:100]:
        cells = profile.numbers(frame, [name])
        if cells is not None and not np.isnan(cells).all() and names.suggests(name) != "item":
            values[name] = set(cells[~np.isnan(cells)])
            omits_zeros = "." in name or names.is_tally(name) or np.nanmin(cells) > 0
            cells = np.nan_to_num(cells[:, 0]) if omits_zeros else cells[:, 0]
            if (cells >= 0).all() and (cells % 1 == 0).all():
                counts[name] = cells
    totals = [
        name for name in counts if names.is_tally(name) or {"total", "sum"} & set(names.words(name))
    ]
    for run in _runs([name for name in counts if np.ptp(counts[name]) or not counts[name].any()]):
        matrix = np.column_stack([counts[name] for name in run])
        sums = matrix.sum(axis=1)
        adds_up = not np.ptp(sums) or any((counts[n] == sums).all() for n in totals if n not in run)
        if (
            adds_up
            and sums.min() > 0
            and len(sums) >= 5
            and matrix.max() > 1
            and len(set().union(*(values[name] for name in run))) > 1
            and names.column_role(run) is None
            and competes(matrix)
        ):
            return run
    return []


def _runs(columns: list[str]) -> Iterator[list[str]]:
    for size in range(len(columns), max(1, len(columns) - 8), -1):
        yield from (columns[start : start + size] for start in range(len(columns) - size + 1))


def competes(matrix: np.ndarray) -> bool:
    """Whether one column's gain is another's loss, as with classes and never with assessors."""
    return bool(matrix.sum(axis=1).var() < 0.6 * matrix.var(axis=0).sum())


def one_hot_columns(frame: pl.DataFrame, candidates: Sequence[str]) -> list[str]:
    """Columns of 0 and 1 of which nearly every row marks one, and none marks two."""
    found = {name: profile.numbers(frame, [name]) for name in candidates[:300]}
    flags = {name: np.nan_to_num(cells) for name, cells in found.items() if cells is not None}
    binary = [name for name, cells in flags.items() if np.isin(cells, (0, 1)).all()]
    prefixes = defaultdict(list)
    for name in binary:
        prefixes[names.words(name)[:1]].append(name)
    for group in (group for group in (binary, *prefixes.values()) if len(group) > 1):
        marks = np.hstack([flags[name] for name in group]).sum(axis=1)
        if marks.max() == 1 and marks.mean() >= 0.9:
            return group
    return []
