"""Sorting coded votes by item, with one vote for each assessor on an item."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from cobayes.compute import Ints, kernel
from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, FILE
from cobayes.model.maths.grouped import runs_of
from cobayes.model.votes import Votes

Codes = tuple[Ints, Ints, Ints]
"""Three arrays: for items, assessors and labels."""

UPDATE = "update"
"""A column of merged votes: 0 for the first fit's rows, then 1, 2... for each update's."""

_CLOCKS = UPDATE, FILE, "time"  # what makes a vote the later one, the weightiest first


@dataclass(frozen=True)
class Tally:
    """Laid out like `Votes`, but a label of -n stands for n votes that contradict each other."""

    starts: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    assessor: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    label: Ints = field(default_factory=lambda: np.empty(0, np.int32))

    def without_conflicts(self) -> tuple["Tally", int]:
        """The votes that stand, and the number of rows that contradict each other."""
        if not len(self.label) or self.label.min() >= 0:
            return self, 0
        kept = self.label >= 0
        gaps = np.flatnonzero(~kept)
        items = np.searchsorted(self.starts, gaps, "right")
        starts = self.starts - np.bincount(items, minlength=len(self.starts)).cumsum()
        return Tally(starts, self.assessor[kept], self.label[kept]), -int(self.label[gaps].sum())


@kernel
def _pack(item: Ints, assessor: Ints, label: Ints, bits: tuple[int, int], keys: Ints) -> int:
    """Write each vote that has all three codes to `keys` as one number; count them."""
    count = 0
    for row in range(len(item)):
        keys[count] = (np.int64(item[row]) << bits[0] | assessor[row]) << bits[1] | label[row]
        count += (item[row] | assessor[row] | label[row]) >= 0
    return count


@kernel
def _unpack(keys: Ints, bits: tuple[int, int], starts: Ints, assessor: Ints, label: Ints) -> int:
    """Write the tally of sorted `keys` to the last three arrays; return its length."""
    kept = first = 0
    for place in range(len(keys)):
        pair = keys[place] >> bits[1]
        if place + 1 < len(keys) and keys[place + 1] >> bits[1] == pair:
            continue
        assessor[kept] = pair & ((1 << bits[0]) - 1)
        agreed = keys[first] == keys[place]
        label[kept] = keys[place] & ((1 << bits[1]) - 1) if agreed else first - place - 1
        kept, first = kept + 1, place + 1
        starts[(pair >> bits[0]) + 1] = kept
    for item in range(1, len(starts)):
        starts[item] = max(starts[item], starts[item - 1])
    return kept


def _sort(codes: Codes, sizes: tuple[int, int, int]) -> tuple[Tally, int]:
    # Sorting whole votes as numbers, in place, beats a counting sort's scattered memory access.
    item_bits, assessor_bits, label_bits = (size.bit_length() for size in sizes)
    if item_bits + assessor_bits + label_bits > 63:
        raise InputError("items × assessors × classes exceeds 10¹⁸; split the votes")
    bits = assessor_bits, label_bits
    keys: Ints = np.empty(len(codes[0]), np.int64)
    keys = keys[: _pack(*codes, bits, keys)]
    keys.sort()
    starts = np.zeros(sizes[0] + 1, np.int64)
    assessor, label = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    kept = _unpack(keys, bits, starts, assessor, label)
    return Tally(starts, assessor[:kept], label[:kept]), len(keys)


def tally(votes: pl.DataFrame, codes: Codes, sizes: tuple[int, int, int]) -> tuple[Tally, int]:
    """Tally the rows of `votes` that have all three codes, and say how many those are.

    Of one assessor's votes on one item, only those of the last update, file and time count.
    """
    tallied, usable = _sort(codes, sizes)
    clocks = [name for name in _CLOCKS if name in votes]
    if not clocks or len(tallied.label) == usable:
        return tallied, usable

    # Few pairs have several labels, and only for those does order matter.
    clashes = np.flatnonzero(tallied.label < 0)
    items = np.searchsorted(tallied.starts, clashes, "right") - 1
    pair = pl.col("item").cast(pl.Int64) * sizes[1] + pl.col("assessor")
    rows = pl.DataFrame(dict(zip(("item", "assessor", "label"), codes, strict=True)))
    rows = rows.hstack(votes.select(clocks)).filter(
        pair.is_in(pl.Series(items * sizes[1] + tallied.assessor[clashes]).implode()),
        pl.min_horizontal("item", "assessor", "label") >= 0,
    )
    for name in clocks:
        rows = rows.with_columns(moments(rows[name]).fill_null(-np.inf))  # undated is oldest
        rows = rows.filter(pl.col(name) == pl.col(name).max().over(pair))
    item, assessor, label = (column.to_numpy(writable=True) for column in rows.drop(clocks))
    tallied.label[clashes] = _sort((item, assessor, label), sizes)[0].label
    return tallied, usable


def with_confidence(votes: Votes, rows: pl.DataFrame, codes: Codes) -> Votes:
    """`votes`, each as sure as the last of the `rows` that has its three `codes`."""
    names = "item", "assessor", "label"
    item = runs_of(votes.starts)
    ours, theirs = (
        pl.DataFrame(dict(zip(names, each, strict=True))).cast(pl.Int32)
        for each in ((item, votes.assessor, votes.label), codes)
    )
    clocks = [moments(rows[name]) for name in _CLOCKS if name in rows]
    theirs = theirs.hstack([*clocks, rows[CONFIDENCE]]).sort(pl.exclude(names))
    found = ours.join(theirs.unique(names, keep="last"), names, "left", maintain_order="left")
    return replace(votes, confidence=found[CONFIDENCE].cast(pl.Float32).to_numpy(writable=True))


def moments(time: pl.Series) -> pl.Series:
    """Timestamps as floats in the same order."""
    return time.to_physical().cast(pl.Float64, strict=False).fill_nan(None)


@kernel
def _copy(old: Codes, maps: Codes, start: int, end: int, shift: int, out: Codes) -> None:
    """Write a run of old votes to `out`, recoded and `shift` places on."""
    for row in range(start, end):
        label = old[2][row]
        out[1][row + shift] = maps[1][old[1][row]]
        out[2][row + shift] = maps[2][label] if label >= 0 else label


@kernel
def _overlay(old: Codes, maps: Codes, new: Codes, out: Codes) -> int:
    """Merge two tallies into `out`, recoding `old` by `maps`; return the number of votes."""
    old_starts, old_assessor, old_label = old
    item_map, assessor_map, _ = maps
    new_starts, new_assessor, new_label = new
    starts, assessor, label = out

    copied = shift = old_item = 0  # old vote i goes to i + shift
    for item in range(len(starts) - 1):
        place = old_starts[old_item]
        starts[item] = place + shift
        if old_item < len(item_map) and item_map[old_item] == item:
            old_item += 1
        end = old_starts[old_item]
        for vote in range(new_starts[item], new_starts[item + 1]):
            while place < end and assessor_map[old_assessor[place]] < new_assessor[vote]:
                place += 1
            _copy(old, maps, copied, place, shift, out)
            assessor[place + shift], label[place + shift] = new_assessor[vote], new_label[vote]
            if place < end and assessor_map[old_assessor[place]] == new_assessor[vote]:
                place += 1
            else:
                shift += 1
            copied = place
    _copy(old, maps, copied, len(old_label), shift, out)
    starts[-1] = len(old_label) + shift
    return len(old_label) + shift


def overlay(old: Tally, maps: Codes, new: Tally) -> Tally:
    """`new` laid over `old`, whose items, assessors and labels get their new codes from `maps`."""
    size = len(old.label) + len(new.label)
    out = np.empty_like(new.starts), np.empty(size, np.int32), np.empty(size, np.int32)
    kept = _overlay(
        (old.starts, old.assessor, old.label), maps, (new.starts, new.assessor, new.label), out
    )
    return Tally(out[0], out[1][:kept], out[2][:kept])
