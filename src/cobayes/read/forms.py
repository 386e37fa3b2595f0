"""Telling a plain table's form: long, wide, or one assessor's own. In doubt, ask."""

from dataclasses import replace

import polars as pl

from cobayes.read import names, wide
from cobayes.read.formats import records
from cobayes.read.layout import Layout, Options, joined, stack
from cobayes.read.sheet import Sheet, listed
from cobayes.read.table import locate_triple

_SERIAL = (
    "id",
    "index",
    "uid",
    "uuid",
    "key",
    "name",
    "no",
    "nr",
    "column1",
    "unnamed0",
    "indexlevel0",
)


def plain_layout(sheet: Sheet, options: Options, rater: str | None) -> Layout:
    """Where the votes are. `rater` names the table's assessor, if it is one of several tables."""
    if not any(names.rank(name, "assessor") == 0 for name in sheet.frame.columns):
        _unfold(sheet)
    layout = _by_names(sheet, options)
    answers = layout.answers
    has_item = bool(layout.item or layout.triple)
    if answers and has_item and layout.assessor:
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
    answers = [name for name in answers if name not in taken]
    times = [
        c for c in sheet.frame.columns if names.rank(c, "time") is not None and c not in answers
    ]
    time = min(times, key=lambda name: names.rank(name, "time") or 0, default=None)
    return Layout(sheet, "long", answers, item, assessor, triple, time, split=options.split)


def _long(layout: Layout, options: Options) -> Layout:
    sheet = layout.sheet
    if layout.item and not options.item and names.key(layout.item[0]) in _SERIAL:
        # An `id` that never repeats numbers the votes, not the items.
        ids, assessors = sheet.frame[layout.item[0]], sheet.frame[str(layout.assessor)]
        if assessors.n_unique() > 1 and ids.n_unique() == len(ids):
            other = names.find(sheet, "item", [ids.name, *layout.answers])
            if other is None or sheet.frame[other].n_unique() == len(ids):
                raise sheet.error(
                    f"every row has its own {ids.name!r}, so it may number the votes and not the "
                    f"items. Name the item's column with --item: one of {listed(sheet.frame.columns)}."
                )
            layout.item = [other]
    used = {"item": layout.item, "assessor": [layout.assessor], "label": layout.answers}
    renamed = [
        f"{listed(found)} as the {role}"
        for role, found in used.items()
        if found not in ([], [role])
    ]
    if renamed:
        sheet.note(f"read {', '.join(renamed)}")
    return layout


def _wide(layout: Layout, options: Options) -> Layout | None:
    """The table with a column for each assessor or for each item, if it is one."""
    sheet, columns = layout.sheet, layout.sheet.frame.columns
    serial = (
        columns[0]
        if names.key(columns[0]) in _SERIAL or names.key(columns[0]).endswith("id")
        else None
    )
    sure_item = bool(layout.triple or options.item) or any(
        not names.is_vague(n, "item") for n in layout.item
    )
    by_assessor = layout.assessor is not None and (bool(options.assessor) or not sure_item)
    ids = {*layout.item, *layout.triple.values(), serial, layout.assessor if by_assessor else None}
    answers = [name for name in layout.answers if name != serial] or wide.vote_columns(
        sheet, [c for c in columns if c not in ids], are_items=by_assessor, split=options.split
    )
    if not answers or (sure_item and layout.assessor and layout.assessor not in answers):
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
        found = replace(layout, item=[], assessor=row)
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

    sheet.note(f"read {listed(answers, 4)} as {'items' if found.assessor else 'assessors'}")
    if aside := [name for name in columns if name not in {*answers, *keys, *ids, layout.time}]:
        sheet.note(f"left out {listed(aside)}, as not votes")
    if any(
        cells.dtype == pl.String and (cells == "NA").any() for cells in sheet.frame[answers[:20]]
    ):
        sheet.note("'NA' is read as a label; if it marks a missing vote, add --abstain NA")
    return replace(found, form="wide", answers=answers)


def _is_content(name: str) -> bool:
    return names.rank(name, "item") is not None and names.key(name) not in _SERIAL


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
    return names.missing(layout.sheet, "label", f"{remedy}.")


def no_assessor(sheet: Sheet) -> Exception:
    return names.missing(
        sheet,
        "assessor",
        "Add one or name it with --assessor. Or give a file for each assessor, "
        "or name a column for each with --label a,b,c.",
    )


def _unfold(sheet: Sheet) -> None:
    """Give each vote a row where a row holds several: as nested records, or in numbered slots."""
    frame = sheet.frame
    for cells in frame:
        if records.holds_records(cells):
            rows, nested = records.unnest(sheet, cells.name)
            inner = records.to_frame(nested, sheet)
            if any(names.roles(name) & {"assessor", "item"} for name in inner.columns) and any(
                names.rank(name, "label") is not None for name in inner.columns
            ):
                inner = (
                    inner.drop("id") if "id" in inner.columns and "id" in frame.columns else inner
                )
                sheet.frame = frame.drop(cells.name, *inner.columns, strict=False)[rows].hstack(
                    inner
                )
                return

    slots: dict[str, dict[str, str]] = {}  # "2" -> {"annotator_2": "assessor", "label_2": "label"}
    for name in frame.columns:
        *stem, number = names.words(name) or ("",)
        for role in ("assessor", "label"):
            if number.isdigit() and names.rank("".join(stem), role) is not None:
                slots.setdefault(number, {})[name] = role
    if len(slots) > 1 and all(
        sorted(slot.values()) == ["assessor", "label"] for slot in slots.values()
    ):
        rest = [name for name in frame.columns if not any(name in slot for slot in slots.values())]
        if "label" not in rest:
            parts = [frame[[*rest, *slot]].rename(slot) for slot in slots.values()]
            sheet.frame = stack([part.drop_nulls("assessor") for part in parts])
