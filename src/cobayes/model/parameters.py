"""What the assessors and features share, and how a sweep's statistics update it."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from cobayes.compute import Floats, Ints, thread_map
from cobayes.model.assessment import no_counts
from cobayes.model.echoes import NO_ECHOES, Echoes
from cobayes.model.expertise import Side
from cobayes.model.features import Feature
from cobayes.model.guessing import (
    Guessing,
    learn_guessing,
    learn_shared_luck,
    own_tables,
    with_dependence,
)
from cobayes.model.logodds import sigmoid
from cobayes.model.settings import Settings
from cobayes.model.shard import Shard, Shared, Statistics

_PRIOR_ITEMS = 2.0  # pseudo-items of each class
_DEPENDENCE = 0.08  # what real crowds tend to show
_DEPENDENCE_SPREAD = 0.06
_DEPENDENCE_RANGE = (0.002, 0.25)
_SHARES_IN_PRIOR = 0.4  # the vote shares keep a learned prior from feeding on itself


@dataclass(frozen=True)
class Parameters:
    widened: bool
    cast: Ints  # [assessor, label] votes
    who: Side
    what: Side
    profile: Ints  # [item] its entity of `what`
    guessing: Guessing
    dependence: float  # of the guesses on one item, from 0 to 1
    dependence_sd: float
    echoes: Echoes
    prior: Floats  # [class]

    @classmethod
    def start(
        cls, cast: Ints, n_items: int, settings: Settings, echoes: Echoes = NO_ECHOES
    ) -> "Parameters":
        """Everybody alike and no features, so that the first sweep is a soft majority vote."""
        n_assessors, n_classes = cast.shape
        widened = settings.widened and bool(cast.any())
        table_of = own_tables(cast.sum(axis=1) * widened, n_classes)
        nothing = no_counts(n_assessors, 1 + table_of.max(initial=0), n_classes)
        return cls(
            widened=widened,
            cast=cast,
            who=Side.start(n_assessors, [], 0, ids=settings.assessor_id, base=0.0),
            what=Side.start(1, [], 0, ids=False, base=None),
            profile=np.zeros(n_items, np.int32),
            guessing=learn_guessing(
                nothing.habits, nothing.tables, table_of, np.full(n_assessors, 0.5)
            ),
            dependence=_DEPENDENCE if widened else 0.0,
            dependence_sd=_DEPENDENCE_SPREAD,
            echoes=echoes,
            prior=np.full(n_classes, 1 / n_classes),
        )

    def with_features(
        self, assessors: list[Feature], items: list[Feature], traits: int, *, item_id: bool
    ) -> "Parameters":
        """The same assessors, with expertise free to depend on these features."""
        profile, first = np.zeros_like(self.profile), np.zeros(1, np.int64)
        if item_id:
            profile = first = np.arange(len(profile), dtype=np.int32)
        for feature in [] if item_id else items:
            both = profile.astype(np.int64) * len(feature.levels) + feature.codes
            _, first, profile = np.unique(both, return_index=True, return_inverse=True)
        columns = [replace(feature, codes=feature.codes[first]) for feature in items]
        ids = self.who.own_var is not None
        who = Side.start(len(self.cast), assessors, traits, ids=ids, base=self.who.base)
        who.vectors.mean[:, 0] = self.who.vectors.mean[:, 0]
        what = Side.start(len(first), columns, traits, ids=item_id, base=None)
        return replace(self, who=who, what=what, profile=profile.astype(np.int32))

    def with_echoes_reviewed(self) -> "Parameters":
        know = sigmoid(self.who.vectors.mean[:, 0])
        return replace(self, echoes=self.echoes.unexplained(know, self.dependence))

    @property
    def has_features(self) -> bool:
        return bool(self.who.columns or self.what.columns or self.what.own_var is not None)

    @property
    def traits(self) -> int:
        return int(self.who.vectors.mean.shape[1] - 1)

    @property
    def weight(self) -> Floats:
        return self.echoes.weights(len(self.cast))

    def shared(self, context: Floats) -> Shared:
        who, what = self.who.vectors, self.what.vectors
        choirs = self.echoes.choirs(len(self.cast))
        return Shared(who, what, self.guessing, choirs, self.profile, context)

    def learn(self, statistics: Statistics) -> "Parameters":
        counts, to_who, to_what = statistics
        # Both sides answer the same votes at once, so each may only go part of the way.
        step = 1.0 if len(self.what.vectors.mean) == 1 else 0.4
        who, what = self.who.learn(to_who, step), self.what.learn(to_what, step)
        prior = _smoothed(counts.classes)
        if not self.widened:
            guessing = learn_shared_luck(len(self.cast), counts.tables)
            return replace(self, who=who, what=what, guessing=guessing, prior=prior)
        guessing = learn_guessing(
            counts.habits, counts.tables, self.guessing.table_of, sigmoid(who.vectors.mean[:, 0])
        )
        guessing = with_dependence(guessing, self.dependence)
        if self.has_features:  # they would pass off hard topics as a lopsided prior
            return replace(self, who=who, what=what, guessing=guessing)
        said = self.cast.sum(axis=0)
        shares = _smoothed(said * counts.classes.sum() / said.sum())
        prior += _SHARES_IN_PRIOR * (shares - prior)
        return replace(self, who=who, what=what, guessing=guessing, prior=prior)

    def learn_dependence(self, sample: Shard, shared: Shared) -> "Parameters":
        """A Newton step toward the dependence that makes the sample's votes likeliest."""
        gap = 0.01
        centre = max(self.dependence, _DEPENDENCE_RANGE[0] + gap)

        def log_posterior(value: float) -> float:
            trial = shared._replace(guessing=with_dependence(self.guessing, value))
            fit = replace(sample, verdicts=deepcopy(sample.verdicts)).sweep(trial).counts.fit[0]
            return float(fit - ((value - _DEPENDENCE) / _DEPENDENCE_SPREAD) ** 2 / 2)

        below, at, above = thread_map(log_posterior, (centre - gap, centre, centre + gap))
        curvature = max(2 * at - below - above, (gap / _DEPENDENCE_SPREAD) ** 2)
        move = np.clip(gap * (above - below) / (2 * curvature), -0.08, 0.08)
        # Rounded, or the step would magnify the order in which a cluster adds things up.
        dependence = round(float(np.clip(centre + move, *_DEPENDENCE_RANGE)), 4)
        return replace(self, dependence=dependence, dependence_sd=float(gap / np.sqrt(curvature)))


def _smoothed(counts: Floats) -> Floats:
    return np.asarray((counts + _PRIOR_ITEMS) / (counts + _PRIOR_ITEMS).sum())
