"""Labels are votes, and not prose, confidences, counts or rankings."""

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import joined
from cobayes.io.read.cells.lists import read_choices, repeat_members
from cobayes.io.read.cells.numbers import parse_numbers
from cobayes.io.read.checks.reading import Reading
from cobayes.io.read.comparisons import swaps
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.wording import listed


def labels_are_no_prose(reading: Reading) -> Doubt | None:
    labels = reading.votes["label"].head(200)
    if reading.layout.labels or not profile.is_prose(profile.vocabulary(labels)):
        return None
    example = listed(profile.as_text(labels).drop_nulls().head(1))
    return Doubt(
        f"the labels in {listed(reading.label, 3)} look like free text, such as {example}",
        [Layout(label=(name,)) for name in reading.others if "label" in names.roles(name)],
        advice="Name the column of votes with --label, or the classes with --labels.",
    )


def labels_are_no_confidences(reading: Reading) -> Doubt | None:
    """An extractor's `score` for each triple would become a class for each of its values."""
    if "relation" not in reading.votes or names.rank(reading.label[0], "confidence") is None:
        return None
    numbers, _ = parse_numbers(reading.votes["label"].head(1000), reading.sheet.name)
    if not numbers.is_between(0, 1, "none").any():
        return None
    return Doubt(
        f"the column {reading.label[0]!r} looks like the confidences of claims",
        overrules=Layout(label=reading.layout.label),
        advice="Give the file with --claims.",
    )


def labels_name_no_places(reading: Reading) -> Doubt | None:
    """`A` means another answer in a swapped row, if votes agree only among rows in one order."""
    rows, name = reading.sheet.frame.head(5 * profile.ROWS), reading.label[0]
    if not reading.item or len(reading.label) > 1:
        return None
    for flag, is_turned in swaps.flags(rows[reading.others]):
        item = joined([profile.as_text(rows[each]) for each in reading.item])
        votes = pl.DataFrame({"item": item, "label": profile.as_text(rows[name])})
        across = votes.filter(is_turned).join(votes.filter(~is_turned), on="item").drop_nulls()
        if across.height and swaps.contradict(across["label"], across["label_right"]):
            return Doubt(
                f"the rows that {flag!r} marks as swapped contradict the others, so {name!r} "
                "names a place and not an answer",
                overrules=reading.layout.in_full(),
                advice="Record which answer won, wherever it was shown.",
            )
    return None


def lists_are_votes(reading: Reading) -> Doubt | None:
    name, layout = reading.label[0], reading.layout
    lists = read_choices(reading.rows[name], layout.split).drop_nulls()
    if (
        layout.assessor
        or len(reading.label) > 1
        or lists.dtype != pl.List(pl.String)
        or len(lists) < 5
    ):
        return None
    numbers = lists.cast(pl.List(pl.Float64), strict=False)
    is_even = lists.list.len().n_unique() == 1 and not numbers.explode().has_nulls()
    adds_up = numbers.list.sum().round(1).n_unique() == 1 < lists.n_unique()
    if is_even and (names.is_tally(name) or adds_up):
        return Doubt(
            f"the lists in {name!r} look like counts or shares of each class",
            [Layout(form="counts", label=layout.label)],
            overrules=reading.layout.in_full(),
        )
    if repeat_members(lists).any():
        return None
    return Doubt(
        f"no list in {name!r} repeats a label, so each looks like one multi-select answer",
        overrules=reading.layout.in_full(),
        advice="Give the other assessors' files with it, or name their column with --assessor.",
    )


def lists_are_choices(reading: Reading) -> Doubt | None:
    if reading.votes["label"].dtype != pl.List:
        return None
    lists, where = reading.votes["label"].head(profile.ROWS).drop_nulls(), listed(reading.label, 3)
    if profile.are_rankings(lists):
        return Doubt(
            f"each answer in {where} orders the same options",
            [Layout(form="rankings", label=reading.layout.label)],
        )
    if reading.layout.tool or repeat_members(lists).sum() <= len(lists) / 10:
        return None
    return Doubt(
        f"the lists in {where} repeat labels, so they are several votes and not one answer",
        [Layout(form="lists", assessor=(), label=reading.layout.label)],
    )
