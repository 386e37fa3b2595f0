"""A table's ids mean what they meant in the tables before it."""

import polars as pl

from cobayes.inputs import FILE
from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import joined
from cobayes.io.read.checks.reading import ENOUGH, Reading
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.wording import listed

_KEYS = ["item", "assessor"]
_TABLES, _VOTES = 20, 300  # the last earlier tables that are compared, and how much of each
_CHANGED = 0.2  # of an assessor's votes, which is more than corrections change


def votes_replace_few(
    reading: Reading, earlier: list[pl.DataFrame], is_alone: bool
) -> Doubt | None:
    """A table that changes much of an earlier one is another assessor's, or about other items."""
    layout, assessor = reading.layout, reading.layout.assessor or ()
    if not earlier or layout.is_unnamed or not layout.item:
        return None
    named = filter(names.is_part_of_item, reading.others)
    parts = [name for name in named if profile.distinct(reading.rows, [name]) == 1]
    if not parts and (is_alone or layout.form == "files" or assessor == ("assessor",)):
        return None
    changers = [name for table in earlier[-_TABLES:] for name in _changers(reading.votes, table)]
    if not changers:
        return None
    proposals = [Layout(item=(*layout.item, name)) for name in parts or [FILE]]
    theirs = tuple(name for name in reading.label if name in changers) or layout.label
    if not all(map(names.may_be_rated, assessor)):
        proposals.append(Layout(assessor=(*assessor, FILE)))
    elif not names.column_role(reading.label):
        proposals.insert(0, Layout(form="files", item=(*layout.item, *assessor), label=theirs))
    return Doubt(
        f"it would replace the earlier votes of {listed(dict.fromkeys(changers), 3)} on the same "
        "items, many by other labels",
        [] if is_alone else proposals,
        overrules=reading.layout.in_full(),
        advice=f"If it is about another {parts[0]!r}, fit all the files with that column in --item."
        if parts
        else f"The column {FILE!r} stands for each file's or sheet's name.",
    )


def _changers(votes: pl.DataFrame, earlier: pl.DataFrame) -> list[str]:
    """Who changed many votes, if `votes` repeat most of the `earlier` ones."""
    if not all(set(_KEYS) <= set(table.columns) for table in (votes, earlier)):
        return []
    some = _as_text(earlier.gather_every(earlier.height // _VOTES + 1))
    again = votes.filter(votes["item"].cast(pl.String).is_in(some["item"].implode()))
    both = some.join(_as_text(again).unique(_KEYS), on=_KEYS)
    if both.height < max(2 * ENOUGH, some.height / 2):
        return []
    changed = pl.col("label") != pl.col("label_right")
    changers = both.filter((changed.mean() > _CHANGED).over("assessor"))
    return sorted(set(changers["assessor"])) if 3 * changers.height >= both.height else []


def _as_text(votes: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(map(profile.as_text, votes[[*_KEYS, "label"]])).drop_nulls()


def texts(reading: Reading) -> dict[str, dict[str, str]]:
    """For each column that shows the items, what it holds for the first of them."""
    rows, item = reading.sheet.frame.head(_VOTES), reading.layout.item
    if not item or reading.layout.tool or reading.layout.compares:
        return {}
    shown = [name for name in reading.others if names.is_content(name)]
    ids = joined([profile.as_text(rows[name]) for name in item])
    return {
        name: dict(zip(ids, profile.as_text(rows[name]), strict=True))
        for name in shown
        if not rows[name].has_nulls() and rows[name].n_unique() == ids.n_unique()
    }


def ids_name_the_same(reading: Reading, earlier: dict[str, dict[str, str]]) -> Doubt | None:
    """Files that each number their own rows give one id to different items."""
    for name, shown in texts(reading).items() if earlier else ():
        same = [
            shown[each] == text for each, text in earlier.get(name, {}).items() if each in shown
        ]
        if len(same) >= ENOUGH and sum(same) < len(same) / 5:
            return Doubt(
                f"its {listed(reading.item)} gives the ids of an earlier file to another {name!r}",
                [Layout(item=(name,))],
                overrules=Layout(item=reading.layout.item),
            )
    return None
