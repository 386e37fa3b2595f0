"""The whole fit of comparisons: the panel, its correction by trusted verdicts, and the topics."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.echoes.pairs import Echoes
from cobayes.model.observe.comparisons.kernel import DOUBT, MARGIN, PULL, SHARPNESS, flattened
from cobayes.model.observe.comparisons.observation import Design
from cobayes.model.observe.comparisons.votes import FIRST, SECOND, TIE
from cobayes.model.ranking.ballots import Ballots, Voices
from cobayes.model.ranking.fitting import Fitted, Run, fit_layer
from cobayes.model.ranking.layer import Heard, Layer, outcomes
from cobayes.model.ranking.pushes import NO_PUSHES, Pushes, find_pushes
from cobayes.model.ranking.scores import Scores
from cobayes.model.ranking.topics import rank_topics
from cobayes.model.saving import saved

SAMPLED, KNOWN = -2, -1
"""The last two judges stand for the sample and for the known answers."""

# Expected before any vote, and then learned. All are variances in log-odds.
_SCORES, _LUCK, _PANEL_BIAS = 1.0, 4.0, 0.25
_HEEDED = 0.7  # the share of a match's luck that trusted judges are expected to see too
_CERTAIN = 4.0  # the sharpness of a known answer
_SLIP = 0.03  # the share of matches on which a whole panel may be misled
_SHARED = 1.3  # of the luck: how far what a panel sees in a match is its own shared error
_TIES = 0.5  # of the luck's deviation: the least band of people, where a panel may call a tie
_IDEAL = 1.5  # that of the judge whose verdict is right, where nobody is trusted


@saved
@dataclass(frozen=True)
class Ranking:
    """All that was learned. A gap in `scores` is the log-odds of winning, a tie being half."""

    scores: Scores
    topics: Scores | None  # [topic·items + item]
    panel: Layer
    trusted: Layer | None  # its last two columns are the panel's gap and luck
    is_trusted: Bools  # [judge] whether that layer has them
    echoes: Echoes
    pushes: Pushes = NO_PUSHES
    # How verdicts are doubted where nobody is trusted. The defaults are those of format 3.
    power: float = 1.0
    slip: float = 0.1
    ties: float = 0.0

    @property
    def voices(self) -> Voices:
        return Voices.of(self.echoes, len(self.is_trusted))

    def parts(self, ballots: Ballots) -> tuple[Ballots, Ballots]:
        """The panel's votes and the trusted ones, in the order of the fit's `Beliefs`."""
        ours, theirs = split(ballots, self.voices, self.is_trusted)
        return self.pushes.mute(ours), theirs

    def verdicts(self, beliefs: "Beliefs", ends: Ints, *, blind: bool = False) -> Floats:
        """[match, label] what a trusted judge would say; if `blind`, before any has seen it."""
        if not (self.trusted and beliefs.trusted):
            return self._unchecked_verdicts(beliefs.panel)
        margin, doubt = beliefs.trusted.matches[:, [MARGIN, DOUBT]].T
        if blind:
            margin, doubt = self.trusted.gaps(ends)
            doubt = doubt + self.trusted.luck
        lead = panel_columns(self.panel, beliefs.panel, ends) @ self.trusted.judges.centre[-2:]
        return outcomes(margin + lead, doubt, self.trusted.band)

    def _unchecked_verdicts(self, heard: Heard) -> Floats:
        """The labels are those of a sharp judge of the panel, and the probabilities are doubted."""
        panel, (margin, doubt) = self.panel, heard.matches[:, [MARGIN, DOUBT]].T
        least = self.ties * panel.luck**0.5 * panel.judges.has_ties
        own, chances = (
            outcomes(_IDEAL * margin, _IDEAL**2 * doubt, _IDEAL * band)
            for band in (panel.band, max(panel.band, least))
        )
        most = np.where(
            own.argmax(axis=1) == TIE, 1, 0.99 * chances[:, [FIRST, SECOND]].max(axis=1)
        )
        chances[:, TIE] = np.minimum(chances[:, TIE], most)
        chances **= self.power
        chances /= chances.sum(axis=1, keepdims=True)
        labels = np.array([1, panel.judges.has_ties, 1])
        return np.asarray((1 - self.slip) * chances + self.slip * labels / labels.sum())

    def hear(self, ballots: Ballots, items: Ints, judges: Ints) -> "Beliefs":
        """Judge each match from its own votes. `items` and `judges` give rows here, or -1."""
        voices = Voices.of(self.echoes.among(judges, len(self.is_trusted)), len(judges))
        ours, theirs = split(ballots, voices, self.is_trusted[judges] & (judges >= 0))
        panel = self.panel.hear(self.pushes.mute(ours, (judges, items)), items, judges)
        if not self.trusted:
            return Beliefs(panel, None)
        theirs = _beside(theirs, panel_columns(self.panel, panel, items[ballots.ends]))
        return Beliefs(panel, self.trusted.hear(theirs, items, judges))


@saved
class Beliefs(NamedTuple):
    """Of the two parts of the votes that `split` gives."""

    panel: Heard
    trusted: Heard | None


def rank(ballots: Ballots, trusted: Bools, run: Run) -> tuple[Ranking, Beliefs]:
    run.progress("Looking for echoes", 0, 1)
    stand_ins = np.arange(len(trusted)) >= len(trusted) + SAMPLED
    echoes = ballots.echoes(trusted | stand_ins)
    apart = trusted.copy()
    apart[SAMPLED] = True
    cast = np.bincount(ballots.judge, minlength=len(apart))
    apart &= cast[apart].any() and cast[~apart & ~stand_ins].any()
    voices = Voices.of(echoes, len(apart))
    ours, theirs = split(ballots, voices, apart)

    pairs, luck = ballots.pairs, _LUCK * bool(ballots.prompt.max() >= 0)
    fixed = np.where(np.arange(len(apart) + 1) == len(apart) + KNOWN, _CERTAIN, np.nan)
    spread = _SCORES / float(flattened(luck)) ** 2
    design = Design(pairs, np.zeros(pairs.n_items), spread, luck, _blur(ours), fixed, voices.tastes)
    local = replace(design, is_local=pairs.are_local(len(ballots.match)))
    panel = fit_layer(ours, local, pairs.group, "Weighing comparisons", run)
    pushes = find_pushes(ours, panel.layer, panel.oddness, ~(trusted | stand_ins))
    if len(pushes.item):
        ours = pushes.mute(ours)
        panel = fit_layer(ours, local, pairs.group, "Weighing comparisons again", run)
    # The votes fit a reversed ranking as well. Most judges are right, however busy the others.
    if np.sqrt(cast) * ~(apart | stand_ins) @ panel.layer.judges.mean[SHARPNESS, :-1] < 0:
        panel = _mirrored(panel)
    scores, scale, corrected = panel.layer.scores.times(panel.layer.unit), panel.layer.unit, None
    if apart.any():
        corrected = _correct(panel, ours, theirs, design, run)
        if corrected.layer.judges.centre[-2] < 0:  # most of the panel is contrary
            panel = _mirrored(panel)
            corrected = _correct(panel, ours, theirs, design, run)
        scores = _corrected_scores(panel, corrected, ours)
        scale = corrected.layer.unit * corrected.layer.judges.centre[-2]
    topics = rank_topics(panel.layer, ours, design, scores, scale, corrected is not None, run)
    layers = panel.layer, corrected and corrected.layer
    power = (1 + _SHARED * panel.layer.luck) ** -0.5
    return (
        Ranking(scores, topics, *layers, apart, echoes, pushes, power, _SLIP, _TIES),
        Beliefs(panel.heard, corrected and corrected.heard),
    )


def split(ballots: Ballots, voices: Voices, trusted: Bools) -> tuple[Ballots, Ballots]:
    """The panel's votes, and those of the `trusted` [judge]."""
    theirs = trusted[ballots.judge]
    return ballots.take(~theirs).voiced(voices), ballots.take(theirs).voiced(voices)


def panel_columns(panel: Layer, heard: Heard, ends: Ints) -> Floats:
    """[match, 2] the panel's gap in scores, and its opinion of the match's luck."""
    gap = panel.gaps(ends)[0]
    return np.column_stack([gap, heard.matches[:, MARGIN] - gap])


def _beside(ballots: Ballots, columns: Floats) -> Ballots:
    both = np.hstack([ballots.columns, columns[ballots.match]], dtype=np.float32)
    return replace(ballots, columns=both)


def _blur(ballots: Ballots) -> Floats:
    """[judge] among few items, a taste of one's own looks like a sharpness."""
    ways = np.full(ballots.n_judges + 1, ballots.pairs.n_items - 1.0)
    if ballots.prompt.max() >= 0:  # each match that others judged too is another test
        voices = np.add.reduceat(~ballots.joins, ballots.starts[:-1], dtype=np.int32)
        shared = np.repeat(voices > 1, np.diff(ballots.starts))
        ways += np.bincount(ballots.judge[shared], minlength=len(ways))
    return np.asarray(4 / ways**3)


def _correct(panel: Fitted, ours: Ballots, theirs: Ballots, design: Design, run: Run) -> Fitted:
    """Regress the trusted verdicts on the panel's view, with an error of the panel's per item."""
    layer, flat = panel.layer, float(flattened(design.luck))
    theirs = _beside(theirs, panel_columns(layer, panel.heard, theirs.ends))
    scale, biases = float(flattened(layer.luck)) / flat, np.zeros(theirs.columns.shape[1])
    biases[-2:] = scale, _HEEDED * scale
    design = replace(
        design,
        spread=_PANEL_BIAS / flat**2,
        fixed=np.ones(len(design.fixed)),
        biases=biases,
        unknown=~_seen(ours) * scale**2 * layer.spread,
    )
    name, scores = "Heeding trusted verdicts", layer.scores
    return fit_layer(theirs, design, scores.group, name, run, adds=scores.mean)


def _corrected_scores(panel: Fitted, corrected: Fitted, ours: Ballots) -> Scores:
    slope, errors = corrected.layer.judges.centre[-2], corrected.layer.scores
    theirs = panel.by_prompt.stretched(slope * _seen(ours))
    mean = errors.mean + slope * theirs.mean
    total = Scores(mean, errors.uncertainty + theirs.uncertainty, errors.group)
    return total.times(corrected.layer.unit)


def _seen(ballots: Ballots) -> Bools:
    """[item] whether it has a vote."""
    return np.bincount(ballots.ends[ballots.played].ravel(), minlength=ballots.pairs.n_items) > 0


def _mirrored(fitted: Fitted) -> Fitted:
    layer, (matches, pull, precision) = fitted.layer, fitted.heard
    mean, matches = layer.judges.mean.copy(), matches.copy()
    mean[SHARPNESS] *= -1
    matches[:, [MARGIN, PULL]] *= -1
    layer = replace(layer, scores=layer.scores.times(-1), judges=replace(layer.judges, mean=mean))
    heard = Heard(matches, -pull, precision)
    return fitted._replace(layer=layer, heard=heard, by_prompt=fitted.by_prompt.times(-1))
