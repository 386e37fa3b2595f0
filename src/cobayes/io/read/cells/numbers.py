"""Numbers as people and spreadsheets write them."""

import polars as pl

from cobayes.errors import InputError

_WORDS = ("NA", "N/A", "N.A.", "NaN", "Null", "None", "Nil", "Missing", "<NA>", "#N/A")
_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
GAPS = frozenset(
    spelling
    for word in (*_WORDS, *_ERRORS, "-", "--", "–", "—", "?", ".", "\\N")
    for spelling in (word, word.lower(), word.upper(), word.title())
)
"""What stands for a missing number."""

_SPELLINGS = {  # the mark between thousands, the decimal mark
    (",", "."): r"^[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?$",
    (".", ","): r"^[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][-+]?\d+)?$",
}


def read_numbers(
    column: pl.Series, name: str, *, between: tuple[float, float] | None = None
) -> pl.Series:
    """`column` as Float64, reading decimal commas and percentages; a missing cell is null.

    Anything else, or a number outside `between`, is an error that starts with `name`.
    """
    numbers, wrong = parse_numbers(column, name)
    wrong |= numbers.is_infinite().fill_null(False)
    if between:
        wrong |= ~numbers.is_between(*between).fill_null(True)
    if wrong.any():
        row = wrong.arg_true()[0]
        span = f" from {between[0]:g} to {between[1]:g}" if between else ""
        raise InputError(
            f"{name}: column {column.name!r} holds {str(column[row])[:40]!r} in data row "
            f"{row + 1}. Give a number{span} there."
        )
    return numbers


def parse_numbers(column: pl.Series, name: str) -> tuple[pl.Series, pl.Series]:
    """The numbers, and which cells are neither a number nor missing."""
    if column.dtype.is_nested():
        return column.clear(len(column)).is_null().cast(pl.Float64), column.is_not_null()
    text = column if column.dtype.is_numeric() else column.cast(pl.String)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        text = text.str.strip_chars().str.normalize("NFKC").str.replace("−", "-")
        text = text.set(text.is_in([*GAPS, ""]).fill_null(False), None)
        numbers = _spelled_numbers(text, name)
    return numbers.fill_nan(None), numbers.is_null() & text.is_not_null()


def _spelled_numbers(text: pl.Series, name: str) -> pl.Series:
    """A column keeps to one decimal mark; the one that reads more of its cells is taken."""
    digits = text.str.replace(r"\s*%$", "").str.replace_all(r"(\d)[ '’](\d{3})", "$1$2")
    point, comma = (
        digits.set(~digits.str.contains(pattern).fill_null(False), None)
        .str.replace_all(thousands, "", literal=True)
        .str.replace(decimal, ".", literal=True)
        .cast(pl.Float64, strict=False)
        for (thousands, decimal), pattern in _SPELLINGS.items()
    )
    if point.null_count() == comma.null_count() == text.null_count():
        unclear = text.filter((point != comma) & text.str.contains(","))
        if len(unclear):
            raise InputError(
                f"{name}: the comma of {unclear[0]!r} in column {text.name!r} may mark decimals "
                "or thousands. Write a decimal point, and nothing between thousands."
            )
    numbers = comma if comma.null_count() < point.null_count() else point
    # A hand-typed "0,5" among "0.25"s can be read in only one way.
    numbers = numbers.fill_null(point.fill_null(comma))
    return (
        numbers / text.str.ends_with("%").replace_strict({True: 100.0, False: 1.0}, default=1.0)
    ).alias(text.name)


def whole(values: pl.Series) -> pl.Series:
    """Floats as integers if all are whole: pandas turns integers beside a gap into floats."""
    if not values.dtype.is_float():
        return values
    values = values.fill_nan(None)
    integers = values.cast(pl.Int64, strict=False)
    return integers if integers.eq_missing(values).all() else values
