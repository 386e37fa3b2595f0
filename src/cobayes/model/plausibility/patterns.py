"""What tells a graph's statements from corrupted ones, learned with no labels.

Some statements are left out, and each is set beside two copies with another object of its
relation: one drawn evenly, and one by how often it occurs.
"""

from dataclasses import dataclass

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.evidence import CERTAIN
from cobayes.model.maths.correction import learn
from cobayes.model.maths.regression import Effect
from cobayes.model.plausibility.neighbours import (
    CAUTION,
    Graph,
    Links,
    Surroundings,
    are_stated,
    surroundings,
)

FOLDS, LESSONS = 10, 6000
"""A tenth is left out at a time, until this many statements have been."""

HALF_BELIEVED = 10
"""A relation's patterns count by half once this many of its statements have been left out."""

FEATURES = ("like subject", "like object", "link", "path", "clue")

_BLOCK = 50_000


@dataclass(frozen=True)
class Findings:
    """On some statements. `parts` add up to `log_odds`, but for a constant of the relation."""

    log_odds: Floats  # against a corrupted statement; 0 where the graph has nothing to say
    features: Floats  # [statement, feature] standardised
    parts: Floats  # [statement, feature]
    share: Floats  # [statement, end] of the entities like that end, by likeness, that back it
    example: Ints  # [statement, end]
    clue: Ints  # [statement, 4] the subject's best: a label, its other end, peers, backers
    paths: Ints  # [statement, steps - 1, 3] the most telling of each length


@dataclass(frozen=True)
class Patterns:
    kinds: Ints  # (kinds of path,) sorted
    telling: Floats  # (kinds of path,) the log of how much more often one joins a true statement
    mean: Floats  # (features,)
    deviation: Floats
    weights: Floats
    level: Floats  # (relations,)
    scale: Floats  # (relations,)

    @classmethod
    def learned_from(cls, graph: Graph, n_relations: int) -> "Patterns | None":
        """None if leaving a statement out always takes one of its ends with it."""
        triples, true, around = _lessons(graph)
        if not true.any():
            return None
        keys = _kinds(triples, around, n_relations)
        kinds, kind = np.unique(keys, return_inverse=True)
        hits, misses = (
            np.bincount(kind[side].ravel(), minlength=len(kinds)) for side in (true, ~true)
        )
        # A lesson must not vouch for its own paths.
        own = _telling(hits[kind] - true[:, None], misses[kind] - ~true[:, None]) * (keys >= 0)
        features = _features(around, own)[0]
        mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.1
        features = (features - mean) / deviation

        evidence, size, relation = np.where(true, CERTAIN, -CERTAIN), len(true), triples[:, 1]
        n_true, n_false = (
            np.bincount(relation[side], minlength=n_relations) for side in (true, ~true)
        )
        chance = np.log((n_true + 1) / (n_false + 1))[relation]
        slopes = [Effect.slope(column, 1.0) for column in (np.ones(size), *features.T)]
        constant, *weights = np.concatenate(learn(chance, evidence, slopes))
        weights = [max(weight, 0) for weight in weights]  # support never counts against
        overall, everyone = np.einsum("if,f->i", features, weights), np.arange(size)
        by_relation = [
            Effect(everyone, relation, x, n_relations, s) for x, s in ((1.0, 1.0), (overall, 0.5))
        ]
        level, scale = learn(chance + constant + overall, evidence, by_relation)
        believed = np.minimum(n_true, n_false) / (np.minimum(n_true, n_false) + HALF_BELIEVED)
        return cls(
            kinds, _telling(hits, misses) * (kinds >= 0), mean, deviation, np.array(weights),
            believed * (constant + level), believed * np.maximum(1 + scale, 0),
        )  # fmt: skip

    def find(self, links: Links, triples: Ints) -> Findings:
        blocks = [
            self._find(links, triples[i : i + _BLOCK]) for i in range(0, len(triples), _BLOCK)
        ]
        return Findings(*map(np.concatenate, zip(*(vars(b).values() for b in blocks), strict=True)))

    def _find(self, links: Links, triples: Ints) -> Findings:
        around, relation = surroundings(links, triples), triples[:, 1]
        keys = _kinds(triples, around, len(self.scale))
        at = np.searchsorted(self.kinds, keys).clip(max=len(self.kinds) - 1)
        features, best = _features(around, self.telling[at] * (self.kinds[at] == keys))
        heard = _is_heard(around)
        features = (features - self.mean) / self.deviation * heard[:, None]
        parts = features * self.weights * self.scale[relation, None]
        log_odds = parts.sum(axis=1) + self.level[relation] * heard
        clue = np.column_stack(
            [*np.divmod(around.clue[:, 0, 0], len(links.norm)), around.clue[:, 0, 1:]]
        )
        return Findings(log_odds, features, parts, _share(around), around.example, clue, best)


def _is_heard(around: Surroundings) -> Bools:
    """A graph says nothing of an entity that it lacks: a popular object is a popular error too."""
    return np.asarray((around.degree > 0).all(axis=1) & ~around.stated)


def _lessons(graph: Graph) -> tuple[Ints, Bools, Surroundings]:
    """Statements, whether each is true, and its surroundings in the graph without it."""
    random, triples = np.random.default_rng(0), graph.triples
    order = random.permutation(len(triples))
    order = order[np.argsort(triples[order, 1], kind="stable")]
    count = np.bincount(triples[:, 1])
    first = np.cumsum(count) - count
    place = np.empty(len(order), np.int64)  # in its relation
    place[order] = np.arange(len(order)) - first[triples[order, 1]]
    # The rarer relations get all that they have, and the others the same number.
    folds = min(FOLDS, -(-FOLDS * LESSONS // len(triples)))
    reaching = np.cumsum(np.bincount(count)[:0:-1])[::-1]  # relations with more than 0, 1, ...
    most = np.searchsorted(np.cumsum(reaching), FOLDS * LESSONS / folds) + 1
    width = int(triples[:, 2].max()) + 1
    relations, objects = np.divmod(np.unique(triples[:, 1] * width + triples[:, 2]), width)
    bounds = np.searchsorted(relations, np.arange(len(count) + 1))
    everything, found = graph.links(), []
    for fold in range(folds):
        left_out = (place % FOLDS == fold) & (place < most)
        true, relation = triples[left_out], triples[left_out, 1]
        often = triples[order[first[relation] + random.integers(count[relation])], 2]
        evenly = objects[random.integers(bounds[relation], bounds[relation + 1])]
        false = np.column_stack([np.tile(true[:, :2], (2, 1)), np.concatenate([often, evenly])])
        false = false[~are_stated(everything, false)]
        lessons, is_true = (
            np.concatenate([true, false]),
            np.arange(len(true) + len(false)) < len(true),
        )
        around = surroundings(graph.links(left_out), lessons)
        found.append([array[_is_heard(around)] for array in (lessons, is_true, *around)])
    lessons, is_true, *rest = map(np.concatenate, zip(*found, strict=True))
    return lessons, is_true, Surroundings._make(rest)


def _kinds(triples: Ints, around: Surroundings, n_relations: int) -> Ints:
    """[statement, path] a number for the relation and the path's labels; -1 for no path."""
    one, two, width = around.paths[:, :, 0], around.paths[:, :, 2], 2 * n_relations + 1
    return np.where(one < 0, -1, (triples[:, [1]] * width + one) * width + two + 1)


def _telling(hits: Ints, misses: Ints) -> Floats:
    """There are two corrupted statements to a true one."""
    return np.asarray(np.maximum(np.log((hits + 2) / (misses / 2 + 2)), 0))


def _share(around: Surroundings) -> Floats:
    return np.asarray(around.backing / (around.likeness + 1e-4))


def _features(around: Surroundings, telling: Floats) -> tuple[Floats, Ints]:
    """[statement, feature], and the most telling path of one step and of two."""
    is_long = around.paths[:, :, 2] >= 0
    by_length = np.stack([telling * ~is_long, telling * is_long], axis=1)
    best = np.take_along_axis(around.paths, by_length.argmax(axis=2)[:, :, None], axis=1)
    best[by_length.max(axis=2) == 0] = -1
    clue = around.clue[:, 0, 2] / (around.clue[:, 0, 1] + CAUTION)
    return np.column_stack([np.log(_share(around) + 0.003), by_length.max(axis=2), clue]), best
