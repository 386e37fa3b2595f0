"""What one run of the engine learns from comparisons, and the votes that it then expects."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe import Items
from cobayes.model.observe.comparisons.judges import Judges
from cobayes.model.observe.comparisons.kernel import BIASES, DOUBT, MARGIN, SHARPNESS, flattened
from cobayes.model.observe.comparisons.observation import ComparedVotes, Design
from cobayes.model.observe.comparisons.votes import PairVotes
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.pairs import Pairs
from cobayes.model.ranking.scores import Scores
from cobayes.model.saving import saved
from cobayes.model.shard import Shard, Shards
from cobayes.model.votes import UNKNOWN

_FROZEN_SWEEPS = 8


@saved
class Heard(NamedTuple):
    """What the votes say, given the scores."""

    matches: Floats  # [match, ...] as in `Marks`
    pull: Floats  # [vote] its slope in the margin. Those of a match add up to its own
    precision: Floats  # [vote] what it adds to that of the margin


@saved
@dataclass(frozen=True)
class Layer:
    """Scores in the units of a judge of sharpness 1 who knows a match's luck."""

    scores: Scores
    spread: float  # the variance of the scores, and so of a new item's
    judges: Judges
    luck: float
    tastes: float  # the variance of what one judge makes of an item
    quirks: float  # the same of how an item does on one prompt
    unit: float  # makes a gap the log-odds of winning on any prompt, a tie being half a win
    sweeps: int
    change: float

    @property
    def band(self) -> float:
        """Of a usual judge."""
        return float(self.judges.band[-1])

    def gaps(self, ends: Ints) -> tuple[Floats, Floats]:
        """The mean and variance for `ends` [pair, 2], where -1 is a new item."""
        scores, (first, second) = self.scores, ends.T
        mean = np.append(scores.mean, 0)
        apart = (first < 0) | (second < 0) | (scores.group[first] != scores.group[second])
        variance = np.where(apart, 2 * self.spread, scores.gap_variance(first, second))
        return mean[first] - mean[second], variance

    def outcomes(self, margin: Floats, doubt: Floats, judge: Ints, columns: Floats) -> Floats:
        """[vote, label] for a margin with that mean and variance. Judge -1 is a newcomer."""
        mean, variance = self.judges.mean[:, judge], self.judges.variance[:, judge]
        x = mean[SHARPNESS] * margin + np.einsum("kv,vk->v", mean[BIASES:], columns)
        unsure = mean[SHARPNESS] ** 2 * doubt + variance[SHARPNESS] * (margin**2 + doubt)
        unsure += np.einsum("kv,vk->v", variance[BIASES:], columns**2)
        return outcomes(x, unsure, self.judges.band[judge])

    def hear(self, ballots: Ballots, items: Ints, judges: Ints) -> Heard:
        """Judge each match from its own votes. `items` and `judges` give rows here, or -1."""
        gap, doubt = self.gaps(items[ballots.ends])
        # Each match is a pair of its own: an item as unsure as the margin, against a sure one.
        size, nothing = len(gap), np.zeros(0)
        ends = np.column_stack([np.arange(size), np.full(size, size)]).astype(np.int32)
        design = Design(Pairs(ends, size + 1), nothing, 0.0, 0.0, nothing, nothing, judges)
        sure, crowd = np.append(1 / (doubt + 1e-9), np.inf), self.judges.among(judges)
        shard = shard_of(replace(ballots.votes, pair=ballots.match))
        frozen = ComparedVotes(design, np.append(gap, 0), sure, sure, nothing, crowd, self.luck)
        for _ in range(_FROZEN_SWEEPS):
            shard.sweep(frozen, Items(shard.known, np.ones((1, 1))))
        return heard_of(shard, frozen, ballots, gap, doubt + self.luck)


def outcomes(x: Floats, variance: Floats, band: Floats | float) -> Floats:
    """[vote, label] for an x with that mean and variance."""
    flat = flattened(variance)
    first, second = (sigmoid(flat * (side - band)) for side in (x, -x))
    return np.stack([first, np.maximum(1 - first - second, 0) * (band > 0), second], axis=-1)


def shard_of(votes: PairVotes) -> Shard:
    return Shard(votes, np.full(votes.n_items, UNKNOWN, np.int32))


def heard_of(
    shards: Shards, crowd: ComparedVotes, ballots: Ballots, gap: Floats, doubt: Floats | float
) -> Heard:
    """A match without votes keeps its `gap` and `doubt`."""
    matches = shards.marked("matches")
    if len(matches) < len(gap):
        played, matches = matches, np.zeros((len(gap), matches.shape[1]))
        matches[:, MARGIN], matches[:, DOUBT], matches[ballots.played] = gap, doubt, played
    sharpness = crowd.judges.mean[SHARPNESS][ballots.judge]
    pull, precision = shards.marked("surprise") * sharpness, shards.marked("precision")
    return Heard(matches, pull, precision * sharpness**2)
