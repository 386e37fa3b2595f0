"""Rankings of several items, and best-worst choices, as the pairs that they put in order."""

import re
from collections.abc import Sequence

import polars as pl

from cobayes.io.read import limits, names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.lists import as_list_column, read_choices
from cobayes.io.read.cells.numbers import read_numbers
from cobayes.io.read.comparisons import sides
from cobayes.io.read.comparisons.context import ROW, Columns, list_ids
from cobayes.io.read.comparisons.winners import BY_ITEM, BY_SIDE, LEFT, TIE, as_names
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.formats import records
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

BY_RANK = ("rank",)  # a `Layout.winner`: numbers are places, and not the names of items
RANKS = names.words("rank ranks position positions place places")
_ORDINALS = names.words("first second third fourth fifth sixth seventh eighth ninth tenth")


def extract(columns: Columns, layout: Layout, context: pl.DataFrame) -> tuple[pl.DataFrame, Layout]:
    """A row for each two items of a ranking, with the better on the left."""
    sheet, item, label = columns.sheet, layout.item or (), layout.label or ()
    if layout.form == "best-worst":
        entries = _extremes(sheet, layout)
    elif (
        len(item) == len(label) == 1
        and read_choices(sheet.frame[item[0]].head(200), layout.split).dtype != pl.List
    ):
        entries, context = _by_rows(sheet, layout, context)
    else:
        entries = _in_rows(sheet, layout)
    n_rankings, entries = entries[ROW].n_unique(), entries.drop_nulls()
    if (twice := entries.filter(pl.struct(ROW, "item").is_duplicated())).height:
        raise Doubt(
            f"{listed(twice['item'].head(1))} comes twice in the ranking of "
            f"data row {twice[ROW][0] + 1}",
            advice="Correct it, or say what tells rankings apart, as in --layout 'prompt=round'.",
        )
    sizes = entries[ROW].unique_counts().cast(pl.Int64)
    if (sizes * (sizes - 1)).sum() > 2 * limits.COUNTED:
        raise Doubt(
            f"its rankings hold more than the limit of {limits.COUNTED:,} pairs",
            advice="Keep the top of each ranking.",
        )
    sheet.dropped["skipped"] += n_rankings - int((sizes > 1).sum())

    entries = entries.sort(ROW, "place", maintain_order=True).with_row_index("entry")
    others = entries.select(ROW, right="item", lower="place", later="entry")
    pairs = entries.join(others, on=ROW, maintain_order="left_right")
    pairs, is_tie = (
        pairs.filter(pl.col("entry") < pl.col("later")),
        pl.col("place") == pl.col("lower"),
    )
    if layout.form == "best-worst":  # which says nothing of those in between
        pairs = pairs.remove(is_tie)
    verdict = pl.when(is_tie).then(pl.lit(TIE)).otherwise(pl.lit(LEFT))
    pairs = pairs.select(ROW, "right", list_ids(sheet, pairs[ROW]), left="item", label=verdict)
    return context[pairs[ROW]].with_columns(pairs), layout


def _in_rows(sheet: Sheet, layout: Layout) -> pl.DataFrame:
    """The row, item and place of each entry, where each row is a whole ranking."""
    frame, label = sheet.frame, layout.label or ()
    cells = frame[label[0]]
    if records.are_ranked(cells):
        return _recorded(sheet, label[0])
    said = lists_in(frame, label, layout.split or separator(cells.drop_nulls().head(200), True))
    entries = entries_of(said)
    if _are_places(said, layout):
        ranked = pl.Series([[sides.bare(name) for name in label]]).new_from_index(0, frame.height)
        items = entries_of(lists_in(frame, layout.item, layout.split) if layout.item else ranked)
        entries = entries.with_columns(
            rank=read_numbers(entries["item"].alias(label[0]), sheet.name)
        )
        entries = items.join(entries.drop("item"), on=[ROW, "place"], maintain_order="left")
        return entries.select(ROW, "item", place="rank")
    if len(label) == 1 and cells.dtype == pl.String and cells.str.contains(">", literal=True).any():
        tied = pl.col("item").str.replace_all("~", "=").str.split("=")
        entries = (
            entries.with_columns(tied)
            .explode("item")
            .with_columns(pl.col("item").str.strip_chars())
        )
    return entries


def _recorded(sheet: Sheet, name: str) -> pl.DataFrame:
    rows, ranked = records.unnest(sheet, name)
    items, ranks = (
        pl.Series(name, [records.as_text(each.get(key)) for each in ranked], pl.String)
        for key in ("value", "rank")
    )
    places = read_numbers(ranks, sheet.name)
    return pl.DataFrame({ROW: pl.Series(rows, dtype=pl.UInt32), "item": items, "place": places})


def _are_places(said: pl.Series, layout: Layout) -> bool:
    """Whether the cells are the ranks of items. Small numbers could also be the items, in order."""
    label = layout.label or ()
    if layout.winner or not are_numbers(said):
        return layout.winner == BY_RANK
    is_ordinal = len(label) > 1 and all(map(place_named, label))
    if (is_called(label[0], RANKS) and layout.item) or (len(label) > 1 and not is_ordinal):
        return True
    first = said.drop_nulls().head(200).cast(pl.List(pl.Float64), strict=False)
    if not layout.item and (first.list.max() > first.list.len()).any():
        return False
    if not layout.item and len(label) == 1:
        raise Doubt(
            f"the numbers in {label[0]!r} may be the items in order, or the rank of each item",
            [Layout(winner=BY_ITEM)],
            advice="For ranks, call the column ranks, and list the items in one called items.",
            overrules=Layout(winner=BY_ITEM),
        )
    raise Doubt(
        f"the numbers in {listed(label, 3)} may be the items in order, or the rank of each item",
        [Layout(winner=BY_RANK), *[Layout(winner=BY_ITEM)] * (not layout.item)],
        advice="Write the items' names, from the best down.",
    )


def _by_rows(
    sheet: Sheet, layout: Layout, context: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The entries of a table with a row for each, and the columns that hold for whole rankings."""
    assert layout.item and layout.label
    keys = [context[name] for name in ("assessor", "prompt") if name in context]
    firsts = firsts_with(keys, context.height)
    items = as_names(sheet.frame[layout.item[0]]).str.strip_chars()
    places = read_numbers(sheet.frame[layout.label[0]], sheet.name)
    own = ROW, "assessor", "prompt", "time"
    steady = (c for c in context if c.name in own or c.gather(firsts).eq_missing(c).all())
    return pl.DataFrame({ROW: firsts, "item": items, "place": places}), pl.DataFrame(list(steady))


def _extremes(sheet: Sheet, layout: Layout) -> pl.DataFrame:
    """The best is in place 0, the worst in place 2, and all the others share place 1."""
    assert layout.item and layout.label
    entries = entries_of(lists_in(sheet.frame, layout.item, layout.split))
    place = pl.lit(1)
    for name, step in zip(layout.label, (-1, 1), strict=False):
        said = as_names(sheet.frame[name]).str.strip_chars().replace("", None)
        readings = dict(zip((BY_ITEM, BY_SIDE), chosen_by(entries, said, layout.item), strict=True))
        fitting = [
            chosen
            for coding, chosen in readings.items()
            if layout.winner in (None, coding)
            and entries[ROW].filter(chosen).n_unique() == said.count()
        ]
        if len(fitting) > 1 and not fitting[0].equals(fitting[1]):
            raise Doubt(
                f"{name!r} may name the items that are called so, or their columns",
                [Layout(winner=coding) for coding in readings],
            )
        if not fitting:
            chosen = max(readings.values(), key=lambda each: each.sum())
            rows = pl.int_range(len(said), eager=True, dtype=pl.UInt32)
            row = rows.filter(
                said.is_not_null() & ~rows.is_in(entries[ROW].filter(chosen).implode())
            )[:1]
            raise Doubt(
                f"{name!r} holds {listed(said.gather(row))}, which is none of the items of its row",
                advice="Correct it.",
            )
        place += step * pl.lit(fitting[0]).cast(pl.Int32)
    return entries.with_columns(place=place)


def chosen_by(entries: pl.DataFrame, said: pl.Series, options: Sequence[str]) -> list[pl.Series]:
    """Which entries a row's cell names: by the item, and by the name or number of its column."""
    said = said.gather(entries[ROW]).str.strip_chars().str.to_lowercase()
    by_item = said == entries["item"].str.to_lowercase()
    places = {
        key: n for n, name in enumerate(options) for key in (name.lower(), *sides.words(name)[-1:])
    }
    column = said.replace_strict(places, default=None, return_dtype=pl.Int64)
    by_column = (column == entries["place"]) & (len(options) > 1)
    return [by_item.fill_null(False), by_column.fill_null(False)]


def lists_in(frame: pl.DataFrame, columns: Sequence[str], split: str | None = None) -> pl.Series:
    """For each row, the members of one cell, or the cells of several columns."""
    if len(columns) > 1:
        return pl.select(pl.concat_list(as_names(frame[name]) for name in columns)).to_series()
    cells = frame[columns[0]]
    if records.are_ranked(cells):
        rows = (records.written_list(c) if isinstance(c, str) else c for c in cells.to_list())
        return as_list_column(
            cells.name, [[each.get("value") for each in row or ()] for row in rows]
        )
    cells = read_choices(cells, split)
    if cells.dtype == pl.List(pl.String):
        return cells
    return pl.select(pl.concat_list(as_names(cells))).to_series()


def entries_of(lists: pl.Series) -> pl.DataFrame:
    entries = lists.to_frame("item").with_row_index(ROW)
    entries = entries.with_columns(place=pl.int_ranges(pl.col("item").list.len())).explode(
        "item", "place"
    )
    return entries.with_columns(pl.col("item").str.strip_chars().replace("", None))


def separator(cells: pl.Series, is_named: bool) -> str | None:
    marks = (">", ";", "|", ",") if is_named else (">",)
    if cells.dtype != pl.String:
        return None
    return next(
        (mark for mark in marks if 2 * cells.str.contains(mark, literal=True).sum() > len(cells)),
        None,
    )


def are_numbers(lists: pl.Series) -> bool:
    return all(map(profile.is_number, profile.vocabulary(lists)))


def is_called(name: str, usual: Sequence[str]) -> bool:
    """Whether the name is one of these, perhaps in the plural, numbered, or that of an id."""
    words = [
        w
        for w in sides.words(name)
        if w not in ("id", "ids", "name", "names") and not re.fullmatch(r"\d+|[a-z]", w)
    ]
    return len(words) == 1 and (words[0] in usual or words[0].removesuffix("s") in usual)


def place_named(name: str) -> int:
    """The place that a name such as `rank_2`, `2nd` or `second choice` stands for, or 0."""
    words = sides.words(name)
    own = [word for word in words if word not in (*RANKS, "choice", "preference")]
    if len(own) == 1 and own[0] in _ORDINALS:
        return _ORDINALS.index(own[0]) + 1
    is_place = own[1:] in (["st"], ["nd"], ["rd"], ["th"]) or (
        len(own) == 1 and set(words) & set(RANKS)
    )
    return int(own[0]) if is_place and own[0].isdecimal() and len(own[0]) < 5 else 0


def firsts_with(keys: Sequence[pl.Series], height: int) -> pl.Series:
    """For each row, the first with the same `keys`, however they are typed."""
    texts = (profile.as_text(key).str.normalize("NFKC").str.to_lowercase() for key in keys)
    rows = pl.DataFrame({str(n): text.str.strip_suffix(".") for n, text in enumerate(texts)})
    place = pl.int_range(height, dtype=pl.UInt32, eager=True).to_frame(ROW).hstack(rows)
    return place.select(pl.col(ROW).first().over(rows.columns or pl.lit(0))).to_series()
