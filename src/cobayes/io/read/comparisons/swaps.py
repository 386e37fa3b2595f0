"""Verdicts given with the sides swapped, where `A` may mean the first shown, or `model_a`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.lists import stack
from cobayes.io.read.comparisons.context import SIDES, mirrored
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

_SWAPPED = names.words("swap swapped flip flipped reverse reversed rev ba")
_SURE = 2.5  # standard errors


def is_swapped(name: str) -> bool:
    return not set(names.words(name)).isdisjoint(_SWAPPED)


def flags(frame: pl.DataFrame) -> Iterator[tuple[str, pl.Series]]:
    """The columns that mark some rows as swapped, each with those rows."""
    for name in frame.columns:
        if is_swapped(name) or "order" in names.words(name):
            marks = ("true", "yes", "1", "1.0") * is_swapped(name) + _SWAPPED
            flag = profile.as_text(frame[name]).str.to_lowercase()
            if 0 < (is_turned := flag.is_in(marks).fill_null(False)).sum() < frame.height:
                yield name, is_turned


def both_orders(
    first: pl.DataFrame, second: pl.DataFrame, columns: tuple[str, ...]
) -> pl.DataFrame:
    """Each pair as it was shown, twice. The two verdicts must show how the second is written."""
    accord = _accord(_lean(first) + _expected(first, first), _lean(second))
    if abs(accord) < _SURE:
        raise Doubt(
            f"cannot tell whether {listed(columns[1:])} names the sides as they were swapped",
            [Layout(label=columns[:1])],
            advice="Give a row for each order, with its sides as they were shown.",
        )
    turned = mirrored(second)
    return stack([first, turned if accord > 0 else turned.with_columns(second["label"])])


def as_shown(table: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    """Where the rows that a column marks as swapped favour the losers, their sides are turned."""
    for name, is_turned in flags(sheet.frame):
        plain, turned = table.filter(~is_turned), table.filter(is_turned)
        if _accord(_expected(plain, turned), _lean(turned)) < -_SURE:
            sheet.note(f"in the rows that {name!r} marks, the verdicts name the sides as swapped")
            rows = stack([plain, mirrored(turned).with_columns(turned["label"])])
            return rows[np.argsort(np.argsort(is_turned.to_numpy(), kind="stable"))]
    return table


def contradict(labels: pl.Series, others: pl.Series) -> bool:
    """Whether two votes share the commonest label clearly less often than by chance."""
    usual = labels.mode().min()
    return _accord(*((each == usual).to_numpy() * 1.0 for each in (labels, others))) < -_SURE


def _lean(table: pl.DataFrame) -> np.ndarray:
    """1 where the left won, and -1 where the right did."""
    left, right = ((table["label"] == side).fill_null(False).to_numpy() for side in SIDES)
    return np.asarray(left.astype(float) - right)


def _expected(seen: pl.DataFrame, asked: pl.DataFrame) -> np.ndarray:
    """For the pairs `asked`, how much more often the left won among those `seen`."""
    lean = _lean(seen)
    items = pl.concat([seen[side].cast(pl.String).alias("item") for side in SIDES])
    means = pl.DataFrame({"item": items, "won": np.append(lean, -lean)}).group_by("item").mean()
    left, right = (
        asked[side].cast(pl.String).replace_strict(*means, default=0.0) for side in SIDES
    )
    return (left - right).to_numpy()


def _accord(one: np.ndarray, other: np.ndarray) -> float:
    """Their correlation, in standard errors. A judge's favoured side does not move it."""
    products = (one - one.mean()) * (other - other.mean())
    return float(products.sum() / max(np.linalg.norm(products), 1e-9))
