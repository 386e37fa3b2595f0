"""A few answers between or beyond the levels of a scale, which must not change its kind."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.ids.vocabulary import MISSING
from cobayes.data.labels.likert import likert_places
from cobayes.model.maths.grouped import runs_of
from cobayes.model.votes import Votes

MOST_LEVELS = 10
"""Of an ordinal scale of numbers."""

_FEW = 0.1  # of the votes
_RARE_NUMBER, _RARE_WORD = 0.01, 0.02  # of the votes, on one label
_NO_ANSWER = (-9999, -999, -99, -9, 99, 999, 9999)
_UNUSED_ENDS = 2  # levels, past the last that is in common use


def scale_of_numbers(numbers: Floats, votes: Votes) -> Floats | None:
    """[label] where each of `numbers` counts: at itself, at the nearest level, or nowhere.

    Words come as NaN. None if they are too many, or too well agreed on, to be slips.
    """
    shares, words = _shares(votes), ~np.isfinite(numbers)
    numbers = np.where(words, np.nan, numbers)
    if (codes := missing_codes(numbers)).any():
        renumbered = np.where(codes, MISSING, np.cumsum(~codes) - 1)
        places = scale_of_numbers(numbers[~codes], votes.relabelled(renumbered))
        return None if places is None else np.where(codes, np.nan, places[renumbered])
    is_whole = (numbers % 1 == 0) & (np.abs(numbers) <= MOST_LEVELS)
    common = numbers[is_whole & (shares >= _RARE_NUMBER)]
    if len(common) > 2:
        reach = min(np.abs(common).max() + _UNUSED_ENDS, MOST_LEVELS)
        off = ~(np.abs(numbers) <= reach)
        off = off if _are_slips(off, votes) else words
        levels = np.sort(numbers[is_whole & ~off])
        between = ~is_whole & (np.abs(numbers) <= reach)
        if (is_whole | between | off).all() and len(levels) <= MOST_LEVELS:
            if off.any() and not _are_slips(off, votes):
                return None
            if shares[between].sum() <= _FEW:
                return np.where(off, np.nan, levels[_nearest(levels, numbers)])
    is_long = np.count_nonzero(~words) > MOST_LEVELS and shares[words].sum() < 0.5
    are_slips = np.count_nonzero(~words) > 2 and _are_slips(words, votes)
    return numbers if not words.any() or is_long or are_slips else None


def scale_of_words(labels: pl.Series, votes: Votes) -> Floats | None:
    """[label] its step on a usual rating scale, or NaN for a misspelling."""
    if (steps := likert_places(labels.to_list())) is not None:
        return steps
    kept = _shares(votes) >= _RARE_WORD
    if kept.all() or np.count_nonzero(kept) < 3 or likert_places([*labels.filter(kept)]) is None:
        return None
    for rare in np.flatnonzero(~kept)[: 10 * MOST_LEVELS]:
        kept[rare] = likert_places([*labels.filter(kept), labels[int(rare)]]) is not None
    places = np.full(len(labels), np.nan)
    places[kept] = likert_places([*labels.filter(kept)])
    return places if _are_slips(~kept, votes) else None


def level_codes(labels: Sequence[str], levels: Sequence[str], off: Collection[str]) -> Ints:
    """[label] its place among `levels`, or that of the nearest, or `MISSING` if it is `off`."""
    place = {name: code for code, name in enumerate(levels)} | dict.fromkeys(off, MISSING)
    codes = np.array([place.get(label, MISSING) for label in labels], np.int32)
    if between := [n for n, label in enumerate(labels) if label not in place]:
        steps = np.array(levels, float)
        order = np.argsort(steps)
        codes[between] = order[_nearest(steps[order], np.array(labels)[between].astype(float))]
    return codes


def missing_codes(numbers: Floats) -> Bools:
    """[label] whether it is a survey's code for no answer, far beyond all the other numbers."""
    codes = np.isin(numbers, _NO_ANSWER)
    rest = numbers[~codes & ~np.isnan(numbers)]
    if len(rest) < 3:
        return np.zeros_like(codes)
    reach = np.ptp(rest) / 2
    is_far = (numbers < rest.min() - reach) | (numbers > rest.max() + 2 * reach)
    return np.asarray(codes & is_far)


def _nearest(levels: Floats, numbers: Floats) -> Ints:
    """Indices into rising `levels`. Halves go to the even one, so that they lean neither way."""
    steps = np.interp(np.nan_to_num(numbers), levels, np.arange(len(levels)))
    return np.asarray(np.rint(steps), np.int32)


def _shares(votes: Votes) -> Floats:
    return np.bincount(votes.label, minlength=votes.n_classes) / max(len(votes.label), 1)


def _are_slips(among: Bools, votes: Votes) -> bool:
    """Whether these labels are few, and the other votes on their items seldom second them."""
    item = runs_of(votes.starts)
    theirs = np.bincount(item, among[votes.label], votes.n_items)
    share, others = theirs.sum() / max(len(item), 1), theirs @ (votes.per_item - 1)
    if not share:  # so rare that a sample of the votes has none
        return bool(votes.per_item.max(initial=0) > 1)
    return bool(share <= _FEW and theirs @ (theirs - 1) < (share + _FEW) * others)
