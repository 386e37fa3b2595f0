"""The assessment model: an assessor knows the answer, or else guesses.

    P(vote a | truth t) = k·[a = t] + (1 − k)·g(a | t)

Each vote is judged with its own share taken out of the assessor's counts (the cavity), so that
nobody confirms themselves.
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, kernel, prefetch, unsigned
from cobayes.model.observe.classes.guessing import NODES, Guessing
from cobayes.model.shortlist import width

_AHEAD = 10  # votes, whose assessors' tables are asked for early
_FOLD = 20  # votes whose likelihoods can be multiplied with no risk of underflow


class Verdicts(NamedTuple):
    """What a sweep leaves on items and votes, and the next one needs for its cavities.

    Between sweeps, the tables by class are `shortened`.
    """

    likelihood: Floats  # [item, t] of the votes alone, scaled to add up to 1
    belief: Floats  # [item, t] given everything
    knowers: Floats  # [item, 2] how many voters were expected to know, and how many did
    knew: Floats  # [vote] the probability that it was no guess
    slope: Floats  # [vote] of the log-likelihood in the log-odds of knowing


class Counts(NamedTuple):
    """The sweep's additive statistics."""

    fit: Floats  # [1] log-probability of the votes
    change: Floats  # [1] how far the beliefs moved, added up over the items
    classes: Floats  # [t] items that have votes
    habits: Floats  # [m, a] guesses
    tables: Floats  # [row, a, t] guesses


def no_verdicts(n_items: int, n_votes: int, n_classes: int) -> Verdicts:
    """Before the first sweep: no belief and no guess, so the cavities take nothing out."""
    return Verdicts(
        np.zeros((n_items, width(n_classes))),
        np.zeros((n_items, width(n_classes)), np.float32),
        np.zeros((n_items, 2), np.float32),
        np.ones(n_votes, np.float32),
        np.zeros(n_votes, np.float32),
    )


def no_counts(n_assessors: int, n_tables: int, n_classes: int) -> Counts:
    return Counts(
        np.zeros(1),
        np.zeros(1),
        np.zeros(n_classes),
        np.zeros((n_assessors, n_classes)),
        np.zeros((n_tables, n_classes, n_classes)),
    )


@kernel
def judge(
    starts: Ints,
    assessors: Ints,
    labels: Ints,
    known: Ints,
    know: Floats,
    voice: Floats,
    assignment: Floats,
    context: Floats,
    informed: bool,
    guessing: Guessing,
    verdicts: Verdicts,
    counts: Counts,
    information: Floats,
) -> None:
    """Weigh each item's votes. Rewrites `verdicts` and `information`, and adds to `counts`.

    `know` [vote] is k. `voice` [vote] is the power of its likelihood. `assignment` [m, t] is
    what it says of the class that m votes at all. `context` [item, t], or one row for all, is the
    probability of each class before the votes, and `informed` says if it tells items apart.
    `information` [vote] is the Fisher information on the log-odds of knowing.
    """
    habit, habit_total, pattern, attention, scale, table_of, table, table_total = guessing[:8]
    node_weight, lure, unlure, crowding, spreading = guessing[9:]
    likelihood, belief, knowers, knew, slope = verdicts
    fit, change, classes, habits, tables = counts
    n_classes = len(pattern)
    joint = np.empty((n_classes, NODES))  # of the truth and the lure's node
    folded = np.zeros((n_classes, NODES))  # its logarithm, where a product will not do
    said = np.empty(n_classes)
    moved = log_evidence = 0.0

    for j in range(len(starts) - 1):
        first, end = unsigned(starts[j]), unsigned(starts[j + 1])
        for t in range(n_classes):
            said[t] = 0.0
            for q in range(NODES):
                joint[t, q] = 1.0

        # Forward: multiply the votes' likelihoods, each by tables that leave that vote out.
        voices = expected = found = 0.0
        power, run, in_logs = 1.0, 0, False
        for v in range(first, end):
            m, a, k = unsigned(assessors[v]), unsigned(labels[v]), np.float64(know[v])
            w, row, guessed = np.float64(voice[v]), unsigned(table_of[m]), 1.0 - knew[v]
            if n_classes > 2:  # with two, the tables stay in the cache
                ahead = min(int(np.int64(v) + _AHEAD), len(labels) - 1)
                soon, cell = assessors[ahead] * n_classes, table_of[assessors[ahead]] * n_classes
                _fetch(table, tables, (cell + labels[ahead]) * n_classes)
                _fetch(habit, habits, soon + labels[ahead])
                _fetch(scale, assignment, soon)
                prefetch(unlure, soon * NODES)
            if w != power or run == _FOLD:
                _fold(joint, power, folded)
                power, run, in_logs = w, 0, True
            liking = max(habit[m, a] - guessed, 0.01) * habit_total[m] / (habit_total[m] - guessed)
            counted, attentive, repeats = 1.0 * (row > 0), attention[m], np.floor(said[a] + 1e-4)

            own = max(np.float64(belief[j, a]) - knew[v], 0.0)
            confused = 1.0 + attentive * (pattern[a, a, 0] - own * pattern[a, a, 1])
            own = min(own * counted, table[row, a, a])
            seen = table[row, a, a] - own + liking * confused * scale[m, a]
            g = seen / max(table_total[row, a] - own, seen)
            knowing, guessing_right = k * assignment[m, a], (1.0 - k) * g * assignment[m, a]
            for q in range(NODES):
                joint[a, q] *= knowing + guessing_right * lure[a, q] * unlure[m, a, q]
            for other in range(n_classes - 1):
                b = unsigned(other) + unsigned(
                    unsigned(other) >= a
                )  # every class but a, with no branch
                own = min(belief[j, b] * counted, table[row, a, b])
                confused = 1.0 + attentive * (pattern[a, b, 0] - belief[j, b] * pattern[a, b, 1])
                seen = table[row, a, b] - own + liking * confused * scale[m, b]
                # Wrong guesses share the rest of the lure, as draws from a Pólya urn. Only whole
                # voices count, so that the parts of one do not pass for shared guesses.
                wrong = np.floor(voices - said[b] + 1e-4)
                seen *= (1.0 - k) * assignment[m, b] * (1.0 + repeats * crowding[a, b])
                seen /= (table_total[row, b] - own) * (1.0 + wrong * spreading[b])
                for q in range(NODES):
                    joint[b, q] *= seen * unlure[m, b, q]
            information[v] = g  # kept for the way back
            said[a] += w
            voices += w
            expected += w * k
            run += 1
        if in_logs:
            _fold(joint, power, folded)
            log_evidence += _unfold(folded, joint)

        # The item's belief.
        c = j if len(context) > 1 else 0
        evidence = everything = 0.0
        for t in range(n_classes):
            mass = 0.0
            for q in range(NODES):
                joint[t, q] *= node_weight[t, q]
                mass += joint[t, q]
            likelihood[j, t] = mass
            everything += mass
            said[t] = context[c, t] if known[j] < 0 else 1.0 * (known[j] == t)
            evidence += mass * said[t]
        per_evidence, per_everything = 1.0 / evidence, 1.0 / everything
        for t in range(n_classes):
            said[t] *= per_evidence  # now turns `joint` into the posterior
            posterior = likelihood[j, t] * said[t]
            moved += abs(posterior - belief[j, t])
            classes[t] += posterior * (end > first)
            belief[j, t], likelihood[j, t] = posterior, likelihood[j, t] * per_everything + 1e-300
        log_evidence += np.log(evidence)

        # Back: was each vote known or guessed? One that nothing checks says nothing of skill.
        checked = 1.0 * (end - first > 1 or known[j] >= 0 or informed)
        for v in range(first, end):
            m, a, k = unsigned(assessors[v]), unsigned(labels[v]), np.float64(know[v])
            row, g, share = unsigned(table_of[m]), np.float64(information[v]), 0.0
            for q in range(NODES):
                share += joint[a, q] / (k + (1.0 - k) * g * lure[a, q] * unlure[m, a, q])
            share *= k * said[a]
            knew[v], slope[v] = share, (share - k) * checked
            # Fisher's, halved as the truth is unsure, plus some of EM's for those who never know.
            fisher = k * (1.0 - g) / (k + (1.0 - k) * g)
            information[v] = checked * k * (1.0 - k) * (0.15 + 0.5 * fisher)
            habits[m, a] += 1.0 - share
            for t in range(n_classes):
                tables[row, a, t] += belief[j, t]
            tables[row, a, a] -= share
            found += voice[v] * share
        knowers[j, 0], knowers[j, 1] = expected, found
    fit[0] += log_evidence
    change[0] += moved / 2


def _fetch(ours: Floats, theirs: Floats, place: int) -> None:
    prefetch(ours, place)
    prefetch(theirs, place)


def _fold(joint: Floats, power: float, folded: Floats) -> None:
    """Move `joint`, raised to `power`, into the logarithms `folded`."""
    for t in range(len(joint)):
        for q in range(NODES):
            folded[t, q] += power * np.log(joint[t, q])
            joint[t, q] = 1.0


def _unfold(folded: Floats, joint: Floats) -> float:
    """Move `folded` back into `joint`, less its largest value, which is returned."""
    peak = -np.inf
    for t in range(len(joint)):
        for q in range(NODES):
            peak = max(peak, folded[t, q])
    for t in range(len(joint)):
        for q in range(NODES):
            joint[t, q] = np.exp(max(folded[t, q] - peak, -400.0))
            folded[t, q] = 0.0
    return peak
