"""Adding comparisons to a result. Equal rows may well be separate votes, so few are left out."""

from dataclasses import replace

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.data.ids.distinct import distinct
from cobayes.data.merging import merge, stacked
from cobayes.data.tally import UPDATE
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import BATCH, FILE, Inputs


def merge_comparisons(old: Inputs, new: Inputs) -> Inputs:
    """As `merge`: adding the same tables again changes nothing."""
    assert old.votes is not None
    votes = old.votes if new.votes is None else _add_votes(old.votes, new.votes, old.anonymous)
    known = old.known if new.known is None else _add_answers(old.known, new.known)
    if votes is old.votes:
        new = replace(new, dropped={})
    rest = (replace(each, votes=None, known=None) for each in (old, new))
    return replace(merge(*rest), votes=votes, known=known)


def match_keys(table: pl.DataFrame) -> pl.DataFrame:
    """What names each row's match, whichever item was on the left."""
    prompt = table["prompt"] if "prompt" in table else pl.repeat(None, len(table), eager=True)
    sides = pl.DataFrame([as_text(table["left"]), as_text(table["right"])])
    return sides.select(
        as_text(prompt).alias("prompt"),
        left=pl.min_horizontal("left", "right"),
        right=pl.max_horizontal("left", "right"),
    )


def among(rows: pl.DataFrame, others: pl.DataFrame) -> Bools:
    codes, firsts = distinct(pl.concat([others, rows]))
    return firsts[codes[len(others) :]] < len(others)


def without_answers(inputs: Inputs, matches: pl.DataFrame) -> Inputs:
    """`matches` are rows of `match_keys`."""
    known = inputs.known
    if known is None or not among(matches, match_keys(known.drop_nulls("label"))).all():
        raise InputError(
            "--withdraw: the result has no known answer to that comparison; "
            "name one whose row of the items has known true"
        )
    return replace(inputs, known=known.filter(~among(match_keys(known), matches)))


def _add_votes(old: pl.DataFrame, new: pl.DataFrame, anonymous: bool) -> pl.DataFrame:
    numbered = old if UPDATE in old else old.with_columns(pl.lit(0, pl.Int32).alias(UPDATE))
    number = pl.lit(numbered[UPDATE][-1] + 1, pl.Int32).alias(UPDATE)
    both = stacked(numbered, new.with_columns(number))
    said = [n for n in ("left", "right", "label", "prompt", "time") if n in both]
    said += ["assessor"] * (not anonymous)
    rows = pl.DataFrame([as_text(both[name]) for name in said])
    kept = _not_given_before(both, rows.hash_rows().to_numpy(), len(old))
    if not kept[len(old) :].any():
        return old
    if "prompt" in both and not anonymous:  # a judge's later word on a prompt replaces the earlier
        shown, added = rows.drop("label", "time", strict=False), kept.copy()
        added[: len(old)] = False
        again = among(shown[: len(old)], shown.filter(added))
        kept[: len(old)] = ~again | both["prompt"][: len(old)].is_null().to_numpy()
    return both.filter(kept)


def _not_given_before(votes: pl.DataFrame, content: Ints, n_old: int) -> Bools:
    """[row] false where a new file starts with earlier files, row for row, as if it grew."""
    files = votes.select(pl.struct(n for n in (UPDATE, FILE) if n in votes).rle_id()).to_series()
    cuts = np.flatnonzero(np.diff(files.cast(pl.Int64).to_numpy(), prepend=-1, append=-1))
    earlier = np.split(content[:n_old], cuts[(cuts > 0) & (cuts < n_old)])
    kept = np.ones(len(votes), np.bool_)
    for start, end in zip(cuts[cuts >= n_old], cuts[cuts > n_old], strict=False):
        unmet = []
        for file in earlier:
            if np.array_equal(file, content[start:end][: len(file)]):
                kept[start : start + len(file)], start = False, start + len(file)
            else:
                unmet.append(file)
        earlier = unmet
    return kept


def _add_answers(old: pl.DataFrame | None, new: pl.DataFrame) -> pl.DataFrame:
    """A match's new answers replace its old. A blank withdraws them, except in a sample."""
    if old is None:
        return new
    both = stacked(old, new)
    keys, counts = match_keys(both), new["label"].is_not_null().to_numpy()
    counts = counts | (new[BATCH].is_null().to_numpy() if BATCH in new else True)
    replaced = among(keys[: len(old)], keys[len(old) :].filter(counts))
    merged = both.filter(np.append(~replaced, counts))
    return old if _said(merged).equals(_said(both[: len(old)])) else merged


def _said(answers: pl.DataFrame) -> pl.DataFrame:
    given = answers.with_columns(pl.selectors.by_name(BATCH, require_all=False).is_null())
    return given.drop_nulls("label").drop(FILE, strict=False).sort(pl.all())
