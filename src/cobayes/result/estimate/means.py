"""`estimate` for scores: the mean of each group, and the paired difference between two."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.sampling import UNSAMPLED
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.io.wording import listed
from cobayes.model.maths.intervals import Z, student
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis
from cobayes.result.estimate.biases import ENOUGH, biases
from cobayes.result.estimate.groups import (
    MODEL,
    SAMPLE,
    Estimate,
    cells_of,
    groups,
    tabulated,
    with_facets,
)
from cobayes.result.estimate.shares import blind_probabilities, readings

_FEWEST_ANSWERS = 5  # of one criterion; fewer count only as known
_SLOPE_ANSWERS = 10.0  # for which the model's own scale stands
_YES_OR_NO = 1 / 4  # the variance to expect of such an answer about the votes, before any is seen
_BASES = _EXACT, _OWN, _BORROWED, _MODELLED = range(4)
_OVER = {
    "these": "The intervals are about these very {0}. For others like them, use --over similar.",
    "similar": "The intervals are about {0} like these, taking these for a random draw.",
}
_POOLED = (
    f"Groups with under {ENOUGH} random answers borrow from the others. Those intervals hold on "
    "average; one group that the assessors favour far more than the rest may fall outside."
)


class _Scores(NamedTuple):
    """Each [item]."""

    said: Floats  # by the votes, with no item's own answer
    chance: Floats  # the variance of that, by chance alone
    margin: Floats  # how far a mean of many may be off
    scatter: Floats  # the variance to expect of the answer about `said`
    answer: Floats  # NaN if it is not known
    criterion: Ints
    low: Floats  # the ends of the scale
    high: Floats


class _Guesses(NamedTuple):
    """Each [item]: its score, and the errors that it may have."""

    score: Floats
    variance: Floats  # of its own error
    cell: Ints
    with_cell: Floats  # the deviation of an error that it shares with its cell
    with_all: Floats  # and with all pooled cells
    margin: Floats  # for a bias of its group that no sample has ruled out
    basis: Ints  # a place in `_BASES`


class _Sums(NamedTuple):
    """The items that count, each in a row of the table."""

    item: Ints
    row: Ints
    weight: Floats
    unit: Ints  # the item or the pair, as "similar" ones would be drawn

    def by_row(self, values: Floats | Bools) -> Floats:
        """Of `values` [item]."""
        return np.bincount(self.row, self.weight * values[self.item]).astype(float)

    def by_part(self, values: Floats, part: Ints) -> tuple[Floats, Ints]:
        """The sums within each `part` of a row, and their rows."""
        _, first, number = np.unique(part, return_index=True, return_inverse=True)
        return np.bincount(number, self.weight * values[self.item]).astype(float), self.row[first]

    def together(self, errors: Floats, part: Ints) -> Floats:
        """[row] the variance that comes of `errors` which are the same throughout each `part`."""
        sums, row = self.by_part(errors, part[self.item])
        return np.bincount(row, sums**2).astype(float)


def estimate_means(
    analysis: Analysis,
    by: str | Sequence[str] | None,
    *,
    compare: str | Sequence[object] | None,
    on: str | None,
    over: str,
    sample: bool,
) -> Estimate:
    """A frame of `[groups,] mean, low, high, items, known, basis`.

    With `compare`, two values of the first of `by`, it has their `difference` and the `pairs`:
    values of the column `on` that both have. Criteria are never averaged together.
    """
    if over not in _OVER:
        raise InputError(f"--over is {over!r}; choose these or similar")
    if (compare is None) != (on is None) or (on is not None and not by):
        raise InputError(
            "a paired difference needs --by for the systems' column, --compare for two of them, "
            "and --on for the column that pairs their items, such as the prompt"
        )
    stratum = np.where(sample, analysis.sample.stratum, UNSAMPLED)
    scores, columns = _scores(analysis, stratum != UNSAMPLED), with_facets(analysis, by)
    levels, item, group = groups(analysis, columns)
    if len(item) != len(scores.said) or (item != np.arange(len(item))).any():
        raise InputError("means by source are not supported; leave out --mean for their shares")
    if compare is None or on is None:
        sums = _Sums(item, group, 1 / np.bincount(group)[group], item)
    else:
        levels, sums = _pairs(analysis, columns, on, compare)

    guesses = _guesses(analysis, scores, group, stratum)
    figures = _interval(scores, guesses, sums, group, over == "similar")
    mean, low, high = np.where(np.isinf(figures), np.nan, figures)  # one item shows no spread
    is_known, basis = ~np.isnan(scores.answer[sums.item]), _basis(guesses, sums)
    centre, size = ("mean", "items") if compare is None else ("difference", "pairs")
    table = pl.DataFrame(
        {
            centre: mean,
            "low": low,
            "high": high,
            size: np.bincount(sums.by_part(guesses.score, sums.unit)[1]),
            "known": np.bincount(sums.row, is_known).astype(np.int64),
            "basis": basis,
        },
        nan_to_null=True,
    )
    assumptions = [_OVER[over].format("items" if on is None else f"values of {on}")]
    assumptions += [SAMPLE] * ("sample" in basis) + [_POOLED] * ("pooled" in basis)
    if {"model", "mixed"} & set(basis):
        assumptions.append(MODEL.format("Where no sample was drawn, the figures rest"))
    return tabulated(levels, table, assumptions)


def _scores(analysis: Analysis, vouched: Bools) -> _Scores:
    known, true = analysis.dataset.known, analysis.dataset.true_class
    if analysis.state.ratings:
        ratings, values = analysis.rated
        crowd, c, chance = ratings.crowd, values.criterion, values.said_sd**2
        _, spread, low, high = (part[c] for part in crowd.units)
        answer = np.where(known == UNKNOWN, np.nan, values.value)
        margin = crowd.tuning.mean_margin * spread
        return _Scores(
            values.said, chance, margin, chance + (margin / Z) ** 2, answer, c, low, high
        )
    if true is None:
        raise InputError(
            "a mean needs ratings, or a label that counts as 1; fit again with --scale or --true"
        )
    each = [reading[:, true] for reading in readings(analysis)]
    said = each[0].astype(float)
    if np.count_nonzero(vouched & analysis.sample.answered) >= _FEWEST_ANSWERS:
        # The sample sets their scale, which for a doubted crowd is far from their own.
        blind = blind_probabilities(analysis.posterior)[vouched, true]
        said[vouched] = (blind - blind.min()) / max(np.ptp(blind), 1e-6)
    one, answer = np.ones(len(known)), np.where(known == UNKNOWN, np.nan, known == true)
    stray = np.ptp(np.mean(each, axis=1))
    margin = stray + analysis.fit.tuning.share_margin / 4  # the steepest slope of a sigmoid
    return _Scores(
        said, said * (1 - said), margin * one, _YES_OR_NO * one, answer, 0 * known, 0 * one, one
    )


def _pairs(
    analysis: Analysis, by: list[str], on: str, compare: str | Sequence[object]
) -> tuple[list[pl.Series], _Sums]:
    """The rows' values in the other columns, and the items of both sides with signed weights."""
    (systems,), _, system = groups(analysis, by[:1])
    names = as_text(systems).to_list()
    if isinstance(compare, str):  # a name may hold a comma itself
        parts = compare.split(",")
        ways = [[",".join(parts[:n]), ",".join(parts[n:])] for n in range(1, len(parts))]
    else:
        ways = [[*map(str, compare)]]
    each = (as_text(pl.Series(way, dtype=pl.String)).to_list() for way in ways)
    sides = next((way for way in each if len(way) == len(set(way) & set(names)) == 2), None)
    if sides is None:
        raise InputError(
            f"--compare takes two values of {systems.name}, with a comma between; "
            f"choose from {listed(filter(None, names), 20)}"
        )
    sign = (system == names.index(sides[0])) * 1.0 - (system == names.index(sides[1]))
    levels, _, row = groups(analysis, by[1:])
    (*_, prompts), _, pair = groups(analysis, [*by[1:], on])
    first, second = (np.bincount(pair, sign == side) for side in (1, -1))
    whole = (first > 0) & (second > 0) & prompts.is_not_null().to_numpy()
    if not whole.any():
        raise InputError(f"--on {on}: no value of it has items of both {listed(sides)}")
    item = np.flatnonzero(sign * whole[pair])
    (kept, row), sign, pair = np.unique(row[item], return_inverse=True), sign[item], pair[item]
    n_pairs = np.bincount(row[np.unique(pair, return_index=True)[1]])
    weight = sign / np.where(sign > 0, first[pair], second[pair]) / n_pairs[row]
    return [cells.gather(kept) for cells in levels], _Sums(item, row, weight, pair)


def _guesses(analysis: Analysis, scores: _Scores, group: Ints, stratum: Ints) -> _Guesses:
    """Where a sample speaks for an item, it counts by its votes plus the bias of its cell.

    That goes for an item with a picked answer too. The sample's bias is that of all the items, and
    those that were left unpicked may have more of it, or none.
    """
    drawn, (cell, owner) = analysis.sample, cells_of(group, stratum)
    score, variance = scores.said.copy(), scores.chance.copy()
    with_cell, with_all = np.zeros((2, len(score)))
    basis = np.where(is_open := np.isnan(scores.answer), _MODELLED, _EXACT)
    has_open = np.bincount(cell, is_open)[cell] > 0
    for c in range(scores.criterion.max() + 1):
        among = (scores.criterion == c) & (stratum != UNSAMPLED)
        if np.count_nonzero(seen := among & drawn.answered) < _FEWEST_ANSWERS:
            continue
        score[among] *= _slope(scores, seen)
        gap, expected = (scores.answer - score)[seen], float(scores.scatter[seen].mean())
        bias, moved = biases(gap, cell[seen], len(owner), expected), among & ~seen & has_open
        own = cell[moved]
        score[moved] += bias.mean[own]
        variance[moved], with_all[moved] = bias.noise[own], bias.common[own]
        with_cell[moved] = np.sqrt(bias.own[own])
        basis[moved] = np.where(bias.common[own] > 0, _BORROWED, _OWN)
    # A skipped answer may have been far off, and so counts like a share of unsampled items.
    skipped = drawn.skipped.sum() / max((drawn.skipped | drawn.answered).sum(), 1)
    exact = basis == _EXACT
    margin = scores.margin * np.where(basis == _MODELLED, 1, skipped) * ~exact
    score = np.where(exact, scores.answer, score)
    return _Guesses(score, variance * ~exact, cell, with_cell, with_all, margin, basis)


def _interval(
    scores: _Scores, guesses: _Guesses, sums: _Sums, group: Ints, similar: bool
) -> Floats:
    """[3, row] the weighted sum of the true scores, and the ends of its interval."""
    mean = sums.by_row(guesses.score)
    variance = np.bincount(sums.row, sums.weight**2 * guesses.variance[sums.item]).astype(float)
    variance += sums.together(guesses.with_cell, guesses.cell) + sums.by_row(guesses.with_all) ** 2
    ends = np.array([scores.low, scores.high])[:, sums.item]
    if similar:  # as if the units were drawn again
        parts, row = sums.by_part(guesses.score, sums.unit)
        n = np.bincount(row)
        spread = np.bincount(row, (parts - (mean / n)[row]) ** 2) * n / (n - 1).clip(1)
        wider = np.vectorize(student)((n - 1).clip(1)) / Z
        variance += np.where(n > 1, spread * wider**2, np.inf)
    else:
        ends = np.where(np.isnan(answer := scores.answer[sums.item]), ends, answer)
    margin = np.sqrt(Z**2 * variance + sums.together(guesses.margin, group))
    least, most = (np.bincount(sums.row, end) for end in np.sort(sums.weight * ends, axis=0))
    return np.asarray(np.clip([mean, mean - margin, mean + margin], least, most))


def _basis(guesses: _Guesses, sums: _Sums) -> list[str]:
    has = np.zeros((len(_BASES), sums.row.max() + 1), np.bool_)
    has[guesses.basis[sums.item], sums.row] = True
    mixed = has[_MODELLED] & (has[_OWN] | has[_BORROWED])
    found = np.select(
        [mixed, has[_MODELLED], has[_BORROWED]], ["mixed", "model", "pooled"], "sample"
    )
    return list(found.tolist())


def _slope(scores: _Scores, seen: Bools) -> float:
    """Of the answers on the votes, so that useless votes do no harm."""
    said, answer = scores.said[seen] - scores.said[seen].mean(), scores.answer[seen]
    slope, n = said @ answer / (said @ said) if said.any() else 1.0, len(said)
    return float((n * np.clip(slope, 0, 2) + _SLOPE_ANSWERS) / (n + _SLOPE_ANSWERS))
