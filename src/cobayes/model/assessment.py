"""The assessment model: an assessor knows the answer, or else guesses.

    P(vote a | truth t) = k·[a = t] + (1 − k)·g(a | t)

Each vote is judged with its own share taken out of the assessor's counts (the cavity), so that
nobody confirms themselves.
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, kernel
from cobayes.model.guessing import NODES, Guessing

_FOLD = 20  # votes whose likelihoods can be multiplied with no risk of underflow


class Verdicts(NamedTuple):
    """What a sweep leaves on items and votes, and the next one needs for its cavities."""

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
        np.ones((n_items, n_classes)),
        np.zeros((n_items, n_classes), np.float32),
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
    weight: Floats,
    context: Floats,
    guessing: Guessing,
    verdicts: Verdicts,
    counts: Counts,
    information: Floats,
) -> None:
    """Weigh each item's votes. Rewrites `verdicts` and `information`, and adds to `counts`.

    `know` [vote] is k. `weight` [m] is the power of an assessor's likelihood. `context` [item, t],
    or one row for all, is the probability of each class before the votes. `information` [vote]
    is the Fisher information on the log-odds of knowing.
    """
    habit, habit_total, pattern, care, scale, table_of, table, table_total = guessing[:8]
    node_weight, tilt, untilt, crowding, spreading = guessing[9:]
    likelihood, belief, knowers, knew, slope = verdicts
    fit, change, classes, habits, tables = counts
    n_classes = len(pattern)
    joint = np.empty((n_classes, NODES))  # of the truth and the lure's node
    folded = np.empty((n_classes, NODES))  # its logarithm, where a product will not do
    said, guessed_so = np.empty(n_classes), np.empty(n_classes)
    moved = 0.0

    for j in range(len(starts) - 1):
        first, end = starts[j], starts[j + 1]
        in_logs = end - first > _FOLD
        for v in range(first, end):
            in_logs |= weight[assessors[v]] != 1.0
        for t in range(n_classes):
            said[t] = 0.0
            for q in range(NODES):
                joint[t, q] = 1.0 if in_logs else node_weight[t, q]
                folded[t, q] = 0.0

        voices = expected = found = 0.0
        for v in range(first, end):
            m, a, k = assessors[v], labels[v], float(know[v])
            w, row, guessed = weight[m], table_of[m], 1.0 - knew[v]
            liking = (habit[m, a] - guessed) * habit_total[m] / (habit_total[m] - guessed)
            counted, caring, repeats = 1.0 * (row > 0), care[m], said[a]
            for t in range(n_classes):
                right = 1.0 * (t == a)  # arithmetic, since a branch here is mispredicted
                own = max(belief[j, t] - knew[v] * right, 0.0) * counted
                seen = max(table[row, a, t] - own, 0.0)
                seen += liking * (1.0 + caring * pattern[a, t]) * scale[m, t]
                total = max(table_total[row, t] - own, seen)
                # Wrong guesses share the rest of the lure, as draws from a Pólya urn.
                seen *= 1.0 + (1.0 - right) * repeats * crowding[a, t]
                total *= 1.0 + (1.0 - right) * (voices - said[t]) * spreading[t]
                guessed_so[t] = seen / total
                lucky = (1.0 - k) * seen / total
                for q in range(NODES):
                    tilted = untilt[m, t, q] * (1.0 + right * (tilt[t, q] - 1.0))
                    joint[t, q] *= right * k + lucky * tilted
            information[v] = guessed_so[a]  # g, kept for the way back
            said[a] += w
            voices += w
            expected += w * k
            if in_logs and (
                v == end - 1 or (v - first) % _FOLD == _FOLD - 1 or weight[assessors[v + 1]] != w
            ):
                for t in range(n_classes):
                    for q in range(NODES):
                        folded[t, q] += w * np.log(joint[t, q])
                        joint[t, q] = 1.0

        peak = 0.0
        if in_logs:
            peak = -np.inf
            for t in range(n_classes):
                for q in range(NODES):
                    peak = max(peak, folded[t, q])
            for t in range(n_classes):
                for q in range(NODES):
                    joint[t, q] = node_weight[t, q] * np.exp(max(folded[t, q] - peak, -400.0))

        c = j if len(context) > 1 else 0
        evidence = everything = 0.0
        for t in range(n_classes):
            mass = 0.0
            for q in range(NODES):
                mass += joint[t, q]
            likelihood[j, t] = mass
            everything += mass
            said[t] = context[c, t] if known[j] < 0 else 1.0 * (known[j] == t)
            evidence += mass * said[t]
        per_evidence, per_everything = 1.0 / evidence, 1.0 / everything
        for t in range(n_classes):
            said[t] *= per_evidence  # now turns `joint` into the posterior
            moved += abs(likelihood[j, t] * said[t] - belief[j, t])
            belief[j, t] = likelihood[j, t] * said[t]
            likelihood[j, t] = max(likelihood[j, t] * per_everything, 1e-300)
            classes[t] += belief[j, t] * (end > first)
        fit[0] += np.log(evidence) + peak

        for v in range(first, end):
            m, a, k, g = assessors[v], labels[v], float(know[v]), float(information[v])
            share = 0.0
            for q in range(NODES):
                share += joint[a, q] / (k + (1.0 - k) * g * tilt[a, q] * untilt[m, a, q])
            share *= k * said[a]
            knew[v], slope[v] = share, share - k
            information[v] = k * (1.0 - k) * (0.1 + 0.9 * k * (1.0 - g) / (k + (1.0 - k) * g))
            habits[m, a] += 1.0 - share
            row = table_of[m]
            for t in range(n_classes):
                tables[row, a, t] += belief[j, t]
            tables[row, a, a] -= share
            found += weight[m] * share
        knowers[j, 0], knowers[j, 1] = expected, found
    change[0] += moved / 2
