"""Dates, times and numbers as people write them, in the form that XSD gives them."""

from collections.abc import Sequence

import polars as pl

from cobayes.inputs import TRIPLE

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: str(number)
    for number, name in enumerate(_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4] if number == 9 else name)
}
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>\d{4})"
_DATES = (
    rf"{_DAY}\.?(?: of)?[ -]{_MONTH},?[ -]{_YEAR}",
    rf"{_MONTH} {_DAY},? {_YEAR}",
    rf"{_YEAR}[-/.](?P<m>\d\d?)[-/.]{_DAY}",
    rf"{_DAY}\. ?(?P<m>\d\d?)\. ?{_YEAR}",
)
_EITHER_WAY = r"^(\d\d?)[-/](\d\d?)[-/](\d{4})$"
_TIME = r"^(\d\d?)(?::([0-5]\d))?(?::([0-5]\d))? ?(?:([ap])\.?m\.?)?$"
_YEAR_SECONDS = 365.2425 * 86_400
_WHOLE = r"(0|[1-9]\d*)"
_GROUPED = r"[1-9]\d{0,2}((,\d{3})+|(\p{Zs}\d{3})+)(\.\d+)?"
_NUMBER = rf"^([-−]?({_GROUPED}|\.\d+)|(−{_WHOLE}|\+[1-9]?\d)(\.\d+)?)$"  # +4912 is a phone
_MAY_BE = r"^[0-9]{1,4}([ ,/:A-Za-z-]|\.\d*[ .]).{1,22}$|^[A-Za-z]{3,9}[ ,.].{0,8}\d{4}$|" + _NUMBER


def standard(texts: pl.Series) -> pl.Series:
    """Each text that is surely a day, month or time in ISO 8601, and 1,000 as 1000. Else null."""
    rows = texts.str.contains(_MAY_BE).arg_true()
    if rows.is_empty():
        return texts.clear(len(texts))
    text = pl.col("text")
    days = (text.str.extract_groups(f"^{form}$").struct for form in _DATES)
    month = text.str.extract_groups(f"^{_MONTH},? {_YEAR}$").struct
    first, second = _readings(text)
    found = (
        texts.gather(rows)
        .str.to_lowercase()
        .to_frame("text")
        .lazy()
        .select(
            pl.coalesce(
                *(_date(day["y"], day["m"], day["d"]) for day in days),
                pl.when((first == second).fill_null(True)).then(pl.coalesce(first, second)),
                _date(month["y"], month["m"], pl.lit("1")).str.head(7),
                text.str.extract(r"^(\d{4}-(0[1-9]|1[0-2]))$"),
                _time(text),
                _number(text),
            )
        )
    )
    return texts.clear(len(texts)).scatter(rows, found.collect().to_series())


def dates_in_order(table: pl.DataFrame, beside: Sequence[pl.DataFrame]) -> pl.Series:
    """The objects of `table`, with a date such as 3/5/1990 in ISO 8601 wherever its order shows.

    It shows in the other dates of its `source`, or else in those of its subject and relation, here
    or `beside`. A date that stands `beside` in such a spelling takes that spelling.
    """
    if not any(each["object"].str.contains(_EITHER_WAY).any() for each in (table, *beside)):
        return table["object"]
    first, second, day, pair = pl.col("first"), pl.col("second"), pl.col("day"), TRIPLE[:2]
    rows = _read(table.select(*TRIPLE, source="source" if "source" in table else pl.lit(0)))
    others = _read(pl.concat([table.select(TRIPLE).clear(), *(t.select(TRIPLE) for t in beside)]))

    def only(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        return pl.when(a & ~b).then(first).when(b & ~a).then(second)

    shown = ((a.is_not_null() & b.is_null()).any() for a, b in ((first, second), (second, first)))
    rows = rows.with_columns(day.fill_null(only(*(each.over("source") for each in shown))))
    days = pl.concat(each.select(*pair, day).drop_nulls() for each in (rows, others))
    days = days.group_by(pair).agg(days=day.unique())
    named = day.fill_null(only(first.is_in("days"), second.is_in("days")))
    rows, others = (
        each.join(days, pair, "left", maintain_order="left").with_columns(named)
        for each in (rows, others.filter(first != second))
    )
    for key in "object", "day":  # the very spelling, or else the same day
        spelled = others.group_by(*pair, key).agg(pl.min("object").alias(f"by_{key}"))
        rows = rows.join(spelled, [*pair, key], "left", maintain_order="left")
    in_order = pl.when(first != second).then(day)
    return rows.select(object=pl.coalesce("by_object", "by_day", in_order, "object")).to_series()


def _read(rows: pl.DataFrame) -> pl.DataFrame:
    """With each object's `day` if it is sure, and its `first` and `second` readings."""
    first, second = _readings(pl.col("object"))
    day = standard(rows["object"].str.replace(r'^"([^"]*)".*', "$1"))
    return rows.with_columns(day=day, first=first, second=second)


def quantities(values: pl.Series) -> pl.Series:
    """Numbers as they are, ISO dates as years with a fraction, and times as hours."""
    text = pl.col("text")
    moment = text.str.replace(r"^(\d{4}-\d\d)$", "${1}-15").str.replace(
        r"^(\d{4}-\d\d-\d\d)$", "${1}T12:00:00"
    )
    seconds = moment.str.head(19).str.to_datetime("%FT%T", strict=False).dt.epoch("s")
    time = text.str.to_time("%T", strict=False).cast(pl.Int64) / 3.6e12
    # Nearness is a ratio, so midnight must be far from zero.
    found = pl.coalesce(
        text.cast(pl.Float64, strict=False), 1970 + seconds / _YEAR_SECONDS, 1000 + time
    )
    return values.to_frame("text").select(found).to_series()


def _readings(text: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """With the day first, and with the month first."""
    parts = text.str.extract_groups(_EITHER_WAY).struct
    return _date(parts["3"], parts["2"], parts["1"]), _date(parts["3"], parts["1"], parts["2"])


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    text = pl.concat_str(year, month.replace(_MONTHS), day, separator="-")
    return text.str.to_date("%Y-%m-%d", strict=False).cast(pl.String)


def _number(text: pl.Expr) -> pl.Expr:
    plain = text.str.extract(_NUMBER).str.replace_all(r"[+,\p{Zs}]", "").str.replace("−", "-")
    plain = plain.str.replace(r"^(-?)\.", "${1}0.")
    return plain.str.replace(r"\.0+$|(\.\d*[1-9])0+$", "$1")


def _time(text: pl.Expr) -> pl.Expr:
    parts = text.str.extract_groups(_TIME).struct
    hour, half = parts["1"].cast(pl.Int32, strict=False), parts["4"]
    hour = (
        pl.when(half.is_not_null() & hour.is_between(1, 12))
        .then(hour % 12 + 12 * (half == "p"))
        .when(half.is_null() & parts["2"].is_not_null() & (hour < 24))
        .then(hour)
    )
    rest = (parts[place].fill_null("00") for place in "23")
    return pl.concat_str(hour.cast(pl.String).str.zfill(2), *rest, separator=":")
