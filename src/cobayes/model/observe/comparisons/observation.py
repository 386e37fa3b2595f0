"""Comparisons as an `Observation`: the sweep's statistics move the scores, judges and luck."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe import Items, Statistics
from cobayes.model.observe.comparisons.judges import Crowd, Judges, plain_band
from cobayes.model.observe.comparisons.kernel import BIASES, NET, Counts, Marks, sweep_matches
from cobayes.model.observe.comparisons.votes import PairVotes
from cobayes.model.ranking.network import Network, Step
from cobayes.model.ranking.pairs import Pairs
from cobayes.model.shard import Shards
from cobayes.model.votes import Votes

_IMAGINED = 3.0  # items whose scores lie as far apart as `Design.spread` says
_OUTLIERS, _WIDTHS = 0.05, (0.65, 8.0)  # a share of the items; the rest's variance and theirs
_LUCK_WEIGHT = 0.5  # the curvature of the prior of the luck's variance
_BIAS_WEIGHT = 2.0  # the same of a bias that all judges share
_NO_LUCK = 20.0  # twice the rate of its exponential prior where none is expected
_MOST_LUCK = 36.0  # judges who always agree would raise it for ever
_LARGE = 500_000  # votes
_MOST_STEP, _MOST_BIAS_STEP = 2.0, 0.7


@dataclass(frozen=True)
class Design:
    """What a fit holds fixed."""

    pairs: Pairs
    centre: Floats  # [item] of its prior
    spread: float  # the variance about it that is expected; at least half of it is kept
    luck: float  # the same of a match's margin about the gap in scores
    blur: Floats  # [judge] as in `Crowd`
    fixed: Floats
    leader: Ints  # [judge] whose tastes they share
    biases: Floats | float = 0.0  # [column] those that are expected of all judges
    unknown: Floats | float = 0.0  # [item] variance that its prior has beyond the learned one
    is_local: bool = False  # as in `Network`


@dataclass(frozen=True)
class ComparedVotes:
    design: Design
    scores: Floats  # [item]
    precision: Floats  # [item] with its rivals unsure too; infinite if it is not to move
    anchor: Floats  # [item] the precision of its prior
    spread: Floats  # [item] the variance of the scores in its group
    judges: Judges
    luck: float
    outlying: Floats | float = 0.0  # [item] the variance of what it gains by being an outlier
    step: Step | None = None  # the last, which knows the scores' covariance
    pace: float = 1.0  # the share of a step that is taken, which falls if the scores swing
    change: float = np.inf  # in the last sweep
    to_come: float = 1.0  # the share of a sweep's change that will be left after one more step

    marks: ClassVar[type] = Marks
    prior: ClassVar[Floats] = np.ones(1)
    fewest_sweeps: ClassVar[int] = 3

    @classmethod
    def start(cls, design: Design, judges: Judges) -> "ComparedVotes":
        spread, sure = (np.full(len(design.centre), x) for x in (design.spread, np.inf))
        anchor = 1 / (spread + design.unknown)
        return cls(design, design.centre, sure, anchor, spread, judges, design.luck)

    @property
    def size(self) -> int:
        return 4 * (len(self.design.pairs.ends) + 3 * len(self.scores) + 4 * self.judges.mean.size)

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        return np.column_stack([self.scores, self.precision, self.anchor]), self.judges.table

    def unmarked(self, votes: Votes) -> Marks:
        return Marks(np.zeros((votes.n_items, 5)), *np.zeros((3, len(votes.label))))

    def sweep(self, votes: Votes, known: Ints, items: Items, marks: Marks) -> Statistics:
        assert isinstance(votes, PairVotes)
        ends, n_columns = self.design.pairs.ends, votes.columns.shape[1]
        counts = Counts(
            np.zeros(len(ends)),
            np.zeros((len(self.scores), 1 + n_columns)),
            np.zeros((n_columns, 1 + n_columns)),
            np.zeros((votes.n_assessors, BIASES + n_columns, 1 + BIASES + n_columns)),
            np.zeros((len(self.scores), 2)),
            np.zeros(2),
            np.zeros(1),
        )
        sweep_matches(votes, ends, *self._tables, self.luck, marks, counts)
        counts.change[0] *= self.to_come
        return Statistics(counts)

    def learn(
        self, statistics: Statistics, sweep: int, shards: Shards, items: Items
    ) -> "ComparedVotes":
        design, counts = self.design, statistics.counts
        step, change = self._step(counts), float(counts.change[0]) / self.to_come
        pace = min(self.pace * 1.2, 1.0)
        if self.step and sweep > 3 and change > 0.7 * self.change and step.turns_back(self.step):
            pace = max(self.pace * 0.6, 0.1)
        # The scores follow the biases, which may be hard to tell from them, however far those go.
        biases = step.columns / max(np.abs(step.columns).max() / _MOST_BIAS_STEP, 1)
        moves = step.scores + step.loading @ (step.columns - biases)
        scores = self.scores + pace * np.clip(moves, -_MOST_STEP, _MOST_STEP)
        scores -= design.pairs.group_mean(scores - design.centre, self.anchor)
        told = counts.curves[:, NET]
        spread, anchor, outlying = self._prior(step.network.own(scores - design.centre), told)
        judges, luck = self.judges, self.luck
        if sweep > 1:  # until then there are no scores to judge anything else by
            n_votes = np.append(shards.cast.sum(axis=1), 0)
            crowd = Crowd(n_votes, design.blur, design.fixed, plain_band(shards.cast))
            judges, luck = judges.learn(counts.judges, crowd, pace), self._luck(counts, pace)
        judges = judges.biased(pace * biases)
        # A fit ends with a step, so where sweeps take time and converge fast it can end sooner.
        is_hurried = sweep > 2 and shards.cast.sum() >= _LARGE
        to_come = float(np.clip((change / self.change) ** 2, 0.1, 1)) if is_hurried else 1.0
        return ComparedVotes(
            design, scores, anchor + told, anchor, spread, judges, luck, outlying, step, pace,
            change, to_come,
        )  # fmt: skip

    def _step(self, counts: Counts) -> Step:
        slopes, of_columns = counts.items.copy(), counts.columns.copy()
        design = self.design
        prior = Network(design.pairs, 0 * counts.pairs, self.anchor, design.is_local)
        slopes[:, 0] -= prior.times(self.scores - design.centre)
        of_columns[:, 0] -= _BIAS_WEIGHT * (self.judges.centre[BIASES:] - design.biases)
        curves = of_columns[:, 1:]
        curves += np.tril(curves, -1).T + _BIAS_WEIGHT * np.eye(len(curves))
        return replace(prior, weight=counts.pairs).step(slopes, of_columns)

    def _prior(self, offsets: Floats, told: Floats) -> tuple[Floats, Floats, Floats]:
        """The next `spread`, by MacKay's rule, `anchor` and `outlying`, for a precision `told`."""
        design, group = self.design, self.design.pairs.group
        seen, learned = self.spread * offsets**2 * self.anchor, told / (told + self.anchor)
        usual = (seen.sum() + _IMAGINED * design.spread) / (learned.sum() + _IMAGINED)
        own = (np.bincount(group, seen) + _IMAGINED * usual) / (
            np.bincount(group, learned) + _IMAGINED
        )
        spread = np.maximum(own, design.spread / 2)[group]
        # An item may be an outlier. Its prior is the Gaussian that gives the mixture's mean.
        priors = np.outer(_WIDTHS, spread) + design.unknown
        posteriors, shift = 1 / (1 / priors + told), offsets * (told + self.anchor)
        evidence = (np.log(posteriors / priors) + shift**2 * posteriors) / 2
        log_odds, more = evidence[1] - evidence[0], posteriors[1] - posteriors[0]
        is_outlier = sigmoid(log_odds + np.log(_OUTLIERS / (1 - _OUTLIERS)))
        anchor = 1 / (posteriors[0] + is_outlier * more) - told
        # An interval must hold for the outliers too, however rare they are.
        gained = np.minimum(2 * (shift * more) ** 2, posteriors[1])
        return spread, anchor, np.clip(log_odds, is_outlier, 2) * gained

    def _luck(self, counts: Counts, pace: float) -> float:
        (slope, curve), luck, expected = counts.luck, self.luck, self.design.luck
        # Without prompts, luck is only what makes wins run in circles.
        pull = _LUCK_WEIGHT * (expected - luck) / (1 + min(luck, expected))
        slope += pull if expected else -_NO_LUCK
        moved = luck + pace * slope / (curve + (_LUCK_WEIGHT if expected else _NO_LUCK**2))
        return float(np.clip(moved, max(luck / 2 - 0.2, 0), min(2 * luck + 0.5, _MOST_LUCK)))
