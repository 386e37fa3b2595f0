"""What a random sample of answers says about the model itself.

A regression corrects the scale of the votes' term, the balance of the model against the plain
counts, each class's offset (overall and by the levels of item features), which class the crowd's
choice stands for, and each assessor's weight. The weights have heavy tails, so that one judge who
is far better than the rest can take over. Picked answers would teach it their own bias.
"""

from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.expertise.features import Feature
from cobayes.model.maths.logodds import softmax
from cobayes.model.maths.regression import Effect, regress
from cobayes.model.saving import saved
from cobayes.model.trust.pool import Readings
from cobayes.model.tuning import Tuning
from cobayes.model.votes import Votes

MOST_ANSWERS = 3000
"""More would hardly move a few hundred weights."""

_RIVALS = 6  # an item's likeliest classes that enter the regression beside its answer
_MOST_CONFUSED = 30  # classes; a sample is too thin for the confusions among more


@saved
@dataclass(frozen=True)
class Offsets:
    name: str
    levels: tuple[str, ...]
    table: Floats  # [level, class]


@saved
@dataclass(frozen=True)
class Correction:
    slopes: Floats  # of the pooled log-probabilities, the model's reading and the counts'
    offset: Floats  # [class]
    by_level: tuple[Offsets, ...]
    confusion: Floats | None  # [class that the crowd chose, class]
    weight: Floats  # [assessor] log-odds added to the label they gave

    def term(
        self, pooled: Floats, readings: Readings, earned: Floats, features: list[Feature]
    ) -> Floats:
        """`earned` [item, class] is the sum of `weight` over the votes."""
        scale, model, counts = self.slopes
        term = scale * pooled + model * readings.model + counts * readings.counts
        term += earned + self.offset
        if self.confusion is not None:
            term += np.einsum("ja,at->jt", np.exp(pooled), self.confusion)
        named = {feature.name: feature for feature in features}
        for offsets in (offsets for offsets in self.by_level if offsets.name in named):
            level = named[offsets.name].among(offsets.levels)
            term += offsets.table[level] * (level >= 0)[:, None]
        return np.asarray(term)


def recalibrate(
    scores: Floats,
    answers: Ints,
    pooled: Floats,
    readings: Readings,
    votes: Votes,
    features: list[Feature],
    tuning: Tuning,
) -> tuple[Correction, Floats]:
    """The correction of `scores`, and the corrected scores with each item's own answer left out.

    Every argument is about the sampled items alone.
    """
    n_items, n_classes = scores.shape
    ranking, everyone = -scores, np.arange(n_items)[:, None]
    ranking[everyone[:, 0], answers] = -np.inf
    classes = np.argsort(ranking, axis=1, kind="stable")[:, : 1 + _RIVALS]  # the answer comes first
    chosen, cells = (everyone, classes), np.arange(classes.size).reshape(classes.shape)

    def by_class(level: Ints, n_levels: int, spread: float) -> Effect:
        level = level[:, None].astype(np.int64) * n_classes + classes
        return Effect(cells.ravel(), level.ravel(), 1.0, n_levels * n_classes, spread, learned=True)

    model, counts = (_centred(reading[chosen]) for reading in readings[:2])
    units = [1 / (reading.std() + 0.1) for reading in (model, counts)]
    item = np.repeat(everyone, votes.per_item)
    vote, place = np.nonzero(classes[item] == votes.label[:, None])
    spread = tuning.assessor_spread / np.sqrt(votes.per_item.mean())
    effects = [
        Effect.slope(pooled[chosen], tuning.scale_spread),
        Effect.slope(model * units[0], tuning.balance_spread),
        Effect.slope(counts * units[1], tuning.balance_spread),
        Effect(
            cells[item[vote], place], votes.assessor[vote], 1.0, votes.n_assessors, spread,
            learned=True, heavy=True,
        ),
        by_class(0 * answers, 1, tuning.offset_spread),
        *(by_class(f.codes, len(f.levels), tuning.level_spread) for f in features),
    ]  # fmt: skip
    if confused := 2 < n_classes <= _MOST_CONFUSED:
        said = np.arange(n_classes)[:, None, None]
        parts = np.broadcast_arrays(cells, said * n_classes + classes, np.exp(pooled).T[:, :, None])
        cell, level, size = (part[parts[2] > 0.01] for part in parts)
        effects.append(Effect(cell, level, size, n_classes**2, tuning.confusion_spread, True))

    found = regress(scores[chosen], 0 * answers, effects)
    *slopes, weight, offset = found.weights[:5]
    tables = [weights.reshape(-1, n_classes) for weights in found.weights[5:]]
    correction = Correction(
        np.concatenate(slopes) * [1, *units],
        offset,
        tuple(Offsets(f.name, f.levels, t) for f, t in zip(features, tables, strict=False)),
        tables[-1] if confused else None,
        weight,
    )
    blind = softmax(scores + correction.term(pooled, readings, votes.weigh(weight), features))
    blind[chosen] = softmax(found.left_out) * blind[chosen].sum(axis=1, keepdims=True)
    return correction, blind


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=1, keepdims=True))
