"""Numbering and sorting distinct values, which is most of the cost of encoding."""

import numpy as np
import polars as pl

from cobayes.compute import Ints, kernel
from cobayes.encode.text import utf8

_CHUNK = 1 << 17  # rows hashed at a time, so that their hashes stay in the cache


@kernel
def _number(
    hashes: tuple[Ints, Ints], start: int, slots: Ints, seen: Ints, count: int, codes: Ints
) -> int:
    """Look the rows from `start` up by linear probing; return the count of distinct ones.

    Writes `codes`, `slots` (a code plus 1) and `seen` (a code's two hashes and first row).
    """
    high, low = hashes
    mask = len(slots) - 1
    for row in range(len(high)):
        slot = high[row] & mask
        code = slots[slot] - 1
        while code >= 0 and (seen[code, 0] != high[row] or seen[code, 1] != low[row]):
            slot = (slot + 1) & mask
            code = slots[slot] - 1
        if code < 0:
            code = count
            slots[slot] = count = count + 1
            seen[code, 0], seen[code, 1], seen[code, 2] = high[row], low[row], start + row
        codes[row] = code
    return count


def _hashes(*arrays: Ints) -> tuple[Ints, Ints]:
    """Two arrays of one kind, so that the kernel compiles once."""
    high, low = (np.ascontiguousarray(array).view(np.int64) for array in arrays)
    high.flags.writeable = low.flags.writeable = False
    return high, low


def distinct(table: pl.Series | pl.DataFrame) -> tuple[Ints, Ints]:
    """Number the distinct rows as they appear; give each row's code and each code's first row.

    Rows are told apart by two 64-bit hashes, which is several times faster than comparing them.
    """
    codes = np.empty(len(table), np.int32)
    slots, seen, count = np.empty(0, np.int32), np.empty((0, 3), np.int64), 0
    for start in range(0, len(table), _CHUNK):
        part = table.slice(start, _CHUNK)
        if count + len(part) > len(seen):
            old, size = seen[:count], min(2 * count + 3 * _CHUNK, len(table))
            slots = np.zeros(2 << size.bit_length(), np.int32)
            seen = np.empty((size, 3), np.int64)
            _number(_hashes(old[:, 0], old[:, 1]), 0, slots, seen, 0, np.empty(count, np.int32))
            seen[:count, 2] = old[:, 2]
        hashed = part.hash if isinstance(part, pl.Series) else part.hash_rows
        hashes = _hashes(hashed(1).to_numpy(), hashed(2).to_numpy())
        count = _number(hashes, start, slots, seen, count, codes[start : start + _CHUNK])
    return codes, seen[:count, 2].astype(np.uint32)


@kernel
def recode(codes: Ints, table: Ints) -> None:
    """Replace each of `codes` by its entry in `table`, without NumPy's 64-bit copy of them."""
    for row in range(len(codes)):
        codes[row] = table[codes[row]]


@kernel
def _sort_keys(text: Ints, lengths: Ints, keys: Ints) -> None:
    """Write to `keys` the 8 bytes of each string that follow what all start with."""
    shared, start = len(text), 0
    for length in lengths:
        same = 0
        while same < min(shared, length) and text[start + same] == text[same]:
            same += 1
        shared, start = same, start + length
    start = 0
    for row, length in enumerate(lengths):
        key = 0
        for place in range(shared, shared + 8):
            key = key << 8 | (text[start + place] if place < length else 0)
        keys[row], start = key, start + length


def sort_order(values: pl.Series) -> Ints:
    """`values.arg_sort()` for distinct integers or strings, several times faster."""
    if values.dtype != pl.String or not len(values):
        return np.argsort(values.to_numpy())
    keys = np.empty(len(values), np.uint64)
    lengths = values.str.len_bytes().to_numpy().astype(np.int64)
    _sort_keys(utf8(values), lengths, keys.view(np.int64))
    order = np.argsort(keys)
    keys = keys[order]
    same = keys[1:] == keys[:-1]
    if same.any():
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        order[tied] = order[tied][values.gather(order[tied]).arg_sort().to_numpy()]
    return order
