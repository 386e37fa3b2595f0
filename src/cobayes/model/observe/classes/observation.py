"""What is learned of assessors who vote for classes, and how a sweep's statistics update it."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cobayes.compute import Bools, Floats, Ints, at_once, thread_map
from cobayes.model.echoes.meetings import Meetings, count_meetings
from cobayes.model.echoes.pairs import NO_ECHOES, Echoes, Voices, find_echoes, share_voices
from cobayes.model.echoes.swarms import find_swarm
from cobayes.model.expertise.features import Feature, profiles
from cobayes.model.expertise.sides import Messages, Side, chance_of_knowing, send_messages
from cobayes.model.maths.logodds import blocks, logit, sigmoid
from cobayes.model.observe import Items, Statistics
from cobayes.model.observe.classes.assignment import assignment
from cobayes.model.observe.classes.guessing import (
    Guessing,
    for_assessors,
    learn_guessing,
    learn_shared_luck,
    own_tables,
    with_dependence,
)
from cobayes.model.observe.classes.kernel import Verdicts, judge, no_counts, no_verdicts
from cobayes.model.observe.classes.sureness import Sureness
from cobayes.model.saving import saved
from cobayes.model.settings import Settings
from cobayes.model.shard import Shard, Shards, sample_items
from cobayes.model.shortlist import in_full, is_wide, shortened
from cobayes.model.votes import Votes

_PRIOR_ITEMS = 2.0  # pseudo-items of each class
# The vote shares keep a learned prior from feeding on itself. This is their weight if all guess.
_SHARES_IN_PRIOR = 0.8
_HEARD = 0.25  # of the usual chance of knowing, from which a vote counts in full in those shares
_MANY_CLASSES = 30
_SURELY = 3.0  # log-odds of knowing
_DEPENDENCE, _DEPENDENCE_SPREAD = 0.08, 0.06  # what real crowds tend to show
_DEPENDENCE_RANGE = (0.002, 0.25)
_PROBED = 2, 4, 6, 8, 12, 16, 24, 32  # sweeps after which the dependence moves, as it soon settles
# The votes on which each is learned; a larger input lends an evenly spread sample.
_DEPENDENCE_VOTES, _MEETING_VOTES = 50_000, 4_000_000
_DEPENDENCE_CELLS = 10_000_000  # votes times classes, which is the work of a sweep


@saved
@dataclass(frozen=True)
class ClassVotes:
    """An `Observation`: an assessor knows an item's class, or else guesses."""

    marks: ClassVar[type] = Verdicts

    extended: bool  # see `Settings`
    cast: Ints  # [assessor, label] the votes that were learned from
    who: Side
    what: Side
    guessing: Guessing
    dependence: float  # of the guesses on one item, from 0 to 1
    dependence_sd: float
    echoes: Echoes
    voices: Voices
    assignment: Floats  # [assessor, class]
    prior: Floats  # [class]
    typical: Floats  # the vector of the average voter, as of the fit
    sureness: Sureness
    recurrence: float = 0.0  # as in `Meetings`

    @classmethod
    def start(
        cls, shards: Shards, settings: Settings, trusted: Bools, ahead: bool = False
    ) -> "ClassVotes":
        """Everybody equally able, so that the first sweep is a soft majority vote.

        To start `ahead` of that sweep, everybody is as able as their agreement suggests.
        `trusted` assessors get no voice here, for they have a term of their own.
        """
        cast = shards.cast
        n_assessors, n_classes = cast.shape
        extended = settings.extended and bool(cast.any())
        assigned: Floats = np.ones(cast.shape)
        echoes, know, habits = NO_ECHOES, np.full(n_assessors, 0.5), np.zeros(cast.shape)
        sureness = Sureness(np.zeros(n_assessors), np.ones(n_assessors), np.zeros(n_assessors))
        recurrence = 0.0
        if extended:
            sample = shards.take(sample_items(shards.per_item, _MEETING_VOTES, fewest=0))
            sureness = Sureness.start(sample.votes)
            meetings, echoes = _met(sample.votes, trusted)
            assigned = assignment(meetings)
            recurrence, likings = meetings.recurrence, meetings.likings()
            if ahead:
                know = meetings.know(likings)
            # With no habits at the start, constant spammers would outvote the rest for good.
            habits = (cast.sum(axis=1) * (1 - know))[:, None] * likings
        table_of = own_tables(cast.sum(axis=1) * extended, n_classes)
        tables = no_counts(n_assessors, 1 + table_of.max(initial=0), n_classes).tables
        guessing = learn_guessing(habits, tables, table_of, know)
        base = float(logit(know).mean()) if ahead else 0.0
        who = Side.start(n_assessors, [], 0, ids=settings.assessor_id, base=base)
        who.vectors.mean[:, 0] = logit(know)
        return cls(
            extended=extended,
            cast=cast,
            who=who,
            what=Side.start(1, [], 0, ids=False, base=None),
            guessing=with_dependence(guessing, _DEPENDENCE) if ahead else guessing,
            dependence=_DEPENDENCE if extended else 0.0,
            dependence_sd=_DEPENDENCE_SPREAD,
            echoes=echoes,
            voices=echoes.voices(trusted),
            assignment=assigned,
            prior=np.full(n_classes, 1 / n_classes),
            typical=np.zeros(1),
            sureness=sureness,
            recurrence=recurrence,
        )

    def believing(self, honest: Bools) -> "ClassVotes":
        """A start at which only the `honest` [assessor] are taken to know."""
        mean = np.where(honest, _SURELY, -_SURELY)[:, None]
        return replace(self, who=replace(self.who, vectors=self.who.vectors._replace(mean=mean)))

    def with_features(
        self,
        assessors: list[Feature],
        items: list[Feature],
        traits: int,
        n_items: int,
        ids: bool,
        points: Floats | None = None,
    ) -> tuple["ClassVotes", Ints]:
        """Expertise free to depend on these features and the items' `ids`; the items' profiles.

        `points` are where the items' traits start, as for `Side.start`.
        """
        profile, columns = profiles(items, n_items)
        if ids:
            profile, columns = np.arange(n_items, dtype=np.int32), items
        has_ids = self.who.own_var is not None
        who = Side.start(len(self.cast), assessors, traits, ids=has_ids, base=self.who.base)
        who.vectors.mean[:, 0] = self.who.vectors.mean[:, 0]
        what = Side.start(
            int(profile.max()) + 1, columns, traits, ids=ids, base=None, points=points
        )
        return replace(self, who=who, what=what), profile

    def for_assessors(self, rows: Ints, features: list[Feature]) -> "ClassVotes":
        """For the assessors at `rows`. A row of -1 is a newcomer, who starts from `features`."""
        new, who = rows < 0, self.who.described(features, rows)
        guessing = for_assessors(self.guessing, rows, sigmoid(who.vectors.mean[:, 0]))
        if new.any() and self.extended:
            guessing = with_dependence(guessing, self.dependence)
        return replace(
            self,
            cast=self.cast[rows] * ~new[:, None],
            who=who,
            guessing=guessing,
            echoes=self.echoes.among(rows, len(self.cast)),
            voices=self.voices.among(rows),
            sureness=self.sureness.among(rows),
            assignment=np.where(new[:, None], 1.0, self.assignment[rows]),
        )

    def reviewed(self) -> "ClassVotes":
        """With what is worked out once the sweeps are over."""
        n_votes, echoes = self.cast.sum(axis=1) + 1e-9, self.echoes
        if not self.has_features:
            echoes = echoes.unexplained(self.know, self.dependence)
        typical = n_votes @ self.who.vectors.mean / (n_votes.sum() + 1e-9)
        return replace(self, echoes=echoes, typical=typical)

    @property
    def know(self) -> Floats:
        """[assessor] the chance of knowing an item that has no features."""
        return sigmoid(self.who.vectors.mean[:, 0])

    @property
    def usual_know(self) -> float:
        n_votes = self.cast.sum(axis=1) * self.voices.mean + 1e-9
        return float(self.know @ n_votes / (n_votes.sum() + 1e-9))

    def heard(self, usual_know: float) -> Floats:
        """[assessor] how far a vote counts in a plain count: not if it is a sure guess."""
        return (self.know / (_HEARD * usual_know)).clip(max=1)

    @property
    def trusted(self) -> Bools:
        return np.asarray(self.voices.mean == 0)

    @property
    def has_features(self) -> bool:
        return bool(self.who.columns or self.what.columns or self.what.own_var is not None)

    @property
    def traits(self) -> int:
        return int(self.who.vectors.mean.shape[1] - 1)

    @property
    def size(self) -> int:
        vectors = self.who.vectors.mean.size + self.what.vectors.mean.size
        return self.guessing.table.size + self.guessing.habit.size + 2 * vectors

    @property
    def fewest_sweeps(self) -> int:
        """Beliefs stand still at first: weights start at zero, and the paper's traits at random."""
        return 1 + 2 * self.has_features + self.traits * (not self.extended)

    def unmarked(self, votes: Votes) -> Verdicts:
        return no_verdicts(votes.n_items, len(votes.label), votes.n_classes)

    def sweep(self, votes: Votes, known: Ints, items: Items, marks: Verdicts) -> Statistics:
        who, what = self.who.vectors, self.what.vectors
        links = votes.starts, votes.assessor, items.profile, marks.slope
        know = chance_of_knowing(*links, who, what)
        know = self.sureness.knowing(know, votes)
        voice, information = np.ones_like(know), np.empty_like(know)
        if (self.voices.mean < 1).any():
            share_voices(votes.starts, votes.assessor, self.voices, voice)
        counts = no_counts(votes.n_assessors, len(self.guessing.table), votes.n_classes)

        def weigh(rows: slice, verdicts: Verdicts) -> None:
            judge(
                votes.starts[rows.start : rows.stop + 1], votes.assessor, votes.label, known[rows],
                know, voice, self.assignment, items.on(rows).context, len(items.context) > 1,
                self.guessing, verdicts, counts, information,
            )  # fmt: skip

        if is_wide(votes.n_classes):
            counts.change[0] = sum(
                _in_full(weigh, rows, marks, votes.n_classes)
                for rows in blocks(votes.n_items, votes.n_classes)
            )
        else:
            weigh(slice(0, votes.n_items), marks)
        to_who, to_what = (Messages(*np.zeros((2, *side.mean.shape))) for side in (who, what))
        send_messages(*links, information, who, what, to_who, to_what)
        to_sureness = self.sureness.messages(votes, marks.slope, information)
        return Statistics(counts, to_who, to_what, to_sureness)

    def learn(
        self, statistics: Statistics, sweep: int, shards: Shards, items: Items
    ) -> "ClassVotes":
        counts, to_who, to_what, to_sureness = statistics
        # The two sides and sureness answer the same votes at once: each goes part of the way.
        step = 1.0 if len(self.what.vectors.mean) == 1 else 0.4
        step = min(step, 0.5) if self.sureness.slope.any() else step
        if len(self.prior) > _MANY_CLASSES and sweep > 4:  # or a guesser's skill swings for good
            step = min(step, 0.6)
        is_ahead = self.extended and self.traits > 0  # the items' traits start in place
        if is_ahead and sweep == 1:
            new = replace(self, who=self.who.learn(to_who, 1.0))
        else:
            step = 0.6 if is_ahead and sweep <= 4 else step
            who, what = self.who.learn(to_who, step), self.what.learn(to_what, step)
            new = replace(self, who=who, what=what)
        prior = _smoothed(counts.classes)
        if not self.extended:
            guessing = learn_shared_luck(len(self.cast), counts.tables)
            return replace(new, guessing=guessing, prior=prior)
        new = replace(new, sureness=self.sureness.learn(to_sureness, step))
        if not self.has_features:  # they would pass off hard topics as a lopsided prior
            said = new.heard(new.usual_know) @ self.cast
            shares = _smoothed(said * counts.classes.sum() / said.sum())
            weight = _SHARES_IN_PRIOR * (1 - new.usual_know) ** 2
            new = replace(new, prior=prior + weight * (shares - prior))
            if sweep in _PROBED:
                most = min(_DEPENDENCE_VOTES, _DEPENDENCE_CELLS // len(prior))
                probes = sample_items(shards.per_item, most)
                dependence, sd = self._dependence(shards.take(probes), items.on(probes))
                new = replace(new, dependence=dependence, dependence_sd=sd)
        guessing = learn_guessing(counts.habits, counts.tables, self.guessing.table_of, new.know)
        return replace(new, guessing=with_dependence(guessing, new.dependence))

    def _dependence(self, sample: Shard, items: Items) -> tuple[float, float]:
        """The top of a parabola through three trials near the last value, and its width."""
        gap = 0.01
        centre = max(self.dependence, _DEPENDENCE_RANGE[0] + gap)

        def log_posterior(value: float) -> float:
            trial = replace(self, guessing=with_dependence(self.guessing, value))
            fit = replace(sample, marks=deepcopy(sample.marks)).sweep(trial, items).counts.fit[0]
            return float(fit - ((value - _DEPENDENCE) / _DEPENDENCE_SPREAD) ** 2 / 2)

        below, at, above = thread_map(log_posterior, (centre - gap, centre, centre + gap))
        curvature = max(2 * at - below - above, (gap / _DEPENDENCE_SPREAD) ** 2)
        move = np.clip(gap * (above - below) / (2 * curvature), -0.08, 0.08)
        # Rounded, or the step would magnify the order in which a cluster adds things up.
        dependence = round(float(np.clip(centre + move, *_DEPENDENCE_RANGE)), 4)
        return dependence, float(gap / np.sqrt(curvature))


def _met(votes: Votes, trusted: Bools) -> tuple[Meetings, Echoes]:
    """A swarm is sought among those who echo nobody. That is mostly all, so both start at once."""
    counted, swarm = at_once(lambda: count_meetings(votes), lambda: find_swarm(votes, ~trusted))
    meetings, suspects = counted
    echoes = find_echoes(meetings, suspects, trusted)
    if ((free := echoes.voices(trusted).mean == 1) == trusted).any():
        swarm = find_swarm(votes, free)
    return meetings, echoes.joined(swarm)


def _in_full(
    weigh: Callable[[slice, Verdicts], None], rows: slice, marks: Verdicts, n_classes: int
) -> float:
    """`weigh` some items over all classes and shorten them again; say how far beliefs moved."""
    before = in_full(marks.belief[rows], n_classes)
    verdicts = Verdicts(np.empty(before.shape), before.copy(), marks.knowers[rows], *marks[3:])
    weigh(rows, verdicts)
    marks.likelihood[rows], marks.belief[rows] = map(shortened, verdicts[:2])
    return float(np.abs(in_full(marks.belief[rows], n_classes) - before).sum() / 2)


def _smoothed(counts: Floats) -> Floats:
    return np.asarray((counts + _PRIOR_ITEMS) / (counts + _PRIOR_ITEMS).sum())
