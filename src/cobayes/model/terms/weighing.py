"""How much to make of a source that foretells the votes, and may have been made from them."""

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.maths.logodds import softmax
from cobayes.model.maths.regression import minimise
from cobayes.model.shard import Shards

_MOST_CELLS = 200_000  # that powers are fitted to
_FEWEST_ITEMS = 20
_FEWEST_VOTES, _STRAYS = 50, 0.01  # of an assessor who is the source, and the share that differs


def thinned(rows: Ints, n_classes: int) -> Ints:
    """Enough of `rows` to fit a few powers."""
    return rows[:: 1 + len(rows) * n_classes // _MOST_CELLS]


def fit_powers(
    prior: Floats, sources: Floats, likelihood: Floats, mean: float, sd: float
) -> tuple[Floats, float]:
    """The powers of `sources` [source, item, class] that best foretell the votes, and how well.

    `prior` and `sources` are logarithms, and `likelihood` [item, class] is not. Each power has a
    Gaussian prior.
    """

    def loss(powers: Floats) -> tuple[float, Floats]:
        before = softmax(prior + np.einsum("s,sjt->jt", powers, sources))
        evidence = np.einsum("jt,jt->j", before, likelihood)[:, None] + 1e-300
        off = (powers - mean) / sd
        slope = np.einsum("jt,sjt->s", before * (1 - likelihood / evidence), sources)
        return float(off @ off / 2 - np.log(evidence).sum()), off / sd + slope

    curvature = 1 + np.einsum("sjt,sjt->s", sources, sources) / sources.shape[2] / 4
    powers = minimise(loss, np.full(len(sources), 0.5), curvature)
    return powers, -loss(powers)[0]


def novelty(stated: Floats, pooled: Floats, raw: Floats) -> float:
    """What the votes leave unexplained of `stated`, over what they leave of the truth, squared.

    An independent source can follow the votes no more closely than the truth does, and gets 1.
    `pooled` and `raw` are the log-probabilities by the votes, with and without tempering.
    """
    if len(stated) < _FEWEST_ITEMS:
        return 1.0
    belief = softmax(pooled)
    readings = belief, softmax(4 * pooled), softmax(raw), softmax(raw / 3)
    design = np.column_stack([(r - r.mean(axis=0)).ravel() for r in readings])
    target = (stated - stated.mean(axis=0)).ravel()
    left = target - design @ np.linalg.lstsq(design, target)[0]
    return float(min(1, (left @ left) / (target @ target + 1e-9) / unexplained(belief)) ** 2)


def heard(shards: Shards, seen: Bools, stated: Floats) -> float:
    """The share of the `seen` items on which the source is among the voters, and so is no news.

    That is an assessor who always gives the label that `stated` [seen item, class] puts first.
    """
    chosen = np.zeros((len(seen), stated.shape[1]))
    chosen[seen] = stated == stated.max(axis=1, keepdims=True)
    agreed, met = (shards.credit(x)[0] for x in (chosen, seen[:, None] + 0 * chosen))
    # One who has a single label, as a rule does, agrees for another reason.
    varies = shards.cast.max(axis=1) < (1 - 5 * _STRAYS) * shards.cast.sum(axis=1)
    is_source = varies & (met >= _FEWEST_VOTES) & (met - agreed <= _STRAYS * met)
    if not is_source.any():
        return 0.0
    is_heard = shards.weigh(is_source * 1.0).sum(axis=1) > 0
    return float(is_heard[seen & (shards.per_item > 0)].mean())


def unexplained(belief: Floats) -> float:
    """The share of the truth's variance that is left once `belief` [item, class] is held."""
    shares = belief.mean(axis=0)
    return float((belief * (1 - belief)).sum(axis=1).mean() / (shares @ (1 - shares)))


def fading(per_item: Ints, decay: float) -> Floats:
    """[item] weights: a source foretells the crowd's mistakes, which are all many votes leave."""
    return np.asarray(1 / (1 + decay * per_item))
