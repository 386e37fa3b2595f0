"""Timestamps, which serve only to tell which of an assessor's votes is the later."""

import polars as pl

TIME = pl.Datetime("us")

_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y")
_MONTH_FIRST = ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y")
_DAY_FIRST = ("%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y")
_CLOCKS = (" %H:%M:%S%.f", " %H:%M:%S%.f%#z", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")
_ZONES = {" PST": "-08", " PDT": "-07", " UTC": "+00", " GMT": "+00"}
# Counts since an epoch, told apart by their size: least, microseconds in each, days to 1970.
_COUNTS = ((25_000, 86_400e6, 25_569), (5e8, 1e6, 0), (5e11, 1e3, 0), (5e14, 1, 0))


def read_times(column: pl.Series, *, month_first: bool = False) -> pl.Series | None:
    """`column` as UTC datetimes, or None if it holds no times or day and month may be swapped."""
    if column.dtype == pl.Datetime:
        return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).cast(TIME)
    if column.dtype == pl.Date:
        return column.cast(TIME)
    if column.dtype.is_nested() or column.null_count() == len(column):
        return None
    text = column.cast(pl.String).str.strip_chars().replace("", None)
    if text.drop_nulls().head(1).str.contains(r"^\d+([.,]\d+)?$").all():
        return _counted(text.str.replace(",", ".").cast(pl.Float64, strict=False))
    if text.drop_nulls().head(1).str.contains(r"^\d{4}-\S+ [\d:.]+$").not_().all():
        text = (
            text.str.replace(r"^\w{3} (\w{3} \d+) (\S+) (\w{3}) (\d{4})$", "$1, $4 $2 $3")
            .str.replace(r"(\d)T(\d)", "$1 $2")
            .str.replace_many(_ZONES)
        )
    months = _written(text, _DATES + _MONTH_FIRST)
    if month_first or not text.str.contains(r"^\d\d?[/-]").any():
        return months
    days = _written(text, _DATES + _DAY_FIRST)
    if months is None or days is None:
        return days if months is None else months
    return months if months.equals(days) else None


def _counted(numbers: pl.Series) -> pl.Series | None:
    for least, unit, start in _COUNTS:
        if numbers.is_between(least, 5 * least).all():
            return ((numbers - start) * unit).cast(pl.Int64).cast(TIME).dt.round("1ms")
    return None


def _written(text: pl.Series, dates: tuple[str, ...]) -> pl.Series | None:
    """Every cell read in one of these date formats, if that can be done."""
    formats = [date + clock for date in dates for clock in _CLOCKS]
    times = text.clear(len(text)).cast(TIME)
    while len(unread := text.filter(times.is_null()).drop_nulls().head(1)):
        fitting = next((f for f in formats if not _parse(unread, f).has_nulls()), None)
        if fitting is None:
            return None
        times = times.fill_null(_parse(text, fitting))
    return times


def _parse(text: pl.Series, spelling: str) -> pl.Series:
    parsed = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    return parsed.dt.replace_time_zone(None)
