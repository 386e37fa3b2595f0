"""Allow for errors that voters share and that no fit to their votes can see.

The model's log-odds are pooled with the plain vote shares, 1/T to 1 − 1/T, and long odds are
then shortened. This comes after the sweeps: inside them it makes the fit collapse.
"""

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.logodds import below_best
from cobayes.model.parameters import Parameters
from cobayes.model.shard import Shards

_SHARED = 26.0  # T added by dependent guesses, in a panel that sees every item
_FEW_ITEMS = 1.0  # T added where there are as many voters on an item as items to judge them by
_KNEE = 5.6  # in nats: odds far below it stay, and those far above grow only logarithmically
_FEATURE_DOUBT = 13.0


def feature_trust(parameters: Parameters) -> float:
    """How much of the change that features make to the log-odds is kept.

    Where guesses are shared, a feature may predict votes by tracking a shared bias, not knowledge.
    """
    return 1 / (1 + _FEATURE_DOUBT * parameters.dependence)


def temperature(shards: Shards, parameters: Parameters) -> Floats:
    """[item] T, which is 1 for an ordinary item of a large crowd that guesses independently."""
    per_item, informed = shards.per_item, shards.knowers[:, 0]
    contested = informed[per_item > 1]
    if not len(contested):
        return np.ones(len(per_item))
    usual = np.minimum(contested, 10 * np.median(contested[:: 1 + len(contested) // 5000])).mean()
    ratio = informed / float(usual)
    n_items = int(np.count_nonzero(per_item))
    doubt = _SHARED * _evident_dependence(parameters) * np.sqrt(_coverage(parameters.cast, n_items))
    doubt += _FEW_ITEMS * parameters.cast.sum() / n_items**2
    # Items get more votes than usual because they are hard, so those add less than the first.
    return np.asarray(np.maximum(ratio, 1) + doubt * ratio, np.float64)


def _evident_dependence(parameters: Parameters) -> float:
    """The dependence, if it is well over three standard errors; next to nothing if well under."""
    evidence = (parameters.dependence / (3 * parameters.dependence_sd)) ** 6
    return parameters.dependence * evidence / (1 + evidence)


def _coverage(cast: Ints, n_items: int) -> float:
    """The share of the items seen by a typical voter. A fixed panel's quirks never average out."""
    n_votes = cast.sum(axis=1).astype(np.float64)
    return float(n_votes @ n_votes / n_votes.sum() / n_items)


def calibrate(scores: Floats, voices: Floats, temperatures: Floats) -> Floats:
    """Log-probabilities up to a constant, from the model's `scores` and each class's `voices`."""
    trust, pooled = 1 / temperatures[:, None], np.log1p(voices)
    pooled += trust * (scores - pooled)
    gaps = below_best(pooled)
    even = np.maximum(gaps, -np.log(gaps.shape[1] - 1))  # the gap that only matches all the rest
    return np.asarray(even - _KNEE * np.log1p((even - gaps) / _KNEE))
