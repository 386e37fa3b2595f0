"""What an assessor says when they do not know.

Their guess g(a | t) is their own table, shrunk toward their label habit times the crowd's
pattern of confusions. Guesses on one item are not independent: the item has its own lure, a
Dirichlet draw around the crowd's guesses, whose spread is the `dependence` 1 / (1 + α).
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.saving import saved

NODES = 4
"""Quadrature points for how much an item's lure favours the truth."""

_HABIT_VOTES = 30.0  # pseudo-votes that pull a habit toward no preference
_PATTERN_VOTES = 5.0  # pseudo-votes that pull each confusion toward chance
_TABLE_VOTES = (3.0, 300.0)  # pseudo-votes that pull an own table toward habit × pattern
_QUIRK = 0.4  # a table's squared distance from that, at which one pseudo-vote would do
_HALF_ATTENTION = 0.1  # the odds of knowing at which an assessor's guesses half follow the pattern
_NO_HABIT = 1e12  # pseudo-votes, in the paper's model
_LUCK = 1.3  # the odds of guessing right may be this far above chance, as near misses make them


@saved
class Guessing(NamedTuple):
    """Tables for the sweep. Axes: m assessor, a vote, t truth, q node."""

    habit: Floats  # [m, a] pseudo-counts
    habit_total: Floats  # [m]
    pattern: Floats  # [a, t, 2] how much likelier than by chance, less 1; what one guess adds
    attention: Floats  # [m] how far the pattern holds: not at all for one who ignores the items
    scale: Floats  # [m, t] makes habit × pattern add up to the table's pseudo-votes
    table_of: Ints  # [m] a row of `table`; row 0 is empty and serves those with few votes
    table: Floats  # [row, a, t] guesses seen
    table_total: Floats  # [row, t] with the pseudo-votes
    crowd: Floats  # [a, t] everybody's guesses together
    node_weight: Floats  # [t, q]
    lure: Floats  # [t, q] multiplies the odds of guessing right
    unlure: Floats  # [m, t, q] makes the lured guesses add up to 1 again
    crowding: Floats  # [a, t] what each wrong guess of a adds to the chance of another
    spreading: Floats  # [t] what each wrong guess adds to the sum of those chances


def own_tables(votes_cast: Ints, n_classes: int) -> Ints:
    """Rows for the assessors with a vote for each cell, which keeps memory linear in the votes."""
    earns = votes_cast >= n_classes**2
    return (np.cumsum(earns) * earns).astype(np.int32)


def learn_guessing(habits: Floats, tables: Floats, table_of: Ints, know: Floats) -> Guessing:
    """From the guesses seen: `habits` [m, a], and `tables` [row, a, t] with the rest in row 0."""
    n_classes = habits.shape[1]
    habit, guesses = habits + _HABIT_VOTES / n_classes, habits @ np.ones(n_classes)
    attention = _attention(know)
    tables = _no_better_than_chance(tables)
    pattern: Floats = np.zeros((n_classes, n_classes, 2))
    if n_classes > 2:  # knowing and habit already span every table of two classes
        pattern = _pattern(habit, guesses, attention, tables, table_of)

    def expected(habit: Floats, attended: Floats) -> Floats:
        shape = habit[..., None] + attended[..., None] * pattern[..., 0] + 1e-9
        return np.asarray(shape / np.einsum("...at->...t", shape)[..., None, :])

    owners = np.flatnonzero(table_of)
    pull = np.full(len(tables), _TABLE_VOTES[1])
    pull[1:] = _pull(tables[1:], expected(habit[owners], attention[owners, None] * habit[owners]))
    lent = tables[0].sum(axis=0) + pull.sum()
    tables[0] = 0
    crowd = tables.sum(axis=0) + lent * expected(habit.sum(axis=0), attention @ habit)
    return _independent(
        habit, pattern, attention, table_of, tables, pull, crowd / crowd.sum(axis=0)
    )


def _attention(know: Floats) -> Floats:
    return know / (know + _HALF_ATTENTION * (1 - know))


def for_assessors(guessing: Guessing, rows: Ints, know: Floats) -> Guessing:
    """For the assessors at `rows`. With a newcomer (-1) among them, it lacks the dependence."""
    new = rows < 0
    owned = guessing.table_of[rows] * ~new
    kept = np.append(0, owned[owned > 0])
    table_of = (np.cumsum(owned > 0) * (owned > 0)).astype(np.int32)
    by_assessor = "habit", "habit_total", "attention", "scale", "unlure"
    some = guessing._replace(
        table_of=table_of,
        table=guessing.table[kept],
        table_total=guessing.table_total[kept],
        **{name: getattr(guessing, name)[rows] for name in by_assessor},
    )
    if not new.any() or guessing.habit[0, 0] == _NO_HABIT:
        return some
    some.habit[new], some.attention[new] = _HABIT_VOTES / len(some.crowd), _attention(know[new])
    pull = some.table_total[:, 0] - some.table[:, :, 0].sum(axis=1)
    return _independent(
        some.habit, some.pattern, some.attention, table_of, some.table, pull, some.crowd
    )


def _pull(tables: Floats, expected: Floats) -> Floats:
    """[row] the pseudo-votes for each table: few where it is clearly far from the `expected`.

    Mild departures are ignored even when significant, for they come from which items one was given.
    """
    n_classes, totals = tables.shape[1], np.einsum("rat->rt", tables) + 1e-9
    counts = expected * totals[:, None]
    chi_squared = np.einsum("rat->r", (tables - counts) ** 2 / (counts + 0.5))
    distance = (chi_squared / (n_classes - 1) - n_classes) / np.einsum("rt->r", totals)
    return np.asarray(np.clip((_QUIRK / np.maximum(distance, 1e-9)) ** 2, *_TABLE_VOTES))


def _no_better_than_chance(tables: Floats) -> Floats:
    """`tables` with any surplus of right guesses taken out, for that is knowing.

    Otherwise good guessing could stand in for knowing, and the truth would lose its anchor.
    """
    right, total = np.einsum("rtt->r", tables), np.einsum("rat->r", tables) + 1e-9
    said, true = np.einsum("rat->ra", tables), np.einsum("rat->rt", tables)
    luck = np.einsum("rt,rt->r", said, true) / total**2
    allowed = (total - right) * _LUCK * luck / (1 - luck + 1e-9)
    fair = tables.copy()
    np.einsum("rtt->rt", fair)[:] *= np.minimum(1, allowed / (right + 1e-9))[:, None]
    return fair


def _pattern(
    habit: Floats, guesses: Floats, attention: Floats, tables: Floats, table_of: Ints
) -> Floats:
    """The confusions beyond what habits explain, in those who pay attention."""
    attentive = attention * guesses
    row_attention = np.bincount(table_of, attentive, len(tables))
    row_attention = row_attention / (np.bincount(table_of, guesses, len(tables)) + 1e-9)
    seen = np.einsum("r,rat->at", row_attention, tables)
    said = np.einsum("m,ma->a", attentive / (guesses + _HABIT_VOTES), habit)
    by_chance = np.outer(said, seen.sum(axis=0)) / max(said.sum(), 1e-9)
    ratio = (seen + _PATTERN_VOTES) / (by_chance + _PATTERN_VOTES)
    mean_attention = ((attention * attentive).sum() + 1) / (attentive.sum() + 1)
    pattern = np.maximum((ratio - 1) / mean_attention, ratio / 3 - 1)
    return np.stack([pattern, np.minimum(1 / (by_chance + _PATTERN_VOTES), 1 + pattern)], axis=2)


def learn_shared_luck(n_assessors: int, tables: Floats) -> Guessing:
    """The paper's guess: right with one probability q, otherwise any other class."""
    seen = tables.sum(axis=0)
    n_classes = len(seen)
    luck = (np.trace(seen) + 2 / n_classes) / (seen.sum() + 2)
    crowd = np.where(np.eye(n_classes), luck, (1 - luck) / (n_classes - 1))
    no_habit, no_table = (
        np.full((n_assessors, n_classes), _NO_HABIT),
        np.zeros(n_assessors, np.int32),
    )
    pattern = np.stack([crowd - 1, 0 * crowd], axis=2)
    attention, pull = np.ones(n_assessors), np.ones(len(tables))
    return _independent(no_habit, pattern, attention, no_table, 0 * tables, pull, crowd)


def _independent(
    habit: Floats,
    pattern: Floats,
    attention: Floats,
    table_of: Ints,
    table: Floats,
    pull: Floats,
    crowd: Floats,
) -> Guessing:
    n_assessors, n_classes = habit.shape
    habit_total = habit @ np.ones(n_classes)
    return Guessing(
        habit=habit,
        habit_total=habit_total,
        pattern=pattern,
        attention=attention,
        scale=pull[table_of, None]
        / (habit_total[:, None] + attention[:, None] * (habit @ pattern[..., 0])),
        table_of=table_of,
        table=table,
        table_total=np.einsum("rat->rt", table) + pull[:, None],
        crowd=crowd,
        node_weight=np.full((n_classes, NODES), 1 / NODES),
        lure=np.ones((n_classes, NODES)),
        unlure=np.ones((n_assessors, n_classes, NODES), np.float32),
        crowding=np.zeros_like(crowd),
        spreading=np.zeros(n_classes),
    )


def with_dependence(guessing: Guessing, dependence: float) -> Guessing:
    """The same guesses, shared on each item to the degree `dependence`, between 0 and 1."""
    concentration, luck = 1 / dependence - 1, np.diag(guessing.crowd)
    nodes, weights = beta_quadrature(concentration * luck, concentration * (1 - luck))
    lure = nodes / (1 - nodes) * ((1 - luck) / luck)[:, None]
    truths = np.arange(len(luck))
    hit = guess(guessing, np.arange(len(guessing.habit))[:, None], truths, truths)
    return guessing._replace(
        node_weight=weights,
        lure=lure,
        unlure=1 / (1 + hit.astype(np.float32)[:, :, None] * (lure - 1).astype(np.float32)),
        crowding=1 / (concentration * guessing.crowd),
        spreading=1 / (concentration * (1 - luck)),
    )


def guess(guessing: Guessing, assessor: Ints, vote: Ints, truth: Ints) -> Floats:
    """g(vote | truth) for an assessor; the three index arrays broadcast."""
    n_assessors, n_classes = guessing.habit.shape
    if assessor.size > n_assessors * n_classes**2:  # each cell comes up many times
        table = guess(guessing, *np.ogrid[:n_assessors, :n_classes, :n_classes])
        return np.asarray(table.take((assessor * np.int64(n_classes) + vote) * n_classes + truth))
    row = guessing.table_of[assessor]
    confused = 1 + guessing.attention[assessor] * guessing.pattern[vote, truth, 0]
    expected = guessing.habit[assessor, vote] * confused * guessing.scale[assessor, truth]
    seen = guessing.table[row, vote, truth]
    return np.asarray((seen + expected) / guessing.table_total[row, truth])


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
