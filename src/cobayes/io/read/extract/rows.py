"""A table of any form as a row for each vote."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from cobayes.inputs import CONFIDENCE, JOINT
from cobayes.io.read import limits, names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import joined, read_ids, refined, unrefined
from cobayes.io.read.cells.lists import as_lists, read_choices, stack
from cobayes.io.read.cells.numbers import parse_numbers
from cobayes.io.read.cells.times import read_times
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.extract.confidence import read_confidence
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.table import locate_triple
from cobayes.io.wording import listed
from cobayes.memory import require_room_for_votes

_PREFIX = re.compile(r"(?i)output:(?=.)|[^.]*[^\W\d]\.(?=.)(?!\d+$)")
_SHORT = 1000  # rows, below which a column costs more than its cells
_MONTH_FIRST = ("mturk", "crowdflower")


def extract_votes(sheet: Sheet, layout: Layout, rater: str = "") -> pl.DataFrame:
    """Rows of `item` or a triple, `assessor` if votes have names, `label` and perhaps `time`.

    A multi-select label is a list. `rater` is the name of a table that is one assessor's.
    """
    frame = sheet.frame
    if layout.count:
        frame = frame[repeated(counts_in(frame[layout.count[0]], sheet))]
    if layout.form == "lists":
        frame, layout = _exploded(frame, layout)
    assert layout.label
    ids = _ids(frame, sheet, layout, rater)
    if layout.form in ("counts", "one-hot"):
        return _counted(frame, sheet, layout, ids)

    short = dict(zip(layout.label, short_names(layout.label), strict=True))
    if layout.tool and len(short) > 1 and layout.form == "long":  # a task asks every question
        ids = ids.with_columns(unrefined(ids["item"], short.values()))
    role = {"wide": "assessor", "survey": "item"}.get(str(layout.form))
    if len(short) == 1 and not role:
        votes = ids.hstack([_choices(frame[layout.label[0]], layout).alias("label")])
        if layout.form in ("long", "files") and layout.tool is None:
            votes = _with_confidence(votes, frame, sheet, layout)
        return votes  # encoding counts the empty cells, on distinct values
    places, labels = _filled([frame[name] for name in short], layout)
    votes = ids[pl.Series(places % max(frame.height, 1))].hstack([labels])
    named = pl.Series(list(short.values())).gather(places // max(frame.height, 1))
    if role:
        return votes.with_columns(named.alias(role))
    sheet.dropped["skipped"] += frame.height * len(short) - len(votes)
    return refined(votes, pl.lit(named))


def _filled(columns: list[pl.Series], layout: Layout) -> tuple[np.ndarray, pl.Series]:
    """The labels of the columns end to end, and their places. Plain text is read in one piece."""
    height, pieces = len(columns[0]), columns
    if height < _SHORT and all(cells.dtype == pl.String for cells in columns):
        together = pl.concat(columns, rechunk=True)
        pieces = columns if together.str.starts_with("[").any() else [together]
    tables = (_choices(cells, layout).to_frame("label") for cells in pieces)
    found = stack([t.with_row_index(offset=n * height).drop_nulls() for n, t in enumerate(tables)])
    return found["index"].to_numpy(), found["label"]


def _with_confidence(
    votes: pl.DataFrame, frame: pl.DataFrame, sheet: Sheet, layout: Layout
) -> pl.DataFrame:
    if votes["label"].dtype.is_nested():
        return votes
    sure = read_confidence(frame.drop(layout.columns(), strict=False), votes, sheet)
    return votes if sure is None else votes.hstack([sure.alias(CONFIDENCE)])


def short_names(columns: Sequence[str]) -> list[str]:
    """Without the prefix of `Answer.colour` or `labels.alice`, if all the columns have it."""
    prefix = _PREFIX.match(columns[0])
    if prefix and all(name.startswith(prefix[0]) for name in columns):
        return [name[prefix.end() :] for name in columns]
    return list(columns)


def _ids(frame: pl.DataFrame, sheet: Sheet, layout: Layout, rater: str) -> pl.DataFrame:
    ids = {}
    if layout.form != "survey":
        triple = {} if layout.tool else locate_triple(sheet)
        ids = {role: frame[name] for role, name in triple.items()}
        if layout.item:
            ids["item"] = joined([read_ids(sheet, frame[name]) for name in layout.item])
        if not ids or (layout.count and layout.form == "wide"):
            ids["item"] = pl.int_range(1, frame.height + 1, eager=True)
    if layout.assessor and layout.form != "wide":
        parts = (frame[name] for name in layout.assessor)
        parts = (read_choices(c).list.join(JOINT) if c.dtype == pl.List else c for c in parts)
        ids["assessor"] = joined([read_ids(sheet, cells) for cells in parts])
    elif layout.form == "survey":
        ids["assessor"] = pl.int_range(1, frame.height + 1, eager=True)
    elif layout.form == "files":
        ids["assessor"] = pl.repeat(rater, frame.height, eager=True)
    if (times := times_of(frame, sheet, layout)) is not None:
        ids["time"] = times
    return pl.DataFrame(ids)


def times_of(frame: pl.DataFrame, sheet: Sheet, layout: Layout) -> pl.Series | None:
    if not layout.time or not frame[layout.time[0]].count():
        return None
    times = read_times(frame[layout.time[0]], month_first=layout.tool in _MONTH_FIRST)
    if times is None:
        sheet.note(f"column {layout.time[0]!r} does not say clearly when each vote was given")
    return times


def _choices(cells: pl.Series, layout: Layout) -> pl.Series:
    if layout.blank is not None and not cells.dtype.is_nested():
        cells = cells.cast(pl.String).fill_null(layout.blank)
    if layout.tool and layout.split == "," and cells.dtype == pl.String:
        # Tools join choices by a bare comma, while one within a choice precedes a blank.
        return read_choices(cells.str.replace_all(r",(\S)", "\t$1"), "\t")
    return read_choices(cells, layout.split)


def _exploded(frame: pl.DataFrame, layout: Layout) -> tuple[pl.DataFrame, Layout]:
    """A row for each member of the lists, and the long layout of these rows."""

    def lists(columns: Sequence[str]) -> pl.Series:
        found = [read_choices(frame[name], layout.split) for name in columns]
        if len(found) == 1:
            return found[0]
        texts = [cells if cells.dtype == pl.List else cells.cast(pl.String) for cells in found]
        return pl.select(
            pl.concat_list(c.fill_null([]) if c.dtype == pl.List else c for c in texts)
        ).to_series()

    assert layout.label
    label = as_lists(lists(layout.label))
    parallel = {layout.label[0]: label}
    assessor = layout.assessor or ()
    if len(assessor) == len(layout.label) > 1:  # numbered slots
        parallel[assessor[0]], assessor = lists(assessor), assessor[:1]
    for name in (*(layout.item or ()), *assessor, *(layout.time or ())):
        cells = read_choices(frame[name], layout.split if name in assessor else None)
        if cells.dtype == pl.List:
            parallel.setdefault(name, cells)
    lengths = label.list.len().fill_null(0)
    for name, cells in parallel.items():
        if len(rows := (cells.list.len().fill_null(0) != lengths).arg_true()):
            raise Doubt(
                f"the lists in {listed([layout.label[0], name])} differ in length "
                f"in data row {rows[0] + 1}"
            )
    item = layout.item
    if not item and not locate_triple(Sheet("", frame)):
        frame, item = frame.with_row_index(" row", offset=1), (" row",)
    frame = frame.with_columns(**parallel).filter(lengths > 0).explode(list(parallel))
    if assessor and len(layout.label) > 1:
        frame = frame.filter(
            frame[assessor[0]].is_not_null() | frame[layout.label[0]].is_not_null()
        )
    elif not assessor:
        frame = frame.filter(frame[layout.label[0]].is_not_null())
    return frame, Layout(
        form="long", item=item, assessor=assessor, label=layout.label[:1], time=layout.time
    )


def _counted(frame: pl.DataFrame, sheet: Sheet, layout: Layout, ids: pl.DataFrame) -> pl.DataFrame:
    """As many votes for each column's class as its cells say."""
    assert layout.label
    columns = [read_choices(frame[name]) for name in layout.label]
    classes = _class_names(layout.label)
    if len(columns) == 1 and columns[0].dtype == pl.List:  # the classes go by their places
        places = range(len(layout.labels or ()) or len(columns[0].drop_nulls()[0]))
        if (columns[0].list.len() != len(places)).any():
            raise Doubt(f"the lists in {columns[0].name!r} do not each hold {len(places)} counts")
        columns = [columns[0].list.get(place) for place in places]
        classes = list(layout.labels or map(str, places))
    counts = [counts_in(cells, sheet) for cells in columns]
    total = sum(counts[1:], counts[0])
    if layout.form == "one-hot" and (total > 1).any():
        raise Doubt(f"data row {(total > 1).arg_true()[0] + 1} marks more than one class")
    if layout.form == "one-hot":
        sheet.dropped["skipped"] += int((total == 0).sum())
    rows = pl.concat([repeated(each) for each in counts])
    labels = pl.Series("label", classes).gather(
        repeated(pl.Series([each.sum() for each in counts]))
    )
    return ids[rows].hstack([labels])[rows.to_numpy().argsort(kind="stable")]


def _class_names(columns: Sequence[str]) -> list[str]:
    """`n_cat, n_dog` count cats and dogs."""
    short = short_names(columns)
    first, last = (names.words(short[0]) or ("",))[0], (names.words(short[0]) or ("",))[-1]
    for pattern in (rf"(?i)^{first}[ _.:-]+", rf"(?i)[ _.:-]+{last}$"):
        if len(short) > 1 and all(re.search(pattern, name) for name in short):
            short = [re.sub(pattern, "", name) or name for name in short]
    return short


def counts_in(cells: pl.Series, sheet: Sheet) -> pl.Series:
    text = profile.as_text(cells).str.to_lowercase().replace({"true": "1", "false": "0"})
    counts, wrong = parse_numbers(text, sheet.name)
    counts = counts.fill_null(0)
    if (wrong := wrong | (counts < 0) | (counts % 1 != 0)).any():
        raise Doubt(f"{cells.name!r} holds {listed(text.filter(wrong).head(1))}, which is no count")
    if counts.sum() > limits.COUNTED:
        raise Doubt(f"{cells.name!r} counts more than the limit of {limits.COUNTED:,} votes")
    return counts.cast(pl.Int64)


def repeated(counts: pl.Series) -> pl.Series:
    """Each row's number, as often as its count."""
    require_room_for_votes(int(counts.sum()), "the table of counts")
    return pl.Series(np.repeat(np.arange(len(counts)), counts.to_numpy()))
