"""Tables whose ids miss those of the votes, as when a spreadsheet has turned 007 into 7."""

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.data.dataset import Codebook
from cobayes.data.tables import source
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io.wording import listed


def unmatched(
    inputs: Inputs, codebook: Codebook, codes: dict[str, Ints], *, linked: bool
) -> list[str]:
    """Notes on the rows that match no vote. Known answers that match nothing are an error.

    Items that are `linked` statements inform each other, so there only a whole table is suspect.
    """
    notes = []
    for table in ("known", "items", "assessors") if len(codebook.tally.label) else ():
        # An export's own golden answers have its ids, even where every vote on them expired.
        if table not in codes or source(inputs, table) == source(inputs, "votes"):
            continue
        if table == "assessors":
            kind, ids = "assessor", codebook.assessors.ids
            voted = _marked(ids, codebook.tally.assessor)
        else:
            kind, ids = "item", codebook.items.ids
            voted = np.diff(codebook.tally.starts) > 0
        given = _marked(ids, codes[table])
        stray, bare = given & ~voted, voted & ~given
        if table == "known":
            stray &= ~_marked(ids, codes.get("items", codes[table][:0]))
        is_whole = np.array_equal(stray, given)
        # A table of features may list more than was voted on, but should not also list less.
        if not stray.any() or not (is_whole or (not linked and (table == "known" or bare.any()))):
            continue
        examples = _some(ids, stray), _some(ids, bare if bare.any() else voted)
        remark = (
            f"{source(inputs, table)}: no vote matches {stray.sum():,} of its {given.sum():,} "
            f"{kind}s ({examples[0]}); the votes have {examples[1]}."
        )
        if table == "known" and is_whole and not linked:
            raise InputError(
                f"{remark} Spell the ids as the votes do, or list items without votes in --items"
            )
        notes.append(f"{remark} Check that the ids are spelled alike.")
    return notes


def _marked(ids: pl.Series, codes: Ints) -> Bools:
    marks = np.zeros(len(ids) + 1, bool)  # the last is for the rows without an id
    marks[codes] = True
    return marks[:-1]


def _some(ids: pl.Series, chosen: Bools) -> str:
    some = ids.filter(chosen)
    return listed(some.head(2)) + (", …" if len(some) > 2 else "")
