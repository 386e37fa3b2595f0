"""Everything that a fit or an update is given, read into `Inputs`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import TRIPLE, Inputs
from cobayes.io.read import side_tables
from cobayes.io.read.cells.lists import stack
from cobayes.io.read.extract import choices, labels
from cobayes.io.read.formats import Source, Sources, is_path, source_list, source_name
from cobayes.io.read.layout import Layout
from cobayes.io.read.memory import Memory
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.votes import Pieces, VoteTables, multi_select, read_votes
from cobayes.io.read.votes.multi_select import ANSWERS, Tables
from cobayes.io.wording import counted, files_name


def read_inputs(
    votes: Sources = None,
    *,
    items: Sources = None,
    assessors: Sources = None,
    known: Sources = None,
    sample: Sources = None,
    prior: Sources = None,
    claims: Sources = None,
    layout: Layout | str | Mapping[str, Any] | None = None,
    earlier: Inputs | None = None,
    **options: Any,
) -> Inputs:
    """Read each table into its standard columns.

    `layout` says where the votes are, and `options` such as `label` state single parts of it.
    For an update, `earlier` is what the result holds; the new `Inputs.layout` replaces its own.
    """
    sources = [votes] if isinstance(votes, Pieces) else source_list(votes)
    others = [source_list(each) for each in (items, assessors, known, sample, prior, claims)]
    if len(source_list(prior)) > 1:
        raise InputError("--prior is given twice. Give one table of the classes' probabilities.")
    if sum(is_path(source) and str(source) == "-" for source in chain(sources, *others)) > 1:
        raise InputError("standard input ('-') is given twice. Put one of the tables in a file.")
    given = layout if isinstance(layout, Layout) else Layout.of(layout, **options)
    memory = Memory.of(earlier)
    had_votes, stated = memory.has_votes, memory.stated | given

    def read_answers(source: Source, *, may_be_empty: bool) -> Sheet:
        return side_tables.read_known(
            source, stated, may_be_empty=may_be_empty, compares=memory.compares
        )

    readers: dict[str, Callable[[Source], Sheet]] = {
        "items": lambda source: side_tables.read_items(source, stated),
        "assessors": lambda source: side_tables.read_assessors(source, stated),
        "known": lambda source: read_answers(source, may_be_empty=bool(earlier)),
        "sample": lambda source: read_answers(source, may_be_empty=True),
        "prior": side_tables.read_prior,
        "claims": side_tables.read_claims,
    }
    roles = {role: each for role, each in zip(readers, others, strict=True) if each}
    sheets = {"items": list(map(readers["items"], roles.get("items", ())))}
    memory.items += [sheet.frame for sheet in sheets["items"]]
    voted = read_votes(sources, given, memory) if sources else VoteTables()
    # A tool's way of joining choices holds for the answers beside it.
    split = next(
        (each.split for each in (*voted.layouts, *memory.layouts()) if each.form != "lists"), None
    )
    stated = replace(stated, split=split if voted.layouts or memory.tables else stated.split)
    sheets |= {
        role: list(map(readers[role], each)) for role, each in roles.items() if role != "items"
    }

    tables: Tables = {role: [sheet.frame for sheet in each] for role, each in sheets.items()}
    tables["items"] += voted.items
    tables["votes"] = voted.votes
    names = {role: _name(each, role) for role, each in (roles | {"votes": sources}).items() if each}
    read = [*voted.sheets, *chain(*sheets.values())]
    notes = _notes(read)
    for role in tables.keys() & ANSWERS:
        if memory.classes:
            classes = {*memory.classes, *(stated.labels or ())}
            tables[role] = [labels.clean_answers(table, classes) for table in tables[role]]
    if voted.golden:
        notes.append(_add_golden(tables, stack(voted.golden)))
        names.setdefault("known", names["votes"])

    name = names.get("votes") or names.get("known", "")
    is_declared = bool((memory.stated | given).split and stated.split)
    answers = tables["votes"] or ([] if had_votes else tables.get("known", []))
    is_multiple = is_declared or memory.options or any(map(choices.is_multiple, answers))
    if is_multiple and not (memory.compares or any("left" in table for table in answers)):
        notes += multi_select.per_option(tables, voted, memory, earlier, name)
    else:
        multi_select.single(tables)

    settled = Layout(labels=given.labels, abstain=given.abstain)
    memory.stated = memory.stated | settled if had_votes else memory.stated | given
    return replace(
        Inputs(
            anonymous=memory.anonymous,
            layout=memory.saved(),
            names=names,
            dropped=dict(sum((sheet.dropped for sheet in read), Counter[str]())),
            notes=tuple(notes),
        ),
        **{role: _added_up(role, each) for role, each in tables.items() if each},  # type: ignore[arg-type]
    )


def _added_up(role: str, tables: list[pl.DataFrame]) -> pl.DataFrame:
    """Tables of features may describe other things, or other sides of the same things."""
    table = stack(tables)
    if role not in ("items", "assessors") or len({tuple(t.columns) for t in tables}) == 1:
        return table
    ids = [name for name in ("item", "assessor", *TRIPLE) if name in table.columns]
    filled = table.with_columns(pl.exclude(ids).forward_fill().backward_fill().over(ids))
    return filled.unique(maintain_order=True)


def _name(sources: Iterable[Source], role: str) -> str:
    files = [f for source in sources for f in (source if isinstance(source, Pieces) else [source])]
    return files_name([source_name(s) if is_path(s) else f"the {role} table" for s in files])


def _notes(sheets: Sequence[Sheet]) -> list[str]:
    """Each remark once, however many files it is about."""
    about: dict[str, list[str]] = {}
    for sheet in sheets:
        for remark in dict.fromkeys(sheet.notes):
            about.setdefault(remark, []).append(sheet.name)
    return [f"{files_name(names)}: {remark}." for remark, names in about.items()]


def _add_golden(tables: Tables, golden: pl.DataFrame) -> str:
    """Add a tool's golden answers to the known ones. The user's own win, and so does doubt."""
    golden = golden.select(pl.col("item").cast(pl.String), "label").unique(maintain_order=True)
    golden = golden.filter(pl.col("item").is_unique())
    for own in tables.setdefault("known", []):
        if "item" in own:
            golden = golden.join(own.select(pl.col("item").cast(pl.String)), on="item", how="anti")
    tables["known"].append(golden)
    return f"The export's golden answers to {counted(golden.height, 'item')} are taken as known."
