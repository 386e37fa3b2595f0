"""Integer codes for ids. Only hashing touches every row; the rest works on distinct values."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.data.ids.distinct import distinct, recode, sort_order
from cobayes.data.text import as_text, marks

MISSING = -1
"""The code of an empty cell."""


@dataclass(frozen=True)
class Vocabulary:
    """Distinct ids as text: whole numbers by value, then the rest alphabetically.

    Adding ids never reorders those already there.
    """

    ids: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    n_numbers: int = 0
    aliases: dict[str, str] = field(default_factory=dict)  # other spellings of some ids
    marks: frozenset[str] = frozenset()  # of `ids`: see `text.marks`

    def __len__(self) -> int:
        return len(self.ids)

    def add(self, columns: list[pl.Series]) -> tuple["Vocabulary", list[Ints], Ints]:
        """The vocabulary with the ids of `columns`, their codes, and the old ids' new codes."""
        numbered = [distinct(column) for column in columns]
        values = [_plain(c.gather(rows)) for c, (_, rows) in zip(columns, numbered, strict=True)]
        texts = [self._spelled(each) for each in values]
        fresh = pl.concat(texts, rechunk=True)
        if len(texts) == 1 and fresh.equals(values[0]):
            grown, code, moved = self._with(fresh)
        else:
            pooled, rows = distinct(fresh)
            grown, code, moved = self._with(fresh.gather(rows))
            code = code[pooled]
        tables = np.split(code, np.cumsum([len(text) for text in texts])[:-1])
        for (codes, _), table in zip(numbered, tables, strict=True):
            recode(codes, table)
        return grown, [codes for codes, _ in numbered], moved

    def find(self, values: pl.Series) -> Ints:
        """The code of each value, or `MISSING`."""
        codes, _ = distinct(pl.concat([self.ids, self._spelled(values)]))
        codes = codes[len(self) :]
        codes[codes >= len(self)] = MISSING
        return codes

    def _spelled(self, values: pl.Series) -> pl.Series:
        text = as_text(values)
        return text.replace(self.aliases) if self.aliases else text

    def _with(self, fresh: pl.Series) -> tuple["Vocabulary", Ints, Ints]:
        """The vocabulary with these distinct ids, their codes, and the old ids' new codes."""
        numbers = fresh.cast(pl.Int64, strict=False)
        whole = (numbers.cast(pl.String) == fresh).fill_null(False)
        parts = (
            _look_up(self.ids.head(self.n_numbers), 0, numbers, whole),
            _look_up(self.ids[self.n_numbers :], self.n_numbers, fresh, ~whole & ~fresh.is_null()),
        )
        rows, places, is_new = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        code = np.full(len(fresh), MISSING, np.int32)
        code[rows] = places + np.cumsum(is_new, dtype=np.int32) - is_new
        rows, places = rows[is_new], places[is_new]
        inserted = np.bincount(places, minlength=len(self) + 1)[:-1].cumsum(dtype=np.int32)
        moved = np.arange(len(self), dtype=np.int32) + inserted
        if not len(rows):
            return self, code, moved
        order = np.insert(np.arange(len(self)), places, rows + len(self)) if len(self) else rows
        ids = pl.concat([self.ids, fresh], rechunk=True).gather(order)
        n_numbers, kinds = self.n_numbers + int(parts[0][2].sum()), self.marks | marks(fresh)
        return Vocabulary(ids, n_numbers, self.aliases, kinds), code, moved


def _plain(values: pl.Series) -> pl.Series:
    """As text, where that is only a cast."""
    is_plain = values.dtype.is_integer() or values.dtype in (pl.Categorical, pl.Enum)
    return values.cast(pl.String) if is_plain else values


def _look_up(
    old: pl.Series, start: int, values: pl.Series, chosen: pl.Series
) -> tuple[Ints, Ints, Bools]:
    """The `chosen` rows in order, their places among `old` plus `start`, and which are new."""
    values = values.filter(chosen)
    order = sort_order(values)
    rows = order if chosen.all() else np.flatnonzero(chosen.to_numpy())[order]
    if not len(old) or not len(rows):
        return rows, np.full(len(rows), start, np.int32), np.ones(len(rows), bool)
    old, values = old.cast(values.dtype), values.gather(order)
    places = old.search_sorted(values)
    is_new = old.gather(places.clip(0, len(old) - 1)) != values
    return rows, places.to_numpy().astype(np.int32) + start, is_new.to_numpy()
