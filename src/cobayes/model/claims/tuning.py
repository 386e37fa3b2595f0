"""Known answers correct the learned terms, by a ridge regression on their own likelihood.

Among thousands of unchecked claims a hundred answers would barely move a source's precision, and
they alone can show that a majority errs together or that a confidence is out of scale.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.claims.confidences import Confidences
from cobayes.model.claims.pairs import Terms, posterior
from cobayes.model.claims.table import ClaimTable, total
from cobayes.model.evidence import CERTAIN
from cobayes.model.logodds import sigmoid

STEPS = 60
BINS = 16
"""A rated claim's surprise falls into one of this many bins, a unit of log-odds wide."""


@dataclass(frozen=True)
class Effect:
    """Adds `weights[group] * size` to one field of `Terms`, with weights from N(0, spread²)."""

    field: str
    group: Ints
    size: Floats
    spread: float


class Tuning:
    """The weights of the effects, and the known answers that they were fitted to."""

    def __init__(self, table: ClaimTable, confidences: Confidences) -> None:
        self._table, self._confidences = table, confidences
        self._known: Floats = np.zeros(table.n_candidates)
        self._weights: list[Floats] = []

    def apply(self, terms: Terms, known: Floats) -> Terms:
        """Correct `terms`. `known` is 1 for a candidate known to be true, -1 if false, else 0."""
        if not (known > 0).any():
            return terms
        table, effects = self._table, self._effects(terms)
        pairs = total(table.pair, known != 0, table.n_pairs) > 0
        if not (known < 0).any():
            # A list of truths tells which of two rivals to prefer, but not how common truth is.
            pairs &= (np.diff(table.starts) > 1) & (terms.several < 0)
            effects = [effect for effect in effects if effect.field == "claim"]
        if not np.array_equal(known, self._known):
            self._known = known
            self._weights = self._fit(terms, effects, pairs)
        return _shifted(terms, effects, self._weights)

    def _effects(self, terms: Terms) -> list[Effect]:
        table, rated = self._table, self._confidences.claims
        claims, candidates, pairs = (
            np.ones(len(t)) for t in (terms.claim, terms.base, terms.several)
        )
        claimed = candidates * table.claimed

        def shared(field: str, size: Floats, spread: float) -> Effect:
            return Effect(field, np.zeros(len(size), np.int64), size, spread)

        effects = [
            shared("claim", terms.claim, 0.3),
            Effect("claim", table.source, claims, 0.5),
            Effect("claim", table.record, claims, 0.3),
            shared("base", claimed, 1.0),
            Effect("base", table.candidate_relation, claimed, 0.5),
            Effect("base", table.value, claimed, 0.5),
            shared("rivalry", candidates, 1.0),
            shared("omitted", terms.omitted, 0.3),
            shared("several", pairs, 3.0),
            Effect("several", table.relation, pairs, 1.0),
        ]
        if len(rated):
            surprise = np.zeros(len(claims))
            surprise[rated] = self._confidences.surprise
            place = np.clip(np.floor(surprise) + 4, 0, BINS - 1).astype(np.int64)
            effects.append(Effect("claim", table.source, surprise, 0.3))
            effects.append(
                Effect("claim", table.source * BINS + place, claims * (surprise != 0), 0.4)
            )
        return effects

    def _fit(self, terms: Terms, effects: list[Effect], pairs: Bools) -> list[Floats]:
        """The likeliest weights, given the known answers of `pairs`."""
        table = self._table
        counts = [int(effect.group.max()) + 1 for effect in effects]
        splits = np.cumsum(counts)[:-1]
        if not pairs.any():
            return np.split(np.zeros(sum(counts)), splits)

        inside = pairs[table.pair]
        kept = dict.fromkeys(("base", "rivalry", "omitted"), inside)
        kept |= {"claim": inside[table.candidate], "several": pairs}
        terms = Terms(*(getattr(terms, field.name)[kept[field.name]] for field in fields(Terms)))
        effects = [
            replace(e, group=e.group[kept[e.field]], size=e.size[kept[e.field]]) for e in effects
        ]
        candidate = (np.cumsum(inside) - 1)[table.candidate[kept["claim"]]]
        pair = (np.cumsum(pairs) - 1)[table.pair[inside]]
        starts = np.searchsorted(pair, np.arange(pairs.sum() + 1))
        known = CERTAIN * self._known[inside]
        ridge = np.repeat([effect.spread**-2 for effect in effects], counts)

        def gather(value: Callable[[Effect], Floats]) -> Floats:
            sums = [total(e.group, value(e), n) for e, n in zip(effects, counts, strict=True)]
            return np.concatenate(sums)

        def loss(weights: Floats) -> tuple[float, Floats]:
            odds = _shifted(terms, effects, np.split(weights, splits)).odds(candidate)
            after = posterior(starts, odds, known)
            top = np.maximum(np.maximum.reduceat(odds.single, starts[:-1]), 0)
            before = np.exp(odds.single - top[pair])
            before /= (np.exp(-top) + total(pair, before, len(top)))[pair]
            single = (1 - after.several[pair]) * (before - after.single)
            free = after.several[pair] * (sigmoid(odds.free) - after.free)
            slopes = {"rivalry": single, "omitted": free, "base": single + free}
            slopes["claim"] = slopes["base"][candidate]
            slopes["several"] = sigmoid(odds.several) - after.several
            value = known.clip(0).sum() - after.log_evidence.sum() + (ridge * weights**2).sum() / 2
            return float(value), gather(lambda e: slopes[e.field] * e.size) + ridge * weights

        start = np.concatenate([np.zeros(0), *self._weights])
        start = start if len(start) == len(ridge) else np.zeros(len(ridge))
        return np.split(minimise(loss, start, ridge + gather(lambda e: e.size**2) / 20), splits)


def _shifted(terms: Terms, effects: list[Effect], weights: list[Floats]) -> Terms:
    values = {field.name: getattr(terms, field.name).copy() for field in fields(Terms)}
    for effect, weight in zip(effects, weights, strict=True):
        values[effect.field] += weight[effect.group] * effect.size
    return Terms(**values)


def minimise(
    loss: Callable[[Floats], tuple[float, Floats]], x: Floats, curvature: Floats
) -> Floats:
    """L-BFGS with backtracking, from `x`. `curvature` guesses the Hessian's diagonal."""
    value, slope = loss(x)
    history: list[tuple[Floats, Floats, float]] = []
    for _ in range(STEPS):
        # Sums, not dot products: BLAS may round differently on another number of threads.
        step, parts = slope.copy(), []
        for moved, bent, product in reversed(history):
            parts.append((moved * step).sum() / product)
            step -= parts[-1] * bent
        step /= curvature
        if history:
            step *= history[-1][2] / (history[-1][1] ** 2 / curvature).sum()
        for moved, bent, product in history:
            step += moved * (parts.pop() - (bent * step).sum() / product)

        promise = (slope * step).sum()
        while promise > 1e-5 * (1 + value):
            new_value, new_slope = loss(x - step)
            if new_value <= value - 1e-4 * promise:
                break
            step, promise = step / 4, promise / 4
        else:
            return x
        if (product := (-step * (new_slope - slope)).sum()) > 0:
            history = [*history[-9:], (-step, new_slope - slope, product)]
        x, value, slope = x - step, new_value, new_slope
    return x
