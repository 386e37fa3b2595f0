"""What a fitted model expects an assessor to say."""

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.guessing import guess
from cobayes.model.logodds import sigmoid
from cobayes.model.parameters import Parameters


def knowing(parameters: Parameters, assessors: Ints, items: Ints) -> Floats:
    """The probability that each assessor knows each item; the two index arrays broadcast."""
    who = parameters.who.vectors.mean.take(assessors, axis=0)  # several times faster than []
    what = parameters.what.vectors.mean.take(parameters.profile[items], axis=0)
    return sigmoid(who[..., 0] + what[..., 0] + (who[..., 1:] * what[..., 1:]).sum(axis=-1))


def vote_chance(
    parameters: Parameters, know: Floats, assessors: Ints, votes: Ints, truths: Ints
) -> Floats:
    """P(vote | truth) for assessors who know with probability `know`; all four broadcast."""
    guessed = guess(parameters.guessing, assessors, votes, truths)
    return np.asarray(know * (votes == truths) + (1 - know) * guessed)


def confusion(parameters: Parameters, know: Floats, assessors: Ints) -> Floats:
    """[pair, truth, vote] for each of `assessors` and its `know`."""
    classes = np.arange(len(parameters.prior))
    know, assessors = know[:, None, None], assessors[:, None, None]
    return vote_chance(parameters, know, assessors, classes, classes[:, None])


def predict_votes(parameters: Parameters, beliefs: Floats, assessors: Ints, items: Ints) -> Floats:
    """[pair, vote] what each assessor would say of its item, given `beliefs` [item, truth]."""
    step = max(1, 2**22 // beliefs.shape[1] ** 2)  # bounds the memory of the tables
    chances = np.empty((len(items), beliefs.shape[1]))
    for start in range(0, len(items), step):
        who, what = assessors[start : start + step], items[start : start + step]
        tables = confusion(parameters, knowing(parameters, who, what), who)
        chances[start : start + step] = np.einsum("pt,ptv->pv", beliefs[what], tables)
    return chances
