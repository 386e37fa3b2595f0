"""Columns that sway judges and are to be kept out of the scores, such as the answers' lengths."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.io.wording import listed
from cobayes.model.saving import saved

SIDES = "_left", "_right"


@saved
class Control(NamedTuple):
    name: str
    is_relative: bool  # whether the difference is taken as a share of the sum
    unit: float  # a usual difference

    @classmethod
    def of(cls, name: str, votes: pl.DataFrame, source: str) -> "Control":
        name = next((n for n in offered(votes) if n.lower() == name.lower()), name)
        if (sides := _sides(name, votes, source)) is None:
            have = (
                f"the votes offer {listed(offered(votes))}" if offered(votes) else "there are none"
            )
            raise InputError(
                f"--control {name}: needs the columns {name}_left and {name}_right, "
                f"or {name}_a and {name}_b, in {source}; {have}"
            )
        control = cls(name, bool(min(np.nanmin(side, initial=0) for side in sides) >= 0), 1.0)
        if not (unit := float(np.sqrt(np.mean(control.values(votes, source) ** 2)))):
            raise InputError(f"--control {name}: it never differs between the sides; leave it out")
        return control._replace(unit=unit)

    def values(self, votes: pl.DataFrame, source: str) -> Floats:
        """[row] in favour of the left, and 0 where a side's is missing."""
        if (sides := _sides(self.name, votes, source)) is None:
            return np.zeros(len(votes))
        left, right = sides
        total = np.maximum(abs(left) + abs(right), 1e-300) if self.is_relative else 1.0
        return np.nan_to_num((left - right) / total / self.unit)


def offered(votes: pl.DataFrame) -> list[str]:
    """The names of the columns that come in pairs."""
    names = (name.removesuffix(SIDES[0]) for name in votes.columns if name.endswith(SIDES[0]))
    return [name for name in names if name + SIDES[1] in votes]


def _sides(name: str, votes: pl.DataFrame, source: str) -> list[Floats] | None:
    if name not in offered(votes):
        return None
    return [_amounts(votes[name + side], source) for side in SIDES]


def _amounts(cells: pl.Series, source: str) -> Floats:
    """Numbers as they are, yes and no as 1 and 0, and any other text by its length."""
    text = cells if cells.dtype.is_numeric() else as_text(cells)
    numbers = as_numbers(text)
    if text.dtype == pl.String:
        words = text.filter(numbers.is_null()).drop_nulls().str.to_lowercase()
        words = words.filter(~words.is_in(["na", "n/a", "nan", "null", "none", "-"]))
        if len(words) and words.is_in(["true", "false", "yes", "no"]).all():
            numbers = text.str.to_lowercase().is_in(["true", "yes"]).cast(pl.Float64)
        elif len(words) > numbers.count():
            numbers = text.str.len_chars().cast(pl.Float64)
        elif len(words):
            raise InputError(
                f"{source}: the column {cells.name} holds {words[0]!r} among numbers; "
                "write a plain number, or leave the cell empty"
            )
    amounts = numbers.to_numpy()
    return np.where(np.isfinite(amounts), amounts, np.nan)
