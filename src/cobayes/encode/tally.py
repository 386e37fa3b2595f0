"""Sorting coded votes by item, with one vote for each assessor on an item."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints, kernel

UPDATE = "update"
"""A column of merged votes: 0 for the first fit's rows, then 1, 2... for each update's."""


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
        starts = self.starts - np.searchsorted(gaps, self.starts)
        return Tally(starts, self.assessor[kept], self.label[kept]), -int(self.label[gaps].sum())


@kernel
def _counting_sort(key: Ints, rows: Ints, starts: Ints, out: Ints) -> None:
    """Write `rows` to `out`, stably by their `key`, and each key's first place to `starts`."""
    for row in rows:
        starts[key[row] + 2] += 1
    for code in range(2, len(starts)):
        starts[code] += starts[code - 1]
    for row in rows:
        out[starts[key[row] + 1]] = row
        starts[key[row] + 1] += 1


def _sorted_by(key: Ints, n_keys: int, rows: Ints) -> tuple[Ints, Ints]:
    starts, out = np.zeros(n_keys + 2, np.int64), np.empty_like(rows)
    _counting_sort(key, rows, starts, out)
    return starts[:-1], out


@kernel
def _settle(
    starts: Ints, rows: Ints, assessor: Ints, label: Ints, update: Ints, time: Floats, out: Ints
) -> int:
    """Keep each assessor's latest vote on each item; `update` and `time` may be empty.

    Overwrites `starts`, puts the assessors in `rows` and the labels in `out`, and counts them.
    """
    kept = place = 0
    for item in range(len(starts) - 1):
        end = starts[item + 1]
        starts[item] = kept
        while place < end:
            best, equals, agreed = rows[place], 1, True
            place += 1
            while place < end and assessor[rows[place]] == assessor[best]:
                row = rows[place]
                place += 1
                lead = float(update[row] - update[best]) if len(update) else 0.0
                if lead == 0 and len(time) and time[row] != time[best]:
                    lead = time[row] - time[best]
                if lead > 0:
                    best, equals, agreed = row, 1, True
                elif lead == 0:
                    equals += 1
                    agreed = agreed and label[row] == label[best]
            rows[kept] = assessor[best]
            out[kept] = label[best] if agreed else -equals
            kept += 1
    starts[-1] = kept
    return kept


def tally(
    votes: pl.DataFrame, item: Ints, assessor: Ints, label: Ints, n_items: int, n_assessors: int
) -> tuple[Tally, int]:
    """Tally the rows of `votes` that have all three codes, and say how many those are."""
    rows: Ints = np.arange(len(item), dtype=np.int32)
    if len(rows) and min(item.min(), assessor.min(), label.min()) < 0:
        rows = rows[(item >= 0) & (assessor >= 0) & (label >= 0)]
    _, rows = _sorted_by(assessor, n_assessors, rows)
    starts, rows = _sorted_by(item, n_items, rows)
    update = votes.get_column(UPDATE, default=pl.Series()).cast(pl.Int32).to_numpy(writable=True)
    time = moments(votes.get_column("time", default=pl.Series()))
    times = time.fill_null(-np.inf).to_numpy(writable=True)  # an undated vote is the oldest
    out = np.empty_like(rows)
    kept = _settle(starts, rows, assessor, label, update, times, out)
    return Tally(starts, rows[:kept], out[:kept]), len(rows)


def moments(time: pl.Series) -> pl.Series:
    """Timestamps as floats in the same order."""
    return time.to_physical().cast(pl.Float64, strict=False).fill_nan(None)


@kernel
def _overlay(
    old: tuple[Ints, Ints, Ints],
    maps: tuple[Ints, Ints, Ints],
    new: tuple[Ints, Ints, Ints],
    out: tuple[Ints, Ints, Ints],
) -> int:
    """Merge two tallies into `out`, recoding `old` by `maps`; return the number of votes."""
    old_starts, old_assessor, old_label = old
    item_map, assessor_map, label_map = maps
    new_starts, new_assessor, new_label = new
    starts, assessor, label = out
    kept = old_item = i = j = 0
    for item in range(len(starts) - 1):
        starts[item] = kept
        if old_item < len(item_map) and item_map[old_item] == item:
            old_item += 1
        old_end, new_end = old_starts[old_item], new_starts[item + 1]
        while i < old_end or j < new_end:
            if j < new_end and (i == old_end or new_assessor[j] <= assessor_map[old_assessor[i]]):
                if i < old_end and new_assessor[j] == assessor_map[old_assessor[i]]:
                    i += 1
                assessor[kept], label[kept] = new_assessor[j], new_label[j]
                j += 1
            else:
                assessor[kept] = assessor_map[old_assessor[i]]
                label[kept] = label_map[old_label[i]] if old_label[i] >= 0 else old_label[i]
                i += 1
            kept += 1
    starts[-1] = kept
    return kept


def overlay(old: Tally, maps: tuple[Ints, Ints, Ints], new: Tally) -> Tally:
    """`new` laid over `old`, whose items, assessors and labels get their new codes from `maps`."""
    size = len(old.label) + len(new.label)
    out = np.empty_like(new.starts), np.empty(size, np.int32), np.empty(size, np.int32)
    kept = _overlay(
        (old.starts, old.assessor, old.label), maps, (new.starts, new.assessor, new.label), out
    )
    return Tally(out[0], out[1][:kept], out[2][:kept])
