"""What a column's values say of it, whatever its name. Most tests look at a few thousand rows."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from cobayes.io.read.cells.lists import read_choices
from cobayes.io.read.cells.numbers import GAPS
from cobayes.io.read.cells.spelling import INITIALS

ROWS = 2000
_FEWEST_PAIRS = 10
_YES_NO = INITIALS[0]


def some_rows(frame: pl.DataFrame, most: int = ROWS) -> pl.DataFrame:
    """Evenly spaced, as a table may be sorted by its labels."""
    return frame.gather_every(max(math.ceil(frame.height / most), 1))


def some_items(
    frame: pl.DataFrame, item: Sequence[str], including: pl.Series | None = None
) -> pl.DataFrame:
    """All the rows of a hundred items from all over the table, and of some ids in `including`."""
    if frame.height <= 5 * ROWS or not item or (ids := frame[item[0]]).dtype.is_nested():
        return frame.head(5 * ROWS)
    chosen = [ids.gather_every(len(ids) // 100)]
    chosen += [] if including is None else [including.head(100)]
    rows = frame.filter(ids.is_in(pl.concat(chosen).implode()))
    return rows.head(25 * ROWS)


def vocabulary(cells: pl.Series, split: str | None = None) -> Counter[str]:
    """How often each value comes among the column's first cells; gaps, only if all are."""
    first = read_choices((cells.drop_nulls() if cells.has_nulls() else cells).head(500), split)
    values = (first.explode() if first.dtype == pl.List else first).drop_nulls().to_list()
    texts = [text for value in values if (text := str(value).strip())]
    texts = [text for text in texts if text not in GAPS] or texts
    keys = [text.casefold().removesuffix(".0") for text in texts]
    return Counter(map(_YES_NO.get, keys, keys) if _YES_NO.keys() == set(keys) else keys)


def share_labels(frame: pl.DataFrame, columns: Sequence[str]) -> bool:
    """Whether each column has some value that the first has."""
    first, *rest = (vocabulary(frame[name]).keys() for name in columns)
    return all(first & each for each in rest)


def is_prose(values: Counter[str]) -> bool:
    """Sentences that seldom repeat."""
    sentences = sum(value.count(" ") >= 3 or len(value) > 60 for value in values)
    return sentences >= max(4, 0.4 * values.total())


def is_number(value: str) -> bool:
    try:
        return math.isfinite(float(value.replace(",", ".")))
    except ValueError:
        return False


def could_be_labels(values: Counter[str]) -> bool:
    few = len(values) <= max(3, values.total() / 2) or all(map(is_number, values))
    return bool(values) and few and not is_prose(values)


def are_rankings(labels: pl.Series) -> bool:
    """Whether these are lists that each hold the same options, in more than one order."""
    if labels.dtype != pl.List(pl.String):
        return False
    lists = labels.drop_nulls()
    return lists.list.sort().n_unique() == 1 < lists.n_unique()


def as_text(cells: pl.Series) -> pl.Series:
    """Any cells as text that can be compared."""
    if cells.dtype == pl.List and not cells.dtype.inner.is_nested():  # type: ignore[attr-defined]
        return cells.cast(pl.List(pl.String)).list.sort().list.join("\t")
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        return pl.Series(cells.name, list(map(str, cells.to_list())), pl.String)
    return cells.cast(pl.String).str.strip_chars()


def _folded(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.to_lowercase().replace(_YES_NO)


def distinct(frame: pl.DataFrame, columns: Sequence[str]) -> int:
    """How many different rows these columns make."""
    cells = (frame[name] for name in dict.fromkeys(columns))
    return pl.DataFrame([as_text(c) if c.dtype.is_nested() else c for c in cells]).n_unique()


def determines(frame: pl.DataFrame, keys: Sequence[str], name: str) -> bool:
    """Whether rows with the same `keys` never differ in the column `name`."""
    filled = frame.filter(frame[name].is_not_null())
    return not filled.height or distinct(filled, [*keys, name]) == distinct(filled, keys)


def repeats(frame: pl.DataFrame, keys: Sequence[str]) -> bool:
    """Whether a fifth of the rows or more repeat the `keys` of another."""
    filled = frame.filter(reduce(or_, (frame[name].is_not_null() for name in keys)))
    return bool(filled.height) and distinct(filled, keys) <= 0.8 * filled.height


def agreement(groups: pl.Series, labels: pl.Series) -> float:
    """How far labels in one group agree: 0 by chance, 1 always, and NaN if too few can tell."""
    rows = pl.DataFrame({"group": as_text(groups), "label": as_text(labels)}).drop_nulls()

    def pairs(*keys: str) -> int:
        sizes = rows.group_by(keys).len()["len"].cast(pl.Int64)
        return int((sizes * (sizes - 1)).sum()) // 2

    if pairs("group") < _FEWEST_PAIRS or rows["label"].n_unique() < 2:
        return math.nan
    chance = pairs("label") / math.comb(len(rows), 2)
    exact = (pairs("group", "label") / pairs("group") - chance) / (1 - chance)
    numbers = rows["label"].cast(pl.Float64, strict=False)
    if exact < 0.2 and not numbers.has_nulls() and numbers.n_unique() > 10:
        return agreement(rows["group"], numbers.rank() * 4 // (len(rows) + 1))  # scores are near
    return exact


def agreements(frame: pl.DataFrame, columns: Sequence[str]) -> tuple[float, float]:
    """The agreement of a matrix's cells along its rows, and down its columns."""
    matrix = some_rows(frame[list(columns[:200])])
    cells = pl.concat([_folded(cells).alias("") for cells in matrix])
    cells = cells.set(cells.is_in([*GAPS, ""]).fill_null(False), None)
    places = pl.int_range(len(cells), eager=True)
    return agreement(places % matrix.height, cells), agreement(places // matrix.height, cells)


def correlations(frame: pl.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """[column] its correlation with the others together, by their numbers or else their labels."""
    if (cells := numbers(frame, columns)) is not None:
        said = cells.T[:, :, None]
    else:
        texts = [_folded(frame[name].head(ROWS)) for name in columns]
        labels = [label for label, _ in Counter(texts[len(texts) // 2]).most_common(20) if label]
        said = np.array([[cells.eq(x).cast(pl.Float64) for x in labels] for cells in texts])
        said = said.reshape(len(columns), len(labels), len(texts[0])).swapaxes(1, 2)
    filled = np.maximum((~np.isnan(said)).sum(axis=1, keepdims=True), 1)
    said = np.nan_to_num(said - np.nansum(said, axis=1, keepdims=True) / filled)
    said = said.reshape(len(columns), -1)
    said /= np.linalg.norm(said, axis=1, keepdims=True).clip(1e-9)
    rest = said.sum(axis=0) - said
    return np.asarray((said * rest).sum(axis=1) / np.linalg.norm(rest, axis=1).clip(1e-9))


def numbers(frame: pl.DataFrame, columns: Sequence[str], words: float = 0) -> np.ndarray | None:
    """The first rows as a matrix with NaN for a gap; None if a greater share are `words`."""
    found = []
    for name in columns:
        cells = frame[name].head(ROWS)
        if cells.dtype.is_nested():
            return None
        text = as_text(cells)
        text = text.set(text.is_in([*GAPS, ""]).fill_null(False), None).str.to_lowercase()
        cells = text.replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
        cells = cells.set(cells.is_infinite().fill_null(False), None)
        if cells.null_count() - text.null_count() > words * len(cells):
            return None
        found.append(cells.to_numpy())
    return np.column_stack(found) if found else None
