"""The roles that columns could have whatever their names, judged by their values."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import joined
from cobayes.io.read.cells.lists import read_choices
from cobayes.io.read.layout import Layout

_COLUMNS = 40
_IDS = 10

_Columns = tuple[str, ...]


def by_values(frame: pl.DataFrame, stated: Layout, known: Layout) -> Iterator[Layout]:
    """What to add to `stated`, the likeliest first. `known` is what the column names suggest."""
    frame = frame.head(10 * profile.ROWS)
    frame = frame[[name for name in frame.columns[:_COLUMNS] if frame[name].count()]]
    single = rows_of_votes(frame, stated, known)
    # Several columns of answers may each be a question.
    alike = [each for each in single if each.without("label") == single[0].without("label")]
    if len(asked := {name for each in alike for name in each.label or ()}) > 1:
        yield single[0] | Layout(label=tuple(name for name in frame.columns if name in asked))
    yield from single
    if not (known.item or stated.item):  # the texts may make one, as two sentences do
        free = (n for n in frame.columns if not names.is_aside(n) and n not in known.columns())
        texts = tuple(n for n in free if profile.is_prose(profile.vocabulary(frame[n].unique())))
        yield from [Layout(item=texts)] * (0 < len(texts) < 4)
    labels = _labels(frame)
    if not stated.label:
        series = defaultdict(list)
        for name in labels:
            series[names.stem(name)].append(name)
        lists = (name for name in labels if read_choices(frame[name].head(50)).dtype == pl.List)
        yield from (Layout(label=(name,)) for name in lists)
        yield from (Layout(label=tuple(each)) for each in series.values() if len(each) > 1)
    if known.label and not known.assessor and known.label[0] in frame:
        first = str(frame[known.label[0]].drop_nulls().first())
        yield from (Layout(form="lists", split=mark) for mark in ",;|" if mark in first)


def rows_of_votes(frame: pl.DataFrame, stated: Layout, known: Layout) -> list[Layout]:
    """Items that repeat, assessors who vote once on each, and labels on which they agree."""
    ids = [
        (name,)
        for name in frame.columns
        if not frame[name].dtype.is_nested()
        and frame[name].null_count() < frame.height / 10
        and 1 < profile.distinct(frame, [name]) <= 0.8 * frame.height
    ]
    ids = sorted(ids, key=lambda each: not names.is_id(each[0]))[:_IDS]
    pairs = [a + b for a, b in combinations(ids, 2)]
    named_people = known.assessor and (
        stated.assessor or not names.is_vague(known.assessor[0], "assessor")
    )
    people = [known.assessor] if named_people and known.assessor else ids
    named = [(name,) for name in known.label or () if name in frame]
    labels = named if len(named) == 1 else [(name,) for name in _labels(frame)]
    labels = [each for each in labels if names.mentions(each[0], "label")] or labels
    own = [known.item] if known.item else []
    # An item of two columns, and then votes without names, only where nothing simpler fits.
    searches: list[tuple[Sequence[_Columns], Sequence[_Columns]]]
    searches = [(own, people), (ids, people), (pairs, people * bool(named_people))]
    searches.insert(1 if own and not named_people else 3, (own or ids, [()] * (not named_people)))
    for items, assessors in searches:
        if stated.item and items != own:
            continue
        scored = [
            (score, Layout(item=item, assessor=assessor, label=label))
            for item, assessor in product(items, assessors)
            if _votes_once(frame, item, assessor)
            for label in labels
            if not set(label) & {*item, *assessor}
            and (score := _score(frame, item, assessor, label[0], known)) is not None
        ]
        if scored:
            best = (layout for _, layout in sorted(scored, key=lambda each: each[0], reverse=True))
            return [_new_parts(layout, known) for layout in best]
    return []


def _labels(frame: pl.DataFrame) -> list[str]:
    values = {name: profile.vocabulary(frame[name]) for name in frame.columns}
    return [
        name
        for name in frame.columns
        if len(values[name]) > 1
        and profile.could_be_labels(values[name])
        and not names.is_aside(name)
    ]


def _votes_once(frame: pl.DataFrame, item: _Columns, assessor: _Columns) -> bool:
    if set(item) & set(assessor) or not {*item, *assessor} <= set(frame.columns):
        return False
    if not assessor:
        return profile.repeats(frame, item)
    return profile.distinct(frame, [*item, *assessor]) >= 0.9 * frame.height


def _score(
    frame: pl.DataFrame, item: _Columns, assessor: _Columns, label: str, known: Layout
) -> tuple[int, float] | None:
    """How many names fit their roles, and the agreement; None if these cannot be votes."""
    is_named = known.label == (label,) or names.mentions(label, "label")
    agreement = profile.agreement(joined([frame[name] for name in item]), frame[label])
    is_fact = any(keys and profile.determines(frame, keys, label) for keys in (item, assessor))
    if not is_named and frame.width > 3 and (is_fact or agreement < 0.02):
        return None
    if len(item) > 1 and not profile.repeats(frame, item):
        return None
    said = profile.vocabulary(frame[label]).keys()
    unnamed = (n for n in (*item, *assessor) if not (names.is_id(n) or names.roles(n)))
    if frame.width > 3 and any(profile.vocabulary(frame[n]).keys() <= said for n in unnamed):
        return None  # another column of votes
    are_ids = not any(
        (names.is_aside(n) and not names.is_id(n)) or (n == names.unnamed(1) and frame.width > 3)
        for n in item
    )
    fitting = is_named + are_ids + any(names.mentions(name, "assessor") for name in assessor)
    return fitting, 0 if math.isnan(agreement) else agreement


def _new_parts(layout: Layout, known: Layout) -> Layout:
    same = [
        part for part in layout.parts() if getattr(layout, part) == (getattr(known, part) or ())
    ]
    return layout.without(*same) if len(same) < 3 else layout
