"""Integer codes for ids. Only hashing touches every row; the rest works on distinct values."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cobayes.compute import Ints, kernel
from cobayes.encode.text import as_text

MISSING = -1
"""The code of an empty cell."""

_CHUNK = 1 << 17  # rows hashed at a time, so that their hashes stay in the cache


@kernel
def _number(high: Ints, low: Ints, slots: Ints, seen: Ints, count: int, codes: Ints) -> int:
    """Look each fingerprint up by linear probing. Writes `slots`, `seen` and `codes`."""
    mask = len(slots) - 1
    for row in range(len(high)):
        slot = high[row] & mask
        code = slots[slot]
        while code >= 0 and (seen[code, 0] != high[row] or seen[code, 1] != low[row]):
            slot = (slot + 1) & mask
            code = slots[slot]
        if code < 0:
            code = slots[slot] = count
            seen[code, 0], seen[code, 1] = high[row], low[row]
            count += 1
        codes[row] = code
    return count


@kernel
def _first_rows(codes: Ints, rows: Ints) -> None:
    """Write into `rows` where each code first occurs."""
    count = 0
    for row in range(len(codes)):
        if codes[row] == count:
            rows[count] = row
            count += 1


def distinct(table: pl.Series | pl.DataFrame) -> tuple[Ints, Ints]:
    """Number the distinct rows as they appear; give each row's code and each code's first row.

    Rows are told apart by two 64-bit hashes, several times faster than comparing strings.
    Among a billion distinct rows, the chance that two share both is below 1e-20.
    """
    codes = np.empty(len(table), np.int32)
    slots, seen, count = np.empty(0, np.int32), np.empty((0, 2), np.int64), 0
    for start in range(0, len(table), _CHUNK):
        part = table.slice(start, _CHUNK)
        if count + len(part) > len(seen):
            high, low = seen[:count, 0].copy(), seen[:count, 1].copy()
            size = 1 << min(2 * (count + len(part)) + _CHUNK, len(table)).bit_length()
            slots, seen = np.full(2 * size, -1, np.int32), np.empty((size, 2), np.int64)
            _number(high, low, slots, seen, 0, np.empty(count, np.int32))
        hashed = part.hash if isinstance(part, pl.Series) else part.hash_rows
        high, low = (hashed(seed).to_numpy(writable=True).view(np.int64) for seed in (1, 2))
        count = _number(high, low, slots, seen, count, codes[start : start + _CHUNK])
    rows = np.empty(count, np.int32)
    _first_rows(codes, rows)
    return codes, rows


@kernel
def recode(codes: Ints, table: Ints) -> None:
    """Replace each of `codes` by its entry in `table`, without NumPy's 64-bit copy of them."""
    for row in range(len(codes)):
        codes[row] = table[codes[row]]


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
            order = new.arg_sort()
            rows.append(chosen.arg_true().gather(order).to_numpy() + len(self))
            if len(old) and len(new):
                places.append(old.cast(new.dtype).search_sorted(new[order]).to_numpy() + start)
            else:
                places.append(np.full(len(new), start))
        merged = np.concatenate(rows)
        if len(self):
            merged = np.insert(np.arange(len(self)), np.concatenate(places), merged)
        return merged, self.n_numbers + len(rows[0])
