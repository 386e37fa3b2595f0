"""Rows are votes on whole items by the right people, and most of them count."""

from itertools import combinations

import polars as pl

from cobayes.inputs import TRIPLE
from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import joined
from cobayes.io.read.checks.reading import ENOUGH, Reading
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.wording import listed

_FEWEST_SAMPLED, _FEWEST_SPLIT = 10, 5  # items
_OF_JUDGES = ("model", "system", "prompt", "variant")
_SAMPLE_WORDS = {"sample", "run", "seed", "trial", "repeat", "rep", "attempt", "epoch", "draw"}


def no_column_has_names(reading: Reading) -> Doubt | None:
    """Votes go without names only if no other column tells an item's rows apart."""
    rows, item = reading.rows, reading.item
    keys = [
        name
        for name in reading.others
        if item
        and not profile.determines(rows, item, name)
        and profile.distinct(rows, [*item, name]) >= 0.95 * rows.height
        and (profile.repeats(rows, [name]) or not (names.is_serial(name) or names.is_aside(name)))
    ]
    if not keys:
        return None
    return Doubt(
        f"there is no 'assessor' column, but {listed(keys, 3)} may name the assessors, "
        "or be part of the item",
        [Layout(assessor=(name,)) for name in keys if profile.repeats(rows, [name])]
        + [Layout(form="files", item=(*item, keys[0]))] * bool(reading.layout.item),
        overrules=Layout(form="unnamed"),
        advice="Name the assessor's column with --assessor.",
    )


def table_is_no_result(reading: Reading) -> None:
    if {"item", "confidence", "votes", "known"} <= set(reading.sheet.frame.columns):
        raise reading.sheet.error(
            "holds the labels that cobayes worked out, and not votes. Give the result's "
            "votes.csv, or add to its folder with update."
        )


def labels_are_no_facts(reading: Reading) -> Doubt | None:
    """A label that never differs on an item, beside votes that do, is a fact about the item."""
    item, name = reading.item, reading.label[0]
    if not item or not reading.others or len(reading.label) > 1:
        return None
    rows = reading.rows
    if rows.height - profile.distinct(rows, item) < ENOUGH or not profile.determines(
        rows, item, name
    ):
        return None
    own, groups = profile.vocabulary(rows[name]), joined([rows[each] for each in item])
    rivals = [
        other
        for other in reading.others
        if profile.could_be_labels(values := profile.vocabulary(rows[other]))
        and not names.is_aside(other)
        and not profile.determines(rows, item, other)
        and (values.keys() <= own.keys() or profile.agreement(groups, rows[other]) > 0.1)
    ]
    if not rivals:
        return None
    return Doubt(
        f"{name!r} never differs on an item while {listed(rivals, 3)} does, so it looks like a "
        "fact about the item",
        [Layout(label=(other,)) for other in rivals],
        overrules=reading.layout.in_full(),
    )


def most_have_ids(reading: Reading) -> Doubt | None:
    votes = reading.votes
    for role in ("item", "assessor"):
        if (
            role in votes
            and votes[role].has_nulls()
            and (role, "relation" in votes) != ("item", True)
        ):
            lacking = votes.filter(votes[role].is_null())["label"].count()
            if lacking > max(ENOUGH, votes.height / 3):
                return Doubt(
                    f"{lacking:,} of the {votes.height:,} votes name no {role}",
                    advice=f"Fill it in, or name another column with --{role}.",
                )
    return None


def few_votes_clash(reading: Reading) -> Doubt | None:
    """Few votes repeat or contradict another by the same assessor on the same item."""
    layout, votes = reading.layout, reading.votes
    keys = [name for name in ("item", *TRIPLE, "assessor") if name in votes]
    if "assessor" not in keys:
        return None
    some = profile.some_items(votes, keys) if reading.others else votes.head(profile.ROWS // 4)
    pairs = len(set(zip(*(some[name].to_list() for name in keys), strict=True)))
    are_few = pairs > 0.9 * some.height
    if some.height < 4 or (are_few and some.height - pairs < 5):
        return None
    some = some.with_columns(profile.as_text(some["label"])).drop_nulls("label")
    clashing = some.select((pl.col("label").n_unique().over(keys) > 1).sum()).item()
    parts = _missing_parts(reading)
    if _are_samples(some, keys, parts, bool(reading.others)):
        return None
    if are_few:  # then only a column on which an item's assessors agree will do
        parts = [p for p in parts if profile.repeats(reading.rows, [*reading.item, *p])]
    proposals = [Layout(item=(*(layout.item or ()), *_named_parts(reading, p))) for p in parts]
    if layout.assessor and parts:
        proposals.insert(1, Layout(assessor=(*layout.assessor, *parts[0])))

    is_timed = "time" in votes  # people may change their minds, though hardly thrice on each item
    if clashing > max(ENOUGH, 0.4 * some.height) and (
        not is_timed or parts or some.height > 3 * pairs
    ):
        return Doubt(
            f"{clashing / some.height:.0%} of the votes contradict another by the same assessor "
            "on the same item",
            proposals,
            overrules=reading.layout.in_full() if is_timed else None,
            advice="Name all the item's columns with --item"
            + ("." if is_timed else ", or add a column 'time' so that the later vote counts."),
        )
    if not parts:
        return None
    problem = f"assessors vote on each item once for each {listed(parts[0])}"
    return Doubt(problem, proposals, overrules=Layout(item=layout.item))


def _are_samples(
    votes: pl.DataFrame, keys: list[str], parts: list[tuple[str, ...]], has_others: bool
) -> bool:
    """Judges were asked as often about each item.

    A column that tells the rows apart must be named for that, or it is a part of the item. Beside
    any other columns, which might be such parts, the samples must also agree beyond chance.
    """
    named = {word for part in parts[:1] for name in part for word in names.words(name)}
    if named and not named & _SAMPLE_WORDS:
        return False
    sizes = votes.group_by(keys).len()["len"]
    sizes = sizes.filter(sizes > 1)
    if len(sizes) < _FEWEST_SAMPLED or (sizes == sizes.mode().max()).sum() < 0.8 * len(sizes):
        return False
    votes = votes.filter(pl.len().over(keys) > 1)
    if "time" in votes and sizes.mode().max() == 2:
        return False
    if named or not has_others:
        return True
    number = votes["label"].cast(pl.Float64, strict=False)
    if number.has_nulls():
        return profile.agreement(joined([votes[key] for key in keys]), votes["label"]) > 0.1
    spread = pl.col("label").var()
    return bool(votes.with_columns(number).select(spread.over(keys).mean() < 0.9 * spread).item())


def _missing_parts(reading: Reading) -> list[tuple[str, ...]]:
    """The fewest other columns that tell apart the rows of one item and assessor."""
    rows, keys = reading.rows, [*reading.item, *(reading.layout.assessor or ())]
    if not reading.item:
        return []
    recurring = [
        name
        for name in reading.others[:30]
        if not rows[name].has_nulls()
        and not names.roles(name) & {"time", "label"}
        and 1 < profile.distinct(rows, [name]) <= rows.height / 2
    ]
    enough = rows.height - (rows.height - profile.distinct(rows, keys)) // 20
    for candidates in (combinations(recurring, 1), combinations(recurring[:12], 2)):
        parts = [p for p in candidates if profile.distinct(rows, [*keys, *p]) >= enough]
        if parts:
            return list(parts)
    return []


def items_are_whole(reading: Reading) -> Doubt | None:
    """Where each assessor saw one system's answer, no clash shows that the id lacks the system."""
    item = reading.layout.item
    if not item or reading.layout.tool or not (parts := _named_parts(reading)):
        return None
    return Doubt(
        f"the votes on one {listed(item)} differ in {listed(parts)}, so they may be about "
        "several items",
        [Layout(item=(*item, *parts))],
        overrules=Layout(item=item),
    )


def _named_parts(reading: Reading, parts: tuple[str, ...] = ()) -> tuple[str, ...]:
    """`parts`, and the columns such as `system` that divide the items further."""
    assessor = reading.layout.assessor or ()
    for name in filter(names.is_part_of_item, reading.others):
        rows, item = reading.rows.filter(reading.rows[name].is_not_null()), [*reading.item, *parts]
        if rows[name].dtype.is_nested():
            continue
        if profile.distinct(rows, [*item, name]) - profile.distinct(rows, item) < _FEWEST_SPLIT:
            continue
        is_theirs = bool(assessor) and names.words(name)[0] in _OF_JUDGES
        is_theirs = is_theirs and profile.determines(rows, assessor, name)
        if not is_theirs or profile.repeats(rows, [*item, name]):
            parts += (name,)
    return parts


def some_item_has_two_votes(reading: Reading) -> Doubt | None:
    """Unless the table says plainly what its items and assessors are."""
    layout, votes = reading.layout, reading.votes
    if not reading.is_sole or layout.tool or "item" not in votes:
        return None
    if not layout.is_unnamed and not (len(reading.item) == 1 and names.is_serial(reading.item[0])):
        return None
    if (
        votes["item"].head(profile.ROWS).is_duplicated().any()
        or votes["item"].is_duplicated().any()
    ):
        return None
    if layout.is_unnamed:
        return Doubt(
            "there is no 'assessor' column, and no item has two votes",
            advice="Name the assessor's column with --assessor, or give a file for each assessor.",
        )
    if votes["assessor"].n_unique() == 1:
        return None
    return Doubt(
        f"every row has its own {reading.item[0]!r}, so it may number the votes and not the items",
        overrules=Layout(item=layout.item),
        advice="Name the item's column with --item.",
    )
