"""`estimate` for scores: the mean of each group, and the paired difference between two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.criteria import criterion_among, item_columns
from cobayes.data.sampling import UNSAMPLED
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.io.read.sheet import listed
from cobayes.model.values import Z, student
from cobayes.model.votes import UNKNOWN
from cobayes.pipeline.analysis import Analysis
from cobayes.result.estimate.biases import ENOUGH, biases
from cobayes.result.estimate.shares import MODEL, SAMPLE, Estimate, groups, readings

_FEWEST_ANSWERS = 5  # of one criterion; fewer count only as known
_SLOPE_ANSWERS = 10.0  # for which the model's own scale stands
_OVER = {
    "these": "The intervals are about these very {0}. For others like them, use --over similar.",
    "similar": "The intervals are about {0} like these, taking these for a random draw.",
}
_POOLED = (
    f"Groups with under {ENOUGH} random answers borrow from the others. Those intervals hold on "
    "average; one group that the assessors favour far more than the rest may fall outside."
)


@dataclass(frozen=True)
class _Scores:
    """Each [item]."""

    said: Floats  # by the votes, with no item's own answer
    chance: Floats  # the variance of that, by chance alone
    margin: Floats  # how far a mean of many may be off
    answer: Floats  # NaN if it is not known
    criterion: Ints
    low: Floats  # the ends of the scale
    high: Floats


def estimate_means(
    analysis: Analysis,
    by: Sequence[str],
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
    scores, columns = _scores(analysis), list(by)
    if analysis.state.schema.criteria:
        given = item_columns(analysis.inputs.layout, analysis.dataset.items)
        columns.append(criterion_among(given) or "")
    levels, item, group = groups(analysis, columns)
    if len(item) != len(scores.said) or (item != np.arange(len(item))).any():
        raise InputError("means by source are not supported; leave out --mean for their shares")
    if compare is None or on is None:
        weight: Floats = 1 / np.bincount(group)[group]
        row, unit = group, item
    else:
        levels, row, weight, unit = _pairs(analysis, columns, on, compare)

    figures, basis = _weighted(
        analysis, scores, group, row, weight, unit, sample, over == "similar"
    )
    first = np.unique(row[weight != 0], return_index=True)[1]
    low, high = (end[weight != 0][first] for end in (scores.low, scores.high))
    low, high = (low, high) if compare is None else (low - high, high - low)
    names = ("mean", "items") if compare is None else ("difference", "pairs")
    table = pl.DataFrame(
        {
            **dict(zip((names[0], "low", "high"), figures.clip(low, high), strict=True)),
            names[1]: np.bincount(row[weight != 0][np.unique(unit[weight != 0], True)[1]]),
            "known": np.bincount(row, (weight != 0) & ~np.isnan(scores.answer)).astype(np.int64),
            "basis": basis,
        }
    )
    assumptions = [_OVER[over].format("items" if on is None else f"values of {on}")]
    assumptions += [SAMPLE] * ("sample" in basis) + [_POOLED] * ("pooled" in basis)
    if {"model", "mixed"} & set(basis):
        assumptions.append(MODEL.format("Where no sample was drawn, the figures rest"))
    shown = [cells.alias("by_" * (cells.name in table) + cells.name) for cells in levels]
    return Estimate.of(pl.DataFrame([*shown, *table]), assumptions=tuple(assumptions))


def _scores(analysis: Analysis) -> _Scores:
    known, true = analysis.dataset.known, analysis.dataset.true_class
    if analysis.state.ratings:
        ratings, values = analysis.rated
        crowd, c = ratings.crowd, values.criterion
        _, spread, low, high = (part[c] for part in crowd.units)
        answer = np.where(known == UNKNOWN, np.nan, values.value)
        margin = crowd.tuning.mean_margin * spread
        return _Scores(values.said, values.said_sd**2, margin, answer, c, low, high)
    if true is None:
        raise InputError(
            "a mean needs ratings, or a label that counts as 1; fit again with --scale or --true"
        )
    # The readings have the known answers in them, and the votes alone do not.
    said = analysis.shards.weigh(analysis.fit.crowd.voices.mean + 1e-9)
    share = readings(analysis)[0][:, true].mean()
    voices = said.sum(axis=1)
    said = np.where(voices > 0, said[:, true] / voices.clip(1e-300), share)
    stray = np.ptp([reading[:, true].mean() for reading in readings(analysis)])
    one, answer = np.ones(len(known)), np.where(known == UNKNOWN, np.nan, known == true)
    margin = stray + analysis.fit.tuning.share_margin / 4  # the steepest slope of a sigmoid
    return _Scores(said, 0.25 / (1 + voices), margin * one, answer, 0 * known, 0 * one, one)


def _pairs(
    analysis: Analysis, by: list[str], on: str, compare: str | Sequence[object]
) -> tuple[list[pl.Series], Ints, Floats, Ints]:
    """The rows' values in the other columns, and each item's row, signed weight and pair."""
    (systems,), _, system = groups(analysis, by[:1])
    names = as_text(systems).to_list()
    sides = as_text(
        pl.Series(compare.split(",") if isinstance(compare, str) else [*map(str, compare)])
    )
    if len(sides) != 2 or sides.n_unique() != 2 or not set(sides) <= set(names):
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
    sign *= whole[pair]
    kept = np.unique(row[sign != 0])
    row = np.searchsorted(kept, row) * (sign != 0)
    n_pairs = np.bincount(row[sign != 0][np.unique(pair[sign != 0], True)[1]])
    weight = sign / np.where(sign > 0, first[pair], second[pair]).clip(1) / n_pairs[row]
    return [each.gather(kept) for each in levels], row, weight, pair


def _weighted(
    analysis: Analysis,
    scores: _Scores,
    group: Ints,
    row: Ints,
    weight: Floats,
    unit: Ints,
    sample: bool,
    similar: bool,
) -> tuple[Floats, list[str]]:
    """[3, row] the sum of `weight` times the true score, with its interval; each row's basis.

    Known answers count as they are. The open items count by their votes, moved by their group's
    bias where a sample speaks for them.
    """
    drawn, is_open = analysis.sample, np.isnan(scores.answer)
    vouched = (drawn.stratum != UNSAMPLED) & sample
    guess, var = scores.said.copy(), scores.chance.copy()
    own, common, alone = np.zeros((3, group.max() + 1))
    for c in range(scores.criterion.max() + 1):
        among = (scores.criterion == c) & vouched
        if np.count_nonzero(seen := among & drawn.answered) < _FEWEST_ANSWERS:
            vouched &= ~among
            continue
        guess[among] *= _slope(scores, seen)
        usual = float(np.mean(scores.chance[seen] + (scores.margin[seen] / Z) ** 2))
        bias = biases((scores.answer - guess)[seen], group[seen], len(own), usual)
        guess[among] += bias.mean[group[among]]
        var[among], ours = bias.noise[group[among]], np.unique(group[among])
        own[ours], common[ours] = bias.own[ours], bias.common[ours]
        alone += np.bincount(group[seen], minlength=len(own)) >= ENOUGH

    def by_row(values: Floats | Bools) -> Floats:
        return np.bincount(row, values).astype(float)

    def by_group(items: Bools, values: Floats) -> Floats:
        """[row] the sum over its groups of the square of the sum of `weight` times `values`."""
        sums = np.bincount(group, weight * items * values)
        return np.bincount(owner, sums**2, row.max() + 1).astype(float)

    owner = np.zeros(len(own), np.int64)
    owner[group[weight != 0]] = row[weight != 0]
    score, rest = np.where(is_open, guess, scores.answer), is_open & ~vouched
    mean, moved = by_row(weight * score), is_open & vouched
    variance = by_row(weight**2 * var * is_open) + by_group(moved, np.sqrt(own)[group])
    variance += by_row(weight * moved * common[group]) ** 2
    if similar:  # as if the units were drawn again
        sizes, first = np.bincount(unit, np.abs(weight)), np.unique(unit[weight != 0], True)[1]
        their_row = row[weight != 0][first]
        n = np.bincount(their_row)
        gaps = np.bincount(unit, weight * score)[sizes > 0] - (mean / n)[their_row]
        spread = np.bincount(their_row, gaps**2) * n / (n - 1).clip(1)
        wider = np.array([student(k - 1) / Z if k > 1 else np.nan for k in n])
        variance += np.nan_to_num(spread * wider**2, nan=np.inf)
    # A skipped answer may have been far off, and so counts like a share of unsampled items.
    skipped = drawn.skipped.sum() / max((drawn.skipped | drawn.answered).sum(), 1)
    unseen = np.sqrt(by_group(is_open, scores.margin * np.where(rest, 1, skipped)))
    margin = np.hypot(Z * np.sqrt(variance), unseen)

    some, borrowing, none = (
        by_row((weight != 0) & items) > 0 for items in (moved, moved & (alone[group] == 0), rest)
    )
    basis = np.select([none & some, none, borrowing], ["mixed", "model", "pooled"], "sample")
    return np.array([mean, mean - margin, mean + margin]), basis.tolist()


def _slope(scores: _Scores, seen: Bools) -> float:
    """Of the answers on the votes, so that useless votes do no harm."""
    said, answer = scores.said[seen] - scores.said[seen].mean(), scores.answer[seen]
    slope, n = said @ answer / (said @ said) if said.any() else 1.0, len(said)
    return float((n * np.clip(slope, 0, 2) + _SLOPE_ANSWERS) / (n + _SLOPE_ANSWERS))
