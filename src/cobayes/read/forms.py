"""Telling a plain table's form: long, wide, or one assessor's own. In doubt, ask."""

import re
from dataclasses import replace
from functools import reduce
from operator import or_

import polars as pl

from cobayes.read import names, wide
from cobayes.read.layout import Layout, Options, joined
from cobayes.read.numbers import parse_numbers
from cobayes.read.sheet import Sheet, listed
from cobayes.read.table import locate_triple
from cobayes.read.unfold import unfold

# Names that say nothing of what a row is. The last three are a saved pandas index.
_SERIAL = re.compile(r"u*id|index|key|name|no|nr|column1|unnamed0|indexlevel0")


def plain_layout(sheet: Sheet, options: Options, rater: str | None) -> Layout:
    """Where the votes are. `rater` names the table's assessor, if it is one of several tables."""
    unfold(sheet)
    layout = _by_names(sheet, options)
    answers = layout.answers
    has_item = bool(layout.item or layout.triple)
    if answers and layout.triple and not options.label:
        _check_no_confidence(sheet, answers[0])
    if answers and has_item and layout.assessor:
        if rater and not options.assessor:
            _check_assessor(layout)
        return _long(layout, options)

    vague = not options.label and (not answers or names.is_vague(answers[0], "label"))
    if len(answers) > 1 or vague:
        sheet.trim()
        if found := _wide(replace(layout, answers=[] if vague else answers), options):
            return found
    if answers and has_item and rater:
        return _own(layout, rater)
    raise _incomplete(layout)


def _by_names(sheet: Sheet, options: Options) -> Layout:
    """What the options and the column names say."""
    item = names.select(sheet, "item", options.item)
    assessor = next(iter(names.select(sheet, "assessor", options.assessor)), None)
    answers = names.select(sheet, "label", options.label)
    triple = locate_triple(sheet)
    # A pattern such as `*` is not meant to cover the ids.
    taken = [*item, assessor, *triple.values(), *([] if "*" in (options.label or "") else answers)]
    if not item and (name := names.find(sheet, "item", taken)):
        item = [] if triple and names.is_vague(name, "item") else [name]
    assessor = assessor or names.find(sheet, "assessor", [*taken, *item])
    taken = [*item, assessor, *triple.values()]
    if not answers and (name := names.find(sheet, "label", taken)):
        answers = [name]
    if not item and not triple and assessor and answers:
        ids = [c for c in sheet.frame.columns if _is_id(c) and c not in (assessor, *answers)]
        item = ids if len(ids) == 1 else []
    if assessor in item or (options.label in taken and options.label):
        raise sheet.error("the options give one column two roles. Name a different one in each.")
    answers = [name for name in answers if name not in taken]
    times = [
        c for c in sheet.frame.columns if names.rank(c, "time") is not None and c not in answers
    ]
    time = min(times, key=lambda name: names.rank(name, "time") or 0, default=None)
    return Layout(sheet, "long", answers, item, assessor, triple, time, split=options.split)


def _is_id(name: str) -> bool:
    return names.words(name)[-1:] == ("id",)


def _is_serial(name: str) -> bool:
    """Whether the name, such as `id` or `row_id`, leaves open what it identifies."""
    usual = not names.is_vague(name, "item") or "assessor" in names.roles(name)
    return bool(_SERIAL.fullmatch(names.key(name))) or (_is_id(name) and not usual)


def _long(layout: Layout, options: Options) -> Layout:
    sheet = layout.sheet
    if layout.item and not options.item:
        if _is_serial(layout.item[0]):
            layout.item = [_not_the_row_number(layout)]
        _check_whole_item(layout)
    used = {"item": layout.item, "assessor": [str(layout.assessor)], "label": layout.answers}
    renamed = [
        f"{listed(found)} as the {role}"
        for role, found in used.items()
        if found not in ([], [role])
    ]
    if renamed:
        sheet.note(f"read {', '.join(renamed)}")
    return layout


def _not_the_row_number(layout: Layout) -> str:
    """An `id` that never repeats numbers the votes, and some other column names the items."""
    sheet = layout.sheet
    ids, assessors = sheet.frame[layout.item[0]], sheet.frame[str(layout.assessor)]
    if assessors.n_unique() == 1 or ids.n_unique() < len(ids):
        return ids.name
    other = names.find(sheet, "item", [ids.name, *layout.answers])
    if other is None or sheet.frame[other].n_unique() == len(ids):
        raise sheet.error(
            f"every row has its own {ids.name!r}, so it may number the votes and not the items. "
            f"Name the item's column with --item: one of {listed(sheet.frame.columns)}."
        )
    return other


def _check_whole_item(layout: Layout) -> None:
    """Judges who rate each question once for each model are not repeating themselves."""
    frame, (item,), assessor = layout.sheet.frame, layout.item, str(layout.assessor)
    used = (item, assessor, layout.time, *layout.answers, *layout.triple.values())
    others = [c.name for c in frame if c.name not in used and not c.dtype.is_nested()]
    ids = frame[item]
    if (
        not others
        or ids.dtype.is_nested()
        or not (some := ids.head(50).drop_nulls().unique(maintain_order=True)[:4]).len()
    ):
        return
    rows = frame.filter(reduce(or_, (ids == some[i : i + 1] for i in range(len(some)))))
    if rows[[item, assessor]].n_unique() > 0.6 * len(rows):
        return
    for name in others:
        recurs = not rows[name].has_nulls() and 2 * rows[name].n_unique() <= len(rows)
        if recurs and rows[[item, assessor, name]].n_unique() == len(rows):
            raise layout.sheet.error(
                f"assessors vote on each {item!r} once for each {name!r}. Add --item "
                f"'{item},{name}' if those are different items, or --item {item!r} if they are one."
            )


def _check_no_confidence(sheet: Sheet, label: str) -> None:
    """An extractor's `score` for each triple would become a class for each of its values."""
    if names.rank(label, "confidence") is None:
        return
    numbers, _ = parse_numbers(sheet.frame[label].head(1000), sheet.name)
    if numbers.is_between(0, 1, "none").any():
        raise sheet.error(
            f"the column {label!r} looks like the confidences of claims. Give the file with "
            f"--claims, or add --label {label!r} if each of its values is a class."
        )


def _check_assessor(layout: Layout) -> None:
    """In one of several files, a `model` or `source` may well be what the file's assessor rated."""
    sheet, name = layout.sheet, str(layout.assessor)
    keys = layout.item or list(layout.triple.values())
    if (
        names.is_vague(name, "assessor")
        and sheet.frame[name].n_unique() > 1
        and not _repeats(sheet, keys)
    ):
        raise sheet.error(
            f"cannot tell whether {name!r} names the assessors or the file is one assessor's. "
            f"Add --assessor {name!r} for the first; for the second, rename the column."
        )


def _wide(layout: Layout, options: Options) -> Layout | None:
    """The table with a column for each assessor or for each item, if it is one."""
    sheet, columns = layout.sheet, layout.sheet.frame.columns
    serial = columns[0] if _is_serial(columns[0]) else None
    sure_item = bool(layout.triple or options.item) or any(
        not names.is_vague(n, "item") for n in layout.item
    )
    sure_assessor = bool(options.assessor) or not names.is_vague(layout.assessor or "", "assessor")
    by_assessor = bool(options.assessor) or (
        layout.assessor is not None and not sure_item and (sure_assessor or not layout.item)
    )
    ids = {*layout.item, *layout.triple.values(), serial, layout.assessor if by_assessor else None}
    answers = [name for name in layout.answers if name != serial] or wide.vote_columns(
        sheet, [c for c in columns if c not in ids], are_items=by_assessor, split=options.split
    )
    if not answers or (sure_item and sure_assessor and layout.assessor not in answers):
        return None

    row = next(iter(layout.item), None) or serial
    if row is None and columns[0] not in answers and not layout.triple:
        row = columns[0]
    role = wide.column_role(answers)
    if by_assessor and (options.assessor or role != "assessor"):
        found = replace(layout, item=[], triple={})
    elif sure_item or role == "assessor" or (row and role is None and _is_content(row)):
        if row is None and not layout.triple:
            sheet.frame = sheet.frame.with_row_index(row := "row number", offset=1)
        found = replace(
            layout, item=layout.item or ([] if layout.triple else [str(row)]), assessor=None
        )
    elif role == "item" and row:
        found = replace(layout, item=[], assessor=layout.assessor or row)
    else:
        remedy = (
            f"--item {row!r} if each row is an item, or --assessor {row!r} if each is an assessor"
        )
        raise sheet.error(
            f"cannot tell whether the columns {listed(answers, 3)} are assessors or items. Add "
            f"{remedy if row else 'a column called item or assessor that names each row'}."
        )
    keys = [found.assessor] if found.assessor else found.item or list(found.triple.values())
    # A long table whose columns have unusual names repeats its ids.
    if not options.label and _repeats(sheet, keys):
        return None

    kind = "an item" if found.assessor else "an assessor"
    shown = listed(wide.oddest_first(answers), 4 if found.assessor or options.label else 20)
    doubt = "" if options.label else "; if one holds no votes, name those that do with --label"
    sheet.note(f"read each of the columns {shown} as {kind}{doubt}")
    used = {*answers, *keys, *ids, layout.time}
    if aside := [name for name in columns if name not in used]:
        sheet.note(f"left out {listed(aside)}, as not votes")
    if any(
        cells.dtype == pl.String and (cells == "NA").any() for cells in sheet.frame[answers[:20]]
    ):
        sheet.note("'NA' is read as a label; if it marks a missing vote, add --abstain NA")
    return replace(found, form="wide", answers=answers)


def _is_content(name: str) -> bool:
    return names.rank(name, "item") is not None and not _is_serial(name)


def _repeats(sheet: Sheet, keys: list[str]) -> bool:
    ids = joined([sheet.frame[name] for name in keys]).drop_nulls()
    return ids.n_unique() < 0.8 * len(ids)


def _own(layout: Layout, rater: str) -> Layout:
    """One assessor's own file or sheet."""
    sheet = layout.sheet
    if names.is_gold(rater):
        raise sheet.error(
            "its name says that it holds true answers, not an assessor's votes. "
            "Give it with --known, or rename it."
        )
    if _repeats(sheet, layout.item or list(layout.triple.values())):
        raise _incomplete(layout)
    sheet.frame = sheet.frame.with_columns(assessor=pl.lit(rater))
    return replace(layout, form="rater", assessor="assessor")


def _incomplete(layout: Layout) -> Exception:
    if not layout.item and not layout.triple:
        return names.missing(layout.sheet, "item", "Add one, or name it with --item.")
    if not layout.assessor and layout.answers:
        return no_assessor(layout.sheet)
    remedy = "Add one, or name it with --label"
    if not layout.assessor:
        remedy += " and the assessor's with --assessor; for a column an assessor, use --label a,b,c"
    if layout.triple:
        has_source = any("source" in names.roles(name) for name in layout.sheet.frame.columns)
        other = "If sources assert these triples, give the file with --claims"
        if not has_source:
            other = "Give triples with --items to judge them, or with --graph to trust them"
        remedy = f"{other}. If it holds votes: {remedy[0].lower()}{remedy[1:]}"
    return names.missing(layout.sheet, "label", f"{remedy}.")


def no_assessor(sheet: Sheet) -> Exception:
    return names.missing(
        sheet,
        "assessor",
        "Add one or name it with --assessor. Or give a file for each assessor, "
        "or name a column for each with --label a,b,c.",
    )
