"""Which columns of a table hold rankings, or best-worst choices."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.numbers import parse_numbers
from cobayes.io.read.comparisons import sides
from cobayes.io.read.comparisons.context import Columns
from cobayes.io.read.comparisons.ranking_pairs import (
    RANKS,
    are_numbers,
    chosen_by,
    entries_of,
    firsts_with,
    is_called,
    lists_in,
    place_named,
    separator,
)
from cobayes.io.read.comparisons.winners import as_names
from cobayes.io.read.exports.export import closed_questions
from cobayes.io.read.formats import records
from cobayes.io.read.layout import Layout

_ORDERS = (*RANKS, *names.words("ranking rankings ranked order ordering preferences"))
_RANKED = (*sides.RIVALS, *names.words("option response alternative document doc"))
_SETS = names.words("ranking list trial round race set ballot")
_EXTREMES = (("best", "most"), ("worst", "least"))


def detect(columns: Columns, stated: Layout) -> Layout | None:
    found = None
    if stated.form != "rankings":
        found = _best_worst(columns, stated)
    if not found and stated.form != "best-worst":
        found = _in_one_column(columns, stated) or _in_several_columns(columns, stated)
    return found and found | stated.without("form", "label")


def _best_worst(columns: Columns, stated: Layout) -> Layout | None:
    frame = columns.sheet.frame
    ends = [[n for n in columns.said if set(sides.words(n)) & set(each)] for each in _EXTREMES]
    label = stated.label if stated.form else None
    if not label and (len(ends[0]) != 1 or len(ends[1]) > 1 or not (ends[1] or stated.form)):
        return None
    label = label or (*ends[0], *ends[1])
    if not stated.form and (stated.label or not sides.Sides(label[0], label[1]).differ(frame)):
        return None
    free = [name for name in columns.shown if name not in label]
    best = as_names(frame[label[0]].head(profile.ROWS))
    for options in [stated.item] if stated.item else [*_series(free), *((n,) for n in free)]:
        entries = entries_of(lists_in(frame.head(profile.ROWS), options, stated.split))
        is_chosen = [each.any() for each in chosen_by(entries, best, options)]
        if stated.item or (entries.height > 2 * len(best) and any(is_chosen)):
            return Layout(form="best-worst", item=options, label=label)
    return None


def _in_one_column(columns: Columns, stated: Layout) -> Layout | None:
    """A whole ranking in each cell, or in each row the rank of one item."""
    frame, export = columns.sheet.frame.head(5 * profile.ROWS), columns.export
    is_open = not (stated.label or stated.form)
    if export and is_open and closed_questions(columns.sheet, export):  # which come first
        return None
    for name in stated.label or columns.said if len(stated.label or ()) < 2 else ():
        is_named = is_called(name, _ORDERS) or bool(stated.form and stated.label)
        if not (is_named or export or names.rank(name, "label") is not None):
            continue
        cells = frame[name].drop_nulls().head(200)
        orders = lists_in(cells.to_frame(), [name], stated.split or separator(cells, is_named))
        free = [other for other in columns.shown if other != name]
        if len(orders) and (orders.list.len() > 1).mean() > 0.5:  # type: ignore[operator]
            has_names = export or columns.best("assessor", [name])
            if (
                is_named
                or records.are_ranked(cells)
                or (has_names and profile.are_rankings(orders))
            ):
                ranked = _beside_ranks(frame, name, free) if are_numbers(orders) else ()
                return Layout(form="rankings", item=ranked, label=(name,))
        elif is_named and (found := _long(columns, name, free, stated)):
            return found
    return None


def _beside_ranks(frame: pl.DataFrame, name: str, free: Sequence[str]) -> tuple[str, ...]:
    """The column that lists as many items in each row as `name` lists numbers."""
    first = frame.head(200)
    sizes = lists_in(first, [name]).list.len()
    named = (other for other in free if is_called(other, _RANKED))
    return tuple(n for n in named if lists_in(first, [n]).list.len().equals(sizes))[:1]


def _long(columns: Columns, name: str, free: Sequence[str], stated: Layout) -> Layout | None:
    frame = columns.sheet.frame
    named = sorted(
        (n for n in free if is_called(n, _RANKED)),
        key=lambda n: not is_called(n, sides.RIVALS[:3]),
    )
    item = stated.item or tuple(named[:1])
    if not item or columns.export or profile.numbers(frame, [name], words=0.1) is None:
        return None
    found = columns.completed(Layout(form="rankings", item=item, label=(name,)) | stated)
    if stated.prompt is None:
        sets = [n for n in free if is_called(n, _SETS) and n not in found.columns()]
        found = replace(found, prompt=found.prompt or tuple(sets[:1]))
    first, rank = frame.head(25 * profile.ROWS), pl.col("rank")
    keys = [first[key] for key in (*(found.assessor or ()), *(found.prompt or ()))]
    ranks = parse_numbers(first[name], columns.sheet.name)[0].to_frame("rank")
    is_order = (rank.min() <= 1) & (rank.max() <= pl.len()) & (2 * rank.n_unique() > pl.len() + 1)
    fits = ranks.select(is_order.over(firsts_with(keys, first.height))).to_series()
    return found if stated.form or fits.sum() > 0.7 * len(fits) else None


def _in_several_columns(columns: Columns, stated: Layout) -> Layout | None:
    """A column for each place, or for each item."""
    frame = columns.sheet.frame
    label = stated.label if len(stated.label or ()) > 1 else None
    if stated.label and not stated.form:
        return None
    places = [name for name in columns.said if place_named(name)]
    if (
        not label
        and len(places) > 2
        and sorted(map(place_named, places)) == [*range(1, len(places) + 1)]
    ):
        label = tuple(sorted(places, key=place_named))
    if not label and not columns.export and (stated.form or columns.best("assessor", ())):
        label = _permuted(
            frame, [n for n in columns.said if not names.roles(n) & {"item", "assessor"}]
        )
    if not label:
        return None
    is_numbered = profile.numbers(frame, label) is not None
    rivals = (
        s for s in _series(columns.shown) if len(s) == len(label) and is_called(s[0], _RANKED)
    )
    item = next((each for each in rivals if each != label), ()) if is_numbered else ()
    return Layout(form="rankings", item=item, label=label)


def _permuted(frame: pl.DataFrame, candidates: Sequence[str]) -> tuple[str, ...]:
    """The columns that in nearly every row hold the numbers from 1 up, each once."""
    if not 2 < len(candidates) <= 200 or frame.height < 3:
        return ()
    numbers = {name: profile.numbers(frame.head(200), [name], words=0.2) for name in candidates}
    ranks = {
        n: v for n, v in numbers.items() if v is not None and (v <= len(candidates)).mean() > 0.8
    }
    if len(ranks) < 3:
        return ()
    is_order = np.sort(np.hstack(list(ranks.values()))) == np.arange(1, len(ranks) + 1)
    return tuple(ranks) if is_order.all(axis=1).mean() > 0.8 else ()


def _series(columns: Sequence[str]) -> list[tuple[str, ...]]:
    """The runs of three or more columns such as `item1, item2, item3`."""
    runs: dict[tuple[str, ...], list[str]] = {}
    for name in columns:
        *stem, mark = sides.words(name) or ("",)
        if re.fullmatch(r"\d+|[a-z]", mark):
            runs.setdefault(tuple(stem), []).append(name)
    return [tuple(run) for run in runs.values() if len(run) > 2]
