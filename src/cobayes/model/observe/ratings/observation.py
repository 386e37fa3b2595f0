"""Assessors who rate: of an item with value t, one says leniency + range·t + noise·ε.

ε is Student's t, which lets a mistyped 70 for 7 pass. Each criterion is standardised and learned
on its own. Values are on the scale of those who know, whose mean leniency is 0 and range 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.echoes.meetings import count_meetings
from cobayes.model.echoes.pairs import Echoes, Voices, find_echoes, share_voices
from cobayes.model.expertise.features import Feature
from cobayes.model.expertise.shifts import Shift, learn_shifts, shifted
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe import Items, Statistics
from cobayes.model.observe.classes.sureness import Sureness
from cobayes.model.observe.ratings.kernel import Heard, Sums, rate
from cobayes.model.saving import saved
from cobayes.model.shard import Shards, sample_items
from cobayes.model.tuning import Tuning
from cobayes.model.votes import Votes

_LEAST_VAR = 1e-4  # of the votes' own
_PRIOR_ITEMS, _PRIOR_RATERS = 2.0, 5.0
_FEWEST_VOTES = 1.0  # that the crowd is worth to an assessor's habit
_SURVEY_VOTES, _BINS = 300_000, 5  # for the units, and for echoes
_GRADES = 10
_END_VOTES = 5  # on the lowest or highest value, which show that the scale ends there
_GUESSERS, _SKILL_VAR = 0.1, 0.06  # their share, and the variance of the rest's Fisher's z


@saved
class Units(NamedTuple):
    """Each [criterion]. A standardised vote is (vote − centre) / spread."""

    centre: Floats
    spread: Floats
    low: Floats  # the ends of the scale; infinite where it shows none
    high: Floats

    @classmethod
    def of(cls, values: Floats, criterion: Ints, size: int) -> "Units":
        rows = []
        for own in (values[criterion == c] for c in range(size)):
            own = own if len(own) else values
            core = own.clip(*np.quantile(own, [0.02, 0.98]))
            ends = [
                end if np.count_nonzero(own == end) >= _END_VOTES else side * np.inf
                for end, side in ((own.min(), -1), (own.max(), 1))
            ]
            rows.append([core.mean(), core.std() if np.ptp(core) else own.std() or 1.0, *ends])
        return cls(*np.array(rows).T.copy())

    def graded(self, votes: Votes, places: Floats) -> Votes:
        """With labels that go in steps of half the spread, for `Sureness`."""
        steps = 2 * (places - self.centre.mean()) / self.spread.mean() + _GRADES / 2
        grade = np.nan_to_num(steps).clip(0, _GRADES - 1).astype(np.int32)
        return replace(votes, label=grade[votes.label], n_classes=_GRADES)


@saved
class Raters(NamedTuple):
    """Each [criterion, assessor], standardised."""

    leniency: Floats
    range: Floats
    noise: Floats  # a variance


@saved
class Groups(NamedTuple):
    """How the habits differ between the levels of the assessors' columns."""

    leniency: tuple[Shift, ...] = ()
    noise: tuple[Shift, ...] = ()  # in its logarithm

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(shift.name for shifts in self for shift in shifts))

    def on(self, features: Sequence[Feature], size: int) -> Floats:
        """[2, assessor]"""
        return np.array([shifted(np.zeros(size), shifts, features) for shifts in self])


@saved
@dataclass(frozen=True)
class RatedVotes:
    """An `Observation`, for items whose profiles are their criteria.

    It learns nothing from known answers. Those show the errors that raters share, which it would
    take for each one's own, and the more so if they were picked for being wrong.
    """

    marks: ClassVar[type] = Heard
    fewest_sweeps: ClassVar[int] = 4

    places: Floats  # [label] its number
    units: Units
    raters: Raters
    mean: Floats  # [criterion] of the items' values
    var: Floats
    noise: Floats  # [criterion] the variance of a usual vote
    cast: Floats  # [criterion, assessor] the votes that were learned from
    guessing: Floats  # [assessor] the probability that their votes ignore the items
    echoes: Echoes
    voices: Voices
    tuning: Tuning
    alike: Floats | None = None  # [3, criterion] the votes that it takes to show each own habit
    sureness: Sureness | None = None  # its slopes are in the logarithm of a vote's precision
    groups: Groups = field(default_factory=Groups)
    usual: Floats | None = None  # [2, assessor] by `groups`, while they are being learned

    @classmethod
    def start(
        cls, shards: Shards, places: Floats, criterion: Ints, trusted: Bools, tuning: Tuning
    ) -> "RatedVotes":
        """Everybody alike, so that the first sweep is a robust mean."""
        items = sample_items(shards.per_item, _SURVEY_VOTES, fewest=1)
        votes, size = shards.take(items).votes, int(criterion.max()) + 1
        values, of_vote = places[votes.label], np.repeat(criterion[items], votes.per_item)
        units = Units.of(values, of_vote, size)
        # Echoes show in coarse grades as they do in classes.
        standard = (values - units.centre[of_vote]) / units.spread[of_vote]
        grade = np.searchsorted(np.quantile(standard, np.arange(1, _BINS) / _BINS), standard)
        graded = replace(votes, label=grade.astype(np.int32), n_classes=_BINS)
        echoes = find_echoes(*count_meetings(graded), trusted)
        echoes, half = echoes.where(echoes.bond > 0), np.full(size, 0.5)
        none = np.zeros((size, len(trusted)))
        sureness = None if votes.confidence is None else Sureness.start(units.graded(votes, places))
        return cls(
            places, units, Raters(none, none + 1, none + 0.5), 0 * half, half, half,
            none, none[0], echoes, echoes.voices(trusted), tuning,
            sureness=sureness,
        )  # fmt: skip

    def for_assessors(self, rows: Ints, features: Sequence[Feature] = ()) -> "RatedVotes":
        """For the assessors at `rows`. A row of -1 is a newcomer, who starts from `features`."""
        lean, noisier = self.groups.on(features, len(rows))
        usual = lean, np.ones(1), self.noise[:, None] * np.exp(noisier)
        return replace(
            self,
            raters=Raters._make(
                np.ascontiguousarray(np.where(rows < 0, other, own[:, rows]))
                for own, other in zip(self.raters, usual, strict=True)
            ),
            cast=self.cast[:, rows] * (rows >= 0),
            guessing=np.where(rows < 0, _GUESSERS, self.guessing[rows]),
            echoes=self.echoes.among(rows, len(self.guessing)),
            voices=self.voices.among(rows),
            sureness=self.sureness and self.sureness.among(rows),
            usual=None,
        )

    def with_features(self, statistics: Statistics, features: list[Feature]) -> "RatedVotes | None":
        """Each assessor shrunk toward those like them, if any of the `features` tells habits."""
        n, w, t, tt, y, yt, yy, drawn, _ = np.moveaxis(statistics.counts.own, 2, 0)
        (a, b, noise), m, pool = self.raters, self.mean[:, None], self.noise[:, None]
        errors = yy - 2 * (a * y + b * yt - a * b * t) + a**2 * w + b**2 * tt
        gaps = (y - drawn - b * (t - m * w) - m * w) / noise
        votes = n.sum(axis=0)
        usual = ((errors / pool).sum() + 1e-9) / max(votes.sum(), 1)
        noisier = ((errors / pool).sum(axis=0) / usual - votes) / 2
        leaning = self.noise.mean() / self.tuning.leniency_votes
        groups = Groups(
            learn_shifts(features, gaps.sum(axis=0), (w / noise).sum(axis=0), leaning),
            learn_shifts(features, noisier, votes / 2, 2 / self.tuning.noise_votes),
        )
        if not groups.names:
            return None
        return replace(self, groups=groups, usual=groups.on(features, len(votes)))

    @property
    def prior(self) -> Floats:
        """There are no classes to tell apart."""
        return np.ones(1)

    @property
    def size(self) -> int:
        return 15 * self.cast.size

    @property
    def trusted(self) -> Bools:
        return np.asarray(self.voices.mean == 0)

    @property
    def knows(self) -> Floats:
        """[criterion, assessor] the share of the variance of their votes that is the item."""
        signal = self.raters.range.clip(0) ** 2 * self.var[:, None]
        return np.asarray(signal / (signal + self.raters.noise))

    def unmarked(self, votes: Votes) -> Heard:
        return Heard(np.zeros((votes.n_items, 5)), np.zeros(len(votes.label)))

    def firmness(self, votes: Votes) -> Floats:
        """[vote] what its confidence multiplies its precision by."""
        if not self.sureness or votes.confidence is None:
            return np.ones(len(votes.label))
        z = self.sureness.standardised(self.units.graded(votes, self.places))
        return np.asarray(np.exp(self.sureness.slope[votes.assessor] * z), float)

    def sweep(self, votes: Votes, known: Ints, items: Items, marks: Heard) -> Statistics:
        voice, shape = np.ones(len(votes.label), np.float32), self.cast.shape
        if (self.voices.mean < 1).any():
            share_voices(votes.starts, votes.assessor, self.voices, voice)
        sums = Sums._make(
            np.zeros(size) for size in ((*shape, 9), (*shape, 6), (shape[0], 3), (1,))
        )
        sure = self.firmness(votes) if self.sureness else np.empty(0)
        to_sure = np.zeros((2, len(sure)))
        rate(
            votes.starts, votes.assessor, votes.label, items.profile, voice,
            sure, self.tuning.tail, self.places, self.units.centre, self.units.spread,
            self.mean, self.var, *self.raters, *marks, *sums, to_sure,
        )  # fmt: skip
        if not self.sureness:
            return Statistics(sums)
        graded = self.units.graded(votes, self.places)
        return Statistics(sums, to_sureness=self.sureness.messages(graded, *to_sure))

    def learn(
        self, statistics: Statistics, sweep: int, shards: Shards, items: Items
    ) -> "RatedVotes":
        """Each assessor's line by ridge regression, then all on the scale of those who know.

        How far each habit is shrunk is learned too, from how much the assessors differ in it.
        Only votes side by side show a habit. Otherwise better items would pass for leniency.
        """
        sums = statistics.counts
        n, w, t, tt, y, yt, yy, drawn, cast = np.moveaxis(sums.own, 2, 0)
        size, total, squares = sums.items.T
        mean = total / (size + 1e-9)
        var = (squares - total * mean + _PRIOR_ITEMS * self.var) / (size + _PRIOR_ITEMS)

        m = mean[:, None]  # lines pivot on the mean item, where leniency is measured
        t, tt, yt = t - m * w, tt - 2 * m * t + m**2 * w, yt - m * y
        tuning, (lean, noisier) = self.tuning, (0.0, 0.0) if self.usual is None else self.usual
        start = np.array([tuning.leniency_votes, tuning.range_votes, tuning.noise_votes])[:, None]
        level, slope, steady = (start if self.alike is None else self.alike)[..., None]
        slope, usual = slope * var[:, None], y - drawn + level * (m + lean)
        determinant = (w + level) * (tt + slope) - t**2
        a = (usual * (tt + slope) - (yt + slope) * t) / determinant
        b = ((yt + slope) * (w + level) - usual * t) / determinant
        errors = yy - 2 * (a * y + b * yt - a * b * t) + a**2 * w + b**2 * tt
        crowd = ~self.trusted
        total = errors / np.exp(noisier) @ crowd + _PRIOR_ITEMS * self.noise
        pool = (total / (n @ crowd + _PRIOR_ITEMS))[:, None] * np.exp(noisier)
        noise = ((errors + steady * pool) / (n + steady)).clip(_LEAST_VAR)
        new = replace(self, raters=Raters(a, b, noise), var=var)
        apart = (
            ((a - m - lean) ** 2 + noise * (tt + slope) / determinant) / pool,
            ((b - 1) ** 2 + noise * (w + level) / determinant) * var[:, None] / pool,
            np.log(noise / pool) ** 2 / 2 + 1 / (n + steady),
        )
        seen = (n > 0) & crowd
        alike = (seen.sum(axis=1) + _PRIOR_RATERS) / (
            (np.array(apart) * seen).sum(axis=2) + _PRIOR_RATERS / start
        )

        say = cast * self.voices.mean * np.sqrt(new.knows) + 1e-9
        say /= say.sum(axis=1, keepdims=True)
        centre, stretch = (say * a).sum(axis=1), (say * b).sum(axis=1).clip(0.1)
        b = b / stretch[:, None]
        return replace(
            new,
            raters=Raters(a - b * centre[:, None], b, new.raters.noise),
            mean=centre,
            var=(var * stretch**2).clip(_LEAST_VAR),
            noise=(say * new.raters.noise).sum(axis=1),
            cast=cast.copy(),
            guessing=_guessing(sums.rest),
            alike=alike.clip(_FEWEST_VOTES),
            sureness=self.sureness and self.sureness.learn(statistics.to_sureness),
        )


def _guessing(sums: Floats) -> Floats:
    """[assessor] whether their correlation with the rest is nil, or like that of the others."""
    n, t, tt, y, yt, yy = np.moveaxis(sums, 2, 0)
    n = n + 1e-9
    both, theirs, own = (x.sum(axis=0) for x in (yt - y * t / n, tt - t * t / n, yy - y * y / n))
    z = np.arctanh((both / np.sqrt(np.abs(theirs * own) + 1e-6)).clip(-0.99, 0.99))
    trials = (n - 1).clip(0).sum(axis=0).clip(2) - 2 + 1e-9
    usual = np.average(z, weights=trials * z.clip(1e-3))
    nil, skilled = 1 / trials, 1 / trials + _SKILL_VAR + (usual / 3) ** 2
    odds = (np.log(skilled / nil) - z.clip(0) ** 2 / nil + (z.clip(0) - usual) ** 2 / skilled) / 2
    return sigmoid(odds + np.log(_GUESSERS / (1 - _GUESSERS)))
