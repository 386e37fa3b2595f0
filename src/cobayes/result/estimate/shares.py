"""`estimate`: from a fit to a table of shares."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.data.sampling import UNSAMPLED
from cobayes.model.engine import Posterior
from cobayes.model.maths.logodds import softmax
from cobayes.model.votes import UNKNOWN, pair_agreement
from cobayes.pipeline.analysis import Analysis
from cobayes.result.estimate.groups import (
    MODEL,
    SAMPLE,
    Estimate,
    cells_of,
    groups,
    tabulated,
    with_facets,
)
from cobayes.result.estimate.intervals import Shares, combined, modelled, possible, powered


def estimate(
    analysis: Analysis, *, by: str | Sequence[str] | None = None, sample: bool = True
) -> Estimate:
    """The share of each class, with a 95% interval: overall, or `by` columns of the items.

    >>> shares = result.estimate(by="relation")
    >>> shares.assumptions

    `by="source"` gives the statements that each source claims. The `basis` is "sample" where a
    random sample speaks for all of a group, "model" where none does or `sample` is false, and
    otherwise "mixed".
    """
    dataset, drawn = analysis.dataset, analysis.sample
    levels, item, group = groups(analysis, with_facets(analysis, by))
    known, stratum = dataset.known[item], drawn.stratum[item] if sample else UNSAMPLED + 0 * group
    cell, owner = cells_of(group, stratum)
    answered = drawn.answered[item] & (stratum != UNSAMPLED)
    size, n_answered, n_known = (np.bincount(cell, w) for w in (None, answered, known != UNKNOWN))

    margin = analysis.fit.tuning.share_margin
    shares = modelled([reading[item] for reading in readings(analysis)], cell, margin)
    if (sampled := n_answered > 0).any():
        predicted = blind_probabilities(analysis.posterior)[item]
        share, low, high = powered(predicted, np.where(answered, known, UNKNOWN), cell)
        skipped = np.bincount(cell, drawn.skipped[item])  # they may be of any class
        skipped = (skipped / np.maximum(skipped + n_answered, 1))[:, None]
        wider = share, low * (1 - skipped), high + skipped * (1 - high)
        for ours, theirs in zip(shares, wider, strict=True):
            ours[sampled] = theirs[sampled]
    sampled |= n_known == size
    shares = combined(possible(shares, known, cell), size, sampled, owner)

    vouched = np.bincount(owner, size * sampled) / np.bincount(owner, size)
    rows, classes = np.divmod(np.arange(shares.share.size), len(dataset.labels))
    if (places := analysis.state.schema.scale.places) is not None:
        classes = np.argsort(places)[classes]
    table = pl.DataFrame(
        {
            "label": dataset.labels.gather(classes),
            **{name: getattr(shares, name)[rows, classes] for name in Shares._fields},
            "items": np.bincount(group)[rows],
            "known": np.bincount(owner, n_known).astype(np.int64)[rows],
            "basis": np.select([vouched == 1, vouched > 0], ["sample", "mixed"], "model")[rows],
        }
    )
    assumptions = [SAMPLE] * bool(n_answered.any())
    if (vouched < 1).any():
        some = "Where no sample was drawn, the shares rest" if vouched.any() else "The shares rest"
        assumptions.append(MODEL.format(some))
    return tabulated([cells.gather(rows) for cells in levels], table, assumptions)


def readings(analysis: Analysis) -> list[Floats]:
    """Each [item, class], whose mean is one plausible reading of the classes' shares.

    The votes' own shares are right if guesses follow the classes, and more lopsided ones if
    guesses are even. Votes can hardly tell the two apart. The first reading is the best single one.
    """
    probabilities = analysis.posterior.probabilities
    agreeing = analysis.shards.by_item(lambda votes: pair_agreement(votes.counts()))
    if not len(agreeing):
        return [probabilities]
    counts = analysis.shards.weigh(analysis.fit.crowd.voices.mean)
    voices, even = counts @ np.ones((counts.shape[1], 1)), 1 / counts.shape[1]
    know = np.sqrt(max((agreeing.mean() - even) / (1 - even), 0.04))
    heard = (voices > 0) & (analysis.dataset.known == UNKNOWN)[:, None]
    said = counts / np.maximum(voices, 1e-9)
    others = analysis.posterior.sharpened, said, even + (said - even) / know
    return [np.where(heard, reading, probabilities) for reading in others]


def blind_probabilities(posterior: Posterior) -> Floats:
    """[item, class] with no item's own answer, nor the correction that was fitted to them all."""
    terms = (term for name, term in posterior.terms.items() if name != "sample")
    return softmax(sum(terms, np.zeros(1)))
