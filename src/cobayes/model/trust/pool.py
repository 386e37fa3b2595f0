"""How far a crowd can be believed.

Voters share errors that no fit to their votes can see. So the model's probabilities are pooled
with the plain counts, and both are tempered by as much as real crowds have shown to be needed:

    p = (1 − slip)·softmax((model·short(x) + counts·log(c + ½)) / √doubt) + slip / classes

This comes after the sweeps: inside them it makes the fit collapse. A random sample corrects it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, kernel
from cobayes.model.maths.logodds import softened, softmax
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.saving import saved
from cobayes.model.tuning import Tuning

_UNVOTED = 0.1  # of a voice


class Readings(NamedTuple):
    """Two readings of the votes, each [item, class] logarithms.

    The classes that nobody voted for are read as one, so that their number changes no confidence.
    """

    model: Floats
    counts: Floats
    parts: Floats  # the classes that share the reading

    @classmethod
    def of(cls, scores: Floats, counts: Floats) -> "Readings":
        """From the model's log-probabilities and the voices for each class."""
        gaps, parts = np.empty(scores.shape), np.empty(scores.shape)
        _gaps(scores, counts, gaps, parts)
        return cls(-softened(gaps), np.log(counts + 0.5), parts)


@kernel
def _gaps(scores: Floats, counts: Floats, gaps: Floats, parts: Floats) -> None:
    for j in range(len(scores)):
        unvoted, best = 0, -np.inf
        for t in range(scores.shape[1]):
            unvoted += counts[j, t] < _UNVOTED
        many = np.log(unvoted) if unvoted > 1 else 0.0
        for t in range(scores.shape[1]):
            parts[j, t] = many * (counts[j, t] < _UNVOTED)
            best = max(best, scores[j, t] + parts[j, t])
        for t in range(scores.shape[1]):
            gaps[j, t] = best - scores[j, t] - parts[j, t]


@saved
@dataclass(frozen=True)
class Trust:
    """A crowd's symptoms of shared error, each times the share of the items that a voter saw."""

    lean: float  # the variance of its mean leaning toward some labels, from how its members differ
    lure: float  # the evident dependence of its guesses
    usual_know: float
    expert_know: float = 0.5  # the chance of knowing, of those who cast the votes that were known

    @classmethod
    def of(cls, crowd: ClassVotes, n_items: int) -> "Trust":
        """A fixed panel's quirks never average out, and a large crowd's do.

        Nor do those of several teams, each on items of its own: an item has only one team's votes.
        """
        n_votes = crowd.cast.sum(axis=1) + 1e-9
        weight = n_votes * crowd.know * crowd.voices.mean + 1e-9
        weight /= weight.sum()
        habit = crowd.cast / n_votes[:, None]
        usual = weight @ habit
        leaning = ((habit - crowd.assignment * usual) ** 2).sum(axis=1) / (1.001 - usual @ usual)
        seen = min(n_votes @ n_votes / n_votes.sum() / n_items, 1)
        coverage = max(seen, crowd.recurrence)
        lean = max(weight @ (leaning - 1 / np.maximum(n_votes, 1)), 0) * (weight @ weight)
        lean *= coverage / seen  # the number of teams
        lure = max(crowd.dependence - 2 * crowd.dependence_sd, 0)
        expert_know = float(weight @ crowd.know)
        return cls(float(lean * coverage), float(lure * coverage), crowd.usual_know, expert_know)

    def doubt(self, tuning: Tuning) -> float:
        return 1 + tuning.lean * self.lean + tuning.lure * self.lure

    def pool(self, readings: Readings, tuning: Tuning) -> Floats:
        """[item, class] log-probabilities."""
        power = self.doubt(tuning) ** -0.5
        scores = power * tuning.model * readings.model + power * tuning.counts * readings.counts
        pooled = softmax(scores - readings.parts)
        pooled *= 1 - tuning.slip
        pooled += tuning.slip / pooled.shape[1]
        return np.log(pooled, out=pooled)
