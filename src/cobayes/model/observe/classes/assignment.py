"""What it says of an item that a given assessor voted on it.

A keyword rule and a constant spammer both give one label. They differ in their items: the rule's
draw that label from other voters too, and the spammer's are like any others. Left out of the
model, such an assignment passes for habit, and the rule for a guesser.
"""

import numpy as np

from cobayes.compute import Floats, Ints, kernel
from cobayes.model.echoes.meetings import Meetings
from cobayes.model.votes import Votes

_POOLED = 5.0  # votes at the greatest skew, which pull an assessor's slope toward the crowd's
_ONE_LABEL = 0.9, 0.97  # shares of an assessor's votes
_STEEPEST = 0.9
_NOISE = 3.0  # standard errors, within which an assessor's slope is the crowd's
# Skews from none of which counts to all; giving only one label is about 1. The more classes, the
# more a faint skew would gain by passing for habit.
_EVIDENT, _FAINTEST = np.array([0.2, 0.5]), (0.01, 0.04)


def assignment(meetings: Meetings) -> Floats:
    """[assessor, class] how much commoner each class is on their items than overall."""
    overall = meetings.overall
    skew = meetings.habit - overall
    size = np.einsum("ma,ma->m", skew, skew)
    # Items drawn at random have a mix of their own too, which all their voters follow.
    shared = meetings.shared_skew - meetings.excess / np.maximum(meetings.met, 1)
    # Nobody confirms a lone vote, but one who keeps to a label is taken for a rule.
    keeps = meetings.habit.max(axis=1) - 1 / (meetings.n_votes + 1)
    shared += meetings.alone * size * np.interp(keeps, _ONE_LABEL, (0, 1))
    # The slope of the other voters' skew on the assessor's own, at least half of it the crowd's.
    own, spread = meetings.n_votes * size, 1 - overall @ overall + 1e-9
    usual, noise = shared.sum() / (own.sum() + 1e-9), _NOISE * np.sqrt(own * spread / len(overall))
    apart = shared - usual * own
    slope = (usual + (apart - apart.clip(-noise, noise)) / (2 * own + _POOLED)).clip(0, _STEEPEST)
    confirmed = slope * np.sqrt(size / spread)
    evident = np.maximum(_EVIDENT / max(len(overall) - 1, 1) ** 2, _FAINTEST)
    share = slope * np.interp(confirmed, evident, (0, 1))
    factor = 1 + (share * (meetings.n_votes > 0))[:, None] * skew / (overall + 1e-9)
    return np.asarray(factor ** (1 / _team(meetings.votes, factor, skew))[:, None])


def _team(votes: Votes, factor: Floats, skew: Floats) -> Floats:
    """[assessor] the voters on an item, themselves included, who are there for one reason.

    Rules fire each on their own evidence, but a batch's team only says which batch the item is in.
    The two differ on items whose votes go against the skew: there the whole team is still present.
    """
    logs, sums = np.log(factor), np.zeros((2, len(factor)))
    if logs.any():
        _beside(votes.starts, votes.assessor, votes.label, logs, skew, sums)
    own = np.einsum("ma,ma->m", logs, skew) + 1e-9
    return np.asarray(1 + (sums[1] / (sums[0] + 1e-9) / own).clip(0))


@kernel
def _beside(
    starts: Ints, assessors: Ints, labels: Ints, logs: Floats, skew: Floats, sums: Floats
) -> None:
    """Add to `sums` [2, assessor] how contrary their items are, and so weighted, the others' `logs`
    along their skew.
    """
    said, total = np.empty(logs.shape[1]), np.empty(logs.shape[1])
    for j in range(len(starts) - 1):
        for t in range(len(said)):
            said[t] = total[t] = 0.0
        for v in range(starts[j], starts[j + 1]):
            said[labels[v]] += 1.0
            for t in range(len(said)):
                total[t] += logs[assessors[v], t]
        for v in range(starts[j], starts[j + 1]):
            m, support, along = assessors[v], 0.0, 0.0
            for t in range(len(said)):
                support += said[t] * logs[m, t]
                along += (total[t] - logs[m, t]) * skew[m, t]
            if support < 0 and starts[j + 1] - starts[j] > 1:
                sums[0, m] += support * support
                sums[1, m] += along * support * support
