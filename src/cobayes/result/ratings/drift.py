"""Whether a batch of numeric votes still looks like those of the fit."""

from collections.abc import Iterator

import numpy as np

from cobayes.compute import Ints
from cobayes.data.schema import Batch, Schema
from cobayes.model.maths.grouped import runs_of
from cobayes.model.observe.ratings import RatedVotes
from cobayes.model.values import Values, standardised
from cobayes.result.labels.drift import FEWEST_ITEMS, beyond_chance, most_changed, strangers
from cobayes.result.ratings.figures import figure

_LARGE = 0.25  # of the votes' spread: a move that is worth saying
_NOISIER = 2.0  # times the variance


def beyond(crowd: RatedVotes, batch: Batch, criterion: Ints) -> Iterator[str]:
    """Votes past the ends of the fit's scale, to which the values are held."""
    said, c = crowd.places[batch.votes.label], np.repeat(criterion, batch.votes.per_item)
    if count := np.count_nonzero((said < crowd.units.low[c]) | (said > crowd.units.high[c])):
        yield f"{count:,} of {len(said):,} votes lie beyond the ends of the fit's scale."


def value_drift(crowd: RatedVotes, batch: Batch, values: Values, schema: Schema) -> Iterator[str]:
    """`crowd` is laid out for `batch`."""
    votes, criterion = batch.votes, values.criterion
    t = standardised(crowd, values.said, criterion)
    for c, name in enumerate(schema.criteria or [""]):
        own, (centre, spread, _, _) = t[criterion == c], (part[c] for part in crowd.units)
        if len(own) >= FEWEST_ITEMS:
            error = np.sqrt(max(own.var(), crowd.var[c]) / len(own))
            if abs(own.mean() - crowd.mean[c]) > max(_LARGE, beyond_chance(crowd.var > 0) * error):
                now, then = (
                    figure(centre + spread * mean, spread) for mean in (own.mean(), crowd.mean[c])
                )
                yield f"The mean {name or 'rating'} is {now}, against {then} in the fit."

    item = runs_of(votes.starts)
    of_vote, who, checked = criterion[item], votes.assessor, votes.per_item[item] > 1
    leniency, slope, noise = (part[of_vote, who] for part in crowd.raters)
    noise = noise / crowd.firmness(votes)
    gap = standardised(crowd, crowd.places[votes.label], of_vote) - leniency - slope * t[item]
    yield from strangers(np.bincount(who, minlength=len(batch.rows)), batch.rows)

    # Habits that were learned from few votes are as uncertain as the batch's own.
    n, moved, variance, squares, doubt = (
        np.bincount(who, x * checked, len(batch.rows))
        for x in (
            1,
            gap,
            noise,
            np.minimum(gap**2 / noise, 25),
            1 / crowd.cast[of_vote, who].clip(1),
        )
    )
    met, n = (n >= FEWEST_ITEMS) & (batch.rows >= 0), n.clip(1)
    rise, noisiness = moved / n, squares / n
    error = beyond_chance(met) * np.sqrt((1 + doubt) / n)
    leaning = np.abs(rise) > np.maximum(_LARGE, error * np.sqrt(variance / n))
    noisier = noisiness > np.maximum(_NOISIER, np.exp(error * np.sqrt(2)))

    def sentence(m: int) -> str:
        how = f"rates {'higher' if rise[m] > 0 else 'lower'}" if leaning[m] else "is noisier"
        return f"{schema.assessors[batch.rows[m]]} {how} than in the fit, beside the others."

    yield from most_changed(noisiness * (met & (leaning | noisier)), sentence)
