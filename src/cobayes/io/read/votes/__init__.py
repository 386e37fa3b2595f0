"""Votes from any number of tables and exports, each read in the light of those before it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, FILE, JOINT, TRIPLE
from cobayes.io.read import exports
from cobayes.io.read.cells.ids import unrefined
from cobayes.io.read.checks import Reading, earlier
from cobayes.io.read.checks.summaries import summarising_assessor
from cobayes.io.read.comparisons import NOBODY
from cobayes.io.read.exports import items
from cobayes.io.read.formats import Source, is_path, load
from cobayes.io.read.formats.large import load_large
from cobayes.io.read.layout import Layout
from cobayes.io.read.memory import Memory
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.votes import messages
from cobayes.io.read.votes.table import Table, check_columns
from cobayes.io.wording import files_name, listed

_MOST_CLASSES = 1000  # to remember
_PLAINNESS: dict[str | None, int] = {"long": 0, "pairs": 0, "files": 2, "unnamed": 3}  # else 1


class Pieces(list[Source]):
    """The files of a folder, which together are one source."""


@dataclass
class VoteTables:
    """What the tables of votes gave, in their order."""

    votes: list[pl.DataFrame] = field(default_factory=list)  # a multi-select label is still a list
    asked: list[bool] = field(default_factory=list)  # whether each may name items as results do
    golden: list[pl.DataFrame] = field(default_factory=list)  # the tools' own known answers
    items: list[pl.DataFrame] = field(default_factory=list)  # what the tools' items show
    sheets: list[Sheet] = field(default_factory=list)
    layouts: list[Layout] = field(default_factory=list)


def read_votes(sources: Sequence[Source], given: Layout, memory: Memory) -> VoteTables:
    """`memory` learns of each table in turn."""
    groups = [source if isinstance(source, Pieces) else [source] for source in sources]
    files = [file for group in groups for file in group]
    numbers = [number for number, group in enumerate(groups) for _ in group]
    stated = memory.stated | given
    large = None if stated.names_file else load_large(files, bool(stated.assessor))
    files, read = files[:1] if large else files, VoteTables()
    source, before = 0, memory.votes
    for number, file, rater in zip(numbers, files, _rater_names(files), strict=False):
        if number > source:  # within one source, only their times put votes in order
            source, memory.votes = number, before + read.votes
        sheets = [large] if large else load(file, flatten=exports.flatten)
        for table, reading in _readings(sheets, given, memory, rater, len(files) == 1):
            votes = _enter(table, reading, read)
            if len(groups) > 1 and not large:
                votes = votes.with_columns(pl.lit(number, pl.Int32).alias(FILE))
            order = ("item", *TRIPLE, "assessor", "label", "time", CONFIDENCE, FILE)
            memory.compares = reading.layout.compares
            read.votes.append(votes if memory.compares else votes[[n for n in order if n in votes]])
        memory.has_votes = True

    sheet = read.sheets[0]
    if len(read.sheets) > 1 or len(files) > 1:
        check_columns(
            given, list({name: 0 for s in read.sheets for name in s.frame.columns}), sheet
        )
    if not any(votes.height for votes in read.votes) and not sheet.dropped["outdated"]:
        reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in (+sheet.dropped).items())
        raise sheet.error(f"holds no usable votes ({reasons or 'no answers'}). Check the export.")
    if not (stated.is_in_full or memory.compares or memory.anonymous) and (
        name := summarising_assessor(read.votes, before)
    ):
        raise InputError(
            f"{files_name([each.name for each in read.sheets])}: the assessor {name!r} only sums "
            "up the others' votes, and would pass for an expert. Remove those votes. To insist "
            f"on them, add {read.layouts[0].in_full().flags(sheet.frame.columns)}."
        )
    return read


def _readings(
    sheets: list[Sheet], given: Layout, memory: Memory, rater: str, is_alone: bool
) -> list[tuple[Table, Reading]]:
    """Of a workbook, an archive or an envelope, the sheets that most plainly hold votes count."""
    wanted = given.sheet or memory.stated.sheet
    chosen = [sheet for sheet in sheets if wanted and sheet.tab == wanted]
    if given.sheet and len(sheets) > 1 and not chosen:
        raise sheets[0].error(
            f"there is no sheet {wanted!r}. Choose from {listed(s.tab for s in sheets)}."
        )
    sheets = chosen or sheets
    found: list[tuple[Table, Reading]] = []
    failures = []
    for sheet in sheets:
        if "gain" in sheet.frame.columns:  # filled in from `cobayes next`
            sheet.unguard()
        own = rater if len(sheets) == 1 else "/".join([rater] * (not is_alone) + [str(sheet.tab)])
        beside = [reading.votes for _, reading in found]
        table = Table(sheet, memory, own, is_alone and len(sheets) == 1, beside)
        try:
            found.append((table, table.read(given)))
        except InputError as error:
            failures.append((table.is_understood, _size(sheet), error))
    if failures:  # a sheet of remarks may fail, but not a large one of votes
        has_votes, size, failure = max(failures, key=lambda each: each[:2])
        if not found or (has_votes and all(2 * size >= _size(t.sheet) for t, _ in found)):
            raise failure

    plainness = [_PLAINNESS.get(reading.layout.form, 1) for _, reading in found]
    found = [each for each, rank in zip(found, plainness, strict=True) if rank == min(plainness)]
    if unused := [s.tab for s in sheets if all(s is not table.sheet for table, _ in found)]:
        found[0][1].sheet.note(f"left out {listed(unused)}, as not votes")
    if len(found) == 1 and is_alone and len(sheets) > 1:  # it is no longer one of several
        table = Table(found[0][0].sheet, memory, rater, True)
        if not found[0][0].export:
            notes, found = found[0][1].sheet.notes[-1:], [(table, table.read(given))]
            found[0][1].sheet.notes += notes
    return found


def _size(sheet: Sheet) -> int:
    return sheet.frame.height * sheet.frame.width


def _enter(table: Table, reading: Reading, read: VoteTables) -> pl.DataFrame:
    """The votes with all their ids; the rest of what the table says goes to `read`."""
    sheet, layout, memory = reading.sheet, reading.layout, table.memory
    _describe(reading)
    memory.remember(sheet, table.to_remember(layout))
    memory.classes = list(dict.fromkeys([*memory.classes, *reading.classes]))[:_MOST_CLASSES]
    memory.texts = memory.texts or ({} if table.is_alone else earlier.texts(reading))
    if memory.anonymous and not reading.is_unnamed:
        sheet.note("its assessors are pooled with the earlier votes, which have no names")
    memory.anonymous |= reading.is_unnamed
    read.sheets.append(sheet)
    read.layouts.append(layout)
    read.asked.append(bool(layout.tool) or "gain" in sheet.frame)
    if layout.compares:
        nobody = [pl.lit(NOBODY).alias("assessor")] * reading.is_unnamed
        return reading.votes.with_columns(nobody)
    if table.export and table.whole:
        if (golden := items.golden(table.whole, table.export, layout)) is not None:
            read.golden.append(golden)
        if (shown := items.content(sheet, table.export, layout, memory)) is not None:
            read.items.append(shown)
            memory.items.append(shown)
    return _without_outdated(_numbered(reading, memory), sheet, memory)


def _describe(reading: Reading) -> None:
    sheet, layout = reading.sheet, reading.layout
    if layout.header == "no":
        sheet.note("read its first row as votes")
    if remark := messages.described(layout):
        sheet.note(remark)
    if layout.form in ("wide", "survey") and reading.others:
        sheet.note(f"left out {listed(reading.others)}, as not votes")


def _numbered(reading: Reading, memory: Memory) -> pl.DataFrame:
    """Ids for what has none, which are new unless the table is an earlier one again."""
    votes, layout = reading.votes, reading.layout
    by_row = "assessor" if layout.form == "survey" and not layout.assessor else None
    if layout.form not in ("survey", "files") and (
        not reading.item or (layout.count and layout.form == "wide")
    ):
        by_row = "item"
    if not by_row and not layout.is_unnamed:
        return votes
    batch = memory.batch(reading.sheet, layout, by_columns=not layout.is_unnamed)
    if by_row and batch:
        votes = votes.with_columns(pl.format(f"{batch + 1}{JOINT}{{}}", by_row).alias(by_row))
    if layout.is_unnamed:
        place = pl.int_range(1, pl.len() + 1).over(n for n in ("item", *TRIPLE) if n in votes)
        votes = votes.with_columns(assessor=pl.format(f"vote {batch + 1}.{{}}", place))
    return votes


def _without_outdated(votes: pl.DataFrame, sheet: Sheet, memory: Memory) -> pl.DataFrame:
    """A later table's vote wins, unless its time says that it was given before the earlier one."""
    if not {"item", "time"} <= set(votes.columns) or not any("time" in t for t in memory.votes):
        return votes
    ids = votes.select(pl.col("item", "assessor").cast(pl.String).str.strip_chars(), "time")
    ids = ids.with_columns(unrefined(ids["item"], memory.options))
    before = memory.ballots().join(ids, on=["item", "assessor"], how="semi")
    latest = before.group_by("item", "assessor").agg(latest=pl.col("time").max())
    ids = ids.join(latest, on=["item", "assessor"], how="left", maintain_order="left")
    is_outdated = (ids["time"] < ids["latest"]).fill_null(False)
    sheet.dropped["outdated"] += int(is_outdated.sum())
    return votes.filter(~is_outdated)


def _rater_names(sources: Sequence[Source]) -> list[str]:
    """Each file's name without its endings, or as much of its path as tells it from the others."""
    paths = [Path(s if is_path(s) else f"table {i}") for i, s in enumerate(sources, 1)]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) == len(set(paths)):
        return stems
    if len({path.parent.name for path in paths}) == len(set(paths)):
        return [path.parent.name for path in paths]
    return [os.fspath(path) for path in paths]
