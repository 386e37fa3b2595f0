"""Bringing all the given tables to single choices, or to an item for each option."""

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import JOINT, Inputs
from cobayes.io.read.cells.ids import unrefined
from cobayes.io.read.cells.lists import as_lists
from cobayes.io.read.extract import choices
from cobayes.io.read.memory import Memory
from cobayes.io.read.votes import VoteTables
from cobayes.memory import require_room_for_votes

Tables = dict[str, list[pl.DataFrame]]  # by role
ANSWERS = ("known", "sample")
_VOTE_BYTES = 280  # while each answer is spelled out for each option
_BALLOT = ("item", "assessor", "label", "time")


def single(tables: Tables) -> None:
    """Several acceptable answers to a single choice make none of them certain."""
    for role in tables.keys() & {"votes", *ANSWERS}:
        for place, table in enumerate(tables[role]):
            if choices.is_multiple(table):
                table = choices.tidy(table).remove(pl.col("label").list.len() != 1)
            tables[role][place] = choices.single(table)


def per_option(
    tables: Tables, read: VoteTables, memory: Memory, earlier: Inputs | None, name: str
) -> list[str]:
    """Make each option of an item a yes/no item, in the new tables and for new options."""
    before = memory.options or _earlier_options(earlier, name)
    whole = {
        role: [
            place
            for place, table in enumerate(each)
            if any(table is shown for shown in read.items) or not choices.is_per_option(table)
        ]
        for role, each in tables.items()
        if role in ("votes", *ANSWERS, "items")
    }
    answers = [tables[role][n] for role in ("votes", *ANSWERS) for n in whole.get(role, ())]
    listed = memory.stated.labels or next((each.labels for each in read.layouts), None) or ()
    options = memory.options = choices.options(answers, name, [*before, *listed])
    require_room_for_votes(
        sum(len(tables["votes"][place]) for place in whole.get("votes", ())) * len(options),
        f"{name}, with a vote on each of {len(options):,} options",
        _VOTE_BYTES,
    )
    endings = _endings(read, options)
    for role, places in whole.items():
        for place in places:
            table = tables[role][place]
            if role == "items":
                table = table.drop("label", strict=False)
                if any(tables[role][place] is each for each in read.items):
                    table = table.with_columns(unrefined(table["item"], endings)).unique(
                        "item", keep="first", maintain_order=True
                    )
            elif role == "votes":  # an answer that ticks nothing is a no to each option
                table = table.with_columns(as_lists(table["label"]).fill_null([]))
                if read.asked[place] and "item" in table:
                    table = table.with_columns(unrefined(table["item"], endings))
            elif role == "known":
                table = table.drop_nulls("label")
            tables[role][place] = choices.per_option(table, options)

    if earlier and before and (new := [option for option in options if option not in before]):
        for role in ("votes", *ANSWERS, "items"):
            if (table := getattr(earlier, role)) is None:
                continue
            ids = ["item", "assessor"] if role == "votes" else ["item"]
            table = table.select(n for n in _BALLOT if n in table) if role == "votes" else table
            rows = choices.for_new_options(table, before[0], new)
            for given in tables.setdefault(role, []):
                keys = given.select(pl.col(ids).cast(pl.String))
                rows = rows.with_columns(pl.col(ids).cast(pl.String)).join(keys, on=ids, how="anti")
            tables[role].append(rows)
    return [f"Answers are multi-select: each of {len(options)} options is a yes/no item."]


def _endings(read: VoteTables, options: list[str]) -> list[str]:
    """The options, and any others that `cobayes next` asked about beside them."""
    asked = (votes for votes, is_asked in zip(read.votes, read.asked, strict=True) if is_asked)
    ids = (votes["item"].cast(pl.String) for votes in asked if "item" in votes)
    endings = {
        e for each in ids for e in each.str.extract(f"{JOINT}([^{JOINT}]+)$").drop_nulls().unique()
    }
    return sorted({*options, *endings}) if endings & set(options) else options


def _earlier_options(earlier: Inputs | None, name: str) -> list[str]:
    """The options of a result that did not save them."""
    if earlier is None or earlier.votes is None:
        return []
    if not choices.is_per_option(earlier.votes):
        raise InputError(
            f"{name}: its answers are multi-select, but the result was fitted to single choices. "
            "Fit all the files together."
        )
    ids = earlier.votes["item"].cast(pl.String)
    return sorted(ids.str.split(JOINT).list.last().unique())
