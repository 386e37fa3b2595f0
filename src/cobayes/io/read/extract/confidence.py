"""How sure each vote says it is: by a confidence, a log-probability or `p_<label>` columns."""

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.read.sheet import Sheet

_WORDS = {"low": 0.5, "medium": 0.75, "high": 0.95}
_STATED, _LOGGED = ("confidence", "certainty"), ("logprob", "logprobability")


def read_confidence(
    frame: pl.DataFrame, labels: pl.Series, used: list[str], sheet: Sheet
) -> pl.Series | None:
    """From 0 to 1, for each of `labels`. The columns `used` have other roles."""
    free = {"".join(names.words(c.name)): c for c in frame.drop(used) if not c.dtype.is_nested()}
    if (stated := _of_label(frame.drop(used), labels)) is not None:
        return stated
    for name in (*_LOGGED, *_STATED):
        if name not in free or not free[name].count():
            continue
        numbers = _numbers(free[name])
        top = numbers.abs().fill_null(0).to_numpy().max()
        numbers = (
            numbers.exp()
            if name in _LOGGED
            else numbers / (100 if top > 10 else 10 if top > 1 else 1)
        )
        if numbers.count() and numbers.is_between(0, 1 + 1e-6).all():
            return numbers.clip(0, 1)
        sheet.note(f"left out {free[name].name!r}, which does not say how sure the votes are")
    return None


def _numbers(cells: pl.Series) -> pl.Series:
    if not cells.dtype.is_numeric():
        text = cells.cast(pl.String).str.strip_chars(" %").str.to_lowercase()
        cells = text.replace({word: str(number) for word, number in _WORDS.items()})
    return cells.cast(pl.Float64, strict=False).fill_nan(None)


def _of_label(frame: pl.DataFrame, labels: pl.Series) -> pl.Series | None:
    """The probability that each row gives its own label."""
    columns = {
        label_key(cells.name[2:]): _numbers(cells)
        for cells in frame
        if cells.name[:2] in ("p_", "P_") and not cells.dtype.is_nested()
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
