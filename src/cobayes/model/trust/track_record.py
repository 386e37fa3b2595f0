"""How often each assessor is right, and whether that beats guessing."""

import math
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.intervals import Z

_PRIOR_VOTES = 3.0  # pseudo-votes at the crowd's accuracy
_GUESSERS = 0.15  # the share of assessors taken to be guessing before any vote is seen
_MARGIN = 0.04  # accuracy this far above chance, on the arcsine scale, is still no better


class TrackRecord(NamedTuple):
    """Each [assessor]. The interval holds 95%."""

    accuracy: Floats
    low: Floats
    high: Floats
    guessing: Floats  # the probability of being no better than guessing


def track_record(
    cast: Ints, right: Floats, unsure: Floats, class_shares: Floats, assignment: Floats
) -> TrackRecord:
    """From the sums of p and p(1 − p) over each assessor's votes, p being the chance it is right.

    `assignment` [assessor, class] is how much commoner each class is on their items.

    The work is on the scale asin √accuracy, where a share of n trials is close to Gaussian with
    variance 1/4n even for small n.
    """
    n_votes = cast.sum(axis=1)
    crowd = (right.sum() + 1) / (n_votes.sum() + 2)
    accuracy = (right + _PRIOR_VOTES * crowd) / (n_votes + _PRIOR_VOTES)
    # A vote counts only as far as the truth of its item is clear (Louis's missing information).
    checked = np.maximum(n_votes - unsure / (accuracy * (1 - accuracy)), 0.05 * n_votes)
    centre, sd = _angle(accuracy), 0.5 / np.sqrt(checked + _PRIOR_VOTES)
    low, high = (np.sin(np.clip(centre + z * sd, 0, np.pi / 2)) ** 2 for z in (-Z, Z))

    # Someone who ignored the items but kept their habits would be right by chance this often.
    chance = _angle((cast + class_shares) @ class_shares / (n_votes + 1))
    # Nor can one who nearly always gives one label beat that, unless their items were assigned.
    ceiling = (cast * assignment) @ class_shares + n_votes - cast.max(axis=1) + 2
    right = np.minimum(right, ceiling)
    seen, sd = _angle((right + 3 / 8) / (n_votes + 3 / 4)), 0.5 / np.sqrt(checked + 1e-9)
    edge = np.minimum(chance + _MARGIN, np.pi / 2 - 1e-3)
    blind = 0.8 * _density(seen, sd, 2 * chance - edge, edge) + 0.2 * _density(seen, sd, 0, edge)
    usual = np.maximum(edge, (chance + _angle(crowd)) / 2)  # most who try do better than this
    able = 0.8 * _density(seen, sd, usual, np.pi / 2) + 0.2 * _density(seen, sd, edge, np.pi / 2)
    return TrackRecord(
        accuracy, low, high, _GUESSERS * blind / (_GUESSERS * blind + (1 - _GUESSERS) * able)
    )


def _angle(share: Floats) -> Floats:
    return np.asarray(np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def _density(seen: Floats, sd: Floats, start: Floats | float, end: Floats | float) -> Floats:
    """Of `seen`, if the true angle is uniform between `start` and `end`."""
    erf = np.vectorize(math.erf, otypes=[float])
    below, above = (erf((bound - seen) / (sd * math.sqrt(2))) for bound in (start, end))
    return np.asarray(np.abs(above - below) / 2 / np.maximum(np.abs(end - start), 1e-9) + 1e-300)
