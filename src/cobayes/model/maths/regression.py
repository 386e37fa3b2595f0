"""The one Bayesian regression, and the one optimiser behind every numeric fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.logodds import below_best

_MOST_STEPS = 60
_MOST_WEIGHTS = 400  # those that touch the fewest rows stay at zero
_ROUNDS = 8  # of learning the priors' variances
_TAIL = 2.0  # degrees of freedom of a heavy-tailed prior

Loss = Callable[[Floats], tuple[float, Floats]]
"""Gives its value and its gradient."""


def minimise(loss: Loss, start: Floats, curvature: Floats | float = 1.0) -> Floats:
    """L-BFGS with backtracking. `curvature` guesses the diagonal of the Hessian."""
    x, (value, slope) = start, loss(start)
    history: list[tuple[Floats, Floats, float]] = []
    for _ in range(_MOST_STEPS):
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
        while promise > 1e-6 * (1 + abs(value)):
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


@dataclass(frozen=True)
class Effect:
    """Adds `weight[level] * size` to some cells of the scores. Weights come from N(0, spread²)."""

    cell: Ints  # places in the flattened scores
    level: Ints
    size: Floats | float
    n_levels: int
    spread: float
    learned: bool = False  # the spread is only a first guess, which the evidence moves
    heavy: bool = False  # Student's t: one weight may stand far from the rest

    @classmethod
    def slope(cls, size: Floats, spread: float) -> "Effect":
        """One weight, for a feature with the shape of the scores."""
        return cls(np.arange(size.size), np.zeros(size.size, np.int64), size.ravel(), 1, spread)


@dataclass(frozen=True)
class Regression:
    weights: list[Floats]  # [effect][level] the posterior mode
    left_out: Floats  # [case, choice] the scores with each case's own answer taken out


def regress(scores: Floats, answers: Ints, effects: Sequence[Effect]) -> Regression:
    """Multinomial regression of `answers` [case] on `effects`, added to `scores` [case, choice].

    The posterior is Laplace's, and learned spreads follow MacKay's updates.
    """
    design, effect, level = _design(effects, scores.size)
    columns, cases = design.reshape(*scores.shape, -1), np.arange(len(scores))
    guess = np.array([e.spread**2 for e in effects])
    learned = np.array([e.learned for e in effects])
    heavy = np.array([e.heavy for e in effects])[effect]

    def chances(weights: Floats) -> tuple[Floats, Floats]:
        gaps = below_best(scores + np.einsum("jtf,f->jt", columns, weights))
        logs = gaps - np.log(np.exp(gaps).sum(axis=1, keepdims=True))
        return logs, (np.arange(scores.shape[1]) == answers[:, None]) - np.exp(logs)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs, residual = chances(weights)
        value = (weights**2 / prior).sum() / 2 - logs[cases, answers].sum()
        return float(value), weights / prior - np.einsum("jtf,jt->f", columns, residual)

    weights: Floats = np.zeros(len(effect))
    variance, prior = guess, guess[effect]
    information = (design**2).sum(axis=0) / 10
    for _ in range(_ROUNDS if learned.any() or heavy.any() else 1):
        weights = minimise(loss, weights, information + 1 / prior)
        logs, residual = chances(weights)
        centred = columns - np.einsum("jt,jtf->jf", np.exp(logs), columns)[:, None]
        spread = (centred * np.exp(logs / 2)[:, :, None]).reshape(design.shape)
        covariance = np.linalg.inv(spread.T @ spread + np.diag(1 / prior))
        doubt, information = np.diag(covariance), (spread**2).sum(axis=0)
        squares = np.bincount(effect, weights**2 * variance[effect] / prior, len(guess)) + guess
        settled = np.bincount(effect, 1 - doubt / prior, len(guess)) + 1
        variance = np.where(learned, squares / settled, guess)
        prior = variance[effect]
        prior = np.where(heavy, (_TAIL * prior + weights**2 + doubt) / (_TAIL + 1), prior)

    # One Newton step back from the mode, for each case, by Woodbury's identity.
    leverage = centred @ covariance @ centred.transpose(0, 2, 1)
    kept = np.eye(scores.shape[1]) - np.exp(logs)[:, :, None] * leverage
    pull = leverage @ np.linalg.solve(kept, residual[:, :, None])
    by_effect = [
        np.bincount(level[effect == index], weights[effect == index], e.n_levels).astype(float)
        for index, e in enumerate(effects)
    ]
    return Regression(by_effect, logs - pull[:, :, 0])


def _design(effects: Sequence[Effect], n_cells: int) -> tuple[Floats, Ints, Ints]:
    """A column for each weight that touches enough cells, with its effect and its level."""
    cell = np.concatenate([e.cell for e in effects])
    size = np.concatenate([np.broadcast_to(e.size, e.cell.shape) for e in effects])
    keys = np.concatenate(
        [e.level.astype(np.int64) * len(effects) + index for index, e in enumerate(effects)]
    )
    keys, column, support = np.unique(keys, return_inverse=True, return_counts=True)
    # Ties in support stay or go together, so that equal assessors and classes stay equal.
    floor = max(2, 1 + np.sort(support)[-_MOST_WEIGHTS - 1]) if len(keys) > _MOST_WEIGHTS else 2
    kept = support >= floor
    design, used = np.zeros((n_cells, np.count_nonzero(kept))), kept[column]
    np.add.at(design, (cell[used], (np.cumsum(kept) - 1)[column[used]]), size[used])
    return design, keys[kept] % len(effects), keys[kept] // len(effects)
