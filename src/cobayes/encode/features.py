"""Columns of the items and assessors tables as categorical features."""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.encode.text import as_numbers, as_text
from cobayes.encode.vocabulary import MISSING, Vocabulary
from cobayes.model.features import Feature

MISSING_LEVEL = "(missing)"
_BINS = 4
_MOST_CODES = 12  # whole numbers with so few values are more often categories than amounts
_NEARLY_ALL = 0.9


def encode_features(frame: pl.DataFrame) -> list[Feature]:
    """The usable columns of `Dataset.items` or `.assessors`.

    Left out are ids, free text, constants, lists, `prior` and `p_<label>`.
    """
    features = []
    for column in frame:
        reserved = column.name in ("item", "assessor", "prior") or column.name.startswith("p_")
        if reserved or column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
            continue
        levels, codes = _levels(column)
        if levels and (codes == MISSING).any():
            codes[codes == MISSING] = len(levels)
            levels.append(MISSING_LEVEL)
        if len(levels) > 1:
            features.append(Feature(column.name, tuple(levels), codes))
    return features


def _levels(column: pl.Series) -> tuple[list[str], Ints]:
    """A column's levels, none if it is of no use, and each row's level or `MISSING`."""
    vocabulary, (codes,), _ = Vocabulary().add([column])
    values, filled = vocabulary.ids, int((codes != MISSING).sum())
    numbers = as_numbers(values)
    words = values.filter(numbers.is_null()).str.to_lowercase()
    # Beside numbers, these words can only mean that the number is missing.
    numeric = len(words) < len(values) and words.is_in(["na", "n/a", "nan", "null", "-"]).all()
    whole = vocabulary.n_numbers == len(values) - len(words)
    unique = len(values) > max(1, _NEARLY_ALL * filled)
    named_id = re.search(r"(^|[\W_])(id|ID|Id)$|[a-z]I[dD]$", column.name)
    if numeric and not named_id and len(values) > (_MOST_CODES if whole else _BINS):
        row_numbers = whole and unique and np.ptp(numbers.drop_nulls().to_numpy()) < len(values)
        return ([], codes) if row_numbers else _bins(as_numbers(as_text(column)))
    return ([] if unique else values.to_list()), codes


def _bins(column: pl.Series) -> tuple[list[str], Ints]:
    """Quantile bins, each named by the range of its values."""
    numbers = column.to_numpy()
    present = np.sort(numbers[~np.isnan(numbers)])
    # Cutting on both sides of a value that fills several quantiles gives it a bin to itself.
    quantiles = present[np.arange(_BINS + 1) * (len(present) - 1) // _BINS]
    heavy = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    cuts = [np.searchsorted(present, quantiles[1:], "right"), np.searchsorted(present, heavy)]
    bounds = np.unique(np.concatenate([[0], *cuts]))
    codes = np.searchsorted(present[bounds[1:] - 1], numbers).astype(np.int32)
    codes[np.isnan(numbers)] = MISSING
    ranges = [(present[start], present[end - 1]) for start, end in pairwise(bounds)]
    for digits in range(3, 18):
        levels = [" to ".join(dict.fromkeys(_short(x, digits) for x in ends)) for ends in ranges]
        if len(set(levels)) == len(levels):
            break
    return levels, codes


def _short(number: float, digits: int) -> str:
    return f"{number:.0f}" if 100 <= abs(number) < 1e15 and digits == 3 else f"{number:.{digits}g}"
