"""How sure each vote says it is: by a confidence, a log-probability or `p_<label>` columns."""

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells.numbers import parse_numbers
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.read.sheet import Sheet

_WORDS = {"very low": 0.3, "low": 0.5, "medium": 0.75, "high": 0.95, "very high": 0.99}
_STRAY = 0.2  # of an assessor's cells, that may be in a larger unit
_OWN_UNIT = 10  # votes, from which on an assessor shows the unit of their confidence
_STATED, _LOGGED = ("confidence", "certainty"), ("logprob", "logprobability")


def read_confidence(others: pl.DataFrame, votes: pl.DataFrame, sheet: Sheet) -> pl.Series | None:
    """From 0 to 1, for each of the `votes`. `others` are the columns that have no role yet."""
    free = [cells for cells in others if not cells.dtype.is_nested() and cells.count()]
    if (stated := _of_label(free, votes["label"], sheet)) is not None:
        return stated
    named = {names.key(cells.name): cells for cells in free}
    for name in filter(named.__contains__, (*_LOGGED, *_STATED)):
        numbers = _numbers(named[name], sheet)
        numbers = numbers.exp() if name in _LOGGED else _as_shares(numbers, votes)
        if numbers.count() and numbers.is_between(0, 1 + 1e-6).all():
            return numbers.clip(0, 1)
        sheet.note(f"left out {named[name].name!r}, which does not say how sure the votes are")
    return None


def _numbers(cells: pl.Series, sheet: Sheet) -> pl.Series:
    if not cells.dtype.is_numeric():
        text = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
        cells = text.replace({word: str(number) for word, number in _WORDS.items()})
    return parse_numbers(cells, sheet.name)[0]


def _as_shares(numbers: pl.Series, votes: pl.DataFrame) -> pl.Series:
    """Each assessor may count up to 1, 10 or 100. One stray cell does not change their unit."""
    if not (numbers > 1).any():
        return numbers
    number = pl.col("number")
    digits = (number > 1).cast(pl.Int8) + (number > 10)
    usual = digits.mean()
    if "assessor" in votes:
        is_shown = pl.len().over("assessor") >= _OWN_UNIT
        usual = pl.when(is_shown).then(usual.over("assessor")).otherwise(usual)
    unit = 10.0 ** pl.max_horizontal(digits, (usual - _STRAY).ceil())
    shares = pl.when(number < 1).then(number).otherwise(number / unit)
    return votes.with_columns(number=numbers).select(shares).to_series()


def _of_label(others: list[pl.Series], labels: pl.Series, sheet: Sheet) -> pl.Series | None:
    """The probability that each row gives its own label."""
    columns = {
        label_key(cells.name[2:]): _numbers(cells, sheet)
        for cells in others
        if cells.name[:2] in ("p_", "P_")
    }
    if not columns:
        return None
    texts = labels.cast(pl.String)
    keys = {text: label_key(text) for text in texts.drop_nulls().unique()}
    if not columns.keys() <= set(keys.values()) and len(columns) < 2:
        return None
    said = pl.lit(texts.replace(keys))
    own = (pl.when(said == key).then(pl.lit(cells)) for key, cells in columns.items())
    rest = 1 - pl.sum_horizontal(*map(pl.lit, columns.values()), ignore_nulls=False)
    sure = pl.select(pl.coalesce(*own, rest)).to_series()
    return sure.clip(0, 1) if sure.count() and sure.is_between(-0.01, 1.01).all() else None
