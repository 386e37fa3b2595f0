"""Comparisons: pairs, rankings and best-worst choices, all read as `left, right, label`.

`sides` and `winners` understand the columns of a pair, and `pairs` the tables of them.
`ranking_columns` finds rankings, and `ranking_pairs` makes pairs of them. `context` has what
stands beside the verdicts, and `answers` reads the tables that are not votes.
"""

from dataclasses import replace

import polars as pl

from cobayes.io.read.comparisons import pairs, ranking_columns, ranking_pairs, sides
from cobayes.io.read.comparisons.context import LIST, ROW, SIDES, Columns, context_of
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.extract.rows import counts_in, repeated
from cobayes.io.read.layout import COMPARED, FORMS, Layout
from cobayes.io.wording import listed

__all__ = [
    "LIST",
    "NOBODY",
    "SIDES",
    "Columns",
    "as_items",
    "check_winner",
    "detect",
    "extract",
    "extract_votes",
]

_ORDER = (*SIDES, "assessor", "label", "prompt", "time", LIST)
NOBODY = "unnamed"
_LACKING = {
    "rankings": "Name the column of rankings, or the columns of ranks, with --label.",
    "best-worst": "Name their columns, as in --item 'option*' --label best,worst.",
}


def detect(columns: Columns, stated: Layout, *, is_expected: bool = False) -> Layout | None:
    """The layout of a table of comparisons; None for a table of anything else."""
    is_stated = stated.form in COMPARED or bool(stated.left or stated.right or stated.winner)
    if bool(stated.left) != bool(stated.right):
        raise Doubt("--layout names one side", advice="Give both, as in 'left=a right=b'.")
    is_expected |= is_stated
    found = None
    if stated.form in (None, "pairs"):
        found = pairs.detect(columns, stated, is_expected=False)
    if not found and stated.form != "pairs" and (ranked := ranking_columns.detect(columns, stated)):
        if columns.export and not columns.best("prompt", ranked.columns()):
            ranked = Layout(prompt=columns.export.layout.item) | ranked
        return columns.completed(ranked)
    if stated.form in _LACKING:
        raise Doubt(
            f"found no {FORMS[stated.form]} among {listed(columns.said, 12)}",
            advice=_LACKING[stated.form],
        )
    if not found and is_expected:
        found = pairs.detect(columns, stated, is_expected=True)
    if found is None:
        if not is_expected:
            return None
        raise Doubt(
            f"found no two columns of things to compare among {listed(columns.shown, 12)}",
            advice="Call them left and right, or name them as in --layout 'left=a right=b'.",
        )
    if not is_expected and _are_votes_on_items(columns, found):
        return None
    return columns.completed(Layout(prompt=found.item) | found.without("item"))


def _are_votes_on_items(columns: Columns, found: Layout) -> bool:
    """Whether each item is one ordered pair, and nothing says that its two sides are rivals."""
    two = sides.of(*found.sides)
    is_open = not (two.are_rivals or columns.export)
    return bool(found.item or is_open) and columns.hold_one_pair(two, found.item)


def as_items(found: Layout) -> Layout:
    """What reads pairs as votes on items, without mixing up the sides of different pairs."""
    item = (*(found.prompt or ()), *found.sides)
    return Layout(item=item, label=found.label or None)


def check_winner(columns: Columns, layout: Layout) -> None:
    if not (layout.label or (layout.sides and sides.of(*layout.sides).marks in sides.DECIDED)):
        raise Doubt(
            f"no column names the winner among {listed(columns.said, 12)}",
            advice="Call it winner, or give --label. For votes on items, add --layout long.",
        )


def extract_votes(columns: Columns, layout: Layout) -> tuple[pl.DataFrame, Layout]:
    """The whole verdicts; the sheet counts the others."""
    sheet = columns.sheet
    check_winner(columns, layout)
    table, layout = extract(columns, layout)
    votes = replace(sheet, frame=table)
    if any(table[name].has_nulls() for name in (*SIDES, "label")):
        votes.drop("skipped", pl.col("label").is_null())
        votes.drop("no id", pl.any_horizontal(pl.col(SIDES).is_null()))
    if "assessor" in table and table["assessor"].has_nulls():
        sheet.note(f"the verdicts that name no assessor count as those of {NOBODY!r}")
        return votes.frame.with_columns(
            pl.col("assessor").cast(pl.String).fill_null(NOBODY)
        ), layout
    return votes.frame, layout


def extract(columns: Columns, layout: Layout) -> tuple[pl.DataFrame, Layout]:
    """A row for each verdict as it was shown, with a null `label` where there is none."""
    sheet = columns.sheet
    form = pairs if layout.form == "pairs" else ranking_pairs
    table, layout = form.extract(columns, layout, context_of(columns, layout))
    if layout.count:
        times = counts_in(sheet.frame[layout.count[0]], sheet).gather(table[ROW])
        table = table[repeated(times)]
        if LIST in table:  # each copy of a ranking is a ranking of its own
            table = table.with_columns(pl.col(LIST) + pl.int_range(pl.len()).over(LIST, *SIDES))
    first = [name for name in _ORDER if name in table]
    return table.select(*first, pl.exclude(ROW, *first)), layout
