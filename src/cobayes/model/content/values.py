"""Content as part of what is expected of a rated item before any vote."""

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.content import Foretold, Scores
from cobayes.model.content.reading import Material, learn
from cobayes.model.observe.ratings import Evidence

_LEAST_LEFT = 0.25  # of the items' variance, however well content foretells the votes


def foretell(
    material: Material, evidence: Evidence, criterion: Ints, prior: Floats, left: Floats
) -> tuple[Foretold, Scores] | None:
    """From the standardised `prior` [item], and the variance that it has `left` [criterion]."""
    var = left[criterion]
    information = evidence.precision / (1 + var * evidence.precision)
    pull = (evidence.shift - evidence.precision * prior) / (1 + var * evidence.precision)
    rows = np.flatnonzero(evidence.precision > 0)
    targets = (var * pull)[rows, None] * (criterion[rows, None] == np.arange(len(left)))
    found = learn(material, rows, targets) if len(rows) else None
    if not found:
        return None
    reader, scores = found
    slopes, shares = np.zeros((len(left), len(reader.blocks))), np.zeros(len(left))
    for c in range(len(left)):
        own = rows[(criterion[rows] == c) & scores.read[rows]]
        design = scores.blocks[:, own, c]
        ridge = np.eye(len(design)) / 4  # a score is the value itself, shrunk
        slopes[c] = np.linalg.solve(
            design * information[own] @ design.T + ridge, design @ pull[own]
        )
        shares[c] = np.square(slopes[c] @ design).sum() / max(len(own), 1) / left[c]
    return Foretold(reader, slopes, shares.clip(max=1 - _LEAST_LEFT)), scores


def shifts_of(foretold: Foretold, scores: Scores, criterion: Ints) -> Floats:
    """[item] standardised."""
    own = scores.blocks[:, np.arange(len(criterion)), criterion]
    return np.asarray(np.einsum("sj,js->j", own, foretold.slopes[criterion]))
