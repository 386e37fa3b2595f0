"""Whether a fit has room in memory, with its tables and their saving."""

from dataclasses import replace

import polars as pl

from cobayes.data import Dataset
from cobayes.data.statements import NAMING, has_triples
from cobayes.data.tables import source
from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, Inputs
from cobayes.memory import BY_SUBJECT, IN_PARTS, NO_TABLE, has_room, has_room_now, require_memory
from cobayes.model.shortlist import is_wide

_MOST_CELLS = 1_000_000_000  # items times classes
_FEW_ROWS = 100_000

# Bytes. First those that encoding takes, and then those that a fit adds.
_START = 100_000_000  # compiled code and buffers
_ROW, _CONFIDENCE, _STATEMENT, _NAME_COPIES = 10, 155, 390, 5
_VOTE, _RATING, _ITEM, _CLAIM = 10, 45, 110, 400
_CELL, _SHORTLISTED_CELL, _ASSESSOR_CELL = 45, 13, 150  # of an item or an assessor, in a class
_TABLE_ROW = 90  # of the table of votes


def require_room_to_encode(inputs: Inputs) -> None:
    """Encoding goes by the rows, and by the distinct items and their names."""
    role = max(("votes", "claims", "items"), key=lambda role: len(inputs.tables.get(role, ())))
    if len(rows := inputs.tables.get(role, pl.DataFrame())) < _FEW_ROWS:
        return
    names = rows.select(name for name in NAMING if name in rows)
    each = _ROW + _CONFIDENCE * (CONFIDENCE in rows and role == "votes")
    of_item = _ITEM + _NAME_COPIES * int(names.head(1000).estimated_size()) // 1000
    of_item += _STATEMENT * has_triples(rows)
    if not has_room_now(len(rows) * (each + of_item)):  # as a rule, the items need no counting
        items = names.select(pl.struct(pl.all()).hash().approx_n_unique()).item()
        work = f"{source(inputs, role)}: encoding {len(rows):,} {role}"
        require_memory(
            len(rows) * each + items * of_item + _START,
            work,
            BY_SUBJECT if has_triples(rows) else IN_PARTS,
        )


def with_room(inputs: Inputs, dataset: Dataset, at_hand: bool, scale: str) -> tuple[Dataset, bool]:
    """Refuse a fit that has no room. Its votes stay `at_hand` only if their table has room too."""
    items, assessors, votes = len(dataset.items), len(dataset.assessors), len(dataset.votes.label)
    classes = 1 if scale == "numeric" else len(dataset.labels)
    claims = 0 if inputs.claims is None else len(inputs.claims)
    name = source(inputs, "claims" if claims else "votes")
    if (rows := max(items, assessors)) * classes > _MOST_CELLS and classes > 2:
        raise InputError(
            f"{name}: {rows:,} items or assessors times {classes:,} classes is past the limit of "
            f"{_MOST_CELLS:,} probabilities; fit the items in batches"
        )
    # A classifier or a trusted assessor keeps every class of every item.
    in_full = "trusted" in dataset.assessors or any(c[:2] == "p_" for c in dataset.items.columns)
    cell = _SHORTLISTED_CELL if is_wide(classes) and not in_full else _CELL
    size = votes * (_VOTE if scale == "classes" else _RATING) + claims * _CLAIM + items * _ITEM
    size += classes * (items * cell + assessors * _ASSESSOR_CELL)
    size += min(size, _START)
    work = f"{items:,} items and {assessors:,} assessors"
    work = f"{claims:,} claims" if claims else work + f" in {classes:,} classes" * (classes > 1)
    way_out = BY_SUBJECT if has_triples(dataset.items) else IN_PARTS
    require_memory(size, f"{name}: a fit of {work}", way_out)
    if at_hand and not has_room(size + votes * _TABLE_ROW):
        return replace(dataset, notes=(*dataset.notes, NO_TABLE)), False
    return dataset, at_hand
