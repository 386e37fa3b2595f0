"""Ids that look alike: merged where that is safe, and otherwise named.

Ids that differ only in how they were typed (a no-break space, full-width letters, "7.0") are one.
Letter case may tell real ids apart, so it is ignored only where nothing in the input says so.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.dataset import Codebook
from cobayes.data.ids.distinct import distinct
from cobayes.data.ids.vocabulary import Vocabulary
from cobayes.inputs import Inputs
from cobayes.io.read.cells.spelling import INVISIBLE
from cobayes.io.wording import listed

_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}
_FEWEST_CHARACTERS = 3  # shorter ids, such as a1 and A1, may well count in base 62

_Uses = Callable[[Ints], pl.DataFrame]
"""For some codes, rows of `code`, a `place` where it is used, and its `votes` there.

Whoever uses two spellings in one place tells them apart.
"""


@dataclass(frozen=True)
class Lookalikes:
    aliases: dict[str, str] = field(default_factory=dict)  # a spelling -> the commonest one
    suspects: list[list[str]] = field(default_factory=list)  # alike, but kept apart

    def notes(self, kind: str) -> list[str]:
        """What was merged and what was not, by the first example of each."""
        notes = []
        if self.aliases:
            alias, others = min(self.aliases), len(self.aliases) - 1
            more = f", and likewise {others:,} more" if others else ""
            notes.append(f"The {kind} {alias!r} is read as {self.aliases[alias]!r}{more}.")
        if self.suspects:
            others = len(self.suspects) - 1
            more = f", and likewise {others:,} more" if others else ""
            notes.append(
                f"The {kind}s {listed(self.suspects[0])} look alike but are kept apart{more}. "
                "If they are one, spell them the same."
            )
        return notes


def find_lookalikes(
    inputs: Inputs, codebook: Codebook, codes: dict[str, Ints], *, linked: bool
) -> tuple[Lookalikes, Lookalikes]:
    """The lookalikes among the items and among the assessors; `codes` are the other tables' rows.

    Items that are `linked` statements keep their spelling, which rules and graphs rely on.
    """
    tally = codebook.tally

    def in_tables(*names: str) -> list[pl.DataFrame]:
        return [_uses(codes[name], -n) for n, name in enumerate(names, 1) if name in codes]

    def of_items(lookalikes: Ints) -> pl.DataFrame:
        votes = tally.starts[lookalikes + 1] - tally.starts[lookalikes]
        return pl.concat(
            [_uses(lookalikes[votes > 0], 0, votes[votes > 0]), *in_tables("items", "known")]
        )

    def of_assessors(lookalikes: Ints) -> pl.DataFrame:
        rows = np.flatnonzero(np.isin(tally.assessor, lookalikes))
        # Votes on a cluster are out of sight, so any two assessors may have met.
        items = 0 if inputs.parts else np.searchsorted(tally.starts, rows, "right")
        return pl.concat([_uses(tally.assessor[rows], items, 1), *in_tables("assessors")])

    items = Lookalikes()
    if codebook.ways != {"bare"}:  # ids that are made of terms are spelled as those are
        items = _lookalikes(codebook.items, None if linked else of_items)
    return items, _lookalikes(codebook.assessors, of_assessors)


def lookalikes_across(ids: Vocabulary, tables: list[Ints]) -> Lookalikes:
    """The lookalikes among `ids`, given each table's codes. The first table's spelling wins."""
    return _lookalikes(
        ids, lambda _: pl.concat(_uses(codes, n, int(not n)) for n, codes in enumerate(tables))
    )


def lookalikes_in_rows(
    ids: Vocabulary, columns: list[Ints], places: Ints | None = None
) -> Lookalikes:
    """The lookalikes in columns of codes. Two that share a row, or one of its `places`, differ."""

    def uses(lookalikes: Ints) -> pl.DataFrame:
        found = [(codes, np.flatnonzero(np.isin(codes, lookalikes))) for codes in columns]
        return pl.concat(_uses(c[r], r if places is None else places[r], 1) for c, r in found)

    return _lookalikes(ids, uses)


def suspects(kind: str, *columns: pl.Series) -> list[str]:
    """A note if values of these columns, which are never merged, look alike."""
    return _lookalikes(Vocabulary().add(list(columns))[0]).notes(kind)


def _lookalikes(vocabulary: Vocabulary, uses: _Uses | None = None) -> Lookalikes:
    """Without `uses`, none are merged."""
    ids = vocabulary.ids
    typed, loose = _keys(ids, vocabulary.marks)
    if loose is ids:
        return Lookalikes()
    group, rows = distinct(loose)
    if len(rows) == len(ids):
        return Lookalikes()
    codes = np.flatnonzero(np.bincount(group)[group] > 1).astype(np.int32)
    lookalikes = pl.DataFrame({"id": ids, "key": typed, "group": loose})[codes].with_columns(
        code=codes
    )
    aliases = {}
    if uses:
        lookalikes = _with_names(lookalikes, uses(codes))
        aliases = dict(lookalikes.filter(pl.col("id") != pl.col("name"))["id", "name"].iter_rows())
        lookalikes = lookalikes.filter(pl.col("id") == pl.col("name"))
    apart = lookalikes.filter(pl.col("group").is_duplicated()).sort("code")
    return Lookalikes(
        aliases, apart.group_by("group", maintain_order=True).agg("id")["id"].to_list()
    )


def _uses(code: Ints, place: Ints | int, votes: Ints | int = 0) -> pl.DataFrame:
    columns = np.array(np.broadcast_arrays(code, place, votes), np.int32)
    return pl.DataFrame(dict(zip(("code", "place", "votes"), columns, strict=True)))


def _keys(ids: pl.Series, marks: frozenset[str]) -> tuple[pl.Series, pl.Series]:
    """The ids without accidents of typing, and also without case and a final period.

    A step that can make no lookalikes is skipped, so that the usual ids come back as they are.
    """
    typed = ids
    if "foreign" in marks:
        typed = typed.str.replace_all(r"\p{Zs}", " ").str.replace_all(INVISIBLE, "")
        typed = typed.str.replace_many(_FULL_WIDTH)
    loose = typed
    if "period" in marks and ids.str.contains(r"\.0?$").any():
        typed = typed.str.replace(r"^(-?\d+)\.0$", "$1")
        loose = typed.str.strip_suffix(".")
    if marks & {"foreign", "space"}:
        loose = loose.str.replace_all(r"\s{2,}", " ")
    if "foreign" in marks or marks >= {"upper", "lower"}:
        loose = loose.str.to_lowercase()
    return typed, loose


def _with_names(lookalikes: pl.DataFrame, uses: pl.DataFrame) -> pl.DataFrame:
    """Give each lookalike the `name` of the id that it stands for."""
    key = pl.col("key")
    places = uses.join(lookalikes, on="code").group_by("group", "place").agg(key.n_unique())
    cases = key.str.to_lowercase(), key.str.to_uppercase(), key.str.to_titlecase()
    plain = pl.any_horizontal(key == case for case in cases)
    # Two spellings such as "dQw4" and "DqW4" come from a machine, and not from a shift key.
    by_hand = (key.filter(~plain).n_unique() < 2) & (key.str.len_chars() >= _FEWEST_CHARACTERS)
    if not places["key"].gt(1).any():  # one pair that is told apart speaks for the whole column
        folded = pl.when(by_hand.over("group")).then("group").otherwise(key)
        lookalikes = lookalikes.with_columns(key=folded)
    votes = uses.group_by("code").agg(pl.col("votes").sum())
    lookalikes = lookalikes.join(votes, on="code", how="left").with_columns(
        pl.col("votes").fill_null(0)
    )
    lookalikes = lookalikes.sort("votes", "code", descending=[True, False])
    return lookalikes.with_columns(name=pl.col("id").first().over("key"))
