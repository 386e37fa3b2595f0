"""Whether labels are classes, ordered levels or numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.data.labels.classes import MAX_CLASSES, numbers_of
from cobayes.data.labels.likert import numbered_places
from cobayes.data.labels.strays import MOST_LEVELS, missing_codes, scale_of_numbers, scale_of_words
from cobayes.data.text import as_numbers
from cobayes.errors import InputError
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.wording import listed
from cobayes.model.agreement.counts import Counts
from cobayes.model.agreement.order import shows_order
from cobayes.model.saving import saved
from cobayes.model.votes import Votes

Kind = Literal["classes", "ordinal", "numeric"]

DECIDING_VOTES = 60_000
"""A larger input lends an evenly spread sample."""

_LEVELS = {"classes": "nominal", "ordinal": "ordinal", "numeric": "interval"}
UNORDERED = "the votes do not show that near labels are alike"
_UNTOLD = "the votes leave open whether near labels are alike"


@saved
@dataclass(frozen=True)
class Scale:
    kind: Kind
    reason: str
    places: Floats | None = None  # [label] its number, or its step; classes have none

    @property
    def level(self) -> str:
        """Of measurement, as Krippendorff names it."""
        return _LEVELS[self.kind]

    def metric(self, counts: Counts) -> Floats | None:
        """[label] the places whose squared distances are Krippendorff's at this level."""
        if self.kind == "ordinal" and self.places is not None:
            return counts.ranks(self.places)
        return self.places


def decide_scale(
    labels: pl.Series,
    votes: Votes,
    *,
    stated: str | None = None,
    order: Sequence[str] = (),
    sign: str | None = None,
    earlier: Scale | None = None,
) -> Scale:
    """The scale of `labels`. `stated` is --scale, `order` --labels, and `sign` any sign of scores.

    Whole numbers may be codes, and --labels a mere list. Those are a scale if votes that differ
    fall on near labels. What the votes had shown before an update, the `earlier` scale, stands.
    A stray label gets the place of the nearest level, or NaN if it is off the scale.
    """
    check_scale(stated)
    if stated == "classes":
        return Scale("classes", "as --scale says")
    if len(labels) < 3 and not stated:
        return Scale("classes", "there are under three labels")
    texts, given = labels.cast(pl.String), as_numbers(labels).to_numpy()
    has_words = len(labels) <= MAX_CLASSES and np.isnan(given).any()
    numbered = numbered_places(texts.to_list()) if has_words else None
    numbers = numbers_of(labels)
    if not order and numbered is None:
        numbers = scale_of_numbers(given, votes)
    worded = scale_of_words(texts, votes) if numbers is None else None
    listing = _listed_places(labels, order) if numbers is None else None
    if order and worded is not None and np.isnan(worded).any():
        worded = None  # a label that is listed is no slip
    places = next((each for each in (numbers, listing, worded, numbered) if each is not None), None)
    if places is None:
        if stated:
            raise InputError(
                f"--scale {stated}: the labels {listed(texts)} have no known order. List them from "
                "lowest to highest with --labels, and give --abstain for any that is off the scale"
            )
        return Scale("classes", "the labels are words with no known order")

    kind: Kind = "ordinal"
    steps = np.unique(places[~np.isnan(places)])
    is_whole, gaps = not (steps % 1).any(), np.diff(steps)
    is_short = is_whole and (np.ptp(steps) < MOST_LEVELS or np.abs(steps).max() <= MOST_LEVELS)
    is_long = len(steps) > MOST_LEVELS or not (is_short or np.allclose(gaps, gaps[:1], atol=0))
    if numbers is not None and (is_long or (earlier and earlier.kind == "numeric")):
        kind = "numeric"
    if stated:
        kind = "ordinal" if stated == "ordinal" else "numeric"
    if kind == "numeric" and numbers is not None:
        places = np.where(np.isfinite(given) & (bool(order) | ~missing_codes(given)), given, np.nan)

    if stated:
        return Scale(kind, "as --scale says", places)
    if worded is not None:
        return Scale(kind, "the labels are the words of a rating scale", worded)
    if not is_whole or steps[0] < -1 or len(steps) > MAX_CLASSES:
        return Scale(kind, "such numbers are no codes of classes", places)
    if earlier and earlier.kind != "classes":
        return Scale(kind, earlier.reason, places)
    if earlier and earlier.reason == UNORDERED:
        return earlier
    ordered = shows_order(votes.where(~np.isnan(places)[votes.label]), places)
    if ordered:
        return Scale(kind, "votes that differ fall on near labels", places)
    if ordered is None and sign and (numbers is not None or numbered is not None):
        return Scale(kind, sign, places)
    if ordered is None and numbers is not None and (given % 1 > 0).any():
        return Scale(kind, "some votes fall between the levels", places)
    if ordered is None and kind == "numeric" and steps[-1] == 100:
        return Scale(kind, "the labels go up to 100", places)
    return Scale("classes", _UNTOLD if ordered is None else UNORDERED)


def check_scale(stated: str | None) -> None:
    if stated not in (None, *get_args(Kind)):
        raise InputError(f"--scale is {stated!r}; choose classes, ordinal or numeric")


def _listed_places(labels: pl.Series, order: Sequence[str]) -> Floats | None:
    steps = {label_key(name): step for step, name in enumerate(order)}
    keys = list(map(label_key, labels))
    return np.array([steps[key] for key in keys], float) if steps.keys() >= set(keys) else None
