"""Comparisons as an `Observation`: the sweep's statistics move the scores, judges and luck."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.observe import Items, Statistics
from cobayes.model.observe.comparisons.judges import Judges
from cobayes.model.observe.comparisons.kernel import BIASES, Counts, Marks, sweep_matches
from cobayes.model.observe.comparisons.votes import PairVotes
from cobayes.model.ranking.network import Network, Pairs, Step
from cobayes.model.shard import Shards
from cobayes.model.votes import Votes

_IMAGINED = 2.0  # items whose scores lie as far apart as `Design.spread` says
_LUCK_WEIGHT = 0.5  # the curvature of the prior of the luck's variance
_BIAS_WEIGHT = 2.0  # the same of a bias that all judges share
_MOST_LUCK = 16.0  # judges who always agree would raise it for ever
_MOST_STEP = 2.0


@dataclass(frozen=True)
class Design:
    """What a fit holds fixed."""

    pairs: Pairs
    centre: Floats  # [item] of its prior
    spread: float  # the variance about it that is expected, and then learned
    luck: float  # the same of a match's margin about the gap in scores
    blur: Floats  # [judge] see `Judges.learn`
    fixed: Floats
    biases: Floats | float = 0.0  # [column] those that are expected of all judges
    tails: float = np.inf  # the degrees of freedom of the items' prior
    unknown: Floats | float = 0.0  # [item] variance that its prior has beyond the learned one


@dataclass(frozen=True)
class ComparedVotes:
    design: Design
    scores: Floats  # [item]
    precision: Floats  # [item] given all the others; infinite where the scores are not to move
    anchor: Floats  # [item] the precision of its prior
    spread: float
    judges: Judges
    luck: float
    step: Step | None = None  # the last, which knows the scores' covariance
    pace: float = 1.0  # the share of their step that judges and luck take
    change: float = np.inf  # in the last sweep

    marks: ClassVar[type] = Marks
    prior: ClassVar[Floats] = np.ones(1)
    fewest_sweeps: ClassVar[int] = 3

    @classmethod
    def start(cls, design: Design, judges: Judges) -> "ComparedVotes":
        anchor = 1 / (np.full(len(design.centre), design.spread) + design.unknown)
        sure = np.full(len(anchor), np.inf)
        return cls(design, design.centre, sure, anchor, design.spread, judges, design.luck)

    @property
    def size(self) -> int:
        return 4 * (len(self.design.pairs.ends) + 3 * len(self.scores) + 4 * self.judges.mean.size)

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        return np.column_stack([self.scores, self.precision, self.anchor]), self.judges.table

    def unmarked(self, votes: Votes) -> Marks:
        return Marks(np.zeros((votes.n_items, 4)), *np.zeros((3, len(votes.label))))

    def sweep(self, votes: Votes, known: Ints, items: Items, marks: Marks) -> Statistics:
        assert isinstance(votes, PairVotes)
        ends, n_columns = self.design.pairs.ends, votes.columns.shape[1]
        counts = Counts(
            np.zeros(len(ends)),
            np.zeros((len(self.scores), 1 + n_columns)),
            np.zeros((n_columns, 1 + n_columns)),
            np.zeros((votes.n_assessors, BIASES + n_columns, 1 + BIASES + n_columns)),
            np.zeros(2),
            np.zeros(1),
        )
        sweep_matches(
            votes.starts, votes.assessor, votes.label, votes.pair, votes.columns, votes.weight,
            votes.joins, ends, *self._tables, self.luck, marks, counts,
        )  # fmt: skip
        return Statistics(counts)

    def learn(
        self, statistics: Statistics, sweep: int, shards: Shards, items: Items
    ) -> "ComparedVotes":
        design, counts, judges = self.design, statistics.counts, self.judges
        network = Network(design.pairs, counts.pairs, self.anchor)
        slopes, of_columns = counts.items.copy(), counts.columns.copy()
        slopes[:, 0] -= self.anchor * (self.scores - design.centre)
        of_columns[:, 0] -= _BIAS_WEIGHT * (judges.centre[BIASES:] - design.biases)
        of_columns[:, 1:] += _BIAS_WEIGHT * np.eye(len(of_columns))
        step = network.step(slopes, of_columns)
        scores = self.scores + np.clip(step.scores, -_MOST_STEP, _MOST_STEP)
        scores -= design.pairs.group_mean(scores - design.centre, self.anchor)

        squares, learned = (scores - design.centre) ** 2, 1 - self.anchor / network.diagonal
        scaled = squares * self.anchor * self.spread
        spread = (scaled.sum() + _IMAGINED * design.spread) / (learned.sum() + _IMAGINED)
        own = (squares + 1 / network.diagonal - spread) / (design.tails + 1)
        anchor = 1 / (spread + own + design.unknown)

        luck, change, n_votes = self.luck, float(counts.change[0]), shards.cast.sum(axis=1)
        is_swinging = sweep > 3 and change > 0.9 * self.change
        pace = max(self.pace * 0.6, 0.2) if is_swinging else min(self.pace * 1.1, 1.0)
        if sweep > 1:  # until then there are no scores to judge anything else by
            slope, curve = counts.luck
            slope += _LUCK_WEIGHT * (design.luck - luck) / (1 + luck)
            luck = np.clip(
                luck + pace * slope / (curve + _LUCK_WEIGHT),
                max(luck / 2 - 0.2, 0),
                min(2 * luck + 0.5, _MOST_LUCK),
            )
            judges = judges.learn(
                counts.judges, step.columns, n_votes, design.blur, design.fixed, pace
            )
        else:
            judges = judges.biased(step.columns)
        return ComparedVotes(
            design,
            scores,
            network.diagonal,
            anchor,
            float(spread),
            judges,
            float(luck),
            step,
            pace,
            change,
        )
