"""What all exports share: finding a tool's columns, and choosing among its questions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.lists import read_choices
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.formats import records
from cobayes.io.read.layout import Layout
from cobayes.io.read.memory import Memory
from cobayes.io.read.sheet import Sheet, column
from cobayes.io.wording import listed

ASKED_ITEM, ASKED_ASSESSOR = "cobayes_item", "cobayes_assessor"
"""In a task that `cobayes next` wrote, whom it asks about what; the tool's own ids are new."""

ITEM, ASSESSOR = " item", " assessor"  # columns that a tool's reader works out; no file has them

_REMARKS = {"comment", "comments", "feedback", "notes", "note", "reason", "remark", "remarks"}


@dataclass
class Export:
    """What a tool says of its own table."""

    layout: Layout  # all but the label
    questions: list[str]
    content: dict[str, str] = field(default_factory=dict)  # what an item shows -> its column
    identity: list[str] = field(default_factory=list)  # the content that outlasts the tool's ids
    wording: dict[str, str] = field(default_factory=dict)  # the text of a column that is an item
    golden: dict[str, pl.Expr] = field(default_factory=dict)  # question -> its true answer
    unusable: dict[str, pl.Expr] = field(default_factory=dict)  # reason -> rows to drop
    unlike: list[str] = field(default_factory=list)  # a survey's questions that are no items
    doubt: Doubt | None = None  # unless the user names the label


def long(tool: str, item: Sequence[str], assessor: str | None, time: str | None = None) -> Layout:
    """A row for each submitted form. Without an `assessor`, the file is one person's."""
    return Layout(
        tool,
        "long" if assessor else "files",
        item=tuple(item),
        assessor=(assessor,) if assessor else (),
        time=(time,) if time else (),
    )


def own_columns(sheet: Sheet, required: Sequence[str], optional: Sequence[str] = ()) -> bool:
    """Whether the sheet has a tool's columns; if so, give them the tool's spelling again."""
    present = {names.key(name): name for name in reversed(sheet.frame.columns)}
    if not all(names.key(name) in present for name in required):
        return False
    wanted = [name for name in (*required, *optional) if name not in sheet.frame.columns]
    sheet.frame = sheet.frame.rename(
        {present[names.key(name)]: name for name in wanted if names.key(name) in present}
    )
    absent = [name for name in optional if name not in sheet.frame.columns]
    sheet.frame = sheet.frame.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    sheet.trim()
    return True


def prefixed(sheet: Sheet, prefix: str) -> dict[str, str]:
    """The columns whose names start with `prefix`, by the rest of their names."""
    found = (name for name in sheet.frame.columns if name.casefold().startswith(prefix.casefold()))
    return {name[len(prefix) :]: name for name in found}


def says(name: str, *values: str) -> pl.Expr:
    """Whether a cell is one of these lower-case values."""
    return column(name).cast(pl.String).str.to_lowercase().is_in(values)


def gather_boxes(sheet: Sheet, question: str, boxes: dict[str, str]) -> None:
    """Replace a column for each option by one that lists the options that are ticked."""
    ticked = [
        pl.when(~says(name, "false", "0", "off")).then(pl.lit(option))
        for option, name in boxes.items()
    ]
    chosen = sheet.frame.select(pl.concat_list(ticked).list.drop_nulls().alias(question))
    place = min(map(sheet.frame.get_column_index, boxes.values()))
    rest = [cells for cells in sheet.frame if cells.name not in (question, *boxes.values())]
    sheet.frame = pl.DataFrame([*rest[:place], *chosen, *rest[place:]])


def joins_by_commas(columns: Iterable[pl.Series]) -> bool:
    """Whether some answer is choices joined by a bare comma, one of which also stands alone."""
    cells = {
        c for cells in columns if cells.dtype == pl.String for c in cells.drop_nulls().unique()
    }
    lists = [parts for cell in cells if len(parts := re.split(r",(?=\S)", cell)) > 1]
    orders = len({frozenset(parts) for parts in lists}) < len(lists)
    return orders or any(
        set(parts) & cells and not re.fullmatch(r"\d{3}", parts[-1]) for parts in lists
    )


def choose_question(
    sheet: Sheet, export: Export, layout: Layout, memory: Memory
) -> tuple[str, ...]:
    """The export's only question that has choices for answers; several need `--label`."""
    if export.doubt:
        raise export.doubt
    frame = profile.some_items(sheet.frame, layout.item or ())
    answered = [name for name in export.questions if profile.vocabulary(sheet.frame[name])]
    if not answered:
        raise Doubt(
            "the export holds no answers that are choices",
            advice="Spans, regions and free text are not votes.",
        )
    if export.unlike:
        sheet.note(
            f"left out {listed(export.unlike)}, as worded unlike the items; --label can name them"
        )
    if layout.form in ("wide", "survey"):
        return tuple(answered)
    closed = closed_questions(sheet, export) or answered[:1]
    # Later votes answer the question that the earlier ones did.
    classes = {label.casefold() for label in memory.classes}
    closed = [n for n in closed if classes & profile.vocabulary(sheet.frame[n]).keys()] or closed
    if len(closed) == 1:
        return tuple(closed)
    # A question that each assessor always answers alike is about them.
    keys = layout.assessor or ()
    can_tell = bool(keys) and frame.height >= 3 * profile.distinct(frame, keys)
    about_items = [n for n in closed if not (can_tell and profile.determines(frame, keys, n))]
    about_items.sort(
        key=lambda name: (
            names.rank(name, "label") is None,
            2 * frame[name].null_count() > frame.height,
        )
    )
    series = defaultdict(list)
    for name in about_items or closed:
        series[re.sub(r"\d+", "0", name)].append(name)
    groups = [tuple(group) for group in series.values() if len(group) > 2]
    raise Doubt(
        f"the export holds several questions: {listed(closed, 20)}",
        [Layout(label=group) for group in groups or [(name,) for name in about_items or closed]],
        advice="Choose with --label.",
    )


def closed_questions(sheet: Sheet, export: Export) -> list[str]:
    answers = {name: profile.vocabulary(sheet.frame[name]) for name in export.questions}
    users = Counter(value for values in answers.values() for value in values)
    return [name for name in answers if answers[name] and _is_closed(sheet.frame[name], users)]


def _is_closed(cells: pl.Series, users: Counter[str]) -> bool:
    """Whether answers are choices, and not remarks, a seldom ticked box, free text or rankings.

    `users` counts the questions that have each answer.
    """
    values = profile.vocabulary(cells)
    is_free = profile.is_prose(values) or (
        values.total() >= 10 and not profile.could_be_labels(values)
    )
    is_remark = bool(_REMARKS & set(names.words(cells.name)))
    is_free |= sum(users[value] for value in values) == 1 and cells.null_count() > len(cells) / 2
    is_ranking = records.are_ranked(cells) or profile.are_rankings(read_choices(cells.head(500)))
    return not (is_free or is_remark or is_ranking)
