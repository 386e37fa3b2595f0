"""Ids: joining their parts, and undoing what spreadsheets do to them."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from cobayes.inputs import JOINT, TRIPLE
from cobayes.io.read.cells.numbers import whole
from cobayes.io.read.sheet import Sheet

_SCIENTIFIC = r"^\d(\.\d+)?(E\+\d\d|e\+(1[6-9]|2\d))$"


def joined_ids(sheet: Sheet, columns: Sequence[str]) -> pl.Series:
    return joined([read_ids(sheet, sheet.frame[name]) for name in columns])


def read_ids(sheet: Sheet, ids: pl.Series) -> pl.Series:
    """Undo what a trip through floats did to whole numbers, or refuse where it lost digits."""
    if ids.dtype.is_nested():
        raise sheet.error(f"column {ids.name!r} holds lists. Give one id in each cell.")
    if ids.dtype.is_float():
        if ((ids.abs() > 2**53) & ids.is_finite()).any():
            raise _rounded(sheet, ids.name, str(ids.abs().max()))
        return whole(ids)
    if sheet.typed or ids.dtype != pl.String:
        return ids
    if sheet.may_have_exponents and len(rounded := ids.filter(ids.str.contains(_SCIENTIFIC))):
        raise _rounded(sheet, ids.name, rounded[0])
    some = set(filter(None, [*ids.head(100), *ids.gather_every(len(ids) // 100 + 1)]))
    long = [text for text in some if re.fullmatch(r"[1-9]\d{17,30}", text)]
    if len(long) > 2 and all(text.endswith("000") or float(text) == int(text) for text in long):
        raise _rounded(sheet, ids.name, min(long))
    if some and all(re.fullmatch(r"-?\d+\.0", text) for text in some):
        stripped = ids.str.strip_suffix(".0")
        return ids if stripped.str.contains(".", literal=True).any() else stripped
    return ids


def _rounded(sheet: Sheet, name: str, example: str) -> Exception:
    return sheet.error(
        f"the ids in column {name!r}, such as {example}, were stored as numbers and lost their "
        "last digits. Export them again, with the column formatted as text."
    )


def joined(parts: Sequence[pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return parts[0]
    texts = [pl.lit(part.cast(pl.String).str.strip_chars().fill_null("")) for part in parts]
    return pl.select(pl.concat_str(texts, separator=JOINT)).to_series()


def refined(table: pl.DataFrame, part: pl.Expr) -> pl.DataFrame:
    """`table` with each item replaced by one part of it, which is no longer the item's triple."""
    triple = [name for name in TRIPLE if name in table.columns]
    item = joined([table[name] for name in (["item"] if "item" in table.columns else triple)])
    item = item.cast(pl.String).str.strip_chars()
    return table.drop(triple).with_columns(item=pl.concat_str(item, part, separator=JOINT))


def unrefined(ids: pl.Series, parts: Iterable[str]) -> pl.Series:
    """The ids without an ending that names one of these questions or options."""
    endings = "|".join(map(pl.escape_regex, parts))
    return ids.cast(pl.String).str.replace(f"({JOINT}({endings}))+$", "") if endings else ids
