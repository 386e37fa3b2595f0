"""The expertise model: the log-odds that assessor i knows item j (the paper's equation 8).

    u = bias(i) + bias(j) + traits(i) · traits(j)

Biases and traits are sums of feature weights with factorised Gaussian beliefs. Each vote sends a
Gaussian message on u, and the product passes variational messages, as in Matchbox.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, kernel, unsigned
from cobayes.model.expertise.features import Feature
from cobayes.model.saving import saved

_BASE_VARIANCE = 4.0  # of the overall log-odds of knowing
_VARIANCE_GUESS = 1.5  # of each set of weights, until the data say otherwise
_GUESS_LEVELS, _GUESS_IDS = 3.0, 15.0  # the weight of that guess, for a column and for ids
# Of each assessor. With few votes apiece, many would shrink their skills' variance to nothing.
_GUESS_SHARE = 0.1
_MOST_VARIANCE = 4.0  # pure guessers lie at minus infinity, and would raise it without end
_LONGEST_STEP = 1.5  # in log-odds, for one sweep
_LIMIT = 7.0  # nobody knows or guesses everything


@saved
class Vectors(NamedTuple):
    """Gaussian beliefs [entity, 1 + traits]; column 0 is the bias."""

    mean: Floats
    var: Floats


class Messages(NamedTuple):
    """What the votes say of each entity's vector, in natural parameters. Additive."""

    shift: Floats
    precision: Floats


@saved
@dataclass(frozen=True)
class Weights:
    """One feature's weights [level, 1 + traits], which share a learned prior variance."""

    name: str
    levels: tuple[str, ...]
    codes: Ints  # [entity] level
    mean: Floats
    var: Floats
    prior_var: Floats  # [1 + traits]

    @property
    def feature(self) -> Feature:
        return Feature(self.name, self.levels, self.codes)


@saved
@dataclass(frozen=True)
class Side:
    """The assessors or the items. Items that share every feature are one entity."""

    base: float | None  # the overall log-odds, which the assessors' side holds
    columns: tuple[Weights, ...]
    own_var: Floats | None  # [1 + traits] prior variance of what features miss, if ids are used
    vectors: Vectors

    @classmethod
    def start(
        cls,
        size: int,
        features: list[Feature],
        traits: int,
        *,
        ids: bool,
        base: float | None,
        points: Floats | None = None,
    ) -> "Side":
        """The prior. Zero traits would never move, so the items' start at seeded random points.

        `points` [level of each feature, trait], of unit variance, replace those.
        """
        random = np.random.default_rng(0)
        n_parts = max(1, len(features) + ids)
        prior_var = np.full(1 + traits, _VARIANCE_GUESS / n_parts)
        spread = np.sqrt(prior_var) * (np.arange(1 + traits) > 0) * (base is None)
        ends = np.cumsum([0, *(len(feature.levels) for feature in features)])
        means = random.normal(size=(ends[-1], 1 + traits))
        if points is not None:
            means[:, 1:] = points
        columns = tuple(
            Weights(f.name, f.levels, f.codes, spread * part, np.zeros_like(part), prior_var)
            for f, part in zip(features, np.split(means, ends[1:-1]), strict=False)
        )
        mean = sum((c.mean[c.codes] for c in columns), np.zeros((size, 1 + traits)))
        if ids and not columns:
            mean += spread * random.normal(size=mean.shape)
        mean[:, 0] += base or 0.0
        return cls(base, columns, prior_var if ids else None, Vectors(mean, np.zeros_like(mean)))

    def learn(self, messages: Messages, step: float) -> "Side":
        """The beliefs given `messages`, moved only `step` of the way (1 is no damping)."""
        old = self.vectors.mean
        own_var = 0.0 if self.own_var is None else self.own_var
        shift, precision = self.without_ids(messages)
        base, explained = self.base, self._explained(self.base, self.columns)
        columns, var = list(self.columns), np.zeros_like(old)
        if base is not None:
            pull = (shift - precision * explained)[:, 0].sum() - base / _BASE_VARIANCE
            move = step * _limited(pull / (precision[:, 0].sum() + 1 / _BASE_VARIANCE))
            base += float(move)
            explained[:, 0] += move
        for index, column in enumerate(columns):
            size = len(column.mean)
            pull = sum_by(column.codes, shift - precision * explained, size)
            level_var = 1 / (sum_by(column.codes, precision, size) + 1 / column.prior_var)
            move = step * _limited(level_var * (pull - column.mean / column.prior_var))
            mean = column.mean + move
            prior_var = _variance(mean, 1 - level_var / column.prior_var, _GUESS_LEVELS)
            columns[index] = replace(column, mean=mean, var=level_var, prior_var=prior_var)
            explained += move[column.codes]
            var += level_var[column.codes]
        if self.own_var is None:
            return Side(base, tuple(columns), None, Vectors(explained, var))
        learned = own_var * precision  # the share of each own weight that the votes settle
        target = explained + own_var * (shift - precision * explained)
        mean = old + step * _limited(target - old)
        var = (1 - learned) * (own_var + (1 - learned) * var)
        weight = np.full(old.shape[1], _GUESS_IDS)
        if base is not None:
            weight[0] = max(_GUESS_IDS, _GUESS_SHARE * len(old))
        own = _variance(target - explained, learned, weight)
        return Side(base, tuple(columns), own, Vectors(mean, var))

    def described(self, features: list[Feature], rows: Ints) -> "Side":
        """Other entities: those at `rows`, or for -1 a new one that has only its `features`.

        A level or a column that is not there counts as the average level.
        """
        new, named = rows < 0, {feature.name: feature for feature in features}
        if not new.any():
            same = tuple(replace(column, codes=column.codes[rows]) for column in self.columns)
            return Side(self.base, same, self.own_var, Vectors(*(v[rows] for v in self.vectors)))
        mean, var = np.zeros((2, len(rows), self.vectors.mean.shape[1]))
        mean[:, 0], columns = self.base or 0.0, []
        var += 0.0 if self.own_var is None else self.own_var
        for column in self.columns:
            codes = named[column.name].among(column.levels) if column.name in named else rows | -1
            codes = np.where(new, codes, column.codes[rows])
            mean += np.vstack([column.mean, column.mean.mean(axis=0)])[codes]
            var += np.vstack([column.var, column.prior_var])[codes]
            columns.append(replace(column, codes=codes))
        mean[~new], var[~new] = (part[rows[~new]] for part in self.vectors)
        return Side(self.base, tuple(columns), self.own_var, Vectors(mean, var))

    def without_ids(self, messages: Messages) -> Messages:
        """What `messages` say of the features, once each entity's own weight is integrated out."""
        if self.own_var is None:
            return messages
        kept = 1 / (1 + messages.precision * self.own_var)
        return Messages(messages.shift * kept, messages.precision * kept)

    def _explained(self, base: float | None, columns: tuple[Weights, ...]) -> Floats:
        total = sum((c.mean[c.codes] for c in columns), np.zeros_like(self.vectors.mean))
        total[:, 0] += base or 0.0
        return total


def _limited(move: Floats) -> Floats:
    return np.clip(move, -_LONGEST_STEP, _LONGEST_STEP)


def _variance(mean: Floats, learned: Floats, weight: Floats | float) -> Floats:
    """MacKay's update of a prior variance, itself under a weak prior."""
    squares = np.einsum("ij,ij->j", mean, mean) + weight * _VARIANCE_GUESS
    return np.asarray(np.minimum(squares / (learned.sum(axis=0) + weight), _MOST_VARIANCE))


def sum_by(codes: Ints, values: Floats, size: int) -> Floats:
    """The rows of `values` added up by code."""
    return np.stack([np.bincount(codes, column, size) for column in values.T], axis=1)


def chance_of_knowing(
    starts: Ints, assessors: Ints, profiles: Ints, slope: Floats, who: Vectors, what: Vectors
) -> Floats:
    """k for each vote, with that vote's last message (`slope`) taken out.

    The paper's Gaussian-to-Beta link has the mean σ(u), whatever the variance.
    """
    odds_against = np.empty(len(assessors), np.float32)
    _cavities(starts, assessors, profiles, slope, who, what, odds_against)
    np.exp(odds_against, out=odds_against)  # NumPy's exp is vectorised, numba's is not
    odds_against += 1
    return np.reciprocal(odds_against, out=odds_against)


@kernel
def _cavities(
    starts: Ints,
    assessors: Ints,
    profiles: Ints,
    slope: Floats,
    who: Vectors,
    what: Vectors,
    minus_u: Floats,
) -> None:
    s, s_var = who
    z, z_var = what
    for j in range(len(profiles)):
        p = unsigned(profiles[j])
        for v in range(unsigned(starts[j]), unsigned(starts[j + 1])):
            m = unsigned(assessors[v])
            mean, var = s[m, 0] + z[p, 0], s_var[m, 0] + z_var[p, 0]
            for d in range(unsigned(1), unsigned(s.shape[1])):
                mean += s[m, d] * z[p, d]
                var += s_var[m, d] * z[p, d] ** 2 + z_var[p, d] * s[m, d] ** 2
            minus_u[v] = min(max(var * slope[v] - mean, -_LIMIT), _LIMIT)


@kernel
def send_messages(
    starts: Ints,
    assessors: Ints,
    profiles: Ints,
    slope: Floats,
    information: Floats,
    who: Vectors,
    what: Vectors,
    to_who: Messages,
    to_what: Messages,
) -> None:
    """Add each vote's Gaussian message on u to `to_who` and `to_what`."""
    s, s_var = who
    z, z_var = what
    s_shift, s_precision = to_who
    z_shift, z_precision = to_what
    for j in range(len(profiles)):
        p, first, end = unsigned(profiles[j]), unsigned(starts[j]), unsigned(starts[j + 1])
        slopes = informations = 0.0
        for v in range(first, end):
            m, g, h = unsigned(assessors[v]), np.float64(slope[v]), np.float64(information[v])
            s_shift[m, 0] += g + h * s[m, 0]
            s_precision[m, 0] += h
            slopes += g
            informations += h
        z_shift[p, 0] += slopes + informations * z[p, 0]
        z_precision[p, 0] += informations
        for d in range(unsigned(1), unsigned(s.shape[1])):
            topic, square, shift, precision = z[p, d], z[p, d] ** 2 + z_var[p, d], 0.0, 0.0
            for v in range(first, end):
                m, h = unsigned(assessors[v]), np.float64(information[v])
                trait = s[m, d]
                pull = slope[v] + h * trait * topic
                s_shift[m, d] += pull * topic
                s_precision[m, d] += h * square
                shift += pull * trait
                precision += h * (trait * trait + s_var[m, d])
            z_shift[p, d] += shift
            z_precision[p, d] += precision
