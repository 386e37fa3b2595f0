"""What a column's values say of it, whatever its name. Most tests look at a few thousand rows."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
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
_GAPS = sorted({"", *map(str.lower, GAPS)})


def some_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """Evenly spaced, as a table may be sorted by its labels."""
    return frame if frame.height <= ROWS else frame.gather_every(frame.height // ROWS + 1)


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
    text = cells.cast(pl.String)
    return text if cells.dtype.is_numeric() else text.str.strip_chars()


def _end_to_end(columns: Iterable[pl.Series]) -> pl.Expr:
    """The columns' cells as one, in lower case, with null for a gap."""
    parts = (c if c.dtype == pl.String else as_text(c) for c in columns)
    text = pl.lit(pl.concat(parts)).str.strip_chars().str.to_lowercase()
    return pl.when(~text.is_in(_GAPS)).then(text)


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
    keys = (pl.col("group"), pl.col("label"), pl.struct("group", "label").alias("both"))
    sizes = (key.unique_counts().cast(pl.Int64) for key in keys)
    in_group, alike, both = rows.select((n * (n - 1)).sum() // 2 for n in sizes).row(0)  # pairs
    chance = alike / max(math.comb(len(rows), 2), 1)
    if in_group < _FEWEST_PAIRS or chance == 1:
        return math.nan
    exact = float((both / in_group - chance) / (1 - chance))
    numbers = rows["label"].cast(pl.Float64, strict=False)
    if exact < 0.2 and not numbers.has_nulls() and numbers.n_unique() > 10:
        return agreement(rows["group"], numbers.rank() * 4 // (len(rows) + 1))  # scores are near
    return exact


def agreements(frame: pl.DataFrame, columns: Sequence[str]) -> tuple[float, float]:
    """The agreement of a matrix's cells along its rows, and down its columns."""
    matrix = some_rows(frame[list(columns[:200])])
    cells = pl.select(_end_to_end(matrix).replace(_YES_NO)).to_series()
    places = pl.int_range(len(cells), eager=True)
    return agreement(places % matrix.height, cells), agreement(places // matrix.height, cells)


def correlations(frame: pl.DataFrame) -> np.ndarray:
    """[column] its correlation with the others together, by their numbers or else their labels."""
    columns = frame.columns
    if (cells := numbers(frame, columns)) is not None:
        said = cells.T[:, :, None]
    else:
        whole = pl.select(_end_to_end(frame).replace(_YES_NO)).to_series()
        texts = [whole.slice(n * frame.height, frame.height) for n in range(len(columns))]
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
    """The first rows as a matrix with NaN for a gap; None if a column has more `words`."""
    cells = [frame[name].head(ROWS) for name in columns]
    if not cells or any(each.dtype.is_nested() for each in cells):
        return None
    text = _end_to_end(cells)
    number = text.replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
    found = pl.select(number=number, filled=text.is_not_null())
    values, filled = (each.to_numpy().reshape(len(columns), -1).T for each in found)
    is_number = np.isfinite(values)
    if ((filled & ~is_number).sum(axis=0) > words * len(values)).any():
        return None
    return np.where(is_number, values, np.nan)
