"""Timestamps, which serve only to tell which of an assessor's votes is the later."""

import warnings
from datetime import UTC, datetime

import polars as pl

from cobayes.inputs import TIME
from cobayes.io.read.cells.numbers import GAPS

_ZONES = {"PST": -8 * 3600, "PDT": -7 * 3600}  # Mechanical Turk's
_ISO = r"^\d{4}-\d\d-\d\d"
# Counts since an epoch, told apart by their size: least, microseconds in each, days to 1970.
_COUNTS = ((25_000, 86_400e6, 25_569), (5e8, 1e6, 0), (5e11, 1e3, 0), (5e14, 1, 0))


def read_times(column: pl.Series, *, month_first: bool = False) -> pl.Series | None:
    """`column` as UTC datetimes, or None if it holds no times or day and month may be swapped."""
    if column.dtype == pl.Datetime:
        return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).cast(TIME)
    if column.dtype == pl.Date:
        return column.cast(TIME)
    if column.dtype.is_nested():
        return None
    text = column.cast(pl.String).str.strip_chars().replace("", None)
    if (times := _standard(text)) is not None:
        return times
    numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
    if numbers.count() == text.count():
        return _counted(numbers)
    rest = text.set((numbers.is_not_null() | text.is_in(list(GAPS))).fill_null(False), None)
    written = _written(rest, month_first) if rest.count() else rest.cast(TIME)
    counted = _counted(numbers) if numbers.count() else numbers.cast(TIME)
    return None if written is None or counted is None else written.fill_null(counted)


def _counted(numbers: pl.Series) -> pl.Series | None:
    for least, unit, start in _COUNTS:
        if numbers.count() and numbers.is_between(least, 5 * least).all():
            return ((numbers - start) * unit).cast(pl.Int64).cast(TIME).dt.round("1ms")
    return None


def _standard(text: pl.Series) -> pl.Series | None:
    """The fast path, for a column in one form of ISO 8601."""
    if not text.drop_nulls().head(1).str.contains(_ISO).all():
        return None
    try:
        times = text.str.strip_suffix(" UTC").str.to_datetime(time_zone="UTC", strict=False)
    except pl.exceptions.ComputeError:  # the first has no form that Polars knows
        return None
    return read_times(times) if times.null_count() == text.null_count() else None


def _written(text: pl.Series, month_first: bool) -> pl.Series | None:
    from dateutil import parser

    written = text.drop_nulls().unique()
    leading = written.str.extract(r"^(\d\d?)[/.-]\d\d?[/.-]").cast(pl.Int32)
    second = written.str.extract(r"^\d\d?[/.-](\d\d?)[/.-]").cast(pl.Int32)
    day_first = bool((leading > 12).any() or written.str.contains(r"^\d\d?\.\d\d?\.").any())
    if (leading != second).any() and not (day_first or month_first or (second > 12).any()):
        return None

    def parse(cell: str) -> datetime:
        time: datetime = parser.parse(
            cell, dayfirst=day_first and not cell[:4].isdigit(), tzinfos=_ZONES
        )
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time

    if not written.str.contains(r"\d\D+\d+\D+\d|\d{4}").all():  # the parser would fill in today
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # of a zone that it does not know
            return text.replace_strict(written, list(map(parse, written)), return_dtype=TIME)
    except (ValueError, OverflowError):
        return None
