"""Numbering and sorting distinct values, which is most of the cost of encoding."""

from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Ints, kernel, prefetch
from cobayes.data.text import as_text, utf8

_CHUNK = 1 << 16  # rows hashed at a time, so that their hashes stay in the cache
_FEW = 200  # rows, which Python goes through in the time of one call to Polars
_AHEAD = 32  # rows; about as many as are looked up while one slot comes from memory
_CODE = (1 << 32) - 1  # the bits of a slot's second half that hold its code plus 1


@kernel
def _number(
    high: Ints, low: Ints, start: int, slots: Ints, firsts: Ints, count: int, codes: Ints
) -> int:
    """Look the rows from `start` up by linear probing; return the count of distinct ones.

    Writes `codes`, `slots` (96 bits of hash and a code) and `firsts` (each code's first row).
    """
    mask = len(slots) - 1
    for row in range(len(high)):
        if row + _AHEAD < len(high):
            prefetch(slots, 2 * (high[row + _AHEAD] & mask))
        slot, check = high[row] & mask, low[row] & ~_CODE
        while slots[slot, 1] and (slots[slot, 0] != high[row] or slots[slot, 1] & ~_CODE != check):
            slot = (slot + 1) & mask
        if not slots[slot, 1]:
            firsts[count] = start + row
            count += 1
            slots[slot, 0], slots[slot, 1] = high[row], check | count
        codes[row] = (slots[slot, 1] & _CODE) - 1
    return count


@kernel
def _move(old: Ints, slots: Ints) -> None:
    """Copy the filled slots of `old` into the larger table `slots`."""
    mask = len(slots) - 1
    for place in range(len(old)):
        if old[place, 1]:
            slot = old[place, 0] & mask
            while slots[slot, 1]:
                slot = (slot + 1) & mask
            slots[slot, 0], slots[slot, 1] = old[place, 0], old[place, 1]


def distinct(table: pl.Series | pl.DataFrame) -> tuple[Ints, Ints]:
    """Number the distinct rows as they appear; give each row's code and each code's first row.

    Rows are told apart by 96 bits of hash, which is several times faster than comparing them.
    """
    table = table.to_physical() if isinstance(table, pl.Series) else table
    codes, firsts = np.empty(len(table), np.int32), np.empty(len(table), np.uint32)
    slots, count = np.empty((0, 2), np.int64), 0
    for start in range(0, len(table), _CHUNK):
        part = table.slice(start, _CHUNK)
        if count + len(part) > 0.7 * len(slots):
            room = min(2 * count + len(part), len(table)) / 0.7
            old, slots = slots, np.zeros((1 << int(room).bit_length(), 2), np.int64)
            _move(old, slots)
        hashed = part.hash if isinstance(part, pl.Series) else part.hash_rows
        high, low = (hashed(seed).to_numpy().view(np.int64) for seed in (1, 2))
        high.flags.writeable = low.flags.writeable = False  # so that the kernel compiles once
        count = _number(high, low, start, slots, firsts, count, codes[start : start + _CHUNK])
    return codes, firsts[:count]


def distinct_texts(cells: pl.Series) -> tuple[Ints, list[str | None]]:
    """Each row's code, and the `as_text` of each code. Several codes may have one text."""
    if len(cells) <= _FEW and (cells.dtype == pl.String or cells.dtype.is_integer()):
        code: dict[Any, int] = {}
        codes = [code.setdefault(cell, len(code)) for cell in cells.to_list()]
        texts = [None if cell is None else str(cell) for cell in code]
        if all(text and text.isascii() and text == text.strip() for text in texts):
            return np.array(codes, np.int32), texts
    numbered, firsts = distinct(cells)
    return numbered, as_text(cells.gather(firsts)).to_list()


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
