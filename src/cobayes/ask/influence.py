"""How much of other statements' uncertainty hangs on each one, through the rules.

Settling statement i removes about the share corr(i, j)² of j's entropy. Beliefs answer a small
nudge to the evidence in proportion to their covariances, so nudging all statements at once, with
random signs, gives every Σⱼ corr(i, j)² H(j) in a few solves (Hutchinson's estimator).
"""

from typing import TYPE_CHECKING

import numpy as np

from cobayes.compute import Floats

if TYPE_CHECKING:
    from cobayes.graph import Logic

_NUDGE = 0.02  # in log-odds, about
_PROBES, _FEWEST_PROBES = 32, 6
_SWEEPS, _FEWEST_SWEEPS = 10, 3
_MESSAGES = 10_000_000  # for all probes together; a larger program gets rougher figures


def influence(logic: "Logic", beliefs: Floats, entropy: Floats) -> Floats:
    """[item] bits, given `beliefs` [item, 2] and their `entropy`."""
    model, items, node = logic._model, logic._items, logic._node
    hanging = np.zeros(len(beliefs))
    if not len(items):
        return hanging
    solver, evidence = model._solver, model.evidence[model.nodes]
    sweeps = int(np.clip(_MESSAGES // (_PROBES * solver.work + 1), _FEWEST_SWEEPS, _SWEEPS))
    probes = int(np.clip(_MESSAGES // (sweeps * solver.work + 1), _FEWEST_PROBES, _PROBES))
    variance = beliefs[items].prod(axis=1)
    size = _NUDGE * np.sqrt(entropy[items] / np.maximum(variance, 1e-12))

    def messages(nudge: Floats) -> Floats:
        nudged = evidence + np.bincount(node, nudge, len(evidence))
        belief, _ = solver.twin().solve(model._core.chance, nudged, sweeps)
        return np.asarray(np.clip(belief[node], -1e3, 1e3) - nudge)

    random, calm = np.random.default_rng(0), messages(0 * size)
    for _ in range(probes):
        hanging[items] += (messages(random.choice([-1, 1], len(size)) * size) - calm) ** 2
    hanging[items] *= variance / (probes * _NUDGE**2)
    return hanging
