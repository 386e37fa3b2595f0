"""What an assessor says when they do not know.

Their guess g(a | t) is their own table, shrunk toward their label habit times the crowd's
pattern of confusions. Guesses on one item are not independent: the item has its own lure, a
Dirichlet draw around the crowd's guesses, whose spread is the `dependence` 1 / (1 + α).
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints

NODES = 4
"""Quadrature points for how much an item's lure favours the truth; exact up to seven votes."""

HABIT_VOTES = 30.0  # pseudo-votes that pull a habit toward no preference
PATTERN_VOTES = 5.0  # pseudo-votes that pull each confusion toward chance
TABLE_VOTES = 300.0  # pseudo-votes that pull an assessor's own table toward habit × pattern
HABIT_SHARE = 0.0
DIAG = 0
CARE = 0.1
SHRUNK = 1


class Guessing(NamedTuple):
    """Tables for the sweep. Axes: m assessor, a vote, t truth, q node."""

    habit: Floats  # [m, a] pseudo-counts
    habit_total: Floats  # [m]
    pattern: Floats  # [a, t]
    care: Floats  # [m] how far the pattern holds, from 0 to 1
    scale: Floats  # [m, t] makes habit × pattern add up to TABLE_VOTES
    table_of: Ints  # [m] a row of `table`; row 0 is empty and serves those with few votes
    table: Floats  # [row, a, t] guesses seen
    table_total: Floats  # [row, t] with the pseudo-votes
    node_weight: Floats  # [t, q]
    tilt: Floats  # [t, q] multiplies the odds of guessing right
    untilt: Floats  # [m, t, q] makes the tilted guesses add up to 1 again
    crowding: Floats  # [a, t] what each wrong guess of a adds to the chance of another
    spreading: Floats  # [t] what each wrong guess adds to the sum of those chances


def own_tables(votes_cast: Ints, n_classes: int) -> Ints:
    """Rows for the assessors with a vote for each cell, which keeps memory linear in the votes."""
    earns = votes_cast >= n_classes**2
    return (np.cumsum(earns) * earns).astype(np.int32)


def learn_guessing(habits: Floats, tables: Floats, table_of: Ints, know: Floats) -> Guessing:
    """From the guesses seen: `habits` [m, a], and `tables` [row, a, t] with the rest in row 0."""
    n_classes = habits.shape[1]
    guesses = habits.sum(axis=1)
    habit = habits + (HABIT_VOTES + HABIT_SHARE * guesses[:, None]) / n_classes
    care = know / (know + CARE * (1 - know))
    row_care = np.bincount(table_of, care * guesses, len(tables)) / (
        np.bincount(table_of, guesses, len(tables)) + 1e-9
    )
    seen = np.tensordot(row_care, tables, 1)
    said = (
        (care * guesses) @ (habit / habit.sum(axis=1, keepdims=True))
        if SHRUNK
        else seen.sum(axis=1)
    )
    by_chance = np.outer(said, seen.sum(axis=0)) / max(seen.sum(), 1e-9)
    pattern = (seen + PATTERN_VOTES) / (by_chance + PATTERN_VOTES)
    mean_care = (care**2 @ guesses + 1) / (care @ guesses + 1)
    pattern = np.maximum(1 + (pattern - 1) / mean_care, pattern / 3)
    if n_classes == 2:  # knowing and habit already span every two-class table
        pattern = np.ones_like(pattern)
    if DIAG:
        pattern[np.diag_indices(n_classes)] /= np.exp(np.log(np.diag(pattern)).mean()) ** DIAG
    own = tables.copy()
    own[0] = 0
    return _independent(habit, pattern, own, table_of, care)


def learn_shared_luck(n_assessors: int, tables: Floats) -> Guessing:
    """The paper's guess: right with one probability q, otherwise any other class."""
    seen = tables.sum(axis=0)
    n_classes = len(seen)
    luck = (np.trace(seen) + 2 / n_classes) / (seen.sum() + 2)
    pattern = np.where(np.eye(n_classes), luck, (1 - luck) / (n_classes - 1))
    no_habit = np.full((n_assessors, n_classes), 1e12)
    return _independent(
        no_habit,
        pattern,
        np.zeros_like(tables),
        np.zeros(n_assessors, np.int32),
        np.ones(n_assessors),
    )


def _independent(
    habit: Floats, pattern: Floats, table: Floats, table_of: Ints, care: Floats
) -> Guessing:
    n_assessors, n_classes = habit.shape
    return Guessing(
        habit=habit,
        habit_total=habit.sum(axis=1),
        pattern=pattern,
        care=care,
        scale=TABLE_VOTES / (habit.sum(axis=1)[:, None] + care[:, None] * (habit @ (pattern - 1))),
        table_of=table_of,
        table=table,
        table_total=table.sum(axis=1) + TABLE_VOTES,
        node_weight=np.full((n_classes, NODES), 1 / NODES),
        tilt=np.ones((n_classes, NODES)),
        untilt=np.ones((n_assessors, n_classes, NODES), np.float32),
        crowding=np.zeros_like(pattern),
        spreading=np.zeros(n_classes),
    )


def with_dependence(guessing: Guessing, dependence: float) -> Guessing:
    """The same guesses, shared on each item to the degree `dependence`, between 0 and 1."""
    concentration = 1 / dependence - 1
    crowd = guessing.habit.sum(axis=0)[:, None] + (guessing.care @ guessing.habit)[:, None] * (
        guessing.pattern - 1
    )
    crowd /= crowd.sum(axis=0)
    luck = np.diag(crowd)
    nodes, weights = beta_quadrature(concentration * luck, concentration * (1 - luck))
    tilt = nodes / (1 - nodes) * ((1 - luck) / luck)[:, None]
    truths = np.arange(len(luck))
    hit = guess(guessing, np.arange(len(guessing.habit))[:, None], truths, truths)
    return guessing._replace(
        node_weight=weights,
        tilt=tilt,
        untilt=1 / (1 + hit.astype(np.float32)[:, :, None] * (tilt - 1).astype(np.float32)),
        crowding=1 / (concentration * crowd),
        spreading=1 / (concentration * (1 - luck)),
    )


def guess(guessing: Guessing, assessor: Ints, vote: Ints, truth: Ints) -> Floats:
    """g(vote | truth) for an assessor; the three index arrays broadcast."""
    row = guessing.table_of[assessor]
    shrunk = guessing.habit[assessor, vote] * (
        1 + guessing.care[assessor] * (guessing.pattern[vote, truth] - 1)
    )
    seen = guessing.table[row, vote, truth] + shrunk * guessing.scale[assessor, truth]
    return np.asarray(seen / guessing.table_total[row, truth])


def beta_quadrature(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Gauss nodes and weights [i, NODES] of each Beta(a[i], b[i]), by Golub and Welsch."""
    a, b, n = a[:, None], b[:, None], np.arange(1, NODES)
    s = a + b + 2 * n - 2
    centres = np.hstack([a / (a + b), 0.5 + (a - b) * (a + b - 2) / (2 * s * (s + 2))])
    links = n * (n + a - 1) * (n + b - 1) * (s - n) / (s**2 * (s + 1) * (s - 1))
    jacobi = centres[:, :, None] * np.eye(NODES)
    jacobi[:, n, n - 1] = np.sqrt(links)
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes, vectors[:, 0] ** 2
