"""Columns of the items and assessors tables as categorical features."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.ids.distinct import distinct_texts
from cobayes.data.ids.vocabulary import MISSING, Vocabulary
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.read.names import is_id
from cobayes.model.expertise.features import Feature
from cobayes.model.saving import saved

MISSING_LEVEL = "(missing)"
MISSING_WORDS = "na", "n/a", "nan", "null", "-"  # beside numbers, they can only mean a gap
_BINS = 4
_MOST_CODES = 12  # whole numbers with so few values are more often categories than amounts
_NEARLY_ALL = 0.9
_RESERVED = "item", "assessor", "prior", "trusted"
_YES, _NO = {"true", "yes", "y", "1", "x", "trusted"}, {"false", "no", "n", "0"}


@saved
@dataclass(frozen=True)
class Column:
    """How a column is read as a feature: by its values, or in bins."""

    name: str
    bins: tuple[str, ...] = ()
    tops: Floats | None = None  # the greatest value of each bin but the last

    def encode(self, cells: pl.Series) -> Feature:
        if self.tops is None:
            codes, texts = distinct_texts(cells)
            return Feature(self.name, tuple(text or MISSING_LEVEL for text in texts), codes)
        numbers = (cells if cells.dtype.is_numeric() else as_numbers(cells)).to_numpy()
        codes = np.where(np.isnan(numbers), MISSING, np.searchsorted(self.tops, numbers))
        return _with_gaps(self.name, self.bins, codes.astype(np.int32))


def encode_features(frame: pl.DataFrame) -> dict[str, tuple[Column, Feature]]:
    """The usable columns of `Dataset.items` or `.assessors`.

    Left out are ids, free text, constants, lists, `prior`, `trusted` and `p_<label>`.
    """
    found = {}
    for cells in frame:
        if (
            is_reserved(cells.name)
            or cells.dtype.is_nested()
            or cells.dtype in (pl.Object, pl.Binary)
        ):
            continue
        if (encoded := _encode(cells)) and len(encoded[1].levels) > 1:
            found[cells.name] = encoded
    return found


def is_reserved(name: str) -> bool:
    return name.lower() in _RESERVED or name.startswith("p_")


def trusted(assessors: pl.DataFrame, source: str) -> Bools:
    """[assessor] by the column `trusted`, in which a gap means no."""
    for cells in (cells for cells in assessors if cells.name.lower() == "trusted"):
        words = [label_key(text) for text in as_text(cells).fill_null("no")]
        if odd := set(words) - _YES - _NO:
            raise InputError(f"{source}: the column trusted holds {min(odd)!r}; write yes or no")
        return np.isin(words, list(_YES))
    return np.zeros(len(assessors), np.bool_)


def _encode(cells: pl.Series) -> tuple[Column, Feature] | None:
    vocabulary, (codes,), _ = Vocabulary().add([cells])
    values, filled = vocabulary.ids, int((codes != MISSING).sum())
    numbers = as_numbers(values)
    words = values.filter(numbers.is_null()).str.to_lowercase()
    numeric = len(words) < len(values) and words.is_in(MISSING_WORDS).all()
    whole = vocabulary.n_numbers == len(values) - len(words)
    unique = len(values) > max(1, _NEARLY_ALL * filled)
    if numeric and not is_id(cells.name) and len(values) > (_MOST_CODES if whole else _BINS):
        if whole and unique and np.ptp(numbers.drop_nulls().to_numpy()) < len(values):
            return None  # row numbers
        column = _bins(as_numbers(cells))
        return column, column.encode(cells)
    return None if unique else (Column(cells.name), _with_gaps(cells.name, (*values,), codes))


def _with_gaps(name: str, levels: tuple[str, ...], codes: Ints) -> Feature:
    if (gaps := codes == MISSING).any():
        codes[gaps], levels = len(levels), (*levels, MISSING_LEVEL)
    return Feature(name, levels, codes)


def _bins(numbers: pl.Series) -> Column:
    """Quantile bins, each named by the range of its values."""
    present = np.sort(numbers.drop_nulls().to_numpy())
    # Cutting on both sides of a value that fills several quantiles gives it a bin to itself.
    quantiles = present[np.arange(_BINS + 1) * (len(present) - 1) // _BINS]
    heavy = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    cuts = [np.searchsorted(present, quantiles[1:], "right"), np.searchsorted(present, heavy)]
    bounds = np.unique(np.concatenate([[0], *cuts]))
    ranges = [(present[start], present[end - 1]) for start, end in pairwise(bounds)]
    for digits in range(3, 18):
        levels = [" to ".join(dict.fromkeys(_short(x, digits) for x in ends)) for ends in ranges]
        if len(set(levels)) == len(levels):
            break
    return Column(numbers.name, tuple(levels), present[bounds[1:-1] - 1])


def _short(number: float, digits: int) -> str:
    return f"{number:.0f}" if 100 <= abs(number) < 1e15 and digits == 3 else f"{number:.{digits}g}"
