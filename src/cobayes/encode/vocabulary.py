"""Integer codes for ids. Only hashing touches every row; the rest works on distinct values."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.encode.distinct import distinct, recode, sort_order
from cobayes.encode.text import as_text

MISSING = -1
"""The code of an empty cell."""


@dataclass(frozen=True)
class Vocabulary:
    """Distinct ids as text: whole numbers by value, then the rest alphabetically.

    Adding ids never reorders those already there.
    """

    ids: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    n_numbers: int = 0

    def __len__(self) -> int:
        return len(self.ids)

    def add(self, columns: list[pl.Series]) -> tuple["Vocabulary", list[Ints], Ints]:
        """The vocabulary with the ids of `columns`, their codes, and the old ids' new codes."""
        numbered = [distinct(column) for column in columns]
        texts = [as_text(c.gather(rows)) for c, (_, rows) in zip(columns, numbered, strict=True)]
        pool = pl.concat([self.ids, *texts], rechunk=True)
        pooled, rows = distinct(pool)
        ids = pool if len(rows) == len(pool) else pool.gather(rows)
        order, n_numbers = self._order(ids.slice(len(self)))

        code = np.full(len(ids), MISSING, np.int32)
        code[order] = np.arange(len(order), dtype=np.int32)
        recode(pooled, code)
        moved, *tables = np.split(pooled, np.cumsum([len(self), *map(len, texts)])[:-1])
        for (codes, _), table in zip(numbered, tables, strict=True):
            recode(codes, table)
        grown = self if len(order) == len(self) else Vocabulary(ids.gather(order), n_numbers)
        return grown, [codes for codes, _ in numbered], moved

    def find(self, values: pl.Series) -> Ints:
        """The code of each value, or `MISSING`."""
        codes, _ = distinct(pl.concat([self.ids, as_text(values)]))
        codes = codes[len(self) :]
        codes[codes >= len(self)] = MISSING
        return codes

    def _order(self, fresh: pl.Series) -> tuple[Ints, int]:
        """Sort the old ids followed by `fresh` ones, less a null; count the whole numbers."""
        numbers = fresh.cast(pl.Int64, strict=False)
        whole = (numbers.cast(pl.String) == fresh).fill_null(False)
        places, rows = [], []
        for start, old, new, chosen in (
            (0, self.ids.head(self.n_numbers), numbers, whole),
            (self.n_numbers, self.ids.slice(self.n_numbers), fresh, ~whole & fresh.is_not_null()),
        ):
            new = new.filter(chosen)
            order = sort_order(new)
            rows.append(np.flatnonzero(chosen.to_numpy())[order] + len(self))
            if len(old) and len(new):
                found = old.cast(new.dtype).search_sorted(new.gather(order))
                places.append(found.to_numpy() + start)
            else:
                places.append(np.full(len(new), start))
        merged = np.concatenate(rows)
        if len(self):
            merged = np.insert(np.arange(len(self)), np.concatenate(places, dtype=int), merged)
        return merged, self.n_numbers + len(rows[0])
