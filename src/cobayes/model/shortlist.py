"""[item, class] tables that keep only the classes which an item could have.

With few classes a table is an ordinary array. With many, each item keeps the values of its
likeliest classes, and one value for all the rest, so memory goes by the items alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.maths.logodds import fill_rows, softmax
from cobayes.model.saving import saved
from cobayes.model.shard import Shards

_KEPT = 32
_MANY = 128  # classes
_HUGE = 10_000_000  # items times classes


def is_wide(n_classes: int) -> bool:
    return n_classes > _MANY


def width(n_classes: int) -> int:
    """The numbers in a shortened row: the kept classes' values, the rest's, and those classes."""
    return 2 * _KEPT + 1 if is_wide(n_classes) else n_classes


def precision(n_items: int, n_classes: int) -> type[np.floating[Any]]:
    """For a table that must be whole, such as the probabilities that users get."""
    return np.float32 if is_wide(n_classes) and n_items * n_classes > _HUGE else np.float64


def shortened(rows: Floats, weights: Floats | float = 1.0) -> Floats:
    """The values that are largest times their `weights`. The rest keep their weighted sum."""
    if not is_wide(rows.shape[1]):
        return rows
    weights = np.array(np.broadcast_to(weights, rows.shape))
    mass, everyone = rows * weights, np.arange(len(rows))[:, None]
    kept = np.argpartition(np.abs(mass), -_KEPT)[:, -_KEPT:]
    mass[everyone, kept] = weights[everyone, kept] = 0
    rest = mass.sum(axis=1) / weights.sum(axis=1)
    return np.column_stack([rows[everyone, kept], rest, kept]).astype(rows.dtype)


def in_full(short: Floats, n_classes: int) -> Floats:
    """[item, class] from `shortened` rows."""
    if not is_wide(n_classes):
        return short
    rows = np.repeat(short[:, _KEPT, None], n_classes, axis=1)
    np.put_along_axis(rows, short[:, _KEPT + 1 :].astype(np.intp), short[:, :_KEPT], axis=1)
    return rows


@saved
@dataclass(frozen=True, eq=False)
class Shortlist(NDArrayOperatorsMixin):
    """Reads as an [item, class] array. Index some rows of it: any other use expands them all."""

    short: Floats
    n_classes: int
    offset: Floats | None = None  # [class] added to every row but those that are all 0

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_classes

    def __len__(self) -> int:
        return len(self.short)

    def __getitem__(self, rows: Any) -> Any:
        if not (isinstance(rows, slice) or (isinstance(rows, np.ndarray) and rows.ndim == 1)):
            return self[:][rows]
        full = in_full(self.short[rows], self.n_classes)
        if self.offset is None:
            return full
        return full + self.offset * full.any(axis=1, keepdims=True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return getattr(ufunc, method)(*map(np.asarray, inputs), **options)


def by_class(short: Floats, n_classes: int) -> Any:
    """`shortened` rows as an [item, class] table."""
    return Shortlist(short, n_classes) if is_wide(n_classes) else short


def weighed(shards: Shards, weight: Floats) -> Any:
    """The table of `Shards.weigh`."""
    short = shards.by_item(lambda votes: shortened(votes.weigh(weight)))
    return by_class(short, shards.cast.shape[1])


def term_table(
    term: Callable[[slice], Floats], offset: Floats, voted: Bools, others: Callable[[slice], Floats]
) -> Any:
    """A `term` of log-odds plus `offset` [class], or 0 for an item that is not `voted` on.

    With the `others`, the term says which classes are likely.
    """
    n_classes = len(offset)

    def whole(rows: slice) -> Floats:
        return np.asarray((term(rows) + offset) * voted[rows, None])

    def short(rows: slice) -> Floats:
        logs = term(rows) * voted[rows, None]
        peak = logs.max(axis=1, keepdims=True)
        kept = shortened(np.exp(logs - peak) + 1e-150, softmax(others(rows) + offset) + 1e-150)
        kept[:, : _KEPT + 1] = np.log(kept[:, : _KEPT + 1]) + peak
        return kept

    table = np.empty((len(voted), width(n_classes)))
    if is_wide(n_classes):
        return Shortlist(fill_rows(table, short, n_classes), n_classes, offset)
    return fill_rows(table, whole)


def rows_of(table: Floats, rows: slice | Ints) -> Floats:
    """Some rows of a table that may have one row for all."""
    return table[rows] if len(table) > 1 else table[:]
