"""Votes read by the workers, each piece into a tidy file of its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from cobayes.backends.dask import pieces
from cobayes.backends.dask.connection import Cluster
from cobayes.data.statements import NAMING, has_triples
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import FILE, TRIPLE, Inputs, Part
from cobayes.io.read import Source, source_name
from cobayes.io.read.cells.lists import stack
from cobayes.io.read.extract import choices
from cobayes.io.read.layout import Layout
from cobayes.io.read.memory import Memory
from cobayes.io.read.votes import read_votes
from cobayes.io.store.parts import by_update, place, read_part
from cobayes.io.wording import files_name
from cobayes.io.write import write_table


class Indivisible(Exception):
    """The votes cannot be read piece by piece, as what a row means depends on all the others."""


@dataclass(frozen=True)
class _Receipt:
    """What the client learns of some pieces."""

    parts: list[Part]
    statements: list[pl.DataFrame]  # one table of distinct triples, or none
    dropped: Counter[str]
    remarks: list[str]


def read_parts(
    cluster: Cluster, sources: Sequence[Source], given: Layout, earlier: Inputs | None
) -> Inputs:
    """The votes of Parquet files, folders of them and Dask data frames, as `Inputs.parts`."""
    receipts = []

    saved = earlier and Inputs(layout=earlier.layout)

    def reader(name: str, is_cut: bool, number: int) -> partial[_Receipt]:
        part = Part(cluster.new_file(".parquet"), 0, number)  # a later source's votes win
        return partial(_read, name, is_cut, given, saved, part)

    for number, source in enumerate(sources):
        if pieces.is_dask_frame(source):
            count = source.npartitions
            readers = [reader(source_name(source), count > 1, number) for _ in range(count)]
            receipts += cluster.on_partitions(source, readers)
            continue
        for file in pieces.parquet_files(source):
            cut = file.cut()
            read = (partial(reader(str(file.path), len(cut) > 1, number), piece) for piece in cut)
            receipts += map(cluster.submit, read)
    name = files_name([source_name(source) for source in sources])
    receipt = cluster.reduce(_combine, receipts) if receipts else _combine()
    if not receipt.parts:
        raise InputError(f"{name}: there are no rows. Add some, or check that the export finished.")
    return Inputs(
        parts=tuple(receipt.parts),
        statements=next(iter(receipt.statements), None),
        names={"votes": name},
        dropped=dict(receipt.dropped),
        notes=tuple(f"{name}: {remark}." for remark in receipt.remarks),
    )


def respell(cluster: Cluster, inputs: Inputs, statements: pl.DataFrame) -> Inputs:
    """`inputs` with the terms of its parts spelled as in `statements`, a copy of its own."""
    assert inputs.statements is not None
    changes = {}
    for term in TRIPLE:
        old, new = as_text(inputs.statements[term]), as_text(statements[term])
        changes[term] = dict(zip(old.filter(old != new), new.filter(old != new), strict=True))
    if not any(changes.values()):
        return inputs
    sent = cluster.send(changes)
    rewrite = (partial(_respell, part, cluster.new_file(".parquet")) for part in inputs.parts)
    parts = cluster.gather(cluster.submit(work, sent) for work in rewrite)
    return replace(inputs, parts=tuple(parts), statements=statements)


def all_in_parts(cluster: Cluster, inputs: Inputs) -> Inputs:
    """`inputs` with every vote in a file of the shared folder, where no later save removes it."""
    parts = [
        part if part.path.parent == cluster.scratch else place(part, cluster.new_file(".parquet"))
        for part in inputs.parts
    ]
    if inputs.votes is None:
        return replace(inputs, parts=tuple(parts))
    first = parts[-1].update + 1 if parts else 0
    for update, votes in enumerate(by_update(inputs.votes), first):
        for piece in votes.iter_slices(pieces.PIECE_ROWS):
            parts.append(_write(piece, cluster.new_file(".parquet"), update))
    earlier = [] if inputs.statements is None else [inputs.statements]
    statements = _statements([*earlier, inputs.votes])
    return replace(inputs, votes=None, parts=tuple(parts), statements=next(iter(statements), None))


def _read(
    name: str, is_cut: bool, given: Layout, saved: Inputs | None, part: Part, piece: Source
) -> _Receipt:
    table = piece.load() if isinstance(piece, pieces.Piece) else piece
    if not len(table):
        return _combine()
    memory = Memory.of(saved)
    try:
        ballots = read_votes([table], given, memory)
    except InputError as error:
        raise InputError(str(error).replace(source_name(table), name, 1)) from None
    (sheet,), (votes,), (layout,) = ballots.sheets, ballots.votes, ballots.layouts
    if (
        layout.is_unnamed
        or layout.compares
        or (layout.names_file and FILE not in table.columns)
        or (given.split and layout.form != "lists")
        or memory.options
        or ballots.golden
        or choices.is_multiple(votes)
        or (is_cut and memory.batches)  # its items are known only by their rows
    ):
        raise Indivisible
    votes = choices.single(votes)
    return _Receipt(
        [_write(votes, part.path, part.update)], _statements([votes]), sheet.dropped, sheet.notes
    )


def _combine(*receipts: _Receipt) -> _Receipt:
    return _Receipt(
        [part for receipt in receipts for part in receipt.parts],
        _statements([table for receipt in receipts for table in receipt.statements]),
        sum((receipt.dropped for receipt in receipts), Counter[str]()),
        list(dict.fromkeys(remark for receipt in receipts for remark in receipt.remarks)),
    )


def _statements(tables: list[pl.DataFrame]) -> list[pl.DataFrame]:
    named = [t.select(name for name in NAMING if name in t) for t in tables if has_triples(t)]
    return [stack(named).unique(maintain_order=True)] if named else []


def _respell(part: Part, path: Path, changes: dict[str, dict[str, str]]) -> Part:
    votes = read_part(part)
    if not has_triples(votes):
        return part
    terms = (as_text(votes[term]).replace(changes[term]) for term in TRIPLE)
    return _write(votes.with_columns(terms), path, part.update)


def _write(votes: pl.DataFrame, path: Path, update: int = 0) -> Part:
    write_table(votes, path)
    return Part(path, len(votes), update)
