"""One run of the engine over comparisons, and what it leaves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, Progress, silent
from cobayes.model.engine import Problem, settle
from cobayes.model.logodds import sigmoid
from cobayes.model.observe import Items
from cobayes.model.observe.comparisons.judges import Judges
from cobayes.model.observe.comparisons.kernel import (
    BIASES,
    BLAMED,
    DOUBT,
    MARGIN,
    PULL,
    SHARPNESS,
    WEIGHT,
    flattened,
)
from cobayes.model.observe.comparisons.observation import ComparedVotes, Design
from cobayes.model.observe.comparisons.votes import PairVotes
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.clusters import Residuals, find_quirks
from cobayes.model.ranking.network import Network, Pairs, centred
from cobayes.model.ranking.scores import Scores
from cobayes.model.saving import saved
from cobayes.model.shard import Shard, Shards
from cobayes.model.terms.context import Context
from cobayes.model.votes import UNKNOWN

_FROZEN_SWEEPS = 8
_EVEN, _MOST_MOVE = 0.2, 3.0  # see `_evened`
_HABIT = 0.2  # of a taste: the variance that even a guesser has, beside that which is perceived
_UNIT_VOTES = 20_000
_CALM = 10.0  # votes, or precision, imagined to be just as the plainest model says


class Run(NamedTuple):
    """How the engine is to be run."""

    spread: Callable[[Shard], Shards] = lambda shard: shard
    sweeps: int | None = None
    progress: Progress = silent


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
        shard = _shard(replace(ballots.votes, pair=ballots.match))
        frozen = ComparedVotes(design, np.append(gap, 0), sure, sure, 0.0, crowd, self.luck)
        for _ in range(_FROZEN_SWEEPS):
            shard.sweep(frozen, Items(shard.known, np.ones((1, 1))))
        return _heard(shard, frozen, ballots, gap, doubt + self.luck)


def outcomes(x: Floats, variance: Floats, band: Floats | float) -> Floats:
    """[vote, label] for an x with that mean and variance."""
    flat = flattened(variance)
    first, second = (np.exp(-np.logaddexp(0, flat * (band - side))) for side in (x, -x))
    return np.column_stack([first, np.maximum(1 - first - second, 0) * (band > 0), second])


class Fitted(NamedTuple):
    layer: Layer
    heard: Heard
    kept: Floats  # [item] the share of its prior's centre in its score
    by_prompt: Scores  # whose uncertainty leaves the judges' tastes out


def fit_layer(
    ballots: Ballots,
    design: Design,
    group: Ints,
    name: str,
    run: Run,
    *,
    start: Judges | None = None,
    adds: Floats | None = None,
) -> Fitted:
    """The scores are relative to the mean of each `group` [item].

    If the last column but one `adds` [item] so much to the scores, their uncertainty is the sum's.
    """
    shard = _shard(ballots.votes)
    start = start or Judges.start(shard.cast, ballots.columns.shape[1])
    shards = run.spread(shard)
    problem, crowd = Problem(shards, Context(shard.known)), ComparedVotes.start(design, start)
    stage = settle(problem, crowd, shard.known, name, run.sweeps, run.progress)
    swept = stage.crowd
    crowd = swept.learn(stage.statistics, stage.sweeps, shards, Items(shard.known, np.ones(1)))
    step = crowd.step
    assert step
    gap = np.subtract(*swept.scores.take(ballots.ends).T)
    heard = _heard(shards, swept, ballots, gap, swept.luck)

    by_prompt = find_quirks(_by_prompt(ballots, heard), crowd.precision)
    by_judge = find_quirks(
        by_voice(ballots, heard, swept.luck, swept.judges, design.leader), crowd.precision
    )
    pull, weight = heard.matches[:, PULL], heard.matches[:, WEIGHT]
    dispersion = max((pull @ pull + _CALM) / (weight.sum() + _CALM), 1)
    crowd, heard = _evened(ballots, crowd, swept, heard, by_judge.say[design.leader])
    plain = Scores(centred(crowd.scores, group), step.network.covariance(group), group)
    loading = step.loading.copy()
    if adds is not None:
        loading[:, -2] -= adds
    plain = plain.widened(centred(loading, group) @ np.linalg.cholesky(step.covariance))
    blamed = np.minimum(stage.statistics.counts.curves[:, BLAMED] / crowd.precision, 0.75)
    plain = plain.stretched(np.sqrt(dispersion / (1 - blamed)))
    scores = plain.stretched(np.sqrt(1 + by_prompt.inflation + by_judge.inflation))
    scores = scores.widened(scores.mean[:, None] * crowd.judges.scale_error(shard.cast.sum(axis=1)))
    layer = Layer(
        scores,
        crowd.spread,
        crowd.judges,
        crowd.luck,
        by_judge.variance,
        by_prompt.variance,
        _unit(ballots, crowd, adds),
        stage.sweeps,
        stage.change,
    )
    kept = crowd.anchor / crowd.precision
    return Fitted(layer, heard, kept, plain.stretched(np.sqrt(1 + by_prompt.inflation)))


def _evened(
    ballots: Ballots, crowd: ComparedVotes, swept: ComparedVotes, heard: Heard, say: Floats
) -> tuple[ComparedVotes, Heard]:
    """A last step in which each vote counts by its `say` [judge].

    All of a judge's votes repeat one taste, so the busiest must not decide the scores alone.
    """
    if np.ptp(say) < _EVEN:
        return crowd, heard
    matches, say, pairs = heard.matches.copy(), say[ballots.judge], ballots.pairs
    kept, pair = 1 - swept.luck * matches[:, WEIGHT], ballots.pair[ballots.match]
    weight = heard.precision * kept[ballots.match]
    say = say / np.average(say, weights=weight + 1e-12)
    weights, pulls = (
        np.bincount(pair, x, len(pairs.ends)).astype(float)
        for x in (say * weight, (say - 1) * heard.pull)
    )
    moves = Network(pairs, weights, crowd.anchor).moves(pulls)
    moves = np.clip(moves, -_MOST_MOVE, _MOST_MOVE)
    gaps = np.subtract(*moves[ballots.ends.T])
    matches[:, MARGIN] += kept * gaps
    matches[:, PULL] -= matches[:, WEIGHT] * gaps
    pull = heard.pull - weight * gaps[ballots.match]
    return replace(crowd, scores=crowd.scores + moves), Heard(matches, pull, heard.precision)


def _unit(ballots: Ballots, crowd: ComparedVotes, adds: Floats | None) -> float:
    """The slope of a plain Bradley-Terry model on the votes that this one expects.

    Sides and controls are left out, and judges count by their sharpness.
    """
    rows = slice(None, None, 1 + len(ballots.match) // _UNIT_VOTES)
    judges, judge, match = crowd.judges, ballots.judge[rows], ballots.match[rows]
    scores, luck = crowd.scores, crowd.luck
    if adds is not None:
        scores = scores + judges.centre[-2] * adds
        luck += float(np.mean((judges.centre[-1] * ballots.columns[rows, -1]) ** 2))
    gap = np.abs(np.subtract(*scores[ballots.ends[match].T])) + 1e-3
    sharpness = np.abs(judges.mean[SHARPNESS, judge])
    wins = outcomes(sharpness * gap, sharpness**2 * luck, judges.band[judge]) @ [1, 0.5, 0]
    unit = 0.0
    for _ in range(8):  # Newton's steps, which rise to it
        fitted = sigmoid(unit * gap)
        unit += (
            (sharpness * gap) @ (wins - fitted) / ((sharpness * gap**2) @ (fitted * (1 - fitted)))
        )
    seen = len(ballots.match)  # a few ties must not pass for proof that all are equal
    return float((seen * unit + _CALM * flattened(luck)) / (seen + _CALM))


def by_voice(
    ballots: Ballots, heard: Heard, luck: float, judges: Judges, leader: Ints
) -> Residuals:
    """The voices, clustered by judge."""
    match, judge, pull, precision = ballots.match, ballots.judge, heard.pull, heard.precision
    judge, joined = leader.astype(np.int32)[judge], np.flatnonzero(ballots.joins)
    if len(joined):  # the first vote of a voice stands for all
        run = np.append(True, np.diff(joined) > 1)
        firsts = (joined[run] - 1)[np.cumsum(run) - 1]
        pull, precision, judge[joined] = pull.copy(), precision.copy(), -1
        for each in (pull, precision):
            np.add.at(each, firsts, each[joined])
    weight = precision * (1 - luck * heard.matches[:, WEIGHT]).take(match)
    curve = precision - luck * precision * weight
    sharpness = np.abs(judges.mean[SHARPNESS]) + 1e-9
    gain = np.sqrt((sharpness**2 + _HABIT) / (1 + _HABIT)) / sharpness
    return Residuals(judge, ballots.ends.take(match, axis=0), pull, curve, weight, gain)


def _by_prompt(ballots: Ballots, heard: Heard) -> Residuals:
    pull, weight = heard.matches[:, PULL], heard.matches[:, WEIGHT]
    gain = np.ones(ballots.prompt.max() + 1)
    return Residuals(ballots.prompt, ballots.ends, pull, weight, weight, gain)


def _shard(votes: PairVotes) -> Shard:
    return Shard(votes, np.full(votes.n_items, UNKNOWN, np.int32))


def _heard(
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
