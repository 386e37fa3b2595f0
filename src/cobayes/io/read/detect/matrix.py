"""The layout of a table with a column for each assessor, item or class."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.numbers import GAPS
from cobayes.io.read.cells.spelling import OPPOSITE, distinct_labels, label_key
from cobayes.io.read.detect.counts import count_columns
from cobayes.io.read.detect.vote_columns import vote_columns
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

_TICKS = {"x", "✓", "✔", "✔️", "☑", "✅", "×"}


def detect(sheet: Sheet, stated: Layout, found: Layout, triple: list[str]) -> Layout | None:
    """None if the table is no matrix. `found` has the roles that its column names suggest."""
    sheet.trim()
    frame, first = sheet.frame, sheet.frame.columns[0]
    item, assessor = found.item or (), found.assessor or ()
    sure_item = bool(triple or stated.item) or _is_plain(item, "item")
    sure_assessor = bool(stated.assessor) or _is_plain(assessor, "assessor")
    by_assessor = bool(
        stated.assessor or (assessor and not sure_item and (sure_assessor or not item))
    )
    by_assessor = stated.form == "survey" if stated.form else by_assessor
    serial = (first,) if names.is_serial(first) and not profile.repeats(frame, [first]) else ()
    ids = {
        *item,
        *triple,
        *serial,
        *assessor * by_assessor,
        *(found.time or ()),
        *(stated.count or ()),
    }
    free = [name for name in frame.columns if name not in ids]

    label = list(stated.label or ())
    keys = [*assessor] if by_assessor and assessor else [*item, *triple] or [first]
    # A long table whose columns have unusual names repeats its ids.
    is_long = (
        not stated.form and not names.column_role(label or free) and profile.repeats(frame, keys)
    )
    if is_long and (item or triple or (by_assessor and assessor)) and frame[keys[0]].count():
        return None
    label = [name for name in label if name not in ids] or label
    may_count = not by_assessor and stated.form != "wide"
    counted = count_columns(frame, label or free) if may_count else []
    are_counts = stated.form == "counts" or bool(counted and label in ([], counted))
    if are_counts:
        numeric = (name for name in free if profile.numbers(frame, [name]) is not None)
        label = label or counted or [name for name in numeric if not names.is_aside(name)]
    else:
        label = label or vote_columns(frame, free, are_items=by_assessor, split=stated.split)
    if not label or (not stated.form and sure_item and sure_assessor and assessor[0] not in label):
        return None

    is_unused = (
        first not in label and frame[first].count() and not triple and not names.is_tally(first)
    )
    is_plain = stated.label or are_counts or names.column_role(label)
    if is_long and is_unused and not (is_plain or all(map(names.names_votes, label))):
        return None
    row = item or serial or ((first,) if is_unused else ())
    if (
        row
        and not sure_item
        and (frame[row[0]].has_nulls() or profile.distinct(frame, row) < frame.height)
    ):
        row = ()

    form = "counts" if are_counts else stated.form
    if form is None and not by_assessor and names.are_criteria(label):
        form = "wide"  # which the checks refuse, with the better options
    if form is None:
        is_survey = by_assessor and (stated.assessor or names.column_role(label) != "assessor")
        form = "survey" if is_survey else "wide" if sure_item else _orientation(frame, label, row)
    found = replace(found, form=form, label=tuple(label))
    if form == "survey":
        return replace(
            found, item=(), assessor=assessor or (row if stated.assessor is None else ())
        )
    found = replace(found, item=row if stated.item is None else stated.item, assessor=())
    return _with_ticks(frame, with_tally(frame, found), stated) if form == "wide" else found


def _is_plain(columns: Sequence[str], role: str) -> bool:
    return any(not names.is_vague(name, role) for name in columns)


def _orientation(frame: pl.DataFrame, label: list[str], row: Sequence[str]) -> str:
    """Whether the columns are assessors or items, where no id's name says so."""
    role = names.column_role(label)
    is_content = (
        bool(row) and names.rank(row[0], "item") is not None and not names.is_serial(row[0])
    )
    if role or is_content:
        return "survey" if role == "item" else "wide"
    # Votes on one item agree more than one person's votes do.
    along, down = profile.agreements(frame, label)
    if along > 0.2 and along > 3 * down:
        return "wide"
    if down > 0.2 and down > 3 * along and len(label) > frame.height:
        return "survey"
    forms = ("survey", "wide") if down > along + 0.1 else ("wide", "survey")
    raise Doubt(
        f"cannot tell whether the columns {listed(label, 3)} are assessors or items",
        [Layout(form=form) for form in forms],
    )


def with_tally(frame: pl.DataFrame, found: Layout) -> Layout:
    """Rows that are distinct patterns, beside a column that says how often each came."""
    if found.count is not None or (found.form == "wide" and found.item):
        return found
    tallies = [
        name
        for name in frame.columns
        if name not in found.columns()
        and (names.is_tally(name) or names.key(name) == "votes")
        and not names.suggests(name)
        and profile.numbers(frame, [name]) is not None
    ]
    pattern = [*(found.item or ()), *(found.label or ())]
    if len(tallies) == 1 and profile.distinct(frame, pattern) == frame.height:
        return replace(found, count=tuple(tallies))
    return found


def _with_ticks(frame: pl.DataFrame, found: Layout, stated: Layout) -> Layout:
    """A sheet of one mark and blanks."""
    cells = [frame[name] for name in found.label or ()][:200]
    if found.blank is not None or not any(each.has_nulls() for each in cells):
        return found
    marks: set[str] = set()
    for each in cells:
        marks |= {label_key(mark) for mark in distinct_labels(each) if mark.strip() not in GAPS}
        if len(marks) > 1:
            return found
    if (mark := min(marks, default="")) in _TICKS:
        others = [label for label in stated.labels or ["no"] if label.casefold() != mark]
        return replace(found, blank=others[0]) if len(others) == 1 else found
    if mark in OPPOSITE and frame.height >= 10 and not (stated.form or stated.labels):
        raise Doubt(
            f"every vote is {mark!r}, so an empty cell may be the other answer",
            [Layout(form="wide", blank=OPPOSITE[mark])],
        )
    return found
