"""What a fitted model expects an assessor to say."""

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe.classes.guessing import guess
from cobayes.model.observe.classes.observation import ClassVotes


def knowing(crowd: ClassVotes, assessors: Ints, profiles: Ints) -> Floats:
    """The chance that each assessor knows an item of each profile; the two broadcast."""
    who, what = crowd.who.vectors.mean, crowd.what.vectors.mean
    if assessors.size > len(who) * len(what):  # each pair comes up many times
        table = knowing(crowd, np.arange(len(who))[:, None], np.arange(len(what)))
        return np.asarray(table.take(assessors * np.int64(len(what)) + profiles))
    who, what = who.take(assessors, axis=0), what.take(profiles, axis=0)  # faster than []
    return sigmoid(who[..., 0] + what[..., 0] + (who[..., 1:] * what[..., 1:]).sum(axis=-1))


def vote_chance(
    crowd: ClassVotes, know: Floats, assessors: Ints, votes: Ints, truths: Ints
) -> Floats:
    """P(vote | truth) for assessors who know with probability `know`; all four broadcast."""
    guessed = guess(crowd.guessing, assessors, votes, truths)
    return np.asarray(know * (votes == truths) + (1 - know) * guessed)


def confusion(crowd: ClassVotes, know: Floats, assessors: Ints) -> Floats:
    """[pair, truth, vote] for each of `assessors` and its `know`."""
    classes = np.arange(len(crowd.prior))
    know, assessors = know[:, None, None], assessors[:, None, None]
    return vote_chance(crowd, know, assessors, classes, classes[:, None])


def predict_votes(crowd: ClassVotes, beliefs: Floats, assessors: Ints, know: Floats) -> Floats:
    """[pair, vote] what each assessor would say, given `beliefs` [pair, truth] and their `know`."""
    step = max(1, 2**22 // beliefs.shape[1] ** 2)  # bounds the memory of the tables
    chances = np.empty(beliefs.shape)
    for start in range(0, len(beliefs), step):
        pairs = slice(start, start + step)
        tables = confusion(crowd, know[pairs], assessors[pairs])
        chances[pairs] = np.einsum("pt,ptv->pv", beliefs[pairs], tables)
    return chances
