"""One run of the engine over comparisons, and the intervals of its scores."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, Progress, silent
from cobayes.model.engine import Problem, settle
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe import Items
from cobayes.model.observe.comparisons.judges import FEWEST_VOTES, Judges
from cobayes.model.observe.comparisons.kernel import (
    BLAMED,
    MARGIN,
    PULL,
    SHARPNESS,
    WEIGHT,
    flattened,
)
from cobayes.model.observe.comparisons.observation import ComparedVotes, Design
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.clusters import Residuals, find_quirks
from cobayes.model.ranking.feedback import without_feedback
from cobayes.model.ranking.layer import Heard, Layer, heard_of, outcomes, shard_of
from cobayes.model.ranking.network import Network, centred
from cobayes.model.ranking.scores import Scores
from cobayes.model.shard import Shard, Shards
from cobayes.model.terms.context import Context

_EVEN = 0.2  # judges whose say differs by less are weighed alike
_LOUD = 0.2  # of the usual say: one last step cannot mend what a judge with less has done
_MOST_MOVE = 3.0
_HABIT = 0.2  # of a taste: the variance that even a guesser has, beside that which is perceived
_UNIT_VOTES = 20_000
_CALM = 10.0  # votes, or precision, imagined to be just as the plainest model says


class Run(NamedTuple):
    """How the engine is to be run."""

    spread: Callable[[Shard], Shards] = lambda shard: shard
    sweeps: int | None = None
    progress: Progress = silent


class Fitted(NamedTuple):
    layer: Layer
    heard: Heard
    kept: Floats  # [item] the share of its prior's centre in its score
    by_prompt: Scores  # whose uncertainty leaves the judges' tastes out
    oddness: Floats  # [item] above 0 if its judges may differ on it


class _Settled(NamedTuple):
    crowd: ComparedVotes  # after a last step
    swept: ComparedVotes  # before it, as the last sweep saw it
    heard: Heard
    blamed: Floats  # [item] as in `Counts.curves`
    sweeps: int
    change: float


def fit_layer(
    ballots: Ballots,
    design: Design,
    group: Ints,
    name: str,
    run: Run,
    *,
    adds: Floats | None = None,
    is_tamed: bool = False,
) -> Fitted:
    """The scores are relative to the mean of each `group` [item].

    If the last column but one `adds` [item] so much to the scores, their uncertainty is the sum's.
    """
    n_votes = np.bincount(ballots.judge, minlength=ballots.n_judges)
    crowd, swept, heard, blamed, sweeps, change = _settle(ballots, design, n_votes, name, run)
    assert crowd.step
    network = crowd.step.network
    precision = network.diagonal
    by_prompt = find_quirks(_by_prompt(ballots, heard), precision)
    voices = by_voice(ballots, heard, swept.luck, swept.judges, design.leader)
    by_judge = find_quirks(voices, precision)
    say = by_judge.say[design.leader]
    if not is_tamed and (tamed := _tamed(ballots, say)) is not ballots:
        return fit_layer(tamed, design, group, name, run, adds=adds, is_tamed=True)
    inflation = _inflation(heard, blamed / precision)
    crowd, heard = _evened(ballots, crowd, swept.luck, heard, say)
    plain = _laplace(crowd, group, adds).stretched(np.sqrt(inflation))
    if design.is_local:
        plain = without_feedback(plain, ballots, heard)
    scores = plain.stretched(np.sqrt(1 + by_prompt.inflation + by_judge.inflation))
    scores = scores.widened(scores.mean[:, None] * crowd.judges.scale_error(n_votes))
    spread = float(crowd.spread.mean() + np.var(crowd.scores - network.own(crowd.scores)))
    tastes, quirks, unit = by_judge.variance, by_prompt.variance, _unit(ballots, crowd, adds)
    layer = Layer(scores, spread, crowd.judges, crowd.luck, tastes, quirks, unit, sweeps, change)
    kept = crowd.anchor / precision
    untasted = plain.stretched(np.sqrt(1 + by_prompt.inflation))
    return Fitted(layer, heard, kept, untasted, by_judge.oddness)


def _settle(ballots: Ballots, design: Design, n_votes: Ints, name: str, run: Run) -> _Settled:
    # Those with few votes, as most in a public arena, are fitted as one judge: the first.
    is_own = (n_votes >= FEWEST_VOTES) | ~np.isnan(design.fixed[:-1])
    row, rows = np.cumsum(is_own, dtype=np.int32) * is_own, np.r_[-1, np.flatnonzero(is_own), -1]
    shard = shard_of(replace(ballots.votes, assessor=row[ballots.judge], n_assessors=len(rows) - 1))
    design = replace(design, blur=design.blur[rows], fixed=design.fixed[rows])
    start = ComparedVotes.start(design, Judges.start(shard.cast, ballots.columns.shape[1]))
    shards = run.spread(shard)
    problem = Problem(shards, Context(shard.known))
    stage = settle(problem, start, shard.known, name, run.sweeps, run.progress)
    last = stage.crowd.learn(stage.statistics, stage.sweeps, shards, Items(shard.known, np.ones(1)))
    row = np.where(is_own | (n_votes > 0), row, -1)
    swept, last = (replace(each, judges=each.judges.unpooled(row)) for each in (stage.crowd, last))
    gap = np.subtract(*swept.scores.take(ballots.ends).T)
    heard = heard_of(shards, swept, ballots, gap, swept.luck)
    blamed = stage.statistics.counts.curves[:, BLAMED]
    return _Settled(last, swept, heard, blamed, stage.sweeps, stage.change)


def _laplace(crowd: ComparedVotes, group: Ints, adds: Floats | None) -> Scores:
    """With the covariance of independent matches, under shared biases that are unsure too."""
    assert crowd.step
    network, _, _, loading, of_biases = crowd.step
    if adds is not None:
        loading = loading - np.outer(adds, np.eye(len(of_biases))[-2])
    scores = Scores(centred(crowd.scores, group), network.covariance(group), group)
    scores = scores.loosened(np.broadcast_to(crowd.outlying, len(group)))
    return scores.widened(centred(loading, group) @ np.linalg.cholesky(of_biases))


def _inflation(heard: Heard, blamed: Floats) -> Floats:
    """[item] for matches that vary more than they should, and a share `blamed` on the judges."""
    pull, weight = heard.matches[:, PULL], heard.matches[:, WEIGHT]
    dispersion = max((pull @ pull + _CALM) / (weight.sum() + _CALM), 1)
    return np.asarray(dispersion / (1 - np.minimum(blamed, 0.75)))


def _tamed(ballots: Ballots, say: Floats) -> Ballots:
    """With less weight on any judge whose taste may have captured the fit, as a fan's can."""
    if say.min() > _LOUD * say.max():
        return ballots
    relative = say[ballots.judge] / np.median(say[ballots.judge])
    if relative.min() > _LOUD:
        return ballots
    weight = ballots.weight * np.where(relative > _LOUD, 1, relative)
    return replace(ballots, weight=weight.astype(np.float32))


def _evened(
    ballots: Ballots, crowd: ComparedVotes, luck: float, heard: Heard, say: Floats
) -> tuple[ComparedVotes, Heard]:
    """A last step in which each vote counts by its `say` [judge].

    All of a judge's votes repeat one taste, so the busiest must not decide the scores alone.
    """
    if np.ptp(say) < _EVEN:
        return crowd, heard
    matches, say, pairs = heard.matches.copy(), say[ballots.judge], ballots.pairs
    kept, pair = 1 - luck * matches[:, WEIGHT], ballots.pair[ballots.match]
    weight = heard.precision * kept[ballots.match]
    say = say / np.average(say, weights=weight + 1e-12)
    weights, pulls = (
        np.bincount(pair, x, len(pairs.ends)).astype(float)
        for x in (say * weight, (say - 1) * heard.pull)
    )
    moves = Network(pairs, weights, crowd.anchor, crowd.design.is_local).moves(pulls)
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
    return Residuals(
        judge, ballots.ends.take(match, axis=0), pull, curve, weight, gain, ballots.share
    )


def _by_prompt(ballots: Ballots, heard: Heard) -> Residuals:
    pull, weight = heard.matches[:, PULL], heard.matches[:, WEIGHT]
    gain = np.ones(ballots.prompt.max() + 1)
    share = np.ones(len(pull), np.float32)
    if ballots.share.min() < 1:
        share[ballots.match] = ballots.share
    return Residuals(ballots.prompt, ballots.ends, pull, weight, weight, gain, share)
