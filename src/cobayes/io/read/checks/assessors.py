"""Those named as assessors did assess, and all in the same terms."""

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.markup import plain_forms
from cobayes.io.read.cells.spelling import OPPOSITE, distinct_labels, label_key
from cobayes.io.read.checks.reading import ENOUGH, Reading
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.wording import listed

_SCORES = ("score", "rating", "grade", "result")
_MOST_WORDS, _PANEL = 30, 20  # in a larger crowd, one assessor's scale weighs little
_OTHER_SCALE = 3.5  # times the others' high scores, or that small a part of them


def are_not_the_rated(reading: Reading) -> Doubt | None:
    """A `model` with a score, or a `source` in one of several files, may be what was rated."""
    rows, assessor = reading.rows, reading.layout.assessor or ()
    is_vague = names.rank(assessor[0], "assessor") and names.may_be_rated(assessor[0])
    if not is_vague or not reading.item:
        return None
    is_scored = names.key(reading.label[0]) in _SCORES and names.is_part_of_item(assessor[0])
    if is_scored and profile.repeats(rows, reading.item):
        return Doubt(
            f"cannot tell whether each {assessor[0]!r} gave its {reading.label[0]!r} or got it",
            [Layout(form="files", item=(*reading.item, *assessor))],
            overrules=Layout(assessor=assessor),
        )
    if reading.is_sole:
        return None
    if profile.distinct(rows, assessor) == 1 or profile.repeats(rows, reading.item):
        return None
    return Doubt(
        f"cannot tell whether {assessor[0]!r} names the assessors or the file is one assessor's",
        [Layout(form="files")],
        overrules=Layout(assessor=assessor),
    )


def are_no_labels(reading: Reading) -> Doubt | None:
    """In `item, coder, reviewer, label`, a `coder` may hold that person's votes."""
    if len(assessor := reading.layout.assessor or ()) != 1 or len(reading.votes) < ENOUGH:
        return None
    people, said = (profile.vocabulary(reading.votes[role]) for role in ("assessor", "label"))
    if len(people) < 2 or not people.keys() <= said.keys() or all(map(profile.is_number, people)):
        return None
    if not reading.item or profile.repeats(reading.rows, reading.item):
        return None
    return Doubt(
        f"{assessor[0]!r} holds labels, and not the names of assessors",
        [Layout(form="wide", assessor=()), Layout(form="files", assessor=())],
        overrules=Layout(assessor=assessor),
    )


def share_words(reading: Reading) -> Doubt | None:
    """One who writes `pos` and `neg` where the rest write them out would agree with nobody."""
    votes = reading.some_votes
    if reading.layout.labels or "item" not in votes or votes["label"].dtype.is_nested():
        return None
    words = [label for label in distinct_labels(votes["label"]) if not profile.is_number(label)]
    if not 4 <= len(words) <= _MOST_WORDS or len(reading.label) > 1:
        return None
    if votes.select(pl.col("assessor").n_unique().over("label").min()).item() > 1:
        return None
    keys = {word: label_key(word) for word in words}
    if set(keys.values()) <= OPPOSITE.keys() or plain_forms(words):
        return None
    votes = profile.some_items(reading.votes, ["item"])
    label = pl.col("label").cast(pl.String).replace_strict(keys, default=None)
    votes = votes.with_columns(label).drop_nulls("label")
    is_alone = pl.col("assessor").n_unique().over("label") == 1
    is_met = pl.col("assessor").n_unique().over("item") > 1
    theirs = votes.with_columns(alone=is_alone, met=is_met).group_by("assessor")
    odd = theirs.agg(pl.col("label").unique().sort(), pl.col("alone").all(), pl.col("met").sum())
    odd = odd.filter("alone", pl.col("met") >= ENOUGH, pl.col("label").list.len() > 1)
    if not odd.height:
        return None
    name, own, *_ = odd.sort("assessor").row(0)
    return Doubt(
        f"{name!r} says {listed(own, 3)}, which nobody else does",
        overrules=Layout(labels=tuple(words)),
        advice="Spell each class in one way.",
    )


def share_a_scale(reading: Reading) -> Doubt | None:
    """Scores out of 100 beside scores out of 5 would give values on neither scale."""
    first = reading.some_votes["label"]
    if "item" not in reading.votes or first.dtype.is_nested():
        return None
    numbers = first.unique().cast(pl.String).cast(pl.Float64, strict=False)
    is_plain = not ((numbers > 10) | (numbers % 1 > 0)).any()
    if len(numbers) < 4 or is_plain or (numbers < 0).any():  # ratios need a true zero
        return None
    votes = profile.some_items(reading.votes, ["item"])
    score = pl.col("label").cast(pl.String).cast(pl.Float64, strict=False)
    votes = votes.with_columns(score).drop_nulls("label").filter(pl.len().over("item") > 1)
    label, item = pl.col("label"), pl.col("label").median().over("item")
    each = (
        votes.with_columns(usual=item)
        .group_by("assessor")
        .agg(
            pl.len(),
            low=label.min(),
            high=label.max(),
            own=label.median(),
            usual=pl.col("usual").median(),
            top=pl.col("usual").max(),
            follows=pl.corr("label", "usual"),
        )
    )
    # One who is merely harsh or careless does not also follow the others closely.
    high, top = pl.col("high"), pl.col("top")
    is_far = (pl.col("own") > _OTHER_SCALE * pl.col("usual")) & (high > _OTHER_SCALE * top)
    is_far &= pl.col("usual") > 0
    is_far |= (high <= 1) & (top > _OTHER_SCALE) & (high > 0)
    odd = each.filter(is_far, pl.col("len") >= 2 * ENOUGH, pl.col("follows").fill_nan(0) > 0.4)
    if not odd.height or each.height > _PANEL:
        return None
    name, low, most = odd.sort("assessor")["assessor", "low", "high"].row(0)
    return Doubt(
        f"{name!r} scores from {low:g} to {most:g}, on another scale than the others",
        overrules=reading.layout.in_full(),
        advice="Put all the scores on one scale.",
    )
